"""The known bugs in which libnd4j departs from its dialect."""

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
    likely_longest,
    may_be_zero,
)
from pyslice._dialects.common.sketch import Entry
from pyslice._pyslice import Op, constructors
from pyslice._shapes.dims import bounds
from pyslice._terms.algebra import (
    Condition,
    all_of,
    any_of,
    at_least,
    between,
    choose,
    equal,
    maximum,
)

_OPS = constructors["nd4j"]
_STRAY_SHRINK = sk.STRAY_BIT[sk.SHRINK]  # This turns off the check of the bounds.
_MASK_BITS = 32


def _is_tensor_form(use: Use) -> bool:
    return sk.TENSOR_FORM in use.spelling.options_of(use.op)


def _is_too_wide(use: Use) -> Condition:
    """Return the condition that a length, a step, a mask or a bound does not fit 32 bits.

    An axis with no upper limit is assumed to fit, since no slice at all is safe on a longer one.
    """
    lengths = [*map(likely_longest, use.declared or ()), *(bounds(n)[0] for n in use.dims or ())]
    if max(lengths, default=0) > sk.INT32_MAX or has_step_near(use, sk.INT32_MAX):
        return True
    if use.op.name == "StridedSlice" and max(len(use.entries) + 1, use.rank or 0) > _MASK_BITS:
        return True
    return all_of(exceeds_32_bits(use), *[at_least(sk.INT32_MAX, n) for n in use.lengths or ()])


def _is_lone_zero(use: Use) -> Condition:
    """Return the condition that there is one entry, and its begin and its end are both 0."""
    if len(use.entries) != 1:
        return False
    start, stop = use.entries[0].start, use.entries[0].stop
    ends_at_zero = equal(stop, 0)
    if _is_tensor_form(use):
        length = choose(equal(stop, -1), 0, -stop)  # On this length, the end wraps to 0.
        axis = 0 if use.rank else None
        ends_at_zero = any_of(ends_at_zero, between(use.shortest(axis), length, use.longest(axis)))
    return all_of(equal(start, 0), ends_at_zero)


def _without_zeros(use: Use) -> list[Op]:
    """Return the op with a 1 for its end if that is ignored, and otherwise for its begin."""
    (entry,) = use.entries
    ignores_end = entry.kind is not None or sk.END in entry.marks
    entry = entry._replace(stop=1) if ignores_end else entry._replace(start=1)
    return [use.spelling.make(use.sketch().with_entry(0, entry))]


def _padded(use: Use) -> list[Op]:
    """Return a chain that runs the op with an extra first axis, of length 1, and its entry."""
    sketch = use.sketch()
    padded = use.spelling.make(sketch._replace(entries=(Entry(stop=1), *sketch.entries)))
    return [_OPS["ExpandDims"](0), padded, _OPS["Squeeze"]([0])]


def _may_collapse(use: Use) -> bool:
    """Return whether every axis that the result keeps from the input may be empty.

    A new axis does not count. A shrunk axis has an element, so it rules the fault out.
    """
    if any(entry.kind == sk.SHRINK for entry in use.entries):
        return False
    if use.result is None:
        return True
    added = len(use.entries) - len(use.met) - int(use.has(sk.ELLIPSIS))
    return len(use.result) > 1 and sum(not may_be_zero(dim) for dim in use.result) == added


def _ellipsis_overwrites(use: Use) -> bool:
    """Return whether an entry follows an ellipsis that may move it to a later axis."""
    places = [place for place, entry in enumerate(use.entries) if entry.kind == sk.ELLIPSIS]
    if not places or not use.met or use.met[-1].place < places[0]:
        return False
    return any(each.axis is None or each.axis > each.place for each in use.met)


