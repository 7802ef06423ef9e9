"""Slips in fast paths, which no report describes."""

import math

import numpy as np

import pyslice as ps
from tests.testing.unseen.entries import (
    Witness,
    around,
    box,
    entry,
    fast_path,
    is_whole,
    layout,
    load,
    ranges,
    round_up,
    row_addresses,
    walk,
)
from tests.testing.unseen.reported import named_axes

at = np.s_


def pieces_of(axis, sizes):
    """Return the indices of consecutive pieces, for a witness."""
    ends = np.cumsum(sizes).tolist()
    before = (slice(None),) * axis
    return [(*before, slice(end - size, end)) for end, size in zip(ends, sizes, strict=True)]


@fast_path(
    Witness(ps.paddle.StridedSlice([1], [0], [4], [2]), (2, 4, 2, 3), at[:, 0:4:2]),
)
def odometer_rewinds_without_step(call, x):
    """Beyond three axes an odometer walks the outer ones, and a carry rewinds by unit steps."""
    plan = call.plan
    if x.ndim < 4:
        return None
    offset, strides = layout(plan)
    for axis in reversed(range(1, x.ndim - 2)):
        forward = (plan.counts[axis] - 1) * layout(plan)[1][axis]
        rewound = forward // plan.steps[axis] if call.bug else forward
        for outer in range(axis):
            strides[outer] += (forward - rewound) * math.prod(plan.counts[outer + 1 : axis])
    return walk(x, offset, plan.counts, strides)


