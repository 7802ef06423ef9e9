"""Every op restated with NumPy and Python's unbounded integers, sharing nothing with pyslice.

Each function takes an array and the op's arguments. A refusal is one of REFUSALS.
"""

import itertools
import math
from functools import partial

import numpy as np

REFUSALS = (ValueError, IndexError, OverflowError)
MASKS = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"]


def run(models, x):
    """What functions of an array give in turn, or None for a refusal."""
    try:
        for model in models:
            x = [model(piece) for piece in x] if isinstance(x, list) else model(x)
    except REFUSALS:
        return None
    return x


def gradient(taken, dys, shape, dtype):
    """`taken` has each piece's flat positions in the input. A piece's `dy` may be None."""
    total = np.zeros(math.prod(shape), dtype)
    for places, dy in rows(taken, dys):
        if dy is not None:
            total[places.ravel()] += np.asarray(dy).ravel()
    return total.reshape(shape)


def take(x, index):
    """x[index], as an array even where NumPy gives a scalar."""
    return x[index if ... in index else (*index, ...)]


def need(condition):
    if not condition:
        raise ValueError("refused")


def rows(*lists):
    return list(zip(*lists, strict=True))


def wrapped_axes(axes, rank, repeats=False):
    axes = [range(rank)[axis] for axis in np.ravel(axes).astype(object)]
    need(repeats or len(set(axes)) == len(axes))
    return tuple(dict.fromkeys(axes))


def along(x, axis, index):
    return x[(slice(None),) * range(x.ndim)[axis] + (index, ...)]


def numpy_rule(length, start, stop, step):
    return slice(start, stop, step)


def onnx_rule(length, start, stop, step):
    too_low = step < 0 and start is not None and start < -length
    return slice(0 if too_low else start, stop, step)


def onnxruntime_rule(length, start, stop, step):
    return onnx_rule(length, start, None if stop in (2**31 - 1, 2**63 - 1) else stop, step)


def extent_rule(length, start, stop, step):
    if stop is None:
        return slice(start, None, step)
    first = slice(start, None, step).indices(length)[0]
    need(0 <= first + stop + (step < 0) <= length)
    taken = range(first, first + stop, step)
    return slice(first, None if first + stop < 0 else first + stop, step) if taken else slice(0)


def masked(x, begin, end, strides=None, *, rule=numpy_rule, shrink=None, **masks):
    begins, ends, ellipses, new_axes, shrinks = (masks.get(name, 0) for name in MASKS)
    need(ellipses.bit_count() < 2)
    entries = rows(begin, end, [1] * len(begin) if strides is None else strides)
    taking = sum(not (ellipses | new_axes) >> i & 1 for i in range(len(entries)))
    need(taking <= x.ndim)
    index, axis = [], 0
    for i, (start, stop, step) in enumerate(entries):
        if ellipses >> i & 1:
            index += [slice(None)] * (x.ndim - taking)
            axis += x.ndim - taking
            continue
        if new_axes >> i & 1:
            index.append(None)
            continue
        length, open_start, open_stop = x.shape[axis], begins >> i & 1, ends >> i & 1
        if shrinks >> i & 1:
            need(step > 0)
            index.append(range(length)[shrink(length, start, open_start) if shrink else start])
        else:
            need(step != 0)
            index.append(
                rule(length, None if open_start else start, None if open_stop else stop, step)
            )
        axis += 1
    return x[*index, ...]


def tflite_strided_slice(x, offset=False, **args):
    def shrink(length, index, is_masked):
        return 0 if is_masked else max(index, -length)

    return masked(x, rule=extent_rule if offset else numpy_rule, shrink=shrink, **args)


def openvino_strided_slice(x, begin, end, strides=None, **masks):
    masks = {name: sum(bit << i for i, bit in enumerate(bits)) for name, bits in masks.items()}
    if strides is not None:
        strides = [1 if masks["shrink_axis_mask"] >> i & 1 else s for i, s in enumerate(strides)]
    return masked(x, begin, end, strides, rule=onnx_rule, **masks)


def openvino_unsqueeze(x, axes):
    need(axes)
    return np.expand_dims(x, list(set(axes)))


def nd4j_strided_slice(x, iargs, begin=None, end=None, strides=None, *, is_running=True):
    """Its shape function does not check the bounds, as its kernel does."""
    names = ["begin_mask", "ellipsis_mask", "end_mask", "new_axis_mask", "shrink_axis_mask"]
    masks, packed = dict(rows(names, iargs[:5])), list(iargs[5:])
    if packed:
        need(len(packed) % 3 == 0)
        third = len(packed) // 3
        begin, end, strides = (packed[i : i + third] for i in range(0, len(packed), third))
    need(begin and end)
    outside = []

    def rule(length, start, stop, step):
        stop = length if stop == -1 and not packed else stop
        bounds = [bound for bound in (start, stop) if bound is not None]
        outside.extend(v for v in bounds if (v if step > 0 else abs(v) - 1) > length)
        return slice(start, stop, step)

    result = masked(x, begin, end, strides, rule=rule, **masks)
    need(not (outside and is_running) or masks["shrink_axis_mask"] or result.size == 0)
    return result


