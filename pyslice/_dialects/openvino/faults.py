"""The known bugs in which OpenVINO departs from its dialect."""

from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.fault import (
    SAY_IT_IS_SHORT,
    AxisEntry,
    Example,
    Fault,
    Use,
    has_step_near,
    is_fixed,
    likely_longest,
    may_be_zero,
)
from pyslice._pyslice import constructors
from pyslice._shapes.by_core import covering_result
from pyslice._shapes.dims import bounds, unnamed
from pyslice._terms.algebra import Condition, all_of, any_of, between


def _range_is_unsound(use: Use, met: AxisEntry) -> Condition:
    """Return the condition that the range inferred for a sliced axis may miss a length.

    OpenVINO infers that range from the shortest and the longest input. This is right unless the
    result can shrink as the axis grows. Only a slice whose lower bound counts from the end and
    whose upper bound counts from the start does that, such as `-2:3`.
    """
    index = met.entry.as_slice()
    start, stop, step = index.start, index.stop, index.step
    first, last = (start, stop) if step > 0 else (stop, start)
    if first is None or last is None:
        return False
    crosses = all_of(between(sk.INT64_MIN + 1, first, -1), between(0, last, sk.INT64_MAX - 1))
    if is_fixed(met.declared) or crosses is False:
        return crosses if use.in_dynamic_graph and not use.is_first else False
    least, most = bounds(met.declared)
    if use.follows_expression or (most is None and step < 0):
        return crosses
    if not isinstance(first, int) or not isinstance(last, int):
        # The range of an axis without limits leaves out no length.
        return False if (least, most) == (0, None) else crosses
    alone = constructors["openvino"]["Slice"]([start], [stop], [step])

    def taken(low: int, high: int) -> tuple[int, int | None]:
        (dim,) = covering_result(alone, (unnamed(low, high),)) or ()
        return bounds(dim)

    fewest, greatest = taken(least, max(least, likely_longest(met.declared)))
    if fewest < taken(least, least)[0]:
        return True
    # After another op, OpenVINO's range for the input may be wider than the one used here.
    return most is not None and (not use.is_first or greatest != taken(most, most)[0])


def _empties_dynamic_dims(use: Use) -> bool:
    """Return whether the input may be declared with an empty axis beside a dynamic one."""
    dims = use.declared or ()
    dynamic = [dim for dim in dims if not is_fixed(dim)]
    if use.follows_expression and len(dynamic) > 1 and any(map(may_be_zero, dynamic)):
        return True
    return 0 in dims and bool(dynamic)


def _forgets_an_empty_split(use: Use) -> bool:
    """Return whether a dynamic axis is so short that only its length of 0 can be divided."""
    dim = use.met[0].declared
    longest = max(bounds(dim)[0], 1) if use.follows_expression else likely_longest(dim)
    return not is_fixed(dim) and longest < int(use.args["num_splits"])


