"""Kernels that restate public bug reports. Each is written from the report, not from its code."""

import math

import numpy as np

import pyslice as ps
from tests.testing.unseen.entries import (
    Witness,
    entry,
    fast_path,
    is_whole,
    layout,
    pitches,
    walk,
)

at = np.s_


def named_axes(call, rank):
    axes = call.args["axes"]
    return [axis % rank for axis in (range(len(call.args["starts"])) if axes is None else axes)]


# https://github.com/microsoft/onnxruntime/pull/2372
@fast_path(Witness(ps.onnx.Slice([1], [3]), (4, 2, 3), at[1:3]))
def offset_from_unflattened_dims(call, x):
    """Whole inner axes fold into a cut one, whose scaled start then meets its old pitch."""
    plan = call.plan
    cut = max((axis for axis in range(x.ndim) if not is_whole(plan, axis)), default=x.ndim - 1)
    if cut == x.ndim - 1 or plan.steps[cut] != 1:
        return None
    pitch, (_, strides) = pitches(x.shape), layout(plan)
    offset = sum(plan.starts[axis] * pitch[axis] for axis in range(cut))
    offset += plan.starts[cut] * pitch[cut] * (pitch[cut] if call.bug else 1)
    counts = [*plan.counts[:cut], plan.counts[cut] * pitch[cut]]
    return walk(x, offset, counts, [*strides[:cut], 1])


# https://github.com/apache/tvm/issues/20262
@fast_path(Witness(ps.onnx.Slice([-7], [3]), (5,), at[-7:3]))
def start_clamped_for_the_extent_only(call, x):
    """The loop's extent comes from the clamped start, and its addresses from the wrapped one."""
    offset, strides = layout(call.plan)
    if call.bug:
        for axis, start in zip(named_axes(call, x.ndim), call.args["starts"], strict=True):
            wrapped = start + x.shape[axis] * (start < 0)
            offset += (wrapped - call.plan.starts[axis]) * pitches(x.shape)[axis]
    return walk(x, offset % x.size, call.plan.counts, strides)


# https://github.com/Tencent/ncnn/pull/1730
@entry(Witness(ps.tflite.Slice([0, 1, 2], [2, -1, 2]), (2, 5, 6), at[:, 1:, 2:4]))
def rest_of_height_uses_width_offset(call, x):
    """In the branch for three axes, "the rest" of the height subtracts the width's offset."""
    if x.ndim != 3:
        return None
    (c, h, w), size = call.args["begin"], call.args["size"]
    channels, height, width = call.plan.counts
    if size[1] == -1:
        height = max(x.shape[1] - (w if call.bug else h), 0)
    return x[c : c + channels, h : h + height, w : w + width].copy()


# https://github.com/pytorch/pytorch/issues/9147
@entry(Witness(ps.torch.Flip([1]), (2, 3), at[:, ::-1]))
def flip_sized_by_position_in_list(call, x):
    """The index of the i-th flipped axis is as long as axis i, which square inputs hide."""
    if not x.ndim:
        return None
    result = x.copy()
    for position, axis in enumerate(sorted(dim % x.ndim for dim in call.args["dims"])):
        length = x.shape[position if call.bug else axis]
        result = result.take(np.arange(length)[::-1], axis)
    return result


# https://github.com/huggingface/candle/pull/3976
@entry(Witness(ps.onnx.Split(num_outputs=3), (7,), [at[:3], at[3:6], at[6:]]))
def remainder_goes_to_last_output(call, x):
    """The size of an even split is rounded down, so the last piece is the longest."""
    count, axis = call.args["num_outputs"], call.args["axis"]
    if call.args["split"] is not None:
        return None
    size = x.shape[axis] // count if call.bug else -(-x.shape[axis] // count)
    return [piece.copy() for piece in np.split(x, size * np.arange(1, count), axis)]


# https://github.com/pytorch/pytorch/issues/8686
@entry(Witness(ps.torch.Split([2, 3, 0]), (5,), [at[:2], at[2:5], at[5:]]))
def split_stops_at_end_of_axis(call, x):
    """The loop over the sizes ends once the axis is used up, before any empty last pieces."""
    sizes, axis = call.args["split_size_or_sections"], call.args["dim"]
    if isinstance(sizes, int):
        return None
    pieces, start = [], 0
    for size in sizes:
        pieces.append(x.take(np.arange(start, start + size), axis))
        start += size
        if call.bug and start >= x.shape[axis]:
            break
    return pieces