def ranges(x, starts, ends, axes=None, steps=None, *, rule=numpy_rule, least_rank=0):
    need(x.ndim >= least_rank)
    axes = wrapped_axes(range(len(starts)) if axes is None else axes, x.ndim)
    steps = [1] * len(starts) if steps is None else steps
    for axis, *bounds in rows(axes, starts, ends, steps):
        x = along(x, axis, rule(x.shape[axis], *bounds))
    return x


def paddle_slice(x, axes, starts, ends, strides=None, infer_flags=None, decrease_axis=()):
    need(axes if strides is None else min(axes, default=0) >= 0)
    decreased = wrapped_axes(decrease_axis, x.ndim)
    ends, strides = list(ends), [1] * len(axes) if strides is None else list(strides)
    need(0 not in strides)
    for i, (axis, start, end, _) in enumerate(rows(axes, starts, ends, strides)):
        flag = infer_flags[i] if i < len(infer_flags or ()) else 1
        if (start, end, flag) == (-1, 0, -1) and range(x.ndim)[axis] in decreased:
            ends[i], strides[i] = None, 1
    return np.squeeze(ranges(x, starts, ends, axes, strides), decreased)


def migraphx_slice(x, axes, starts, ends):
    need(axes)
    return ranges(x, starts, ends, axes)


def migraphx_step(x, axes, steps):
    need(min(steps, default=1) > 0)
    return ranges(x, [None] * len(axes), [None] * len(axes), axes, steps)


def in_bounds(x, starts, stops, steps=None):
    for length, start, stop in rows(x.shape, starts, stops):
        need(0 <= start <= stop <= length)
    need(min(steps or [1]) > 0)
    return ranges(x, starts, stops, None, steps)


def sized_slice(x, begin, size):
    return in_bounds(x, begin, [d if n == -1 else b + n for d, b, n in rows(x.shape, begin, size)])


def dynamic_slice(x, start_indices, slice_sizes):
    entries = rows(x.shape, start_indices, slice_sizes)
    starts = [max(min(start + d * (start < 0), d - size), 0) for d, start, size in entries]
    return in_bounds(x, starts, [start + size for start, size in rows(starts, slice_sizes)])


def torch_slice(x, dim, start, end, step):
    need(step > 0)
    return along(x, dim, slice(start, end, step))


def narrow(x, dim, start, length):
    start += x.shape[dim] * (start < 0)
    need(0 <= start <= start + length <= x.shape[dim])
    return along(x, dim, slice(start, start + length))


def squeeze(x, *, empty_is_all=False, repeats=False, only_if_one=False, scalar=False, **args):
    (axes,) = args.values()
    if axes is None or (axes == [] and empty_is_all):
        return np.squeeze(x)
    axes = wrapped_axes(axes, max(x.ndim, scalar), repeats)
    axes = tuple(axis for axis in axes if x.ndim and not (only_if_one and x.shape[axis] != 1))
    return np.squeeze(x, axes)


def flip(x, *, repeats=False, scalar=False, forward=False, **args):
    (axes,) = args.values()
    need(not forward or min(axes, default=0) >= 0)
    axes = wrapped_axes(axes, max(x.ndim, scalar), repeats)
    return np.flip(x, axes) if x.ndim else x


def unsqueeze(x, **args):
    (axes,) = args.values()
    return np.expand_dims(x, axes)


def paddle_unsqueeze(x, axis):
    for each in np.ravel(axis):
        x = np.expand_dims(x, each)
    return x


def by_sizes(x, sizes, axis, least_rest=None, may_be_empty=False, drop_tail=False):
    length, sizes = x.shape[axis], list(sizes)
    if least_rest is not None and -1 in sizes:
        rest = length - sum(sizes) - 1
        need(rest >= least_rest)
        sizes[sizes.index(-1)] = rest
    need((sizes or may_be_empty) and min(sizes, default=0) >= 0)
    need(sum(sizes) <= length if drop_tail else sum(sizes) == length)
    bounds = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return [along(x, axis, slice(*pair)) for pair in bounds]


