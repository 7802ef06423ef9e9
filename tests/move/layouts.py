"""Random arrays and indexes."""

import math

import numpy as np


def noise(shape, dtype, seed=0):
    """Return bytes without bit 6, so that no float is an infinity or a NaN."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    data = np.frombuffer(np.random.default_rng(seed).bytes(min(size, 100_003)), np.uint8) & 0xBF
    return np.resize(data, size).view(dtype).reshape(shape)


def draw_array(rng, shape, dtype):
    order = list(range(len(shape)))
    if rng.random() < 0.3:
        rng.shuffle(order)
    offset = rng.choice([0, 0, 1])
    memory = noise(
        (math.prod(shape) * np.dtype(dtype).itemsize + offset,), "u1", rng.getrandbits(9)
    )
    array = memory[offset:].view(dtype).reshape([shape[axis] for axis in order])
    return array.transpose(np.argsort(order))


def draw_shape(rng):
    shape = [rng.randint(1, most) for most in (5, 30, 100)[rng.randint(0, 2) :]]
    rng.shuffle(shape)
    return tuple(shape)


def draw_index(rng, shape):
    steps = [rng.choice([1, 1, 1, -1, 2, -2, 3, 7]) for _ in shape]
    starts = [rng.choice([None, None, 1 if step > 0 else -2]) for step in steps]
    return tuple(slice(start, None, step) for start, step in zip(starts, steps, strict=True))
