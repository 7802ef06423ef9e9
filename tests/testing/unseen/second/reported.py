"""Kernels that restate public bug reports. Each is written from the report, not from its code.

"After" marks one whose report gives only the symptom, or concerns a neighbouring op.
"""

import numpy as np

import pyslice as ps
from tests.testing.unseen.entries import (
    Witness,
    copied,
    entry,
    fast_path,
    pitches,
    ranges,
    walk,
)
from tests.testing.unseen.reported import named_axes

at = np.s_


# After https://github.com/iree-org/iree/issues/24584
@fast_path(Witness(ps.onnx.Slice([9], [2], [0], [-1]), (10,), at[9:2:-1]))
def backward_span_is_cut_from_the_front(call, x):
    """A backward slice becomes a cut and a flip, and the cut has no offset."""
    plan, result = call.plan, x
    for axis, index in enumerate(ranges(plan)[:-1]):
        taken = np.arange(x.shape[axis])[index]
        if call.bug and index.step < 0:
            taken -= taken[-1]
        result = result.take(taken, axis)
    return result


# https://github.com/microsoft/onnxscript/pull/2478
@fast_path(Witness(ps.onnxruntime.Slice([-1], [-99], [1], [-1]), (2, 3), at[:, ::-1]))
def same_shape_is_taken_for_identity(call, x):
    """A slice that keeps the shape is skipped, though it may reverse an axis."""
    if call.plan.shape == x.shape and (call.bug or min(call.plan.steps) > 0):
        return x
    return None


# After https://github.com/pytorch/pytorch/issues/96558
@fast_path(Witness(ps.torch.Flip([0]), (1, 3), at[::-1]))
def no_axes_left_means_every_axis(call, x):
    """Axes of length 1 leave the list, and the backend reads an empty list as all axes."""
    axes = tuple(dim for dim in call.args["dims"] if x.shape[dim] > 1)
    return np.flip(x, (axes or None) if call.bug else axes)


# After https://github.com/tensorflow/tfjs/issues/1518
@fast_path(Witness(ps.tf.ReverseV2([0]), (10,), at[::-1]))
def reversed_texels_keep_their_order_inside(call, x):
    """A vector of even length is reversed as texels of two elements, which are not swapped."""
    if x.ndim != 1 or len(x) % 2 or call.plan.steps != (-1,):
        return None
    return x.reshape(-1, 2)[::-1, :: 1 if call.bug else -1]


# After https://github.com/tensorflow/tfjs/issues/1657
@fast_path(Witness(ps.tf.Slice([0], [40000]), (40001,), at[:40000]))
def folded_vector_counts_texels_as_elements(call, x):
    """A vector of over 16,384 texels is folded, and a texel's number is then not doubled."""
    if x.ndim != 1 or call.plan.counts[0] <= 2 * 16384:
        return None
    texel, lane = np.divmod(np.arange(call.plan.counts[0]), 2)
    return x[call.plan.starts[0] + texel * (1 if call.bug else 2) + lane]


# After https://github.com/tensorflow/tfjs/issues/6787
@fast_path(
    Witness(ps.tflite.Slice([0, 1, 0], [2, 2, 3]), (2, 3, 4), at[:, 1:3, :3]),
    Witness(ps.tflite.Slice([0, 1, 0], [2, 2, 3]), (2, 3, 5), at[:, 1:3, :3]),
)
def shared_shader_has_pitches_baked_in(call, x):
    """One shader serves every shape of a rank, but that for three axes has constant pitches."""
    if x.ndim != 3:
        return None
    pitch = call.memory.setdefault(x.dtype, pitches(x.shape)) if call.bug else pitches(x.shape)
    return walk(x, np.dot(call.plan.starts, pitch), call.plan.counts, pitch)


# https://github.com/tensorflow/tensorflow/pull/60939
@entry(
    Witness(
        ps.tf.StridedSlice([0, 1, 1], [0, 3, 4], begin_mask=2, new_axis_mask=1),
        (3, 4),
        at[None, :3, 1:4],
    )
)
def range_masks_ignore_new_axes(call, x):
    """The begin and end masks are read by the input's axis, though their bits count entries."""
    args = call.args
    if args["ellipsis_mask"] or args["shrink_axis_mask"] or not x.ndim:
        return None
    index, axis = [], 0
    for item, (begin, end) in enumerate(zip(args["begin"], args["end"], strict=True)):
        if args["new_axis_mask"] >> item & 1:
            index.append(None)
            continue
        bit, step = axis if call.bug else item, args["strides"][item] if args["strides"] else 1
        first = None if args["begin_mask"] >> bit & 1 else begin
        index.append(slice(first, None if args["end_mask"] >> bit & 1 else end, step))
        axis += 1
    return x[(*index, ...)].copy()