def equal(x, axis, **args):
    (count,) = args.values()
    need(count > 0)
    return by_sizes(x, [x.shape[axis] // count] * count, axis)


def every(x, size, axis):
    need(size > 0)
    return [along(x, axis, slice(i, i + size)) for i in range(0, x.shape[axis], size)]


def unpack(x, num=None, axis=0):
    need(num in (None, x.shape[axis]))
    return [along(x, axis, i) for i in range(x.shape[axis])]


def numpy_split(x, indices_or_sections, axis, split=np.array_split):
    need(isinstance(indices_or_sections, list) or indices_or_sections > 0)
    return split(x, indices_or_sections, range(x.ndim)[axis])


def paddle_split(x, num_or_sections, axis):
    if isinstance(num_or_sections, list):
        return by_sizes(x, num_or_sections, axis, least_rest=1)
    return equal(x, axis, count=num_or_sections)


def onnx_split(x, axis, opset, split=None, num_outputs=None):
    if split is not None:
        need(num_outputs is None or (opset < 18 and num_outputs == len(split)))
        return by_sizes(x, split, axis)
    if opset < 18:
        return equal(x, axis, count=num_outputs)
    need(num_outputs > 0)
    size = -(-x.shape[axis] // num_outputs)
    return by_sizes(x, [size] * (num_outputs - 1) + [-1], axis, least_rest=0)


def split_to_sequence(x, split, axis, keepdims):
    if isinstance(split, list):
        return by_sizes(x, split, axis)
    if split is None:
        return every(x, 1, axis) if keepdims else unpack(x, axis=axis)
    return every(x, split, axis)


def torch_split(x, split_size_or_sections, dim):
    size = split_size_or_sections
    if isinstance(size, list):
        return by_sizes(x, size, dim, may_be_empty=True)
    return [x] if x.shape[dim] == 0 and size >= 0 else every(x, size, dim)


def chunk(x, chunks, dim):
    need(chunks > 0)
    return every(x, -(-x.shape[dim] // chunks), dim) if x.shape[dim] else [x] * chunks


def hashable(axis):
    return tuple(axis) if isinstance(axis, list) else axis


def numpy_flip(x, axis):
    flipped = np.flip(x, hashable(axis))
    return flipped if x.ndim else x  # NumPy gives a scalar


TF = {
    "StridedSlice": masked,
    "Slice": sized_slice,
    "SplitV": lambda x, size_splits, axis: by_sizes(x, size_splits, axis, least_rest=0),
    "Split": equal,
    "Unpack": unpack,
    "Squeeze": partial(squeeze, empty_is_all=True, repeats=True),
    "ExpandDims": unsqueeze,
    "ReverseV2": flip,
}
ONNX = {
    "Slice": partial(ranges, rule=onnx_rule),
    "Split": onnx_split,
    "SplitToSequence": split_to_sequence,
    "Squeeze": squeeze,
    "Unsqueeze": unsqueeze,
}
REFERENCE = {
    "numpy": {
        "Index": lambda x, index: take(x, eval(f"np.index_exp[{index}]")),
        "Split": partial(numpy_split, split=np.split),
        "ArraySplit": numpy_split,
        "Squeeze": lambda x, axis: np.squeeze(x, hashable(axis)),
        "ExpandDims": unsqueeze,
        "Flip": numpy_flip,
    },
    "tf": TF,
    "nd4j": {
        "StridedSlice": nd4j_strided_slice,
        "Slice": sized_slice,
        "SplitV": partial(by_sizes, drop_tail=True),
        "Split": equal,
        "Squeeze": partial(squeeze, empty_is_all=True, repeats=True, only_if_one=True),
        "ExpandDims": unsqueeze,
        "Reverse": partial(flip, repeats=True),
    },
    "migraphx": {
        "Slice": migraphx_slice,
        "Step": migraphx_step,
        "Squeeze": TF["Squeeze"],
        "Unsqueeze": unsqueeze,
        "Reverse": partial(flip, repeats=True),
    },
    "paddle": {
        "StridedSlice": paddle_slice,
        "Slice": paddle_slice,
        "Split": paddle_split,
        "Squeeze": partial(squeeze, empty_is_all=True, repeats=True, only_if_one=True, scalar=True),
        "Unsqueeze": paddle_unsqueeze,
        "Flip": flip,
    },
    "onnx": ONNX,
    "onnxruntime": ONNX
    | {
        "Slice": partial(ranges, rule=onnxruntime_rule, least_rank=1),
        "Squeeze": TF["Squeeze"],
    },
    "torch": {
        "Slice": torch_slice,
        "Narrow": narrow,
        "Select": lambda x, dim, index: along(x, dim, range(x.shape[dim])[index]),
        "Flip": partial(flip, scalar=True),
        "Squeeze": partial(squeeze, only_if_one=True, scalar=True),
        "Unsqueeze": unsqueeze,
        "Split": torch_split,
        "Chunk": chunk,
        "TensorSplit": lambda x, indices_or_sections, dim: numpy_split(x, indices_or_sections, dim),
        "Unbind": lambda x, dim: unpack(x, axis=dim),
    },
    "jax": {
        "Slice": lambda x, start_indices, limit_indices, strides: in_bounds(
            x, start_indices, limit_indices, strides
        ),
        "DynamicSlice": dynamic_slice,
        "Rev": partial(flip, forward=True),
        "Squeeze": squeeze,
        "ExpandDims": unsqueeze,
        "Split": partial(by_sizes, may_be_empty=True),
    },
    "tflite": TF | {"StridedSlice": tflite_strided_slice},
    "openvino": {
        "StridedSlice": openvino_strided_slice,
        "Slice": lambda x, start, stop, step, axes: ranges(
            x, start, stop, axes, step, rule=onnx_rule, least_rank=1
        ),
        "VariadicSplit": lambda x, axis, split_lengths: by_sizes(
            x, split_lengths, axis, least_rest=0, may_be_empty=True
        ),
        "Split": equal,
        "Squeeze": partial(squeeze, empty_is_all=True, repeats=True, only_if_one=True, scalar=True),
        "Unsqueeze": openvino_unsqueeze,
        "Reverse": partial(flip, repeats=True),
    },
}
