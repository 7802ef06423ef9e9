"""The known bugs in which LiteRT departs from its dialect."""

import itertools
from collections.abc import Iterator

from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.fault import (
    SAY_IT_HAS_ELEMENTS,
    SAY_IT_IS_SHORT,
    Example,
    Fault,
    Use,
    exceeds_32_bits,
    has_step_near,
)
from pyslice._dialects.tf.faults import lacks_num
from pyslice._pyslice import Op, constructors

_OPS = constructors["tflite"]


def _with_an_axis_under_the_ellipsis(use: Use) -> Iterator[list[Op]]:
    """Yield the op between two that add an axis for its ellipsis to cover, and remove it."""
    before = list(itertools.takewhile(lambda entry: entry.kind != sk.ELLIPSIS, use.entries))
    added = _OPS["ExpandDims"](sum(entry.meets_axis for entry in before))
    yield [added, use.op, _OPS["Squeeze"]([sum(entry.kind != sk.SHRINK for entry in before)])]


def _neighbours(use: Use) -> list[list[int]]:
    """Return the op's axes, grouped into runs that are adjacent at every rank."""
    runs: list[list[int]] = []
    for axis in sorted(each.entry.axis if each.axis is None else each.axis for each in use.met):
        if runs and runs[-1][-1] == axis - 1 and axis != 0:  # Axis 0 does not follow axis -1.
            runs[-1].append(axis)
        else:
            runs.append([axis])
    return runs


FAULTS = (
    Fault(
        "unchecked",
        "The kernel checks next to nothing. Invalid arguments give junk, reads out of bounds or "
        "a crash.",
        Example("StridedSlice", (2,), {"begin": [0], "end": [3], "strides": [1], "offset": True}),
    ),
    Fault(
        "empty_ellipsis",
        "An ellipsis that covers no axis still takes one, which shifts the later entries.",
        Example(
            "StridedSlice",
            (2,),
            {"begin": [0, 0], "end": [0, 1], "strides": [1, 1], "ellipsis_mask": 1},
        ),
        strikes=lambda use: use.has(sk.ELLIPSIS) and not use.ellipsis_axes,
        instead=_with_an_axis_under_the_ellipsis,
    ),
    Fault(
        "offset_under_mask",
        "With `offset`, the result is sized from `end` even where a mask overrides it, and the "
        "copy can overrun.",
        Example(
            "StridedSlice",
            (2,),
            {"begin": [0], "end": [1], "strides": [1], "end_mask": 1, "offset": True},
        ),
        strikes=lambda use: (
            use.args["offset"] and any(map(use.has, (sk.END, sk.NEW_AXIS, sk.ELLIPSIS)))
        ),
    ),
    Fault(
        "offset_on_later_axes",
        "With `offset`, the axes after the last entry get arbitrary lengths.",
        Example("StridedSlice", (2, 2), {"begin": [0], "end": [1], "strides": [1], "offset": True}),
        strikes=lambda use: use.args["offset"] and use.ellipsis_axes != 0,
    ),
    Fault(
        "offset_to_the_front",
        "With `offset`, an end just before element 0 is wrapped, so nothing is copied.",
        Example("StridedSlice", (1,), {"begin": [0], "end": [-1], "strides": [-1], "offset": True}),
        strikes=lambda use: use.args["offset"] and any(entry.step < 0 for entry in use.entries),
    ),
    Fault(
        "huge_stride",
        "A stride near 2**31 overflows, or is refused.",
        Example("StridedSlice", (2,), {"begin": [1], "end": [0], "strides": [-(2**31)]}),
        strikes=lambda use: has_step_near(use, sk.INT32_MAX),
        advice=SAY_IT_IS_SHORT,
    ),
    Fault(
        "stray_new_axis",
        "A bit of `new_axis_mask` past the last entry cuts an axis down to one element.",
        Example(
            "StridedSlice", (2, 2), {"begin": [0], "end": [1], "strides": [1], "new_axis_mask": 2}
        ),
        strikes=lambda use: use.stray_bits(sk.NEW_AXIS),
    ),
    Fault(
        "stray_ellipsis",
        "A bit of `ellipsis_mask` past the last entry can cut an axis before it down to one.",
        Example(
            "StridedSlice",
            (2, 2, 2, 2),
            {"begin": [0], "end": [2], "strides": [1], "ellipsis_mask": 4},
        ),
        strikes=lambda use: use.stray_bits(sk.ELLIPSIS) >> 1,
    ),
    Fault(
        "no_pieces",
        "An empty axis may be split into no pieces, which TensorFlow's op does not allow.",
        Example("SplitV", (0,), {"size_splits": [], "axis": 0}),
    ),
    Fault(
        "empty_reverse",
        "An empty list of axes crashes the kernel, and so can an empty tensor.",
        Example("ReverseV2", (2,), {"axis": []}),
        strikes=lambda use: not use.entries or use.may_be_empty,
        advice=SAY_IT_HAS_ELEMENTS,
    ),
    Fault(
        "distant_axes",
        "The kernel only reverses neighbouring axes.",
        Example("ReverseV2", (2, 2, 2), {"axis": [0, 2]}),
        strikes=lambda use: len(_neighbours(use)) > 1,
        instead=lambda use: [[_OPS["ReverseV2"](axes) for axes in _neighbours(use)]],
    ),
    Fault(
        "empty_unpack",
        "The kernel takes no empty tensor.",
        Example("Unpack", (1, 0), {"num": 1, "axis": 0}),
        strikes=lambda use: use.may_be_empty,
        advice=SAY_IT_HAS_ELEMENTS,
    ),
    Fault(
        "wide_bounds",
        "Bounds and strides have 32 bits.",
        Example("StridedSlice", (2,), {"begin": [1], "end": [2**31], "strides": [1]}),
        strikes=exceeds_32_bits,
        avoided_by={"index_bits": 32},
        advice=SAY_IT_IS_SHORT,
    ),
    Fault(
        "unknown_num",
        "A model holds `num`, so the length of the axis must be known.",
        Example("Unpack", (2,), {"num": None, "axis": 0}, ((1, 3),)),
        strikes=lacks_num,
    ),
    Fault(
        "rank",
        "The kernels take rank 8 at most.",
        Example("Squeeze", (1,) * 9, {"squeeze_dims": [0]}),
        also=("ReverseV2",),
        strikes=lambda use: (use.rank or 0) > 8,
    ),
)
