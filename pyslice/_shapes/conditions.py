"""The sets of lengths that the core finds valid, written as Python conditions."""

from collections.abc import Sequence
from itertools import pairwise

from pyslice._pyslice import PeriodicRange, Validity
from pyslice._shapes.dims import Dims, ranges_of_names
from pyslice._shapes.stages import reaches
from pyslice._terms.expression import operand, shifted

_MAX_EXCLUSIONS = 8


def validity_texts(validity: Validity, dims: Dims) -> tuple[str, ...]:
    """Return conditions that all hold exactly on the valid shapes."""
    names = [next(iter(ranges_of_names(dim)), None) for dim in dims]
    labels = [operand(name) if name else f"shape[{axis}]" for axis, name in enumerate(names)]
    options = [
        [
            condition
            for label, valid, fitting in zip(labels, box, validity.fitting, strict=True)
            for condition in variable_conditions(label, valid, fitting)
        ]
        for box in validity.boxes
    ]
    return tuple(_either(options))


def _end_conditions(x: str, first: int, last: int, below: bool, above: bool) -> list[str]:
    """Write the ends of a range. `below` and `above` say if that side has lengths to keep out."""
    if first == last:
        return [f"{x} == {first}"]
    conditions = []
    if below:
        conditions.append(f"{x} >= {first}")
    if above:
        conditions.append(f"{x} <= {last}")
    return conditions


def _range_conditions(x: str, lengths: PeriodicRange, low: int, high: int) -> list[str]:
    below, above = not reaches(lengths, low), not reaches(lengths, high)
    ends = _end_conditions(x, lengths.first, lengths.last, below, above)
    period, phase = lengths.period, lengths.phase
    if period == 1 or lengths.first == lengths.last:
        return ends
    if lengths.width == 1:
        return [*ends, f"{x} % {period} == {phase}"]
    moved = f"({shifted(x, period - phase)})" if phase else x
    return [*ends, f"{moved} % {period} < {lengths.width}"]


def _either(options: list[list[str]]) -> list[str]:
    """Write that one of several lists of conditions holds, with what they all share in front."""
    common = [part for part in options[0] if all(part in option for option in options)]
    rests = [[part for part in option if part not in common] for option in options]
    if not all(rests):
        return common
    texts = [
        " and ".join(f"({part})" if " or " in part and len(rest) > 1 else part for part in rest)
        for rest in rests
    ]
    return [*common, " or ".join(texts)]


def variable_conditions(
    x: str, valid: Sequence[PeriodicRange], fitting: Sequence[PeriodicRange]
) -> list[str]:
    """Write that the variable `x`, which is one of the `fitting` lengths, is a `valid` one."""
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
