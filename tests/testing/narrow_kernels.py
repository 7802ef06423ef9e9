"""Kernels that are wrong only on a narrow path, which one family of cases must be there to find."""

import math

import numpy as np

import pyslice as ps
from tests.testing import kernels as right
from tests.testing.kernels import basic, onnx_positions
from tests.testing.wrong_kernels import (
    DATA,
    DYNAMIC,
    ELLIPSIS,
    GRADIENT,
    OVERFLOW,
    SHRINK,
    SPLIT,
    as_step,
    wrapped_to,
    wrong,
)

NARROW = {}
THOROUGH = {"thorough": True, "cases": 400}  # All the cases would take seconds to draw.


def narrow(kind, constructor, **options):
    return wrong(kind, constructor, into=NARROW, **options)


def tf_rule(kind):
    return narrow(kind, ps.tf.StridedSlice, build=as_step(right.tf_strided_slice, "apply"))


def ranges_of(shape, starts, ends, axes, steps):
    """Return the positions that an ONNX slice takes from each axis."""
    ranges = [range(length) for length in shape]
    axes = range(len(starts)) if axes is None else axes
    for axis, *bounds in zip(axes, starts, ends, steps or [1] * len(starts), strict=True):
        ranges[axis] = onnx_positions(*bounds, shape[axis])
    return ranges


def onnx_path(function):
    """Register a function of x and its ranges, which gives other ranges if it takes its path."""

    def kernel(x, **args):
        ranges = ranges_of(x.shape, **args)
        taken = (all(ranges) and function(x, *ranges)) or ranges
        for axis, positions in enumerate(taken):
            x = right.take(x, positions, axis)
        return x

    return narrow(DATA, ps.onnx.Slice, build=lambda _: kernel)(function)


def is_whole(ranges, shape):
    return all(each == range(length) for each, length in zip(ranges, shape, strict=True))


@tf_rule(ELLIPSIS)
def new_axis_and_shrink_cancel_in_rank(x, index):
    y = basic(x, index)
    has_unit_steps = all(entry.step == 1 for entry in index if isinstance(entry, slice))
    if x.ndim == y.ndim == 2 and index[:1] == [None] and has_unit_steps and y.shape[1] > 1:
        first = basic(np.arange(x.size).reshape(x.shape), index).min(initial=x.size)
        return np.resize(x.ravel()[first:], y.shape)
    return y


@tf_rule(SHRINK)
def shrink_of_a_unit_axis_is_ignored_beside_one_cut(x, index):
    y = basic(x, index)
    kinds = [type(entry) for entry in index]
    if x.ndim == 4 and x.shape[0] == 1 and kinds == [int, slice, slice, slice]:
        is_one_cut = sum(a != b for a, b in zip(x.shape[1:], y.shape, strict=True)) == 1
        return y[None] if is_one_cut and y.size else y
    return y


