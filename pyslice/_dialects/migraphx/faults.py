"""The known bugs in which MIGraphX departs from its dialect."""

import math
from collections.abc import Iterator

from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.fault import Example, Fault, Use, is_fixed
from pyslice._pyslice import Op
from pyslice._shapes.dims import bounds
from pyslice._terms.algebra import Term, any_of, at_least, choose, maximum, minimum


def _clamped(bound: Term, length: int) -> Term:
    return choose(at_least(bound, 0), minimum(bound, length), maximum(bound + length, 0))


def _on_fixed_axes(use: Use) -> Iterator[tuple[Term, Term, int]]:
    """Yield the clamped start and stop of each entry on a fixed axis, and that axis's stride.

    The stride is the largest that can occur, except that a later axis with no upper limit counts
    at its least length.
    """
    for _, entry, axis, dim, _ in use.met:
        if use.dims and axis is not None and isinstance(dim, int):
            stride = math.prod(most or least for least, most in map(bounds, use.dims[axis + 1 :]))
            yield _clamped(entry.start, dim), _clamped(entry.stop, dim), stride


def _leaves_a_one(use: Use) -> bool:
    """Return whether the op names no axes, and an axis whose length is a range may be 1."""
    ranges = (dim for dim in use.declared or [None] if not is_fixed(dim))
    return not use.entries and use.in_dynamic_graph and any(bounds(dim)[0] <= 1 for dim in ranges)


def _loses_every_axis(use: Use) -> bool:
    return use.in_dynamic_graph and (use.result == () or use.rank is None)


def _one_axis_at_a_time(use: Use) -> Iterator[list[Op]]:
    """Yield chains that give a scalar its first new axis with an op of its own."""
    axes = sorted((entry.axis for entry in use.entries), key=lambda axis: (axis < 0, abs(axis)))
    unsqueeze = use.spelling.constructor
    yield [unsqueeze([0]), unsqueeze(range(len(axes) - 1))]
    yield [unsqueeze([axis]) for axis in axes]


FAULTS = (
    Fault(
        "ranged_axis",
        "Constant bounds are refused on an axis whose length is a range.",
        Example("Slice", (2,), {"axes": [0], "starts": [1], "ends": [2]}, ((1, 3),)),
        strikes=lambda use: not all(is_fixed(each.declared) for each in use.met),
        advice="It takes the same bounds as inputs of the operator, which no op here spells.",
    ),
    Fault(
        "dynamic_shape",
        "`step` and `reverse` refuse every dynamic shape, whichever axis varies.",
        Example("Step", (2, 1), {"axes": [0], "steps": [2]}, (2, (1, 3))),
        also=("Reverse",),
        strikes=lambda use: use.in_dynamic_graph,
    ),
    Fault(
        "uncertain_squeeze",
        "With no axes named, an axis whose length is a range stays, even where it is 1.",
        Example("Squeeze", (1, 2), {"axes": []}, ((1, 2), 2)),
        strikes=_leaves_a_one,
    ),
    Fault(
        "dynamic_scalar",
        "A dynamic shape that loses every axis has no elements.",
        Example("Squeeze", (1,), {"axes": [0]}, ((1, 2),)),
        strikes=_loses_every_axis,
    ),
    Fault(
        "start_past_end",
        "A start past its end underflows the length.",
        Example("Slice", (2,), {"axes": [0], "starts": [2], "ends": [1]}),
        strikes=lambda use: any_of(
            *[at_least(start, stop + 1) for start, stop, _ in _on_fixed_axes(use)]
        ),
    ),
    Fault(
        "narrow_offset",
        "The offset is summed in 32 bits.",
        Example("Slice", (2**31 + 1,), {"axes": [0], "starts": [2**31], "ends": [2**31 + 1]}),
        strikes=lambda use: at_least(
            sum(start * stride for start, _, stride in _on_fixed_axes(use)), sk.INT32_MAX + 1
        ),
    ),
    Fault(
        "empty_step",
        "`step` can crash on an empty tensor.",
        Example("Step", (4, 0), {"axes": [1], "steps": [7]}),
        strikes=lambda use: use.may_be_empty,
    ),
    Fault(
        "rank_zero",
        "There is no rank 0: a scalar has the shape (1,), and so an axis. A translation may "
        "take or give one.",
        Example("Squeeze", (1,), {"axes": [0]}),
        also=("Slice", "Step", "Unsqueeze", "Reverse"),
        strikes=lambda use: use.result == (),
        is_tolerated=True,
    ),
    Fault(
        "scalar_unsqueeze",
        "A scalar gets one axis, however many are named.",
        Example("Unsqueeze", (), {"axes": [0, 1]}),
        strikes=lambda use: not use.rank and len(use.entries) > 1,
        instead=_one_axis_at_a_time,
    ),
    Fault(
        "fed_axes",
        "If `axes` is an input and the bounds are not, they are wrapped and clipped as if the "
        "length were the rank.",
        Example("Slice", (8,), {"axes": [0], "starts": [2], "ends": [6]}, (8,), ("axes",)),
    ),
    Fault(
        "repeated_axis",
        "A repeated axis goes unnoticed, and gives junk or a crash.",
        Example("Slice", (2,), {"axes": [0, 0], "starts": [0, 1], "ends": [1, 2]}),
        also=("Step", "Unsqueeze"),
    ),
    Fault(
        "list_lengths",
        "Lists of unequal length go unnoticed.",
        Example("Slice", (2,), {"axes": [0], "starts": [0, 1], "ends": [1]}),
    ),
    Fault(
        "step_unchecked",
        "A step below 1 goes unnoticed, and 0 crashes.",
        Example("Step", (2,), {"axes": [0], "steps": [-1]}),
    ),
)
