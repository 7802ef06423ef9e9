"""Where libnd4j's source departs from its dialect."""

import itertools
from collections.abc import Iterator

from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.fault import (
    SAY_IT_IS_SHORT,
    Example,
    Fault,
    Use,
    exceeds_32_bits,
    has_step_near,
    likely_longest,
    may_be_zero,
)
from pyslice._dialects.common.sketch import Entry
from pyslice._pyslice import Op, constructors
from pyslice._shapes.dims import bounds

_OPS = constructors["nd4j"]
_STRAY_SHRINK = sk.STRAY_BIT[sk.SHRINK]  # it turns the check of the bounds off


def _is_tensor_form(use: Use) -> bool:
    return sk.TENSOR_FORM in use.spelling.options_of(use.op)


def _is_lone_zero(use: Use) -> bool:
    if len(use.entries) != 1 or (entry := use.entries[0]).start != 0:
        return False
    if entry.stop >= 0 or not _is_tensor_form(use):
        return entry.stop == 0
    length = 0 if entry.stop == -1 else -entry.stop  # on which the end is wrapped to 0
    dim = use.dims[0] if use.dims else None
    return bounds(dim)[0] <= length <= likely_longest(dim)


def _without_zeros(use: Use) -> list[Op]:
    (entry,) = use.entries
    ignores_end = entry.kind is not None or sk.END in entry.marks
    entry = entry._replace(stop=1) if ignores_end else entry._replace(start=1)
    return [use.spelling.make(use.sketch().with_entry(0, entry))]


def _padded(use: Use) -> list[Op]:
    """With an axis in front that has an entry, and is never empty."""
    sketch = use.sketch()
    padded = use.spelling.make(sketch._replace(entries=(Entry(stop=1), *sketch.entries)))
    return [_OPS["ExpandDims"](0), padded, _OPS["Squeeze"]([0])]


def _may_collapse(use: Use) -> bool:
    """A new axis is none of the input's, and a shrunk one has an element."""
    if any(entry.kind == sk.SHRINK for entry in use.entries):
        return False
    if use.result is None:
        return True
    added = len(use.entries) - len(use.met) - use.has(sk.ELLIPSIS)
    return len(use.result) > 1 and sum(not may_be_zero(dim) for dim in use.result) == added


def _ellipsis_overwrites(use: Use) -> bool:
    places = [place for place, entry in enumerate(use.entries) if entry.kind == sk.ELLIPSIS]
    if not places or not use.met or use.met[-1].place < places[0]:
        return False
    return any(each.axis is None or each.axis > each.place for each in use.met)


def _checks_another_axis(use: Use) -> bool:
    if use.has(sk.SHRINK) or use.stray_bits(sk.SHRINK):
        return False
    own = {each.place for each in use.met if each.axis == each.place}
    if use.rank is None:
        own = set(range(len(list(itertools.takewhile(lambda e: e.meets_axis, use.entries)))))
    for place, entry in enumerate(use.entries[: use.rank]):
        if place not in own and sk.NEW_AXIS not in entry.marks:
            checked = [getattr(entry, f) for f, mark in sk.OPEN.items() if mark not in entry.marks]
            reach = max((v if entry.step > 0 else abs(v) - 1 for v in checked), default=0)
            if reach > bounds(use.dims[place] if use.dims else None)[0]:
                return True
    return False


def _wraps_an_end_wrongly(use: Use) -> bool:
    return _is_tensor_form(use) and any(
        each.axis != each.place or -each.entry.stop > max(bounds(each.dim)[0], 1)
        for each in use.ranges
        if each.entry.stop < 0 and sk.END not in each.entry.marks
    )


def _second_entry_obeys_a_bit(use: Use) -> bool:
    bits = (use.stray_bits(mask) & 1 for mask in (sk.ELLIPSIS, sk.NEW_AXIS, sk.SHRINK))
    return use.rank in (2, None) and len(use.entries) == 1 and any(bits)


def _with_a_second_entry(use: Use) -> Iterator[list[Op]]:
    sketch = use.sketch()
    yield [use.spelling.make(sketch.with_entry(1, Entry().marked(sk.ELLIPSIS)))]