@onnx_path
def step_applied_to_packs_of_16(x, *ranges):
    if x.ndim == 4 and x.shape[1] % 32 == 0 and ranges[1] == range(0, x.shape[1], 2):
        channels = [place for place in range(x.shape[1]) if place // 16 % 2 == 0]
        return [ranges[0], channels, *ranges[2:]]


@onnx_path
def focus_takes_an_odd_width_for_even(x, *ranges):
    if x.ndim == 4 and x.dtype == np.float32 and x.shape[1] == 3 and x.shape[3] % 2:
        phases = [(each.start, each.step) for each in ranges[2:]]
        if phases == [(1, 2), (0, 2)] and is_whole(ranges[:2], x.shape[:2]):
            return [*ranges[:3], [*ranges[3][:-1], x.shape[3] - 2]]


@onnx_path
def second_rotary_half_ends_at_an_even_length(x, *ranges):
    if x.ndim == 4 and x.dtype == np.float16 and is_whole(ranges[:3], x.shape[:3]):
        length = x.shape[3]
        if length > 16 and ranges[3] == range(length // 2, length):
            return [*ranges[:3], range(length // 2 * 2 - len(ranges[3]), length // 2 * 2)]


@onnx_path
def wide_items_ignore_an_odd_start(x, *ranges):
    if x.ndim > 1 and x.dtype == np.float16 and ranges[-1].step == 1:
        start, count = ranges[-1].start, len(ranges[-1])
        if count % 8 == x.shape[-1] % 8 == 0:
            return [*ranges[:-1], range(start // 8 * 8, start // 8 * 8 + count)]


@narrow(DATA, ps.onnx.Slice)
def vector_path_takes_a_negative_start_for_0(x, **args):
    y = right.onnx_slice(x, **args)
    is_vector = x.ndim > 2 and y.size and 32 <= y.shape[-1] < x.shape[-1]
    if is_vector and args["axes"] == (-1,) and args["starts"][0] < 0:
        return x[..., : y.shape[-1]]
    return y


@narrow(SPLIT, ps.onnx.Split)
def pack_of_16_built_from_packs_of_4_in_the_wrong_order(x, **args):
    pieces = right.onnx_split(x, **args)
    if x.ndim != 3 or args["axis"] % 3:
        return pieces
    packs = [math.gcd(len(piece), 16) for piece in pieces]
    return [
        np.roll(piece, 4, 0) if (min(packs), pack) == (4, 16) else piece
        for piece, pack in zip(pieces, packs, strict=True)
    ]


def shape_rule(kind, **options):
    build = as_step(right.onnx_slice_shape, "count")
    return narrow(kind, ps.onnx.Slice, build=build, role="shape", **options)


def count_in(number_type, start, end, step, length):
    taken = onnx_positions(start, end, step, length)
    return max(math.ceil(number_type(taken.stop - taken.start) / number_type(step)), 0)


@shape_rule(OVERFLOW, index_bits=32)
def shape_computed_in_float32(*bounds):
    return count_in(np.float32, *bounds)


@shape_rule(OVERFLOW, **THOROUGH)
def shape_computed_in_float64(*bounds):
    return count_in(float, *bounds)


@shape_rule(OVERFLOW)
def dim_held_in_32_bits(start, end, step, length):
    return len(onnx_positions(start, end, step, wrapped_to(32, length)))


@shape_rule(DYNAMIC)
def int32_max_is_taken_for_the_end(start, end, step, length):
    return len(onnx_positions(start, length if end == 2**31 - 1 else end, step, length))


@narrow(DATA, ps.torch.Slice, role="update", view=False)
def functional_update_returns_its_input(x, value, **args):
    right.torch_view(x, **args)[...] = value
    return x


@narrow(DATA, ps.torch.Slice, role="update", view=False)
def functional_update_of_everything_returns_the_value(x, value, **args):
    return value if value.shape == x.shape else right.torch_update(x, value, **args)


@narrow(DATA, ps.torch.Slice, role="update", **THOROUGH)
def update_refuses_another_dtype(x, value, **args):
    right.require(value.dtype == x.dtype)
    return right.torch_update(x, value, **args)


@narrow(DATA, ps.torch.Slice, role="update", **THOROUGH)
def update_copies_the_bits_of_another_dtype(x, value, **args):
    bits = value.view(x.dtype) if value.itemsize == x.itemsize else value
    return right.torch_update(x, bits, **args)


@narrow(GRADIENT, ps.torch.Slice, role="update_grad", **THOROUGH)
def broadcast_gradient_is_summed_in_half_floats(dy, value_shape, **args):
    dx, dvalue = right.torch_update_grad(dy, value_shape, **args)
    terms = right.torch_view(dy, **args).ravel()
    return dx, np.asarray(np.cumsum(terms)[-1]) if value_shape == () and terms.size else dvalue


@narrow(GRADIENT, ps.torch.Slice, role="grad", layouts=["contiguous", "broadcast"])
def gradient_of_a_sum_fills_one_row(dy, shape, **args):
    dx = np.zeros(shape, dy.dtype)
    target = right.torch_view(dx, **args)
    if dy.ndim > 1 and min(dy.shape) > 1 and not any(dy.strides):
        target[0] = dy[0]
    else:
        target[...] = dy
    return dx