def _checks_another_axis(use: Use) -> Condition:
    """Return the condition that a bound is too far for the axis that it is checked against.

    libnd4j checks entry i against axis i, even if the entry meets another axis or none.
    """
    if use.has(sk.SHRINK) or use.stray_bits(sk.SHRINK):
        return False
    own = {each.place for each in use.met if each.axis == each.place}
    if use.rank is None:
        leading = list(itertools.takewhile(lambda entry: entry.meets_axis, use.entries))
        own = set(range(len(leading)))
    too_far = []
    for place, entry in enumerate(use.entries[: use.rank]):
        if place not in own and sk.NEW_AXIS not in entry.marks:
            for bound in (getattr(entry, f) for f, m in sk.OPEN.items() if m not in entry.marks):
                reach = bound if entry.step > 0 else maximum(bound, -bound) - 1
                too_far.append(at_least(reach, use.shortest(place) + 1))
    return any_of(*too_far)


def _wraps_an_end_wrongly(use: Use) -> Condition:
    """Return the condition that a negative end is wrapped by the wrong axis, or wrapped twice."""
    if not _is_tensor_form(use):
        return False
    wrong = []
    for place, entry, axis, _, _ in use.ranges:
        if sk.END not in entry.marks:
            least_right = -maximum(use.shortest(axis), 1) if axis == place else 0
            wrong.append(at_least(least_right - 1, entry.stop))
    return any_of(*wrong)


def _wraps_by_no_axis(use: Use) -> Condition:
    """Return the condition that an entry past the rank has a negative end.

    The kernel does not start on an empty result, and so cannot throw there.
    """
    if not _is_tensor_form(use) or 0 in (use.result or ()):
        return False
    least_rank = len(use.met) if use.rank is None else use.rank
    return any_of(*[at_least(-1, entry.stop) for entry in use.entries[least_rank:]])


def _with_unit_strides(use: Use) -> Iterator[list[Op]]:
    yield [use.spelling.replace(use.op, "strides", (1,) * len(use.entries))]


def _may_be_one_by_one(use: Use) -> bool:
    lengths = map(bounds, use.dims or ())
    return use.rank in (2, None) and all(least <= 1 and most != 0 for least, most in lengths)


