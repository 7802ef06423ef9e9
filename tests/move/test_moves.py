"""Every kind of move against NumPy, on every instruction set and every path."""

import numpy as np
import pytest

import pyslice as ps
from tests.move.layouts import draw_array, draw_index, draw_shape, noise
from tests.support.compare import assert_same
from tests.support.effort import EFFORT, mostly_sweep

DTYPES = ["u1", "u1", "u2", "V3", "f4", "f4", "f8", "V12", "c16"]


def check_slice(x, index, dy):
    op = ps.index[index]
    assert_same(op(x, copy=True), x[index])
    expected = np.zeros(x.shape, x.dtype)
    expected[index] = dy
    assert_same(op.grad(dy, x.shape), expected)
    assert_same(op.grad(dy, x.shape, out=x.copy("K")), expected)
    for value in (dy, dy[..., :1], dy[:1]):
        ours, theirs = x.copy("K"), x.copy("K")
        op.assign(ours, value)
        theirs[index] = value
        assert_same(ours, theirs)
        assert_same(op.update(x, value), theirs)
        assert_same(op.update(x, value, out=np.zeros_like(x, order="C")), theirs)
    if x.dtype.kind == "f":
        op.grad(dy, x.shape, out=ours, accumulate=True)
        theirs[index] += dy
        assert_same(ours, theirs)


def check_split(x, sizes, axis, absent=None):
    op = ps.tf.SplitV(sizes, axis)
    pieces = [piece.copy() for piece in np.split(x, np.cumsum(sizes)[:-1], axis)]
    assert_same(op(x, copy=True), pieces)
    dys = list(pieces)
    if absent is not None:
        dys[absent], pieces[absent] = None, np.zeros_like(pieces[absent])
    assert_same(op.grad(dys, x.shape, dtype=x.dtype), np.concatenate(pieces, axis))


def test_random_slices(isa, path):
    for _ in range(150 * EFFORT):
        x = draw_array(path, draw_shape(path), path.choice(DTYPES))
        index = draw_index(path, x.shape)
        check_slice(x, index, draw_array(path, x[index].shape, x.dtype))


def test_random_splits(isa, path):
    for _ in range(100 * EFFORT):
        x = draw_array(path, draw_shape(path), path.choice(DTYPES))
        axis = path.randrange(x.ndim)
        points = sorted(path.randint(0, x.shape[axis]) for _ in range(path.choice([1, 2, 3, 20])))
        sizes = np.diff([0, *points, x.shape[axis]])
        check_split(x, sizes, axis, path.choice([None, None, 1]))


@pytest.mark.parametrize(
    ("shape", "dtype", "index"),
    mostly_sweep(
        [
            ((601, 803, 3), "u1", np.s_[:, ::-1]),
            ((1031, 1033), "f4", np.s_[3:-3, ::2]),
            ((9, 200_001), "f8", np.s_[:, 1:]),
        ]
    ),
)
@pytest.mark.parametrize("order", "CF")
def test_sizes_that_take_threads_unforced(shape, dtype, index, order):
    ps.set_num_threads(3)
    x = np.asarray(noise(shape, dtype), order=order)
    check_slice(x, index, noise(x[index].shape, dtype, seed=1))
    check_split(x, [1, shape[-1] - 2, 1], -1)


def test_a_reused_buffer_gets_all_its_zeros(isa):
    shape, index = (2100, 4001), np.s_[5::3, 7:-9]
    dy = noise(np.broadcast_to(0, shape)[index].shape, "f4")
    ps.index[...](np.broadcast_to(np.float32(1), shape), copy=True)
    expected = np.zeros(shape, "f4")
    expected[index] = dy
    assert np.array_equal(ps.index[index].grad(dy, shape), expected)


def test_many_pieces():
    ps.set_num_threads(3)
    check_split(noise((70, 5000), "u2"), [1] * 5000, 1, absent=17)
    check_split(noise((5000, 70), "u2"), [2] * 2500, 0, absent=2499)


@pytest.mark.external
def test_past_2_to_the_32_elements():
    """This needs about 5 GiB. The inputs are lazily zeroed, and marked in a few places."""
    length = 2**32 + 3 * 2**20 + 6
    marks = np.array([0, 2**31 + 1, 2**32 - 1, 2**32 + 2, length - 1])
    x = np.zeros(length, np.uint8)
    x[marks] = [1, 2, 3, 4, 5]

    def assert_marked(array, places, values):
        assert array[places].tolist() == values
        assert np.count_nonzero(array) == len(values)

    assert_marked(ps.index[::-1](x, copy=True), length - 1 - marks, [1, 2, 3, 4, 5])
    assert_marked(ps.index[1:].grad(x, (length + 1,)), marks + 1, [1, 2, 3, 4, 5])
    even, odd = ps.split_v(x.reshape(-1, 2), [1, 1], 1, copy=True)
    assert_marked(even[:, 0], marks[[0, 3]] // 2, [1, 4])
    assert_marked(odd[:, 0], marks[[1, 2, 4]] // 2, [2, 3, 5])
    del even, odd
    halves = [x[: length // 2, None], x[length // 2 :, None]]
    joined = ps.split_v_grad(halves, (length // 2, 2), [1, 1], 1).reshape(-1)
    assert_marked(joined, marks % (length // 2) * 2 + marks // (length // 2), [1, 2, 3, 4, 5])
