"""Defects in gradients, updates and shape functions."""

import math

import numpy as np

import pyslice as ps
from tests.testing.unseen.entries import (
    Witness,
    around,
    entry,
    is_whole,
    ranges,
    round_up,
    updated,
)

at = np.s_


@entry(Witness(ps.torch.TensorSplit([4, 2]), (6,), [at[:4], at[4:2], at[2:]]), role="grad")
def overlapping_pieces_overwrite(call, dy):
    """Pieces are stored as if they tiled the axis, though falling positions make them overlap."""
    given = [pair for pair in zip(call.plan, dy, strict=True) if pair[1] is not None]
    dx = np.zeros(call.plan[0].input_shape, np.result_type(*(piece for _, piece in given)))
    written = np.zeros(dx.shape, bool)
    for plan, piece in given:
        target, seen = dx[ranges(plan)], written[ranges(plan)]
        total = piece.astype(dx.dtype)
        if not call.bug:
            total[seen] += target[seen]
        target[...], seen[...] = total, True
    return dx


@entry(Witness(ps.torch.Narrow(1, 2, 21), (2, 40), at[:, 2:23], "uint8"), role="update")
def vector_tail_is_stored_whole(call, x, value):
    """A run of 16 bytes or more ends with a whole word, which spills into its neighbours."""
    outer, length, inner = around(x.shape, call.args["dim"])
    run = call.args["length"] * inner
    if not x.size or run * x.itemsize < 16 or x.itemsize > 2:
        return None
    result = updated(call.plan, x, value)
    start = call.plan.starts[call.args["dim"]] * inner
    stored = round_up(run, 4 // x.itemsize) if call.bug else run
    result.reshape(outer, length * inner)[:, start + run : start + stored] = 0
    return result


@entry(
    Witness(ps.index[:, :, 3:4], (2, 3, 5, 4), at[:, :, 3:4], value_shape=(2, 1, 1, 4)),
    role="update",
)
def broadcast_value_is_tiled(call, x, value):
    """A smaller value whose last axis fits is repeated end to end, as if its 1s were leading."""
    shape, value = call.plan.shape, np.asarray(value)
    if not (value.ndim and math.prod(shape)) or value.shape[-1:] != shape[-1:]:
        return None
    if not call.bug and value.shape != shape[-value.ndim :]:
        return None
    tiled = np.tile(value.reshape(-1), math.prod(shape) // value.size)
    return updated(call.plan, x, tiled.reshape(shape))


@entry(
    Witness(ps.jax.DynamicSlice([0, 0, 9, 0], [1, 2, 1, 8]), (1, 2, 6, 8), at[:, :, 5:6]),
    role="update",
)
def cache_append_wraps_like_a_ring(call, x, value):
    """One token for a key-value cache goes to its position modulo the length, unclamped."""
    plan = call.plan
    if x.ndim != 4 or plan.counts[2] != 1 or not all(is_whole(plan, axis) for axis in (0, 1, 3)):
        return None
    position = call.args["start_indices"][2] % x.shape[2] if call.bug else plan.starts[2]
    result = x.copy()
    result[:, :, position : position + 1] = value
    return result


@entry(
    Witness(ps.torch.Slice(0, 0, None, 2**20), (2**31 - 1000,), at[:: 2**20]),
    role="shape",
)
def rounding_up_overflows_narrow_path(call, shape):
    """Lengths and steps that fit in 32 bits are rounded up in 32 bits, where their sum may not."""
    args, result = call.args, list(shape)
    span, step = len(range(shape[args["dim"]])[args["start"] : args["end"]]), args["step"]
    if max(shape[args["dim"]], step) >= 2**31 or step > span:
        return None
    total = (span + step - 1 + 2**31) % 2**32 - 2**31
    result[args["dim"]] = max(total // step, 0) if call.bug else (span - 1) // step + 1
    return tuple(result)