# https://github.com/VeriSilicon/tflite-vx-delegate/pull/172
@entry(Witness(ps.tflite.StridedSlice([0, -2], [3, 5]), (3, 5), at[0:3, -2:5]))
def negative_bound_wrapped_by_mirrored_axis(call, x):
    """The driver lists axes from the inside out, and a negative bound meets the wrong length."""
    args = call.args
    strides = args["strides"] or [1] * x.ndim
    special = any(value for name, value in args.items() if name.endswith(("mask", "offset")))
    if special or not x.ndim or len(args["begin"]) != x.ndim or min(strides) < 0:
        return None
    lengths = x.shape[::-1] if call.bug else x.shape
    index = [
        slice(*(max(bound + length, 0) if bound < 0 else bound for bound in bounds), stride)
        for *bounds, stride, length in zip(
            args["begin"], args["end"], strides, lengths, strict=True
        )
    ]
    return x[tuple(index)].copy()


# After https://github.com/tensorflow/tensorflow/issues/42481
@entry(
    Witness(ps.tf.StridedSlice([0, 1], [0, 0], end_mask=2, ellipsis_mask=1), (2, 3, 4), at[..., 1:])
)
def end_mask_stays_put_when_ellipsis_expands(call, x):
    """An ellipsis is rewritten as whole axes, and the later bits of one mask are not moved."""
    args, count = call.args, len(call.args["begin"])
    place = args["ellipsis_mask"].bit_length() - 1
    if not 0 <= place < count or args["new_axis_mask"] or args["shrink_axis_mask"]:
        return None
    index = [slice(None)] * x.ndim
    for item in set(range(count)) - {place}:
        axis = item if item < place else item + x.ndim - count
        begin = None if args["begin_mask"] >> item & 1 else args["begin"][item]
        end = None if args["end_mask"] >> (axis if call.bug else item) & 1 else args["end"][item]
        index[axis] = slice(begin, end, args["strides"][item] if args["strides"] else 1)
    return x[(*index, ...)].copy()


# https://github.com/ml-explore/mlx/issues/4444
@entry(Witness(ps.index[0::2], (2, 3), at[0::2]), role="grad")
def lone_element_spread_over_its_span(call, dy):
    """A step that takes one element becomes 1 while its stop stays, so the gradient broadcasts."""
    index, shape = ps.testing.parse_index(call.args["index"]), call.plan.input_shape
    if not dy.size or not all(isinstance(item, slice) for item in index):
        return None
    stored = []
    for item, length in zip(index, shape, strict=False):
        taken = range(length)[item]
        if len(taken) == 1:
            item = slice(taken.start, max(taken.stop, 0) if call.bug else taken.start + 1)
        stored.append(item)
    dx = np.zeros(shape, dy.dtype)
    dx[(*stored, ...)] = dy
    return dx


# After https://github.com/PaddlePaddle/Paddle/pull/79094
@entry(Witness(ps.paddle.StridedSlice([0], [6], [0], [-2]), (7,), at[6:0:-2]), role="grad")
def long_backward_step_is_not_flipped(call, dy):
    """Backward axes are walked forwards, and the path for long steps omits the flip."""
    plan = call.plan
    if not dy.size or max(map(abs, plan.steps), default=1) == 1:
        return None
    index = []
    for start, count, step in zip(plan.starts, plan.counts, plan.steps, strict=True):
        low = min(start, start + (count - 1) * step)
        index.append(slice(low, low + count * abs(step), abs(step)))
    backward = () if call.bug else tuple(np.flatnonzero(np.less(plan.steps, 0)))
    dx = np.zeros(plan.input_shape, dy.dtype)
    dx[tuple(index)] = np.flip(dy.reshape(plan.counts), backward)
    return dx


# https://github.com/onnx/onnx/issues/7735
@entry(Witness(ps.onnx.Slice([-1], [-9], [0], [-1]), (0, 2), at[-1:-9:-1]), role="shape")
def backward_clamp_on_empty_axis(call, shape):
    """A backward start is clamped to [0, -1] on an empty axis, where the limits have crossed."""
    result, args = list(shape), call.args
    steps = args["steps"] or [1] * len(args["starts"])
    for axis, *bounds, step in zip(
        named_axes(call, len(shape)), args["starts"], args["ends"], steps, strict=True
    ):
        length, back = shape[axis], step < 0
        if length or call.bug:
            start, end = (bound + length * (bound < 0) for bound in bounds)
            start, end = max(min(start, length - back), 0), max(min(end, length - back), -back)
            result[axis] = len(range(start, end, step))
    return tuple(result)


# The arithmetic is that of https://github.com/Samsung/ONE/pull/1399
@entry(Witness(ps.tf.StridedSlice([1], [0], end_mask=1), (30_000_000,), at[1:]), role="shape")
def length_divided_in_single_precision(call, shape):
    """A length is the ceiling of a float32 quotient, which is exact only up to 2**24."""
    plan = call.plan
    if plan.shape != plan.counts or 0 in plan.counts:
        return None
    result = []
    for count, step in zip(plan.counts, map(abs, plan.steps), strict=True):
        span = (count - 1) * step + 1
        rounded = math.ceil(np.float32(span) / np.float32(step))
        result.append(rounded if call.bug else -(-span // step))
    return tuple(result)