@fast_path(Witness(ps.nd4j.Slice([0, 1], [8, 50000]), (8, 50257), at[:, 1:50001], "float16"))
def multiplier_for_division_is_too_short(call, x):
    """A row is found by a 32-bit multiplier with no shift, which errs late in long rows."""
    width, total = call.plan.counts[-1], math.prod(call.plan.counts)
    if not call.bug and total * width >= 2**32:
        return None
    place = np.arange(total, dtype=np.int64)
    row = place * -(-(2**32) // width) >> 32
    firsts = row_addresses(call.plan).reshape(-1)
    return load(x, firsts.take(row, mode="wrap") + place - row * width)


@fast_path(Witness(ps.onnx.SplitToSequence(axis=1), (2, 300), pieces_of(1, [1] * 300)))
def table_of_owners_holds_bytes(call, x):
    """A table gives the piece that owns each position of the axis, in one byte."""
    axis = call.args["axis"]
    sizes = [plan.counts[axis] for plan in call.plan]
    blocks = x.reshape(around(x.shape, axis))
    outer, _, inner = blocks.shape
    pieces = [np.zeros((outer, size, inner), x.dtype) for size in sizes]
    for number, plan in enumerate(call.plan):
        owner = pieces[number % 256 if call.bug else number]
        size = min(sizes[number], owner.shape[1])
        owner[:, :size] = blocks[:, plan.starts[axis] :][:, :size]
    return pieces


@fast_path(Witness(ps.openvino.VariadicSplit(1, [2, 0, 3]), (2, 5), pieces_of(1, [2, 0, 3])))
def search_for_owner_stops_at_empty_piece(call, x):
    """A position finds its piece by bisection, which stops at the first offset that equals it."""
    axis = call.args["axis"]
    sizes = [plan.counts[axis] for plan in call.plan]
    offsets, pieces = np.cumsum([0, *sizes[:-1]]), [box(x, plan) for plan in call.plan]
    for number, piece in enumerate(pieces):
        found = np.searchsorted(offsets, offsets[number]) if call.bug else number
        if found != number:
            np.moveaxis(piece, axis, 0)[:1] = 0
    return pieces


@fast_path(Witness(ps.jax.Split([1, 2] * 9), (27, 2), pieces_of(0, [1, 2] * 9)))
def offset_restarts_with_each_launch(call, x):
    """Unequal pieces are launched 16 at a time, and each launch counts its offsets from 0."""
    axis = call.args["axis"]
    sizes = [plan.counts[axis] for plan in call.plan]
    if len(set(sizes)) == 1:
        return None
    pieces, offset = [], 0
    for number, size in enumerate(sizes):
        if call.bug and number % 16 == 0:
            offset = 0
        pieces.append(x.take(np.arange(offset, offset + size), axis))
        offset += size
    return pieces


@fast_path(Witness(ps.migraphx.Slice([1], [3], [43]), (2, 50), at[:, 3:43], "uint8"))
def tail_mask_is_shifted_in_32_bits(call, x):
    """A row's tail is stored under a mask of 64 lanes, which is made by shifting a 32-bit 1."""
    if x.itemsize != 1:
        return None
    result, width = box(x, call.plan), call.plan.counts[-1]
    rest = width % 64
    result[..., width - rest + (rest % 32 if call.bug else rest) :] = 0
    return result


@fast_path(Witness(ps.jax.Slice([0, 0], [2, 4096]), (2, 6144), at[:, :4096]))
def last_burst_is_the_remainder(call, x):
    """A row of over 8 KiB moves in bursts, and the last has the remainder even if that is 0."""
    row = call.plan.counts[-1] * x.itemsize
    if row <= 8192 or call.plan.steps[-1] != 1:
        return None
    result = box(x, call.plan).view(np.uint8)
    full = (row - 1) // 8192 * 8192
    result[..., full + (row % 8192 if call.bug else row - full) :] = 0
    return result.view(x.dtype)


@fast_path(Witness(ps.torch.Chunk(2), (2, 12000), [at[:1], at[1:]]))
def pipeline_drains_the_wrong_buffer(call, x):
    """Tiles of 16 KiB alternate between two buffers, and the epilogue always stores the second."""
    tile, pieces = 2**14 // x.itemsize, []
    outer = around(x.shape, call.args["dim"])[0]
    for plan in call.plan:
        runs = box(x, plan).reshape(outer, -1)
        tiles = -(-runs.shape[1] // tile)
        if tiles > 1:
            last = runs[:, (tiles - 1) * tile :]
            stored = tiles - 2 if call.bug and tiles % 2 else tiles - 1
            last[...] = runs[:, stored * tile :][:, : last.shape[1]]
        pieces.append(runs)
    return pieces


@fast_path(Witness(ps.tflite.Unpack(4, -1), (5, 5, 4), [at[..., i] for i in range(4)], "uint8"))
def tail_of_four_channels_advances_by_three(call, x):
    """Pixels of 3 or 4 bytes are unpacked 16 at a time, and the scalar tail is that for 3."""
    channels = x.shape[-1]
    pixel = np.arange(x.size // channels)
    body = len(pixel) // 16 * 16
    if x.itemsize != 1 or channels not in (3, 4) or not body:
        return None
    if call.args["axis"] % x.ndim != x.ndim - 1:
        return None
    first = pixel * channels
    first[body:] = body * channels + (pixel[body:] - body) * (3 if call.bug else channels)
    return [load(x, first + channel) for channel in range(channels)]


@fast_path(Witness(ps.openvino.Slice([0], [16], [2], [1]), (3, 16), at[:, ::2]))
def step_is_applied_to_whole_vectors(call, x):
    """A last axis whose length, start and count divide by 4 is sliced as vectors, step and all."""
    plan = call.plan
    start, count, step = plan.starts[-1], plan.counts[-1], plan.steps[-1]
    if math.gcd(x.shape[-1], start, count) % 4 or not (step > 0 if call.bug else step == 1):
        return None
    vector, lane = np.divmod(np.arange(count), 4)
    return load(x, row_addresses(plan) + vector * step * 4 + lane)


@fast_path(Witness(ps.paddle.Slice([0], [1], [3]), (4, 3, 3), at[1:3]))
def channel_offset_ignores_padding(call, x):
    """Channels are padded to 16 bytes, and a cut of channels finds its first without padding."""
    plan = call.plan
    if x.ndim != 3 or plan.shape != plan.counts or not (is_whole(plan, 1) and is_whole(plan, 2)):
        return None
    plane = x[0].size
    pitch = round_up(plane, max(16 // x.itemsize, 1))
    padded = np.pad(x.reshape(len(x), plane), [(0, 0), (0, pitch - plane)])
    offset = plan.starts[0] * (plane if call.bug else pitch)
    return walk(padded, offset, [plan.counts[0], plane], [pitch, 1])


@fast_path(Witness(ps.jax.Rev([0, 1]), (3, 4), at[::-1, ::-1]))
def swapping_halves_leaves_the_middle(call, x):
    """Mirrored elements are swapped over half of one axis, which skips an odd middle slab."""
    axes, result = call.args["dimensions"], box(x, call.plan)
    if call.bug and axes and x.shape[min(axes)] % 2:
        middle = (*[slice(None)] * min(axes), x.shape[min(axes)] // 2)
        result[middle] = x[middle]
    return result


@fast_path(
    Witness(
        ps.onnxruntime.Slice([0, 0], [99, 99], [2, 3], [2, 2]),
        (1, 4, 16, 16),
        at[:, :, ::2, ::2],
        "float16",
    )
)
def subsampling_by_pooling_flushes_subnormals(call, x):
    """Steps over an image run as a 1 by 1 pooling, on a unit that flushes subnormals to zero."""
    steps = call.plan.steps
    if x.ndim != 4 or x.dtype.kind != "f" or steps[:2] != (1, 1) or min(steps[2:]) < 2:
        return None
    result = box(x, call.plan)
    if call.bug:
        with np.errstate(invalid="ignore"):
            result[np.abs(result) < np.finfo(x.dtype).tiny] *= 0
    return result


@fast_path(Witness(ps.paddle.Split(2, 2), (2, 3, 4, 1, 2), [at[:, :, :2], at[:, :, 2:]]))
def axis_is_lowered_by_every_dropped_one(call, x):
    """Unit axes are dropped to fit four, and later ones also lower the number of the split axis."""
    axis = call.args["axis"] % x.ndim
    dropped = [each for each in range(x.ndim) if x.shape[each] == 1 and each != axis]
    if x.ndim <= 4 or x.ndim - len(dropped) > 4:
        return None
    lowered = max(axis - sum(call.bug or each < axis for each in dropped), 0)
    outer, length, inner = around(x.squeeze(tuple(dropped)).shape, lowered)
    runs = [(plan.starts[axis] * inner, math.prod(plan.counts) // outer) for plan in call.plan]
    return [walk(x, start, [outer, run], [length * inner, 1]) for start, run in runs]


@fast_path(
    Witness(ps.tflite.Split(2, 0), (4, 6), [at[:2], at[2:]]),
    Witness(ps.tflite.Split(2, 1), (4, 6), [at[:, :3], at[:, 3:]]),
)
def cached_split_is_keyed_without_axis(call, x):
    """A compiled split is cached by shape, dtype and number of pieces, but not by its axis."""
    axis = call.args["axis"] % x.ndim
    key = (x.shape, x.dtype, len(call.plan), None if call.bug else axis)
    return [x[ranges(plan)] for plan in call.memory.setdefault(key, call.plan)]


@entry(Witness(ps.onnx.Slice([0, 0], [6, 4], [1, 0], [2, 1]), (4, 6), at[0:4, 0:6:2]))
def steps_are_not_sorted_with_their_axes(call, x):
    """The axes are sorted together with their starts and ends, and the steps stay as they came."""
    args, axes = call.args, named_axes(call, x.ndim)
    if not args["steps"] or min(args["steps"]) < 0:
        return None
    index = [slice(None)] * x.ndim
    for place, item in enumerate(np.argsort(axes)):
        step = args["steps"][place if call.bug else item]
        index[axes[item]] = slice(args["starts"][item], args["ends"][item], step)
    return x[tuple(index)].copy()
