"""Fast paths of real kernels, restated. Unless a comment says so, the defect is not upstream's."""

import math

import numpy as np

import pyslice as ps
from tests.testing.unseen.entries import (
    Witness,
    around,
    box,
    broadcast,
    entry,
    fast_path,
    is_whole,
    layout,
    load,
    pitches,
    ranges,
    round_up,
    updated,
    walk,
)

at = np.s_


def sizes_of(call, axis):
    return [plan.counts[axis] for plan in call.plan]


# https://github.com/google/XNNPACK/blob/0761026fd15f/src/normalization.c
@fast_path(Witness(ps.tflite.Slice([1, 1, 1], [1, 1, 2]), (2, 3, 4), at[1:2, 1:2, 1:3]))
def second_unit_axis_folds_by_stale_length(call, x):
    """An axis that gives one element folds inwards, scaled by a length from before the folds."""
    plan = call.plan
    folded = [[plan.starts[-1], plan.counts[-1], x.shape[-1]]]
    for axis in reversed(range(x.ndim - 1)):
        if plan.counts[axis] == 1:
            folded[0][0] += plan.starts[axis] * (x.shape[axis + 1] if call.bug else folded[0][2])
            folded[0][2] *= x.shape[axis]
        else:
            folded.insert(0, [plan.starts[axis], plan.counts[axis], x.shape[axis]])
    starts, counts, shape = zip(*folded, strict=True)
    return walk(x, np.dot(starts, pitches(shape)), counts, pitches(shape))


# https://github.com/tensorflow/tensorflow/blob/00aad3bb4328/tensorflow/core/kernels/slice_op.cc
@fast_path(Witness(ps.tf.StridedSlice([0], [5], [2]), (5, 4, 4), at[0:5:2]))
def aligned_leading_slice_ignores_step(call, x):
    """A cut of axis 0 shares the buffer if rows are aligned to 64 bytes, whatever its step."""
    plan = call.plan
    inner_whole = all(is_whole(plan, axis) for axis in range(1, x.ndim))
    forward = plan.steps[0] > 0 if call.bug else plan.steps[0] == 1
    if x.ndim > 1 and inner_whole and forward and x[0].nbytes % 64 == 0:
        return x[plan.starts[0] : plan.starts[0] + plan.counts[0]]
    return None


# The same file's path for one cut axis out of four.
@fast_path(Witness(ps.tf.Slice([1, 0, 0, 2], [1, 3, 3, 4]), (2, 3, 3, 8), at[1:, ..., 2:6]))
def channel_path_forgets_batch_begin(call, x):
    """The NHWC path checks the height and the width, and takes the batch for whole."""
    plan = call.plan
    checked = (1, 2) if call.bug else (0, 1, 2)
    if x.ndim != 4 or x.shape[3] < 8 or is_whole(plan, 3):
        return None
    if not all(is_whole(plan, axis) for axis in checked):
        return None
    return walk(x, plan.starts[3], [math.prod(plan.counts[:3]), plan.counts[3]], [x.shape[3], 1])


# https://github.com/pytorch/pytorch/pull/90013
@fast_path(Witness(ps.torch.Flip([1]), (2, 70), at[:, ::-1], "uint8"))
def byte_shuffle_stays_in_its_lanes(call, x):
    """Bytes are reversed 64 at a time by a shuffle that does not cross 16-byte lanes."""
    body = x.shape[-1] // 64 * 64
    if x.itemsize != 1 or call.plan.steps[-1] != -1 or not body:
        return None
    rows = x[ranges(call.plan)[:-2]].reshape(-1, x.shape[-1])
    vectors = rows[:, -body:].reshape(len(rows), -1, 2, 16)[:, ::-1, :, ::-1]
    if not call.bug:
        vectors = vectors[:, :, ::-1]
    return np.hstack([vectors.reshape(len(rows), body), rows[:, :-body][:, ::-1]])


