"""Every way to run a slice or a split, against NumPy, over dtypes and layouts."""

import numpy as np
from hypothesis import strategies as st

import pyslice as ps
from tests.binding.masks import masked_arguments
from tests.support import strategies
from tests.support.arrays import NUMBERS, root
from tests.support.compare import assert_same
from tests.support.effort import for_all
from tests.support.reference import take

bounds = st.integers(-10, 10) | strategies.huge
plain_ranges = st.tuples(bounds, bounds, st.integers(-3, 3).filter(bool) | strategies.huge)


def sizes_of(length, positions):
    return np.diff([0, *positions, length]).tolist()


def callables(index, shape):
    arguments = masked_arguments(index)
    return [
        ps.index[index],
        ps.tf.StridedSlice(**arguments),
        ps.index[index].plan(shape),
        lambda x, **options: ps.strided_slice(x, **arguments, **options),
    ]


@for_all(st.data(), strategies.inputs())
def test_view(data, x):
    index = data.draw(strategies.indices(x.shape))
    expected = take(x, index)
    assert ps.index[index].shape(x.shape) == expected.shape
    for op in callables(index, x.shape):
        view = op(x)
        assert_same(view, expected)
        assert root(view) is root(x)
        assert view.flags.writeable == x.flags.writeable
        assert view.strides == op(x, copy=False).strides
        assert not view.size or view.ctypes.data == expected.ctypes.data


@for_all(st.data(), strategies.inputs())
def test_view_of_plain_ranges(data, x):
    rows = data.draw(st.lists(plain_ranges, max_size=x.ndim))
    begin, end, strides = ([row[i] for row in rows] for i in range(3))
    assert_same(ps.strided_slice(x, begin, end), take(x, tuple(map(slice, begin, end))))
    expected = take(x, tuple(map(slice, begin, end, strides)))
    assert_same(ps.strided_slice(x, begin, end, strides), expected)


@for_all(st.data(), strategies.inputs(), st.sampled_from("CFA"))
def test_copy(data, x, order):
    index = data.draw(strategies.indices(x.shape))
    fortran = order == "F" or (order == "A" and np.isfortran(x))
    for op in callables(index, x.shape):
        copy = op(x, copy=True, order=order)
        assert_same(copy, take(x, index))
        assert copy.flags["F" if fortran else "C"]
        assert copy.flags.writeable
        assert not np.may_share_memory(copy, x)


@for_all(st.data(), strategies.inputs())
def test_out(data, x):
    index = data.draw(strategies.indices(x.shape))
    expected = take(x, index)
    out = data.draw(strategies.arrays(expected.shape, x.dtype, first=50))
    assert ps.index[index](x, out=out) is out
    assert_same(out, expected)
    out[...] = np.zeros((), x.dtype)
    assert_same(root(out), np.zeros_like(root(out)))


@for_all(st.data(), strategies.arrays())
def test_out_that_overlaps_the_input(data, x):
    index = data.draw(strategies.indices(x.shape))
    expected = take(x, index).copy()
    out = np.flip(take(x, index))[...] if expected.ndim else take(x, index)
    assert_same(ps.index[index](x, out=out), expected)


@for_all(st.data(), *[st.sampled_from([d for d in NUMBERS if d.kind != "c"])] * 2)
def test_cast(data, source, target):
    x = data.draw(strategies.arrays(dtype=source))
    index = data.draw(strategies.indices(x.shape))
    op, expected = ps.index[index], take(x, index).astype(target)
    assert_same(op(x, dtype=target), expected)
    assert_same(
        op(x, dtype=target, out=data.draw(strategies.arrays(expected.shape, target))), expected
    )
    gradient = np.zeros(x.shape, target)
    take(gradient, index)[...] = expected
    assert_same(op.grad(take(x, index), x.shape, dtype=target), gradient)
    out = data.draw(strategies.arrays(x.shape, target))
    assert_same(op.grad(take(x, index), x.shape, dtype=target, out=out), gradient)


@for_all(st.data(), strategies.arrays())
def test_assign(data, x):
    index = data.draw(strategies.indices(x.shape))
    shape = [data.draw(st.sampled_from([n, n, 1])) for n in take(x, index).shape]
    shape = data.draw(st.sampled_from([shape, shape[1:], [1, *shape], []]))
    value = data.draw(strategies.arrays(tuple(shape), x.dtype, first=60))
    expected = x.copy()
    take(expected, index)[...] = value
    ps.index[index].assign(x, value)
    assert_same(x, expected)


@for_all(st.data(), strategies.arrays())
def test_assign_from_the_same_array(data, x):
    index = data.draw(strategies.indices(x.shape))
    backwards = (*[slice(None, None, -1)] * take(x, index).ndim, ...)
    expected = x.copy()
    take(expected, index)[...] = take(x, index)[backwards]
    ps.index[index].plan(x.shape).assign(x, take(x, index)[backwards])
    assert_same(x, expected)


@for_all(st.data(), strategies.shapes)
def test_gradient(data, shape):
    index = data.draw(strategies.indices(shape))
    dy = data.draw(strategies.inputs(take(np.empty(shape), index).shape))
    expected = np.zeros(shape, dy.dtype)
    take(expected, index)[...] = dy
    assert_same(ps.index[index].grad(dy, shape), expected)
    assert_same(ps.index[index].plan(shape).grad(dy), expected)
    assert_same(ps.strided_slice_grad(dy, shape, **masked_arguments(index)), expected)
    out = data.draw(strategies.arrays(shape, dy.dtype))
    assert ps.index[index].grad(dy, shape, out=out) is out
    assert_same(out, expected)


