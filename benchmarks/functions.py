"""Seeded random fused functions against NumPy, so that speed is not only that of the jobs."""

import itertools
import math
import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import pyslice as ps
from benchmarks import sweep
from benchmarks.jobs import Shape
from benchmarks.workloads import Array, filled

SMALLEST = 2**10
SMALL = 2**16  # Up to here, tracing a function may cost more than its bytes do.


def draw_shape(rng: random.Random, elements: float) -> Shape:
    """Return two to five axes, of which some are as short as an image's channels."""
    short = [rng.choice([2, 3, 4, rng.randint(1, 16)]) for _ in range(rng.randint(0, 2))]
    shares = [rng.uniform(1, 3) for _ in range(rng.randint(1 if short else 2, 3))]
    rest = max(1, elements / math.prod(short))
    lengths = short + [round(rest ** (share / sum(shares))) for share in shares]
    return tuple(rng.sample(lengths, len(lengths)))


def draw_index(rng: random.Random, shape: Shape) -> str:
    cuts = ["1:", ":-1", "1:-1", "::-1", "::2", "1::2", "::3"]
    return ", ".join(rng.choice(cuts) if n > 2 and rng.random() < 0.5 else ":" for n in shape)


def draw_expression(rng: random.Random, shape: Shape) -> str:
    """Return the source of a NumPy call on `x`, which has this shape."""
    rank, axis = len(shape), rng.randrange(len(shape))
    length, before = shape[axis], ":, " * axis
    factor = rng.choice([n for n in range(2, 17) if length % n == 0] or [1])
    split = (*shape[:axis], length // factor, factor, *shape[axis + 1 :])
    merged = (*shape[:axis], -1, *shape[axis + 2 :]) if rank > 2 else split
    widths = [(rng.randint(0, 3), rng.randint(0, 3)) if n > 8 else (0, 0) for n in shape]
    mode = rng.choice(["constant", "constant", "edge", "reflect", "symmetric", "wrap"])
    cut = rng.randint(0, length)
    by_weight = {
        f"x[{draw_index(rng, shape)}]": 4,
        f"x.transpose{tuple(rng.sample(range(rank), rank))}": 4,
        f"np.rot90(x, {rng.randint(1, 3)}, {tuple(rng.sample(range(rank), 2))})": 1,
        f"x.reshape{split}": 1,
        f"x.reshape{merged}": 2,
        f"np.pad(x, {widths}, {mode!r})": 2,
        f"np.roll(x, {cut}, {axis})": 1,
        f"np.concatenate([x, x[{before}:{cut}]], {axis})": 1,
        f"np.concatenate([x[{before}::2], x[{before}1::2]], {axis})": 1,
        f"np.stack([x, np.flip(x, {axis})], {rng.randint(0, rank)})": 1,
        f"np.repeat(x, 2, {axis})": 0.5,
        f"np.tile(x, {(2, *[1] * (rank - 1 - axis))})": 0.5,
        f"x.astype({rng.choice(sweep.CAST_TYPES)!r})": 2,
    }
    return rng.choices(list(by_weight), list(by_weight.values()))[0]


def draw_function(rng: random.Random, x: Array, largest: int) -> tuple[str, Array]:
    """Return the statements of a function of `x`, and its result."""
    statements = []
    for _ in range(rng.randint(2, 4)):
        expression = draw_expression(rng, x.shape)
        result = eval(expression, {"np": np, "x": x})
        if result.nbytes <= largest:
            x = result
            statements.append(f"x = {expression}")
    return "; ".join([*statements, "return x"]), x


def copied(function: Callable[[Array], Array], x: Array) -> Array:
    return function(x).copy()


def timed_functions(seed: int, largest: int, rounds: int) -> Iterator[sweep.Timed]:
    rng = random.Random(seed)
    while True:
        dtype = np.dtype(rng.choice(sweep.CAST_TYPES))
        size = 2 ** rng.uniform(math.log2(SMALLEST), math.log2(largest))
        x = filled(draw_shape(rng, size / dtype.itemsize), dtype)
        body, result = draw_function(rng, x, largest)
        if not SMALLEST <= result.nbytes <= largest:
            continue
        # NumPy copies its result only if that is not a new C-ordered array already.
        is_ready = result.flags.c_contiguous and not np.may_share_memory(result, x)
        del result
        names: dict[str, Any] = {"np": np}
        exec(f"def f(x): {body}", names)
        theirs = partial(names["f"], x) if is_ready else partial(copied, names["f"], x)
        case = f"{dtype} {x.shape}: `def f(x): {body}`"
        yield sweep.measure(case, partial(ps.fuse(names["f"]), x), theirs, rounds)


def run(count: int, seed: int, largest: int, rounds: int) -> None:
    timed = list(itertools.islice(timed_functions(seed, largest, rounds), count))
    sweep.report("functions of up to 64 KiB", [t for t in timed if t.nbytes <= SMALL])
    sweep.report("functions of over 64 KiB", [t for t in timed if t.nbytes > SMALL])