def _by_way_of_a_vector(use: Use) -> Iterator[list[Op]]:
    """Yield a chain that adds an axis to a matrix which may be (1, 1) or (0, 0).

    ExpandDims fails on the first of those shapes, and StridedSlice on the second. So the first
    axis is removed if its length is 1, and three are added. The next Squeeze then removes two of
    them from a matrix, but only one from a vector, on which 0 and -4 are the same axis.
    """
    if use.rank == 2 and not _is_too_wide(use):
        two_new_axes = _OPS["StridedSlice"]([0, 0, 0, 0b11, 0, 0, 0, 1, 1, 1, 1])
        ops = [_OPS["Squeeze"]([0]), _OPS["ExpandDims"](0), two_new_axes, _OPS["Squeeze"]([0, -4])]
        if axis := use.args["axis"] % 3:
            ops += [_OPS["ExpandDims"](axis + 1), _OPS["Squeeze"]([0])]
        yield ops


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
        "others: `2::-1` has 5 elements. Only one is written, so `::-1` gives 4, 0, 0, 0, 0.",
        Example("StridedSlice", (5,), {"iargs": [0, 0, 1, 0, 0, 2, 0, -1]}),
        strikes=lambda use: any(each.entry.step < 0 for each in use.ranges),
        avoided_by={"negative_steps": False},
    ),
    Fault(
        "wide_numbers",
        "Strides, lengths, sizes, masks and some bounds are cut to 32 bits.",
        Example("StridedSlice", (2,), {"iargs": [0, 0, 0, 0, 0, 0, 2, 2**32]}),
        also=("Slice", "SplitV"),
        strikes=_is_too_wide,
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
        "ellipsis",
        "An ellipsis over two axes or more overwrites the entries after it.",
        Example("StridedSlice", (2, 2, 2), {"iargs": [0, 1, 0, 0, 0, 0, 1, 0, 2, 1, 1]}),
        strikes=_ellipsis_overwrites,
        advice="Give the shape a rank.",
    ),
    Fault(
        "all_empty",
        "If every axis comes out empty, the shape collapses to (0,).",
        Example("StridedSlice", (2, 0), {"iargs": [0, 0, 0, 0, 0, 1, 1, 1]}),
        strikes=_may_collapse,
        instead=lambda use: [_padded(use)],
    ),
    Fault(
        "shifted_check",
        "The check of the bounds pairs entry i with axis i, so `x[None, 0:4]` crashes.",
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
        "end_past_rank",
        "In the tensor form a negative end at an entry past the rank throws, even under a mask.",
        Example(
            "StridedSlice",
            (2,),
            {"iargs": [0, 0, 0, 2, 0], "begin": [0, 0], "end": [1, -1], "strides": [1, 1]},
        ),
        strikes=_wraps_by_no_axis,
    ),
    Fault(
        "no_strides",
        "The tensor form throws without `strides`, though its kernel would take them to be 1.",
        Example("StridedSlice", (2,), {"iargs": [0, 0, 0, 0, 0], "begin": [0], "end": [1]}),
        strikes=lambda use: _is_tensor_form(use) and use.args["strides"] is None,
        instead=_with_unit_strides,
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
        "far_bound",
        "A bound past the axis crashes where it should be refused.",
        Example("StridedSlice", (2,), {"iargs": [0, 0, 0, 0, 0, 0, 3, 1]}),
    ),
    Fault(
        "lists_unchecked",
        "Lists of unequal length go unnoticed if the result is empty.",
        Example(
            "StridedSlice",
            (2,),
            {"iargs": [0, 0, 0, 0, 0], "begin": [1], "end": [1, 1], "strides": [1]},
        ),
    ),
    Fault(
        "surplus_iargs",
        "In its packed form, `slice` ignores any values after those that the rank needs.",
        Example("Slice", (2,), {"begin": [0], "size": [1, 1]}),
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
        Example("StridedSlice", (2, 2), {"iargs": [0, 0, 0, 0, 2, 0, 0, 9, 1, 1, 1]}),
    ),
    Fault(
        "gradient_shifted_check",
        "After a shrink, the gradient checks an entry against a later axis, and so refuses `x[3]`.",
        Example("StridedSlice", (4, 2), {"iargs": [0, 0, 0, 0, 1, 3, 4, 1]}),
    ),
    Fault(
        "empty_gradient",
        "The gradient of an empty result is refused, or crashes.",
        Example("Slice", (2,), {"begin": [0], "size": [0]}),
        also=("StridedSlice",),
    ),
    Fault(
        "empty_piece",
        "A piece of size 0 is the whole input.",
        Example("SplitV", (2,), {"sizes": [0, 2], "axis": 0}),
        strikes=lambda use: (
            0 not in (use.dims or ()) and any_of(*[equal(size, 0) for size in use.args["sizes"]])
        ),
    ),
    Fault(
        "empty_split",
        "`split_v` throws on an empty input.",
        Example("SplitV", (2, 0), {"sizes": [1, 1], "axis": 0}),
        strikes=lambda use: use.may_be_empty,
        advice=SAY_IT_HAS_ELEMENTS,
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
        "no_pieces",
        "A split into 0 pieces crashes.",
        Example("Split", (2,), {"num_split": 0, "axis": 0}),
    ),
    Fault(
        "empty_unchecked",
        "On an empty input, `split` and `reverse` check nothing.",
        Example("Split", (3, 0), {"num_split": 2, "axis": 0}),
        also=("Reverse",),
    ),
    Fault(
        "bool_split",
        "Both splits refuse an input of dtype bool.",
        Example("Split", (2,), {"num_split": 2, "axis": 0}),
        also=("SplitV",),
    ),
    Fault(
        "float_axes",
        "`reverse` takes only integer axes.",
        Example("Reverse", (2,), {"axis": [0.0]}),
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
        "one_by_one",
        "An input of shape (1, 1) is taken for a scalar, and gets no new axis.",
        Example("ExpandDims", (1, 1), {"axis": 0}),
        strikes=_may_be_one_by_one,
        instead=_by_way_of_a_vector,
        also_avoids=("scalar", "all_empty"),
        advice="Give the shape a rank, and allow masks.",
    ),
    Fault(
        "far_new_axis",
        "An axis out of range crashes.",
        Example("ExpandDims", (2,), {"axis": 3}),
    ),
    Fault(
        "scalar_unchecked",
        "The axis is not checked on a scalar.",
        Example("ExpandDims", (), {"axis": 1}),
    ),
)