FAULTS = (
    Fault(
        "mask_lengths",
        "Masks that are not empty must be as long as `begin_mask`, though the specification "
        "pads them with zeros.",
        Example("StridedSlice", (2,), {"begin": [0], "end": [1], "strides": [1], "end_mask": [1]}),
        strikes=lambda use: any(
            len(use.args[mask]) not in (0, len(use.args[sk.BEGIN])) for mask in sk.MASKS
        ),
    ),
    Fault(
        "masked_shrink",
        "The CPU plugin lets a shrink obey `begin_mask`; the core's own evaluation does not.",
        Example(
            "StridedSlice",
            (2,),
            {"begin": [1], "end": [2], "strides": [1], "begin_mask": [1], "shrink_axis_mask": [1]},
        ),
        strikes=lambda use: any({sk.SHRINK, sk.BEGIN} <= entry.marks for entry in use.entries),
    ),
    Fault(
        "ellipsis_order",
        "Shape inference reads an ellipsis bit first, and the evaluation reads it last.",
        Example(
            "StridedSlice",
            (2,),
            {
                "begin": [9],
                "end": [0],
                "strides": [1],
                "begin_mask": [0],
                "ellipsis_mask": [1],
                "shrink_axis_mask": [1],
            },
        ),
        strikes=lambda use: any(
            entry.kind == sk.ELLIPSIS and entry.marks & {sk.NEW_AXIS, sk.SHRINK}
            for entry in use.entries
        ),
    ),
    Fault(
        "new_axis_and_shrink",
        "The CPU plugin copies the wrong elements if there is a new axis and a shrink, but no "
        "ellipsis.",
        Example(
            "StridedSlice",
            (2, 2),
            {
                "begin": [0, 1],
                "end": [0, 2],
                "strides": [1, 1],
                "begin_mask": [0, 0],
                "new_axis_mask": [1, 0],
                "shrink_axis_mask": [0, 1],
            },
        ),
        strikes=lambda use: (
            use.has(sk.NEW_AXIS) and use.has(sk.SHRINK) and not use.has(sk.ELLIPSIS)
        ),
    ),
    Fault(
        "scalar",
        "The core's evaluation leaves the result unwritten if the input is a scalar.",
        Example("StridedSlice", (), {"begin": [], "end": [], "strides": []}),
        strikes=lambda use: use.rank == 0,
    ),
    Fault(
        "narrow_steps",
        "The CPU plugin narrows steps to 32 bits.",
        Example("Slice", (2,), {"start": [1], "stop": [-3], "step": [-(2**31) - 1]}),
        also=("StridedSlice",),
        strikes=lambda use: has_step_near(use, sk.INT32_MAX),
        advice=SAY_IT_IS_SHORT,
    ),
    Fault(
        "stray_bits",
        "The CPU plugin gives junk for an ellipsis, new-axis or shrink bit past the last entry.",
        Example(
            "StridedSlice",
            (2, 2),
            {
                "begin": [0],
                "end": [1],
                "strides": [1],
                "begin_mask": [0, 0],
                "shrink_axis_mask": [0, 1],
            },
        ),
        strikes=lambda use: any(map(use.stray_bits, (sk.ELLIPSIS, sk.NEW_AXIS, sk.SHRINK))),
    ),
    Fault(
        "short_ellipsis_mask",
        "The CPU plugin copies the wrong elements if an ellipsis mask is shorter than `begin`.",
        Example(
            "StridedSlice",
            (2,),
            {
                "begin": [0, 1],
                "end": [0, 2],
                "strides": [1, 1],
                "begin_mask": [0],
                "end_mask": [0],
                "ellipsis_mask": [1],
            },
        ),
        strikes=lambda use: use.has(sk.ELLIPSIS) and len(use.args[sk.ELLIPSIS]) < len(use.entries),
    ),
    Fault(
        "empty_backward",
        "The core's evaluation reads an element from an empty axis if the stride is negative.",
        Example("StridedSlice", (0,), {"begin": [0], "end": [-1], "strides": [-1]}),
        strikes=lambda use: any(
            each.entry.step < 0 and may_be_zero(each.dim) for each in use.ranges
        ),
    ),
    Fault(
        "axis_unchecked",
        "An axis below -rank goes unchecked, and gives junk.",
        Example("Reverse", (2,), {"axis": [-2]}),
    ),
    Fault(
        "negative_rest",
        "A negative remainder goes unnoticed, and the other pieces read past the axis.",
        Example("VariadicSplit", (3,), {"axis": 0, "split_lengths": [-1, 4]}),
    ),
    Fault(
        "unsound_range",
        "The range of a sliced dim is inferred from its two ends, and so can leave out lengths "
        "that occur. On those the compiled model gives junk or crashes.",
        Example("Slice", (1,), {"start": [-1], "stop": [1], "step": [1]}, ((0, 2),)),
        also=("StridedSlice",),
        strikes=lambda use: any_of(*[_range_is_unsound(use, each) for each in use.ranges]),
        avoided_by={"negative_steps": False},
        advice="The range is right if the axis is declared without limits.",
    ),
    Fault(
        "unknown_begin",
        "If `begin` is no constant, inference misplaces a new axis that follows an ellipsis.",
        Example(
            "StridedSlice",
            (2,),
            {
                "begin": [0, 0],
                "end": [0, 0],
                "strides": [1, 1],
                "begin_mask": [0, 0],
                "ellipsis_mask": [1, 0],
                "new_axis_mask": [0, 1],
            },
            (2,),
            ("begin",),
        ),
    ),
    Fault(
        "uncertain_squeeze",
        "Inference removes an axis that may have length 1, though the kernel may keep it.",
        Example("Squeeze", (1,), {"axes": [0]}, ((1, 2),)),
        strikes=lambda use: use.entries and use.result is None,
    ),
    Fault(
        "always_empty",
        "Beside another op, a tensor that is always empty gets 0 for its dynamic dims.",
        Example(
            "Unsqueeze",
            (2, 0),
            {"axes": [0]},
            ((0, None), 0),
            after=("Split", {"axis": 1, "num_splits": 2}),
        ),
        also=("Squeeze",),
        strikes=_empties_dynamic_dims,
    ),
    Fault(
        "empty_split",
        "Inference forgets that a length of 0 divides into any number of pieces.",
        Example("Split", (0,), {"axis": 0, "num_splits": 2}, ((0, 1),)),
        strikes=_forgets_an_empty_split,
    ),
    Fault(
        "repeated_axis",
        "Two spellings of one axis both count towards the rank, but add one axis.",
        Example("Unsqueeze", (2,), {"axes": [0, -3]}),
    ),
    Fault(
        "dynamic_rank",
        "With no axes named, a dynamic dim can leave the rank open, which the CPU plugin refuses.",
        Example("Squeeze", (2,), {"axes": None}, ((0, None),)),
        strikes=lambda use: not use.entries and use.in_dynamic_graph,
    ),
)
