"""`op.requires`: the lengths on which an op is valid, written as Python conditions."""

from collections.abc import Sequence
from itertools import pairwise

from pyslice._pyslice import Op, PeriodicRange, SliceError, find_validity
from pyslice._shapes.dims import AnyDim, name_in, read_shape, unnamed
from pyslice._shapes.scope import read_scope
from pyslice._shapes.several_names import condition_texts, conditions_of, needs_terms
from pyslice._terms.algebra import LONGEST
from pyslice._terms.expression import operand, shifted

_MAX_EXCLUSIONS = 8


def requires(op: Op, shape: object) -> tuple[str, ...]:
    given = read_shape(shape)
    if given.dims is not None and needs_terms(given.dims, op):
        return condition_texts(conditions_of(op, read_scope(given.dims, op)))
    validity = find_validity(given.encoded, op)
    names = [name_in(dim) for dim in given.dims or ()]
    labels = [operand(name) if name else f"shape[{axis}]" for axis, name in enumerate(names)]
    options = [
        [
            condition
            for label, valid, fitting in zip(labels, box, validity.fitting, strict=True)
            for condition in _variable_conditions(label, valid, fitting)
        ]
        for box in validity.boxes
    ]
    return tuple(_either(options))


def valid_dims(op: Op, dims: Sequence[AnyDim]) -> tuple[AnyDim, ...]:
    """Dims without names, less the lengths at either end on which the op is never valid."""
    try:
        boxes = find_validity(read_shape(tuple(dims)).encoded, op).boxes
    except SliceError:
        return tuple(dims)
    narrowed = []
    for axis, dim in enumerate(dims):
        ranges = [each for box in boxes for each in box[axis]]
        if not ranges:
            narrowed.append(dim)
            continue
        low, high = min(each.first for each in ranges), max(each.last for each in ranges)
        narrowed.append(unnamed(low, None if high == LONGEST else high))
    return tuple(narrowed)


def _fits_pattern(lengths: PeriodicRange, x: int) -> bool:
    return (x - lengths.phase) % lengths.period < lengths.width


def _reaches(lengths: PeriodicRange, end: int) -> bool:
    """Whether no x between the range and `end`, inclusive, fits its pattern."""
    first, last, gap = lengths.first, lengths.last, lengths.period - lengths.width
    if end < first:
        return first - end <= gap and not _fits_pattern(lengths, first - 1)
    return end <= last or (end - last <= gap and not _fits_pattern(lengths, last + 1))


def _end_conditions(x: str, first: int, last: int, below: bool, above: bool) -> list[str]:
    """`below` and `above` say whether there are lengths to keep out on that side."""
    if first == last:
        return [f"{x} == {first}"]
    return [f"{x} >= {first}"] * below + [f"{x} <= {last}"] * above


def _range_conditions(x: str, lengths: PeriodicRange, low: int, high: int) -> list[str]:
    below, above = not _reaches(lengths, low), not _reaches(lengths, high)
    ends = _end_conditions(x, lengths.first, lengths.last, below, above)
    period, phase = lengths.period, lengths.phase
    if period == 1 or lengths.first == lengths.last:
        return ends
    if lengths.width == 1:
        return [*ends, f"{x} % {period} == {phase}"]
    moved = f"({shifted(x, period - phase)})" if phase else x
    return [*ends, f"{moved} % {period} < {lengths.width}"]


def _either(options: list[list[str]]) -> list[str]:
    """One of several lists of conditions. What they all ask for stands by itself."""
    common = [part for part in options[0] if all(part in option for option in options)]
    rests = [[part for part in option if part not in common] for option in options]
    if not all(rests):
        return common
    texts = [
        " and ".join(f"({part})" if " or " in part and len(rest) > 1 else part for part in rest)
        for rest in rests
    ]
    return [*common, " or ".join(texts)]


def _variable_conditions(
    x: str, valid: Sequence[PeriodicRange], fitting: Sequence[PeriodicRange]
) -> list[str]:
    if valid == fitting:
        return []
    ranges = sorted(valid)
    low, high = min(each.first for each in fitting), max(each.last for each in fitting)
    if all(each.period == 1 for each in ranges):
        gaps = [(left.last + 1, right.first) for left, right in pairwise(ranges)]
        if sum(stop - start for start, stop in gaps) <= _MAX_EXCLUSIONS:
            holes = [f"{x} != {hole}" for gap in gaps for hole in range(*gap)]
            first, last = ranges[0].first, ranges[-1].last
            return _end_conditions(x, first, last, first > low, last < high) + holes
    return _either([_range_conditions(x, each, low, high) for each in ranges])
