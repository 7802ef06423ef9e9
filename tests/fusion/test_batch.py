"""The regions of a pass are moved together: in bands, as patterns, and woven into each other."""

import numpy as np
import pytest

import pyslice as ps
from tests.fusion.plain import assert_fuses, function_of
from tests.support.compare import assert_same

ALPHA = "((0, 0), (0, 0), (0, 1)), constant_values=255"
FUNCTIONS = [
    "np.pad(x, ((3, 1), (2, 40), (0, 0)), constant_values=((1, 2), (3, 4), (5, 6)))",
    "np.pad(x, ((90, 2), (0, 0), (0, 0)), constant_values=114).transpose(2, 0, 1).astype('f4')",
    "np.pad(x, 2, 'reflect')",
    "np.pad(x.T, 1, 'edge').astype('f8')",
    f"np.pad(x, {ALPHA})",
    f"np.pad(x[1:, 2:-2, ::-1], {ALPHA}).astype('f4')",
    "np.roll(x, (5, 7, 1), (0, 1, 2))",
    "np.stack([x, y], -1)",
    "np.concatenate([x[..., :1].reshape(-1, 20), y.reshape(-1, 60)[::-1, 3:]], 1)",
    "np.stack([x[:, ::2], y[::-1, 1::2]], -1)[..., ::-1]",
    "np.stack([x[:, :9, 0], y[:, :9, 1], x[:, 1:10, 2]], -1).astype('f2')",
    "np.stack([x, y, x[::-1], y[::-1], y, x, x], -1)",
    "np.stack([x, y.astype('u1'), x.astype('f8')], -1)",
    "ps.index[::2, 1::2].update(x, y[::2, 1::2])",
    "[x[..., 2], x[..., 1], x[..., 0]]",
    "[x[1:, 1:, i] for i in range(3)]",
    "[x[..., i].astype('f4') for i in range(3)]",
    "[x[:, ::2], x[:, 1::2], y.T]",
]


def image(seed, dtype, shape=(21, 200, 3)):
    return np.random.default_rng(seed).integers(0, 256, shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "i8"])
def test_regions_that_share_cache_lines(isa, path, dtype):
    for text in FUNCTIONS:
        assert_fuses(function_of(text), image(0, dtype), image(1, dtype), note=text)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_many_regions_of_unequal_sizes(path, axis):
    def frame(seed):
        shape = [12, 14]
        shape.insert(axis, 700 if seed % 150 == 70 else path.choice([1, 1, 1, 1, 1, 2]))
        return image(seed, "f4", shape)

    assert_fuses(lambda *frames: np.concatenate(frames, axis), *map(frame, range(400)))


@pytest.mark.parametrize(
    "text",
    [
        "np.stack([x, y], -1).astype('f2')",
        "np.concatenate([x, y], 1).astype('f2')",
        "np.concatenate([x, np.broadcast_to(y[-1, -1, -1:], x.shape)]).astype('f2')",
    ],
)
def test_an_overflow_in_any_region_is_reported(isa, path, text):
    x, y = image(0, "f4"), image(1, "f4")
    y[-1, -1, -1] = 1e9
    assert assert_fuses(function_of(text), x, y).warned


def test_more_groups_than_one_loop_serves(path):
    rows = list(image(0, "f4", (4500, 600)))
    found = ps.fuse(lambda *rows: np.stack(rows))(*rows[::2], *rows[::-2])
    np.testing.assert_array_equal(found, rows[::2] + rows[::-2])


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("largest", [2, 900])
def test_a_split_with_more_pieces_than_one_batch(path, axis, largest):
    sizes = [largest if i == 300 else path.choice([0, 1, 1, 1, 1, 2]) for i in range(500)]
    shape = [7, 20]
    shape.insert(axis, sum(sizes))
    x = image(0, "f4", shape)
    op = ps.tf.SplitV(size_splits=sizes, axis=axis)
    pieces = np.split(x, np.cumsum(sizes[:-1]), axis)
    assert_same(list(op(x, copy=True)), pieces)

    given = [None if i % 7 == 0 else piece for i, piece in enumerate(pieces)]
    zeroed = [piece * (i % 7 != 0) for i, piece in enumerate(pieces)]
    np.testing.assert_array_equal(op.grad(given, x.shape), np.concatenate(zeroed, axis))