@for_all(st.data(), strategies.arrays())
def test_gradient_into_the_array_that_holds_dy(data, out):
    index = data.draw(strategies.indices(out.shape))
    dy = take(np.flip(out)[...] if out.ndim else out, index)
    expected = np.zeros(out.shape, out.dtype)
    take(expected, index)[...] = dy
    assert_same(ps.index[index].grad(dy, out.shape, out=out), expected)


@for_all(st.data(), st.sampled_from([*NUMBERS, *map(np.dtype, ["f4", "f8", "O", "m8[s]"])]))
def test_accumulate(data, dtype):
    out = data.draw(strategies.arrays(dtype=dtype))
    index = data.draw(strategies.indices(out.shape))
    dy = data.draw(strategies.arrays(take(out, index).shape, dtype) | st.just(take(out, index)))
    expected = out.copy()
    take(expected, index)[...] += dy
    assert_same(ps.index[index].grad(dy, out.shape, out=out, accumulate=True), expected)


@for_all(st.data(), strategies.axis_shapes, st.integers(0, 2**32 - 1))
def test_gradient_is_the_adjoint(data, shape, seed):
    random = np.random.default_rng(seed)
    x = random.integers(-999, 999, shape)
    positions = data.draw(st.lists(st.integers(-9, 9), max_size=4))
    for op in (ps.index[data.draw(strategies.indices(shape))], ps.numpy.Split(positions, -1)):
        y = op(x)
        pieces = y if isinstance(y, list) else [y]
        dys = [random.integers(-999, 999, piece.shape) for piece in pieces]
        dx = op.grad(dys if isinstance(y, list) else dys[0], shape)
        assert sum(map(np.vdot, pieces, dys)) == np.vdot(x, dx)


@for_all(st.data(), strategies.axis_shapes)
def test_split(data, shape):
    x = data.draw(strategies.inputs(shape))
    axis, positions = data.draw(strategies.split_points(shape))
    expected = np.split(x, positions, axis)
    sizes = sizes_of(shape[axis], positions)
    if data.draw(st.booleans()):
        sizes[data.draw(st.integers(0, len(positions)))] = -1
    outs = [data.draw(strategies.arrays(piece.shape, x.dtype, first=50)) for piece in expected]
    assert ps.tf.SplitV(sizes, axis).shape(shape) == [piece.shape for piece in expected]
    assert ps.split_v(x, sizes, axis, out=outs) is outs
    views = ps.split_v(x, sizes, axis)
    copies = ps.split_v(x, sizes, axis, copy=True, order="F")
    assert all(root(view) is root(x) for view in views)
    assert all(copy.flags.f_contiguous and not np.may_share_memory(copy, x) for copy in copies)
    for pieces in (views, copies, outs):
        assert_same(pieces, expected)


@for_all(st.data(), strategies.axis_shapes)
def test_split_into_the_input_itself(data, shape):
    x = data.draw(strategies.arrays(shape))
    axis, positions = data.draw(strategies.split_points(shape))
    expected = x.copy()
    ps.numpy.Split(positions, axis)(x, out=np.split(np.flip(x), positions, axis))
    assert_same(np.flip(x), expected)


@for_all(st.data(), strategies.axis_shapes, strategies.dtypes)
def test_split_gradient(data, shape, dtype):
    axis, positions = data.draw(strategies.split_points(shape))
    expected = np.zeros(shape, dtype)
    dys = []
    for place, piece in enumerate(np.split(expected, positions, axis)):
        dys.append(data.draw(st.none() | strategies.arrays(piece.shape, dtype, first=10 * place)))
        if dys[-1] is not None:
            piece[...] = dys[-1]
    sizes = sizes_of(shape[axis], positions)
    assert_same(ps.split_v_grad(dys, shape, sizes, axis, dtype=dtype), expected)
    out = data.draw(strategies.arrays(shape, dtype))
    assert_same(ps.split_v_grad(dys, shape, sizes, axis, out=out), expected)


@for_all(st.data(), strategies.axis_shapes, st.sampled_from(["f4", "i2", "O"]), st.booleans())
def test_overlapping_pieces_add(data, shape, dtype, accumulate):
    positions = data.draw(st.lists(st.integers(-9, 9), max_size=5))
    out = data.draw(strategies.arrays(shape, dtype))
    expected = out.copy() if accumulate else np.zeros(shape, dtype)
    dys = []
    for piece in np.split(expected, positions):
        dys.append(data.draw(strategies.arrays(piece.shape, dtype)))
        piece += dys[-1]
    op = ps.numpy.Split(positions)
    assert_same(op.grad(dys, shape, out=out, accumulate=accumulate), expected)


@for_all(st.data(), strategies.axis_shapes)
def test_unstack(data, shape):
    x = data.draw(strategies.inputs(shape))
    axis = data.draw(st.integers(0, len(shape) - 1))
    op = ps.torch.Unbind(axis)
    pieces = op(x, copy=True)
    assert len(pieces) == shape[axis]
    for place, piece in enumerate(pieces):
        assert_same(piece, np.moveaxis(x, axis, 0)[place, ...])
    assert_same(op.grad(pieces, shape, dtype=x.dtype), x)
