"""Right kernels, written from the frameworks' rules with NumPy alone.

Each is built from steps that can be replaced, which is how wrong_kernels.py breaks them.
"""

import itertools

import numpy as np

import pyslice as ps


def require(condition):
    if not condition:
        raise ValueError("invalid arguments")


def wrap(bound, length):
    return bound + length if bound < 0 else bound


def clamp(value, low, high):
    return min(max(value, low), high)


def numpy_positions(start, end, step, length):
    return range(length)[start:end:step]


def onnx_positions(start, end, step, length):
    start, end = wrap(start, length), wrap(end, length)
    if step > 0:
        return range(clamp(start, 0, length), clamp(end, 0, length), step)
    return range(clamp(start, 0, length - 1), clamp(end, -1, length - 1), step)


def take(x, positions, axis):
    require(len(positions) <= 2 * x.shape[axis] + 2**16)  # or a wrong kernel takes all the memory
    is_long = isinstance(positions, range) and len(positions) > 2
    indices = np.arange(positions[0], positions.stop, positions.step) if is_long else positions
    return x[(slice(None),) * axis + (np.array(indices, np.intp),)]


def wrapped_axes(axes, rank):
    require(all(-rank <= axis < rank for axis in axes))
    axes = [wrap(axis, rank) for axis in axes]
    require(len(set(axes)) == len(axes))
    return axes


def onnx_slice(x, starts, ends, axes, steps, *, positions=onnx_positions, read_axes=wrapped_axes):
    axes = read_axes(range(len(starts)) if axes is None else axes, x.ndim)
    steps = [1] * len(starts) if steps is None else steps
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        x = take(x, positions(start, end, step, x.shape[axis]), axis)
    return x


def onnx_slice_shape(shape, starts, ends, axes, steps, *, count=None, unknown=lambda *bounds: None):
    dims = list(shape)
    axes = range(len(starts)) if axes is None else axes
    for axis, *bounds in zip(axes, starts, ends, steps or [1] * len(starts), strict=True):
        if dims[axis] is None:
            dims[axis] = unknown(*bounds)
        elif count is None:
            dims[axis] = len(onnx_positions(*bounds, dims[axis]))
        else:
            dims[axis] = count(*bounds, dims[axis])
    return dims


def tf_entry(bits, begin, end, stride):
    if "ellipsis_mask" in bits:
        return ...
    if "new_axis_mask" in bits:
        return None
    if "shrink_axis_mask" in bits:
        require(stride > 0)
        return begin
    return slice(
        None if "begin_mask" in bits else begin, None if "end_mask" in bits else end, stride
    )


def tf_index(begin, end, strides, masks, entry=tf_entry):
    require(masks["ellipsis_mask"].bit_count() <= 1)
    rows = zip(begin, end, [1] * len(begin) if strides is None else strides, strict=True)
    return [
        entry({name for name, mask in masks.items() if mask >> place & 1}, *row)
        for place, row in enumerate(rows)
    ]


def basic(x, index):
    """Index as NumPy does, but return an array even where NumPy gives a scalar."""
    return x[tuple(index) if ... in index else (*index, ...)]


def tf_strided_slice(x, begin, end, strides, *, entry=tf_entry, apply=basic, **masks):
    return apply(x, tf_index(begin, end, strides, masks, entry))


def tf_slice(x, begin, size, *, rest=lambda start, length: length - start):
    for axis, (start, count, length) in enumerate(zip(begin, size, x.shape, strict=True)):
        count = rest(start, length) if count == -1 else count
        require(start >= 0 and count >= 0 and start + count <= length)
        x = take(x, range(start, start + count), axis)
    return x


def cut(x, sizes, axis):
    ends = itertools.pairwise([0, *itertools.accumulate(sizes)])
    return [x[(slice(None),) * axis + (slice(*pair),)] for pair in ends]


def ceiling_sizes(length, count):
    size = -(-length // count)
    return [size] * (count - 1) + [length - size * (count - 1)]


def onnx_split(x, split, axis, num_outputs, opset, *, sizes=ceiling_sizes):
    (axis,) = wrapped_axes([axis], x.ndim)
    if split is None:
        require(num_outputs > 0 and (opset >= 18 or x.shape[axis] % num_outputs == 0))
        split = sizes(x.shape[axis], num_outputs)
    else:
        require(num_outputs is None or (opset < 18 and num_outputs == len(split)))
    require(split and min(split) >= 0 and sum(split) == x.shape[axis])
    return cut(x, split, axis)


def tf_split_v(x, size_splits, axis, *, fits=lambda sizes, length: sum(sizes) == length):
    (axis,) = wrapped_axes([axis], x.ndim)
    sizes = list(size_splits)
    if -1 in sizes:
        sizes[sizes.index(-1)] = x.shape[axis] - sum(sizes) - 1
    require(sizes and min(sizes) >= 0 and fits(sizes, x.shape[axis]))
    return cut(x, sizes, axis)


def torch_slice(x, dim, start, end, step):
    (dim,) = wrapped_axes([dim], x.ndim)
    require(step > 0)
    return take(x, numpy_positions(start, end, step, x.shape[dim]), dim)


def jax_dynamic_slice(x, start_indices, slice_sizes, *, highest=lambda length, size: length - size):
    for axis, (start, size, length) in enumerate(
        zip(start_indices, slice_sizes, x.shape, strict=True)
    ):
        require(0 <= size <= length)
        start = clamp(wrap(start, length), 0, highest(length, size))
        x = x[(slice(None),) * axis + (slice(start, start + size),)]
    return x


def numpy_index(x, index):
    return x[ps.testing.parse_index(index)]


def numpy_array_split(x, indices_or_sections, axis):
    return np.array_split(x, indices_or_sections, axis)


def gradient_of(kernel, *, scatter=np.add.at, fill=0):
    """Return a kernel's gradient, which asks the kernel where each element came from."""

    def grad(dy, shape, **args):
        sources = kernel(np.arange(np.prod(shape, dtype=int)).reshape(shape), **args)
        pairs = list(zip(sources, dy, strict=True)) if isinstance(dy, list) else [(sources, dy)]
        dx = np.full(shape, fill, pairs[0][1].dtype).reshape(-1)
        for source, piece in pairs:
            scatter(dx, np.ravel(source), piece.ravel())
        return dx.reshape(shape)

    return grad


def torch_index(shape, dim, start, end, step):
    (dim,) = wrapped_axes([dim], len(shape))
    require(step > 0)
    return (*[slice(None)] * dim, slice(start, end, step))


def torch_view(x, **args):
    return x[torch_index(x.shape, **args)]


def torch_copy(x, **args):
    return torch_view(x, **args).copy()


def torch_update(x, value, **args):
    y = x.copy()
    torch_view(y, **args)[...] = value
    return y


def torch_update_grad(dy, value_shape, **args):
    dx, dvalue = torch_update(dy, 0, **args), torch_view(dy, **args).astype(np.float64)
    while dvalue.ndim > len(value_shape):
        dvalue = dvalue.sum(0)
    ones = tuple(axis for axis, length in enumerate(value_shape) if length == 1)
    return dx, np.asarray(dvalue.sum(ones, keepdims=True), dy.dtype)
