"""Kernels that remember something between calls, and so are right on their first."""

import math

import numpy as np

import pyslice as ps
from tests.testing.unseen.entries import (
    Witness,
    addresses,
    copied,
    entry,
    fast_path,
    layout,
    load,
    ranges,
    walk,
)

at = np.s_
MASKED = Witness(ps.tflite.StridedSlice([1, 1], [3, 3], begin_mask=1), (3, 4), at[:3, 1:3])


# https://github.com/tensorflow/tensorflow/pull/16989
@entry(MASKED, MASKED)
def masks_are_mirrored_in_the_node(call, x):
    """Each run mirrors the node's stored masks in place, so every second run has them backwards."""
    args, count = dict(call.args), len(call.args["begin"])
    if not count or args["ellipsis_mask"] or args["new_axis_mask"] or args["offset"]:
        return None

    def mirrored(mask):
        return int(f"{mask % 2**count:0{count}b}"[::-1], 2)

    names = ("begin_mask", "end_mask")
    stored = call.memory.setdefault((call.op, x.shape), {name: args[name] for name in names})
    inside_out = {name: mirrored(stored[name]) for name in names}
    if call.bug:
        stored.update(inside_out)
    args.update({name: mirrored(inside_out[name]) for name in names})
    return copied(ps.tflite.StridedSlice(**args).plan(x.shape), x)


# After https://github.com/tenstorrent/tt-metal/pull/24667
@fast_path(
    Witness(ps.tf.Slice([0, 0], [2, 5]), (2, 10), at[:, :5]),
    Witness(ps.tf.Slice([0, 5], [2, 5]), (2, 10), at[:, 5:]),
)
def cached_program_keeps_its_misalignment(call, x):
    """A cached program gets the new aligned address, but keeps its first shift from it."""
    offset, strides = layout(call.plan)
    shift = call.plan.starts[-1] % max(16 // x.itemsize, 1)
    cached = call.memory.setdefault((x.shape, call.plan.counts, x.dtype), shift)
    return walk(x, offset - shift + (cached if call.bug else shift), call.plan.counts, strides)


@fast_path(
    Witness(ps.onnx.Slice([-1], [99], [1]), (2, 3, 4), at[:, -1:]),
    Witness(ps.onnx.Slice([-1], [99], [1]), (2, 4, 4), at[:, -1:]),
)
def node_replans_only_if_result_changes(call, x):
    """A node is prepared again when its result's shape changes, though its input may have grown."""
    key = (call.op, call.plan.shape if call.bug else x.shape)
    offset, strides = call.memory.setdefault(key, layout(call.plan))
    return walk(x, offset, call.plan.counts, strides)


@fast_path(
    Witness(ps.torch.Narrow(0, 1, 2), (4, 3), at[1:3], "float32"),
    Witness(ps.torch.Narrow(0, 1, 2), (4, 3), at[1:3], "float16"),
)
def byte_offset_cached_without_dtype(call, x):
    """The offset is cached in bytes, under a key that leaves out the size of an element."""
    offset, strides = layout(call.plan)
    key = (call.op, x.shape, None if call.bug else x.itemsize)
    first = call.memory.setdefault(key, offset * x.itemsize)
    return load(x, addresses(first // x.itemsize, call.plan.counts, strides))


@entry(
    Witness(ps.torch.Slice(0, 0, 2), (5, 3), at[0:2]),
    Witness(ps.torch.Slice(0, 2, 5), (5, 3), at[2:5]),
    role="grad",
)
def gradient_buffer_is_cleared_only_when_new(call, dy):
    """The workspace is zeroed when it is allocated, and reused while its size stays the same."""
    shape = call.plan.input_shape
    key = (math.prod(shape), dy.dtype)
    if not call.bug or call.memory.get("key") != key:
        call.memory.update(key=key, buffer=np.zeros(*key))
    dx = call.memory["buffer"].reshape(shape)
    dx[ranges(call.plan)] = dy.reshape(call.plan.counts)
    return dx.copy()