# https://github.com/pytorch/pytorch/pull/91806
@fast_path(Witness(ps.tf.ReverseV2([1]), (2, 20, 3), at[:, ::-1], "uint8"))
def mirrored_pixels_advance_by_whole_register(call, x):
    """A register mirrors the pixels that fit in 16 bytes, but the source moves by all 16."""
    pixel = x.shape[-1] * x.itemsize
    if call.plan.steps != (*[1] * (x.ndim - 2), -1, 1) or not 2 <= pixel <= 16:
        return None
    width, fit = x.shape[-2], 16 // pixel
    place = np.arange(width)
    source = (width - 1 - place) * pixel
    vector = place < (width - 1) // (2 * fit) * 2 * fit
    advance = 16 if call.bug else fit * pixel
    source[vector] = ((width - 1 - place % fit) * pixel - place // fit * advance)[vector]
    rows = np.arange(x.nbytes // (width * pixel))[:, None, None] * width * pixel
    return load(x.view(np.uint8), rows + source[:, None] + np.arange(pixel)).view(x.dtype)


# https://github.com/openvinotoolkit/openvino/pull/4248
@fast_path(Witness(ps.openvino.Slice([-8], [99], [1], [1]), (1, 20, 2, 2), at[:, -8:]))
def block_alignment_checked_before_wrapping(call, x):
    """Channels move in blocks of 8 if the start is aligned, which is asked of the raw start."""
    plan, args = call.plan, call.args
    if x.ndim not in (4, 5) or plan.steps[1] != 1 or x.shape[1] < 8:
        return None
    axes = [axis % x.ndim for axis in args["axes"] or range(len(args["start"]))]
    raw = dict(zip(axes, args["start"], strict=True)).get(1, 0)
    if (raw if call.bug else plan.starts[1]) % 8:
        return None
    index, first = list(ranges(plan)), plan.starts[1] // 8 * 8
    index[1] = slice(first, first + plan.counts[1])
    return x[tuple(index)]


# https://github.com/microsoft/onnxruntime/pull/19886
@fast_path(Witness(ps.onnx.Split([8, 4, 2], axis=1), (3, 14), [at[:, :8], at[:, 8:12], at[:, 12:]]))
def three_way_vector_width_skips_last_size(call, x):
    """Three pieces of the last axis move in vectors, whose width fits only the first two."""
    if len(call.plan) != 3 or call.args["axis"] % x.ndim != x.ndim - 1:
        return None
    sizes = sizes_of(call, -1)
    lanes = math.gcd(max(16 // x.itemsize, 1), *(sizes[:2] if call.bug else sizes))
    pitch, rows = x.shape[-1] // lanes * lanes, x.size // x.shape[-1]
    return [
        walk(x, plan.starts[-1], [rows, size], [pitch, 1])
        for plan, size in zip(call.plan, sizes, strict=True)
    ]


# https://github.com/microsoft/onnxruntime/pull/32410
@fast_path(Witness(ps.onnx.Split(num_outputs=40), (80,), [at[i : i + 2] for i in range(0, 80, 2)]))
def equal_pieces_overflow_pointer_array(call, x):
    """Equal pieces pass their pointers by value, in an array of 32 whose limit is unchecked."""
    count = len(call.plan)
    if len(set(sizes_of(call, call.args["axis"]))) > 1 or (count > 32 and not call.bug):
        return None
    blocks = x.reshape(around(x.shape, call.args["axis"])[0], count, -1)
    pieces = np.zeros_like(blocks.swapaxes(0, 1))
    pieces[:32] = blocks.swapaxes(0, 1)[:32]
    return list(pieces)


# The defect is upstream's: https://github.com/tenstorrent/tt-metal/issues/51279
@entry(Witness(ps.tf.Slice([0, 1], [3, 16]), (3, 40), at[:, 1:17], "float16"), role="update")
def staged_rows_leave_no_room_for_misalignment(call, x, value):
    """Rows are shifted within slots of whole 32-byte units, and run into the next slot."""
    plan = call.plan
    if x.ndim < 2 or 0 in plan.counts or x.itemsize > 8:
        return None
    unit, width = max(32 // x.itemsize, 1), plan.counts[-1]
    shift = plan.starts[-1] % max(unit // 2, 1)
    slot = round_up(width + (0 if call.bug else shift), unit)
    rows = broadcast(plan, x, value).reshape(-1, width)
    spill = shift + width - slot
    if spill > 0:
        rows[:-1, -spill:] = rows[1:, :spill].copy()
    return updated(plan, x, rows.reshape(plan.shape))


@fast_path(Witness(ps.tf.SplitV([2, 4, 2]), (8, 3, 3), [at[:2], at[2:6], at[6:]]))
def packed_piece_starts_inside_a_pack(call, x):
    """Channels lie in packs of 4, and a piece of whole packs is copied from a pack's start."""
    if x.ndim not in (3, 4) or call.args["axis"] % x.ndim or len(x) % 4:
        return None
    pieces = []
    for plan in call.plan:
        start, size = plan.starts[0], plan.counts[0]
        packed = size % 4 == 0 and (call.bug or start % 4 == 0)
        pieces.append(x[start // 4 * 4 :][:size] if packed else box(x, plan))
    return pieces


@fast_path(Witness(ps.tf.Slice([32, 0], [32, 32]), (64, 40), at[32:, :32]))
def tiles_per_row_rounded_down(call, x):
    """A slice of whole 32 by 32 tiles copies tiles, and miscounts those of a padded row."""
    plan = call.plan
    if x.ndim < 2 or any(each % 32 for each in plan.starts[-2:] + plan.counts[-2:]):
        return None
    planes = x[ranges(plan)[:-3]].reshape(-1, *x.shape[-2:])
    padded = np.pad(planes, [(0, 0), *[(0, -length % 32) for length in x.shape[-2:]]])
    across = padded.shape[2] // 32
    tiles = padded.reshape(len(planes), -1, 32, across, 32).swapaxes(2, 3)
    rows, columns = (np.arange(plan.counts[a] // 32) + plan.starts[a] // 32 for a in (-2, -1))
    numbers = rows[:, None] * (x.shape[-1] // 32 if call.bug else across) + columns
    return tiles.reshape(len(planes), -1, 32, 32)[:, numbers].swapaxes(2, 3)


@fast_path(Witness(ps.onnx.Slice([1], [50], [1]), (3, 42), at[:, 1:50]))
def row_found_by_float_reciprocal(call, x):
    """A shader finds an element's row by multiplying with the width's float32 reciprocal."""
    plan = call.plan
    if x.ndim != 2 or x.size > 2**21:
        return None
    (offset, (down, across)), width = layout(plan), plan.counts[1]
    place = np.arange(math.prod(plan.counts))
    centre = place.astype(np.float32) + np.float32(0 if call.bug else 0.5)
    row = (centre * (np.float32(1) / np.float32(width))).astype(np.int64)
    return load(x, offset + row * down + (place - row * width) * across)