# https://github.com/openvinotoolkit/openvino/pull/12442
@entry(
    Witness(
        ps.openvino.StridedSlice([0, 0, 0], [2, 3, 0], new_axis_mask=[0, 0, 1]),
        (2, 3),
        at[:, :, None],
    )
)
def new_axis_mask_is_cut_to_the_rank(call, x):
    """The mask gets a bit for each axis of the input, so new axes in later entries are lost."""
    args, result = call.args, copied(call.plan, x)
    if any(args["ellipsis_mask"]) or any(args["shrink_axis_mask"]):
        return None
    bits = args["new_axis_mask"][: len(args["begin"])]
    lost = tuple(item for item, bit in enumerate(bits) if bit and item >= x.ndim)
    return result.squeeze(lost if call.bug else ())


# https://github.com/apple/coremltools/pull/2774
@entry(Witness(ps.torch.Narrow(-1, -1, 1), (2, 3, 4), at[..., -1:]))
def negative_start_plus_length_is_zero(call, x):
    """The end is the start plus the length, which is 0 if a negative start runs to the end."""
    dim, start = call.args["dim"], call.args["start"]
    if not call.bug and start < 0:
        start += x.shape[dim]
    return x.take(np.arange(x.shape[dim])[start : start + call.args["length"]], dim)


# https://github.com/apache/tvm/pull/20240
@entry(Witness(ps.torch.Split(6), (10,), [at[:6], at[6:]]))
def size_is_recomputed_from_the_count(call, x):
    """A size is turned into a number of pieces, from which the backend derives another size."""
    size, dim, count = call.args["split_size_or_sections"], call.args["dim"], len(call.plan)
    if not isinstance(size, int) or count == 1:
        return None
    if call.bug:
        size = -(-x.shape[dim] // count)
    return [piece.copy() for piece in np.split(x, size * np.arange(1, count), dim)]


# After https://github.com/chainer/chainer/issues/1282
@entry(Witness(ps.numpy.Split(2, -1), (3, 2), [at[:, :1], at[:, 1:]]))
def negative_axis_skips_no_axes(call, x):
    """The index starts with `axis` whole slices, of which a negative axis makes none."""
    axis = call.args["axis"]
    skipped = (slice(None),) * (axis if call.bug else axis % x.ndim)
    return [x[(*skipped, ranges(plan)[axis % x.ndim])].copy() for plan in call.plan]


# https://github.com/apache/tvm/pull/3942
@entry(Witness(ps.migraphx.Slice([0], [1], [2**63 - 1]), (5,), at[1:]))
def bounds_are_truncated_to_int32(call, x):
    """Bounds are cast to 32 bits without saturating, so the largest end becomes -1."""
    args, index = call.args, [slice(None)] * x.ndim
    for axis, *bounds in zip(named_axes(call, x.ndim), args["starts"], args["ends"], strict=True):
        wide = np.array(bounds, np.int64)
        narrow = (wide if call.bug else wide.clip(-(2**31), 2**31 - 1)).astype(np.int32)
        index[axis] = slice(*narrow.tolist())
    return x[tuple(index)].copy()


# https://github.com/dask/dask/pull/12508
@entry(Witness(ps.index[-11:-7:-2], (10,), at[-11:-7:-2]))
def normalised_start_is_wrapped_again(call, x):
    """A backward start before the axis is normalised to -1, and then read as the last element."""
    index = ps.testing.parse_index(call.args["index"])
    if not all(isinstance(item, slice) for item in index):
        return None
    normalised = []
    for item, length in zip(index, x.shape, strict=False):
        start, stop, step = item.indices(length)
        empty = start < 0 and not call.bug
        normalised.append(slice(0) if empty else slice(start, None if stop < 0 else stop, step))
    return x[(*normalised, ...)].copy()


# https://github.com/openxla/xla/issues/49122
@fast_path(Witness(ps.jax.DynamicSlice([0, 7], [2, 6]), (2, 8), at[:, 2:8]))
def each_shard_clamps_its_own_start(call, x):
    """Two shards each take half of the last axis, and clamp their starts one by one."""
    plan, length = call.plan, x.shape[-1]
    half, odd = divmod(plan.counts[-1], 2)
    if odd:
        return None
    start = call.args["start_indices"][-1]
    start = max(start + length * (start < 0), 0) if call.bug else plan.starts[-1]
    firsts = [min(start + shard * half, length - half) for shard in range(2)]
    rows = x[ranges(plan)[:-2]]
    return np.concatenate([rows[..., first : first + half] for first in firsts], -1)