FAULTS = (
    Fault(
        "negative_stride",
        "With a negative stride the clamp is inverted, which empties some slices and lengthens "
        "others: `2::-1` takes all 5 elements.",
        Example("StridedSlice", (5,), {"iargs": [0, 0, 1, 0, 0, 2, 0, -1]}),
        strikes=lambda use: any(each.entry.step < 0 for each in use.ranges),
        avoided_by={"negative_steps": False},
    ),
    Fault(
        "wide_numbers",
        "Strides, lengths and some bounds are cut to 32 bits.",
        Example("StridedSlice", (2,), {"iargs": [0, 0, 0, 0, 0, 0, 2, 2**32]}),
        also=("Slice",),
        strikes=lambda use: exceeds_32_bits(use) or has_step_near(use, sk.INT32_MAX),
        avoided_by={"index_bits": 32},
        advice=SAY_IT_IS_SHORT,
    ),
    Fault(
        "scalar",
        "A scalar input gives the shape (0,).",
        Example("StridedSlice", (), {"iargs": [0, 0, 0, 1, 0, 0, 1, 1]}),
        strikes=lambda use: not use.rank and not use.met,
    ),
    Fault(
        "lone_zero",
        "A lone entry whose begin and end are 0 is refused, even under masks, so `x[None]` is too.",
        Example("StridedSlice", (2,), {"iargs": [0, 0, 0, 1, 0, 0, 0, 1]}),
        strikes=_is_lone_zero,
        instead=lambda use: [_without_zeros(use), _padded(use)],
    ),
    Fault(
        "all_empty",
        "If every axis comes out empty, the shape collapses to (0,).",
        Example("StridedSlice", (2, 0), {"iargs": [0, 0, 0, 0, 0, 1, 1, 1]}),
        strikes=_may_collapse,
        instead=lambda use: [_padded(use)],
    ),
    Fault(
        "ellipsis",
        "An ellipsis over two axes or more overwrites the entries after it.",
        Example("StridedSlice", (2, 2, 2), {"iargs": [0, 1, 0, 0, 0, 0, 1, 0, 2, 1, 1]}),
        strikes=_ellipsis_overwrites,
        advice="Give the shape a rank.",
    ),
    Fault(
        "shifted_check",
        "The check of the bounds pairs entry i with axis i, so `x[None, 0:4]` is refused.",
        Example("StridedSlice", (4, 2), {"iargs": [0, 0, 0, 1, 0, 0, 0, 0, 4, 1, 1]}),
        strikes=_checks_another_axis,
        instead=lambda use: [[use.spelling.make(use.sketch().with_options(_STRAY_SHRINK))]],
    ),
    Fault(
        "tensor_end",
        "In the tensor form a negative end is wrapped by the length of axis i for entry i, so "
        "`x[None, 0:-1]` has the shape (1, 2, 2). One that stays negative is wrapped again.",
        Example(
            "StridedSlice",
            (4, 2),
            {"iargs": [0, 0, 0, 1, 0], "begin": [0, 0], "end": [0, -1], "strides": [1, 1]},
        ),
        strikes=_wraps_an_end_wrongly,
    ),
    Fault(
        "rank_two",
        "On rank 2 a lone entry gets a second, which obeys the mask bits past the first.",
        Example("StridedSlice", (2, 2), {"iargs": [0, 0, 0, 0, 2, 0, 1, 1]}),
        strikes=_second_entry_obeys_a_bit,
        instead=_with_a_second_entry,
    ),
    Fault(
        "masked_shrink",
        "A shrink obeys `begin_mask` and `end_mask`.",
        Example("StridedSlice", (2,), {"iargs": [1, 0, 0, 0, 1, 1, 2, 1]}),
        strikes=lambda use: any(
            entry.kind == sk.SHRINK and entry.marks & {sk.BEGIN, sk.END} for entry in use.entries
        ),
    ),
    Fault(
        "ignored_zero_stride",
        "A stride of 0 is refused under an ellipsis and on a new axis too.",
        Example("StridedSlice", (2,), {"iargs": [0, 1, 0, 0, 0, 0, 1, 0]}),
        strikes=lambda use: any(entry.step == 0 for entry in use.entries),
    ),
    Fault(
        "index_unchecked",
        "An index outside its axis gives an empty result: `x[9]`.",
        Example("StridedSlice", (5,), {"iargs": [0, 0, 0, 0, 1, 9, 10, 1]}),
    ),
    Fault(
        "entries_unchecked",
        "A shrink may have a negative stride, and two ellipses and surplus entries pass.",
        Example("StridedSlice", (2,), {"iargs": [0, 3, 0, 0, 0, 0, 0, 1, 1, 1, 1]}),
    ),
    Fault(
        "gradient_place",
        "The gradient of a single element lands at the flat position of its first index: that "
        "of `x[0, 1]` at [0, 0].",
        Example("StridedSlice", (2, 3), {"iargs": [0, 0, 0, 0, 3, 0, 1, 1, 2, 1, 1]}),
    ),
    Fault(
        "gradient_end",
        "The gradient reads the tensor form's end of -1 as NumPy does, and an input of shape "
        "(1, n) as (n,).",
        Example(
            "StridedSlice",
            (3,),
            {"iargs": [0, 0, 0, 0, 0], "begin": [0], "end": [-1], "strides": [1]},
        ),
    ),
    Fault(
        "gradient_check",
        "The gradient checks the bounds despite a shrink mask.",
        Example("StridedSlice", (2, 2), {"iargs": [0, 0, 0, 0, 1, 0, 0, 1, 9, 1, 1]}),
    ),
    Fault(
        "empty_gradient",
        "The gradient of an empty result fails.",
        Example("Slice", (2,), {"begin": [0], "size": [0]}),
        also=("StridedSlice",),
    ),
    Fault(
        "split_unchecked",
        "`split_v` checks neither its axis nor its sizes.",
        Example("SplitV", (2,), {"sizes": [2, 1], "axis": 0}),
    ),
    Fault(
        "split_types",
        '`split_v` takes only integer sizes, and keeps a Fortran order, as `order="A"` does here.',
        Example("SplitV", (2,), {"sizes": [1.0, 1.0], "axis": 0}),
    ),
    Fault(
        "empty_squeezed",
        "With no axes named, empty axes go too.",
        Example("Squeeze", (0, 2), {"axis": []}),
        strikes=lambda use: not use.entries and use.may_be_empty,
        instead=lambda use: [[_OPS["Squeeze"](range(use.rank))]] if use.rank else [],
        advice="Give the shape a rank.",
    ),
    Fault(
        "squeeze_unchecked",
        "An axis out of range is ignored.",
        Example("Squeeze", (2,), {"axis": [1]}),
    ),
    Fault(
        "scalar_unchecked",
        "The axis is not checked on a scalar.",
        Example("ExpandDims", (), {"axis": 1}),
    ),
)
