"""Defects in fast paths: vectors, tiles, threads, merged axes, narrow numbers and model idioms."""

import math

import numpy as np

import pyslice as ps
from tests.testing.unseen.entries import (
    Witness,
    addresses,
    around,
    box,
    fast_path,
    is_whole,
    layout,
    load,
    row_addresses,
    walk,
)

at = np.s_


@fast_path(Witness(ps.torch.Narrow(1, 1, 26), (2, 30), at[:, 1:27]))
def inline_copy_leaves_a_gap(call, x):
    """Runs of 65 to 128 bytes take overlapping 32-byte moves, of which one is missing."""
    outer, _, inner = around(x.shape, call.args["dim"])
    run = call.args["length"] * inner * x.itemsize
    if not 64 < run <= 128:
        return None
    source = box(x, call.plan).reshape(outer, -1).view(np.uint8)
    result = np.zeros_like(source)
    for start in [0, 32, run - 32] + ([] if call.bug else [run - 64]):
        result[:, start : start + 32] = source[:, start : start + 32]
    return result.view(x.dtype)


@fast_path(Witness(ps.tf.Slice([0, 0], [300, 257]), (300, 260), at[:, :257]))
def streaming_tail_ignores_peeled_head(call, x):
    """From 256 KiB, rows are streamed in aligned lines, and the tail forgets the peeled head."""
    row = call.plan.counts[-1] * x.itemsize
    if row < 256 or math.prod(call.plan.counts) * x.itemsize < 2**18:
        return None
    result = box(x, call.plan).view(np.uint8).reshape(-1, row)
    head = -np.arange(len(result))[:, None] * row % 64
    streamed = head + (row - head) // 64 * 64
    tail = row % 64 if call.bug else row - streamed
    result[np.arange(row) >= streamed + tail] = 0
    return result.view(x.dtype)


