"""Defects in gradients, updates and shape functions. A link marks one that restates a report."""

import math

import numpy as np

import pyslice as ps
from tests.testing.unseen.entries import (
    Witness,
    addresses,
    broadcast,
    entry,
    is_whole,
    layout,
    pitches,
    ranges,
    scattered,
    updated,
)

at = np.s_


# After https://github.com/zk4x/zyx/issues/8
@entry(Witness(ps.tf.Slice([1], [2]), (4,), at[1:3]), role="grad")
def padding_checks_only_the_upper_bound(call, dy):
    """The gradient gathers from a shifted index, whose lower bound is not checked."""
    plan = call.plan
    if not dy.size or not dy.ndim:
        return None
    firsts = [0] * dy.ndim if call.bug else plan.starts
    spans = list(zip(firsts, plan.starts, plan.counts, strict=True))
    source = np.ix_(*(np.arange(first - start, count) % count for first, start, count in spans))
    dx = np.zeros(plan.input_shape, dy.dtype)
    dx[tuple(slice(first, start + count) for first, start, count in spans)] = dy[source]
    return dx


# After https://github.com/jax-ml/jax/pull/4599
@entry(Witness(ps.jax.Slice([1], [1], [2]), (4,), at[1:1:2]), role="grad")
def empty_stepped_slice_is_padded_too_far(call, dy):
    """The last padding starts after `(count - 1) * step + 1` elements, even for a count of 0."""
    plan, steps = call.plan, call.args["strides"]
    if dy.size or not steps or max(steps) > max(plan.input_shape):
        return None
    spans = [(count - 1) * step + 1 for count, step in zip(plan.counts, steps, strict=True)]
    extra = [max(-span, 0) if call.bug else 0 for span in spans]
    return np.zeros(np.add(plan.input_shape, extra), dy.dtype)


@entry(Witness(ps.torch.Select(1, -1), (3, 5), at[:, -1], "float16"), role="grad")
def paired_atomics_skip_the_unpaired_last(call, dy):
    """Halves are added as aligned pairs, and a pair that would cross the end is left out."""
    dx = scattered(call.plan, dy)
    if call.bug and dy.dtype == np.float16 and dx.size % 2:
        dx.flat[-1] = 0
    return dx


@entry(Witness(ps.numpy.ArraySplit(3), (7,), [at[:3], at[3:5], at[5:]]), role="grad")
def offset_is_number_times_own_size(call, dy):
    """A piece of a near-even split goes to its number times its size, past longer pieces too."""
    axis, even = call.args["axis"], isinstance(call.args["indices_or_sections"], int)
    given = [(number, piece) for number, piece in enumerate(dy) if piece is not None]
    dx = np.zeros(call.plan[0].input_shape, np.result_type(*(piece for _, piece in given)))
    written = np.zeros(dx.shape, bool)
    for number, piece in given:
        size = piece.shape[axis]
        start = number * size if call.bug and even else call.plan[number].starts[axis]
        index = (*[slice(None)] * (axis % dx.ndim), slice(start, start + size))
        total, seen = piece.astype(dx.dtype), written[index]
        total[seen] += dx[index][seen]
        dx[index], written[index] = total, True
    return dx


# https://github.com/pytorch/pytorch/pull/113838
@entry(Witness(ps.torch.Slice(0, 0, 5, 2), (6,), at[0:5:2]), role="update")
def scattered_count_is_rounded_down(call, x, value):
    """The number of stepped positions is the span over the step, which loses a last one."""
    args, plan = call.args, call.plan
    dim, result = args["dim"], updated(plan, x, value)
    span = range(x.shape[dim])[args["start"] : args["end"]]
    count = len(span) // args["step"] if call.bug else plan.counts[dim]
    missed = list(span[:: args["step"]][count:])
    np.moveaxis(result, dim, 0)[missed] = np.moveaxis(x, dim, 0)[missed]
    return result


# https://github.com/openxla/xla/issues/49120
@entry(Witness(ps.jax.DynamicSlice([0, 4], [1, 3]), (3, 5), at[:1, 2:5]), role="update")
def contiguous_update_uses_unclamped_offset(call, x, value):
    """An update of one run is a plain copy, whose offset comes from the starts as given."""
    plan, size = call.plan, math.prod(call.plan.counts)
    if not x.ndim or not size:
        return None
    offset, strides = layout(plan)
    if np.ptp(addresses(offset, plan.counts, strides)) >= size:
        return None
    if call.bug:
        starts = zip(call.args["start_indices"], x.shape, pitches(x.shape), strict=True)
        offset = sum((start + length * (start < 0)) * pitch for start, length, pitch in starts)
    result = x.copy()
    result.put(offset % x.size + np.arange(size), broadcast(plan, x, value), mode="wrap")
    return result


@entry(Witness(ps.index[1:-1, 1:-1], (70, 70), at[1:-1, 1:-1]), role="update")
def only_outer_margins_are_carried_over(call, x, value):
    """An update of most of a big input copies only the margins, and only those of one axis."""
    plan = call.plan
    cut = [axis for axis in range(x.ndim) if not is_whole(plan, axis)]
    if x.nbytes < 2**14 or 2 * math.prod(plan.counts) < x.size or set(plan.steps) != {1}:
        return None
    result = np.zeros_like(x)
    for axis in cut[:1] if call.bug else cut:
        inside = ranges(plan)[axis]
        for margin in (slice(inside.start), slice(inside.stop, None)):
            index = (*ranges(plan)[:axis], margin)
            result[index] = x[index]
    return updated(plan, result, value)


@entry(Witness(ps.tf.StridedSlice([0], [60], [3]), (60,), at[0:60:3]), role="update")
def expanding_store_reuses_its_first_mask(call, x, value):
    """A small step is stored under one 16-lane mask, which repeats only if the step divides 16."""
    plan = call.plan
    if not x.ndim or x.itemsize != 4 or 0 in plan.counts or not 1 < plan.steps[-1] <= 4:
        return None
    place, step = np.arange(plan.counts[-1]), plan.steps[-1]
    vector, lane = np.divmod(place, -(-16 // step))
    columns = plan.starts[-1] + (vector * 16 + lane * step if call.bug else place * step)
    result = x.copy()
    result[ranges(plan)[:-2]][..., columns] = broadcast(plan, x, value).reshape(plan.counts)
    return result


# https://github.com/robertknight/rten/pull/1339
@entry(Witness(ps.onnx.Unsqueeze([0, -2]), (2, 3), at[None, :, None]), role="shape")
def axes_are_sorted_before_they_are_wrapped(call, shape):
    """New axes are inserted in rising order, but are sorted while some are still negative."""
    axes, result = call.args["axes"], list(shape)
    rank = len(shape) + len(axes)
    for axis in sorted(axes, key=None if call.bug else lambda axis: axis % rank):
        result.insert(axis % rank, 1)
    return tuple(result)


# https://github.com/sonots/cumo/pull/354
@entry(Witness(ps.index[:, 1:], (2, 3 * 10**9), at[:, 1:]), role="shape")
def count_of_a_range_is_held_in_an_int(call, shape):
    """The count of a cut axis has 32 bits, and a negative one is taken for an empty range."""
    plan = call.plan
    if plan.shape != plan.counts:
        return None
    return tuple(
        max((count + 2**31) % 2**32 - 2**31, 0) if call.bug and count != length else count
        for count, length in zip(plan.counts, shape, strict=True)
    )
