"""The known bugs in which PaddlePaddle departs from its dialect."""

from collections.abc import Iterator

from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.fault import (
    SAY_IT_IS_SHORT,
    Example,
    Fault,
    Use,
    has_step_near,
    is_fixed,
)
from pyslice._pyslice import Op
from pyslice._terms.algebra import Condition, at_least


def _has_more_sections_than_elements(use: Use) -> Condition:
    sections, (met,) = use.args["num_or_sections"], use.met
    is_static = is_fixed(met.declared) or use.follows_expression
    if not isinstance(sections, tuple) or not is_static:
        return False
    return at_least(len(sections) - 1, use.shortest(met.axis))


def _by_count(use: Use) -> Iterator[list[Op]]:
    """Yield the split into equal pieces, which has no sections to refuse."""
    yield [use.spelling.replace(use.op, "num_or_sections", len(use.args["num_or_sections"]))]


FAULTS = (
    Fault(
        "repeated_axis",
        "A repeated axis goes unnoticed, and its last entry holds. `flip` notices only equal "
        "neighbours.",
        Example("Slice", (2,), {"axes": [0, 0], "starts": [0, 1], "ends": [1, 2]}),
        also=("StridedSlice", "Flip"),
    ),
    Fault(
        "axis_unchecked",
        "An axis out of range is skipped, taken for axis 0 or crashes.",
        Example("Slice", (2,), {"axes": [2], "starts": [0], "ends": [1]}),
    ),
    Fault(
        "negative_axis",
        "Beside `decrease_axis`, a negative axis is not wrapped.",
        Example(
            "Slice",
            (2,),
            {"axes": [-1], "starts": [1], "ends": [2], "infer_flags": [1], "decrease_axis": [0]},
        ),
        strikes=lambda use: (
            use.args["decrease_axis"] and any(entry.axis < 0 for entry in use.entries)
        ),
    ),
    Fault(
        "infer_flag",
        "An infer flag of -1 leaves a length unknown even at run time. Decreasing that axis is "
        "then refused, skipped or unchecked, and only `slice`'s copying kernel takes `-1:0` for "
        "the last element.",
        Example(
            "Slice",
            (2, 2),
            {
                "axes": [0, 1],
                "starts": [0, 0],
                "ends": [2, 1],
                "infer_flags": [1, -1],
                "decrease_axis": [1],
            },
        ),
        also=("StridedSlice",),
        strikes=lambda use: any(
            {sk.INFER_FLAG, sk.DECREASE} <= entry.marks for entry in use.entries
        ),
    ),
    Fault(
        "legacy_operator",
        "The legacy operator, the only one with `decrease_axis`, has 32-bit bounds, gives shape "
        "(1,) for a scalar, and misshapes an empty result.",
        Example(
            "StridedSlice",
            (2,),
            {
                "axes": [0],
                "starts": [0],
                "ends": [1],
                "strides": [1],
                "infer_flags": [1],
                "decrease_axis": [0],
            },
        ),
        strikes=lambda use: use.args["decrease_axis"],
    ),
    Fault(
        "no_axes",
        "With no axes, a scalar comes out with shape (0,), and `decrease_axis` crashes.",
        Example("StridedSlice", (), {"axes": [], "starts": [], "ends": [], "strides": []}),
        strikes=lambda use: not use.entries and not use.rank,
    ),
    Fault(
        "huge_stride",
        "A stride near 2**63 overflows the length.",
        Example(
            "StridedSlice",
            (3,),
            {"axes": [0], "starts": [0], "ends": [3], "strides": [sk.INT64_MAX]},
        ),
        strikes=lambda use: has_step_near(use, sk.INT64_MAX),
        advice=SAY_IT_IS_SHORT,
    ),
    Fault(
        "empty_assignment",
        "`set_value` and `slice_scatter` refuse to update an empty slice.",
        Example("Slice", (2,), {"axes": [0], "starts": [1], "ends": [1]}),
        also=("StridedSlice",),
    ),
    Fault(
        "far_start_gradient",
        "A start past the 32-bit limit crashes the gradient.",
        Example("Slice", (2,), {"axes": [0], "starts": [2**31], "ends": [2**31]}),
    ),
    Fault(
        "unsqueeze_rank",
        "The result may have rank 8 at most.",
        Example("Unsqueeze", (1,), {"axis": [0, 0, 0, 0, 0, 0, 0, 0]}),
        strikes=lambda use: (use.rank or 0) + len(use.entries) > 8,
    ),
    Fault(
        "sections_unchecked",
        "Sections go unchecked on an empty axis.",
        Example("Split", (0,), {"num_or_sections": [-1], "axis": 0}),
    ),
    Fault(
        "negative_count",
        "A negative count crashes.",
        Example("Split", (2,), {"num_or_sections": -1, "axis": 0}),
    ),
    Fault(
        "many_sections",
        "A static graph refuses more sections than elements, which a dynamic one accepts.",
        Example("Split", (1,), {"num_or_sections": [0, 1], "axis": 0}, (1,)),
        strikes=_has_more_sections_than_elements,
        instead=_by_count,
    ),
    Fault(
        "uncertain_squeeze",
        "Inference removes an axis of unknown length, though the kernel may keep it. Later ops "
        "then count their axes wrongly.",
        Example("Squeeze", (1,), {"axis": 0}, (None,)),
        strikes=lambda use: use.dims is not None and use.result is None,
        advice="Give the axis its length, or a range without 1.",
        is_tolerated=True,
        spoils_later_ops=True,
    ),
    Fault(
        "slice_rank",
        "The input may have rank 6 at most.",
        Example("Slice", (1,) * 7, {"axes": [0], "starts": [0], "ends": [1]}),
        also=("StridedSlice",),
        strikes=lambda use: (use.rank or 0) > 6,
    ),
)