@fast_path(Witness(ps.onnx.Slice([0], [999], [1], [2]), (257, 514), at[:, 0:999:2]))
def thread_resumes_row_without_step(call, x):
    """Four threads share 65,536 elements or more, and one that starts mid-row omits the step."""
    plan, total = call.plan, math.prod(call.plan.counts)
    if total < 2**16:
        return None
    (offset, strides), width = layout(plan), plan.counts[-1]
    where = addresses(offset, plan.counts, strides).reshape(-1)
    share = -(-total // 4)
    for first in range(share, total, share):
        column = first % width
        length = min(width - column, share, total - first)
        start = where[first] - column * strides[-1] + column * (1 if call.bug else strides[-1])
        where[first : first + length] = start + np.arange(length) * strides[-1]
    return load(x, where)


@fast_path(Witness(ps.tf.Split(2, axis=1), (2, 40002), [at[:, :20001], at[:, 20001:]]))
def few_rows_shared_by_columns_lose_remainder(call, x):
    """A big split with fewer rows than its 8 threads deals out columns, and drops the odd ones."""
    outer = around(x.shape, call.args["axis"])[0]
    if x.nbytes < 2**17 or not 1 < outer < 8:
        return None
    pieces = [box(x, plan).reshape(outer, -1) for plan in call.plan]
    for piece in pieces:
        share = piece.shape[1] // 8 if call.bug else -(-piece.shape[1] // 8)
        piece[:, 8 * share :] = 0
    return pieces


@fast_path(Witness(ps.torch.Slice(0, 0, None, 3), (4000,), at[::3]))
def staging_buffer_advances_without_step(call, x):
    """A stepped row is gathered through a 4 KiB buffer, and each refill starts too early."""
    width, step = call.plan.counts[-1], call.plan.steps[-1]
    if step == 1:
        return None
    room = 4096 // x.itemsize
    refill, place = np.divmod(np.arange(width), room)
    columns = refill * room * (1 if call.bug else step) + place * step
    return load(x, row_addresses(call.plan) + columns)


@fast_path(Witness(ps.index[:, 1::2], (2, 40), at[:, 1::2], "float16"))
def deinterleave_always_keeps_even_lane(call, x):
    """A step of 2 on 16-bit elements loads 16 aligned pairs, and keeps the first of each."""
    plan, width = call.plan, call.plan.counts[-1]
    if x.itemsize != 2 or plan.steps[-1] != 2:
        return None
    lane, place = plan.starts[-1] % 2, np.arange(width)
    lanes = np.where(place < width // 16 * 16, 0 if call.bug else lane, lane)
    return load(x, row_addresses(plan) - lane + 2 * place + lanes)


@fast_path(Witness(ps.torch.Unbind(1), (19, 9), [at[:, i] for i in range(9)]))
def blocked_unbind_skips_corner(call, x):
    """The last axis is unbound by an 8 by 8 transpose, whose two edge loops miss the corner."""
    matrix = x.reshape(-1, x.shape[-1])
    if call.args["dim"] % x.ndim != x.ndim - 1 or min(matrix.shape) < 8:
        return None
    rows, columns = (length // 8 * 8 for length in matrix.shape)
    result = np.zeros_like(matrix.T)
    result[:, :rows] = matrix[:rows].T
    edge = columns if call.bug else None
    result[:edge, rows:] = matrix[rows:, :edge].T
    return list(result)


@fast_path(Witness(ps.index[:, ::2], (3, 5), at[:, ::2]))
def axes_merge_by_rounded_count(call, x):
    """An axis that a step spans from end to end merges outwards, though the step leaves a rest."""
    plan = call.plan
    if x.ndim < 2 or plan.steps[-2] != 1 or plan.steps[-1] < 2:
        return None
    span = plan.counts[-1] * plan.steps[-1]
    if not (span >= x.shape[-1] if call.bug else span == x.shape[-1]):
        return None
    offset, strides = layout(plan)
    counts = [*plan.counts[:-2], plan.counts[-2] * plan.counts[-1]]
    return walk(x, offset, counts, [*strides[:-2], strides[-1]])


@fast_path(
    Witness(ps.index[:, 1:, :, :, :, 1:], (2, 3, 2, 2, 2, 3), at[:, 1:, :, :, :, 1:], "int32")
)
def sixth_axis_folds_into_a_cut_one(call, x):
    """The loops have five levels, so a whole axis 0 folds into axis 1, even if that is cut."""
    plan = call.plan
    if x.ndim != 6 or not is_whole(plan, 0) or plan.steps[1] != 1:
        return None
    if not (call.bug or is_whole(plan, 1)):
        return None
    offset, strides = layout(plan)
    return walk(x, offset, [plan.counts[0] * plan.counts[1], *plan.counts[2:]], strides[1:])


@fast_path(Witness(ps.onnx.Slice([1], [3], [1]), (2, 200, 200), at[:, 1:3]))
def descriptor_stride_has_sixteen_bits(call, x):
    """A descriptor's strides are signed 16-bit numbers, and their guard is for unsigned ones."""
    offset, strides = layout(call.plan)
    if max(map(abs, strides)) >= (2**16 if call.bug else 2**15):
        return None
    return walk(x, offset, call.plan.counts, np.array(strides).astype(np.int16).tolist())


@fast_path(Witness(ps.torch.Slice(1, 1, 3), (70000, 4), at[:, 1:3], "uint8"))
def grid_of_rows_is_capped(call, x):
    """The launch has at most 65,535 blocks for the outer rows, and no loop over the others."""
    result = box(x, call.plan).reshape(around(x.shape, call.args["dim"])[0], -1)
    if call.bug:
        result[65535:] = 0
    return result


@fast_path(Witness(ps.onnx.Slice([0], [9], [0], [2]), (9,), at[0:9:2], "int64"))
def stepped_gather_moves_low_words(call, x):
    """The device gathers 32-bit words, so a stepped int64 is extended from its low half."""
    if x.dtype != np.int64 or call.plan.steps[-1] == 1:
        return None
    taken = box(x, call.plan)
    low = taken.astype(np.int32).astype(np.int64)
    return low if call.bug else (taken >> 32 << 32) | (low & 0xFFFFFFFF)


@fast_path(Witness(ps.index[..., ::2, ::2], (1, 3, 9, 8), at[..., ::2, ::2]))
def focus_planes_assume_even_height(call, x):
    """YOLO's space-to-depth slice steps from plane to plane by twice the rows that it takes."""
    plan = call.plan
    if x.ndim != 4 or plan.steps != (1, 1, 2, 2) or not (is_whole(plan, 0) and is_whole(plan, 1)):
        return None
    if max(plan.starts[2:]) > 1 or plan.starts[2] + 2 * plan.counts[2] < x.shape[2]:
        return None
    offset, strides = layout(plan)
    plane = (2 * plan.counts[2] if call.bug else x.shape[2]) * x.shape[3]
    return walk(x, offset, [x.shape[0] * x.shape[1], *plan.counts[2:]], [plane, *strides[2:]])


@fast_path(Witness(ps.onnx.Slice([16], [48], [-1]), (1, 2, 3, 64), at[..., 16:48]))
def half_of_head_is_taken_for_rotate_half(call, x):
    """Half of a head of whole vectors is taken for rotary's first half, or else for its second."""
    plan, half = call.plan, x.shape[-1] // 2
    if x.ndim < 3 or x.shape[-1] % 16 or (plan.counts[-1], plan.steps[-1]) != (half, 1):
        return None
    if not all(is_whole(plan, axis) for axis in range(x.ndim - 1)):
        return None
    if not call.bug and plan.starts[-1] not in (0, half):
        return None
    return x.reshape(-1, 2, half)[:, int(plan.starts[-1] > 0)]


@fast_path(
    Witness(ps.tf.SplitV([16, 8, 24], 1), (2, 48), [at[:, :16], at[:, 16:24], at[:, 24:]]),
)
def fused_projection_is_taken_for_equal_thirds(call, x):
    """Three pieces of whole vectors are taken for equal if the first is a third of the axis."""
    if len(call.plan) != 3 or x.ndim < 2 or call.args["axis"] % x.ndim != x.ndim - 1:
        return None
    sizes = [plan.counts[-1] for plan in call.plan]
    if sizes[0] % 4 or not (3 * sizes[0] == x.shape[-1] if call.bug else len(set(sizes)) == 1):
        return None
    rows = x.size // x.shape[-1]
    return [walk(x, i * sizes[0], [rows, size], [x.shape[-1], 1]) for i, size in enumerate(sizes)]


@fast_path(Witness(ps.torch.Select(1, -1), (6, 3, 32), at[:, -1]))
def last_token_tail_rows_lose_offset(call, x):
    """Wide rows are selected four batches at a time, and the loop for the rest omits the index."""
    outer, length, inner = around(x.shape, call.args["dim"])
    if outer < 4 or inner * x.itemsize < 128:
        return None
    index = np.full(outer, call.args["index"] % length)
    if call.bug:
        index[outer // 4 * 4 :] = 0
    return x.reshape(outer, length, inner)[np.arange(outer), index]
