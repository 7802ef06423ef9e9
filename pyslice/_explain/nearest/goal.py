"""The shape that was expected, and how far a result is from it."""

import itertools
from collections.abc import Sequence
from typing import TypeAlias, TypeGuard, TypeVar

from pyslice._chains import has_split
from pyslice._notation import words
from pyslice._notation.tracing import VERY_LONG, Outcome
from pyslice._notation.writing import shape_text
from pyslice._pyslice import MAX_PIECES, Op, SliceError
from pyslice._shapes.dims import AnyDim, Dim, Dims, bounds, ranges_of_names, read_dims
from pyslice._shapes.scope import Sample, read_scope
from pyslice._terms.algebra import names_in

Wanted: TypeAlias = tuple[int | None, ...]  # A length of None is met by any length.
_Expected = TypeVar("_Expected")

_DIVISIBLE = 5040  # Every likely number of pieces divides this.
_MOST_TRIES = 4000


class Goal:
    """The expected shape, or for a split the list of them.

    The search tries ops on `sample`, which is one long shape that fits. `wanted` is what is
    expected there, as runs of a count of pieces and their shape.
    """

    def __init__(self, op: Op, shape: Dims, expected: object) -> None:
        self.shape = shape
        if has_split(op) and _is_list_of_shapes(expected):
            self.is_list, self.shapes = True, _read_pieces(expected)
        else:
            self.is_list, self.shapes = False, [read_dims(expected, "expected")]
        self.given = self.shapes if self.is_list else self.shapes[0]
        self._runs = [(len(list(run)), dims) for dims, run in itertools.groupby(self.shapes)]
        numbers = [n for _, dims in self._runs for n in dims if isinstance(n, int)]
        self._unit = _DIVISIBLE * (1 + len(self.shapes) * max(numbers, default=0) // _DIVISIBLE)
        self._point = self._long_point()
        self.sample = self._point.lengths
        self.wanted = [(count, tuple(map(self._wanted, dims))) for count, dims in self._runs]

    def _long_point(self) -> Sample:
        """Return a shape that fits, in which the dynamic axes are long and unlike each other."""
        scope = read_scope(self.shape)
        first_axis: dict[str, int] = {}
        for axis, length in enumerate(scope.lengths):
            for name in names_in(length):
                first_axis.setdefault(name, axis)

        def numbers_for(name: str) -> list[int]:
            low, _ = scope.ranges[name]
            long = self._unit * (7 + 4 * first_axis.get(name, 0))
            # The later numbers are for a dim such as m - n, which needs a long m and a short n.
            numbers = (long, 2 * long, self._unit, 1, 0, long * 2**24)
            return [max(min(number, VERY_LONG), low) for number in numbers]

        always_empty = sum(bounds(dim)[1] == 0 for dim in self.shape)
        fitting = None
        for sample in scope.samples(numbers_for, _MOST_TRIES):
            if sample.lengths.count(0) == always_empty:
                return sample
            fitting = fitting or sample
        if fitting is None:
            raise SliceError(
                f"expected is given, but no lengths were found that fit {shape_text(self.shape)}",
                "undecidable",
            )
        return fitting

    def _wanted(self, dim: AnyDim) -> int | None:
        """Return the length that an expected dim has on the sample, or None if any will do."""
        names = ranges_of_names(dim)
        if not isinstance(dim, str | Dim) or not names:
            return dim if isinstance(dim, int) else None
        if missing := names.keys() - self._point.values.keys():
            name = words.shorten(ascii(min(missing)), 60)
            raise SliceError(
                f"expected has the name {name}, which the shape lacks; None stands for any length",
                "invalid_shape",
            )
        return dim.at(**self._point.values) if isinstance(dim, Dim) else self._point.values[dim]

    def text(self) -> str:
        if not self.is_list:
            return shape_text(self.shapes[0])
        return words.shorten(words.brackets([shape_text(each) for each in self.shapes[:17]]), 200)

    def distance(self, outcome: Outcome) -> int | None:
        """Return how many lengths are wrong in an outcome on the sample, or None if it has none."""
        if outcome.no_answer is not None:
            return None
        pairs = self._paired(outcome, self.wanted)
        wrong = max((_wrong_lengths(found or (), wanted) for found, wanted in pairs), default=0)
        is_miscounted = self.is_list and outcome.pieces != len(self.shapes)
        return wrong + 1 if is_miscounted else wrong

    def is_met(self, outcome: Outcome) -> bool:
        """Return whether an outcome on the shape itself is the expected one, at every length."""
        is_counted = outcome.pieces == len(self.shapes) if self.is_list else outcome.pieces > 0
        if outcome.no_answer is not None or not is_counted:
            return False
        return all(
            found is not None and len(found) == len(dims) and all(map(_is_same, found, dims))
            for found, dims in self._paired(outcome, self._runs)
        )

    def _paired(
        self, outcome: Outcome, runs: Sequence[tuple[int, _Expected]]
    ) -> list[tuple[Dims | None, _Expected]]:
        """Return each shape of the outcome, paired with each that is expected of its pieces."""
        if not self.is_list:
            return [(group.shape, runs[0][1]) for group in outcome.groups]
        pairs, place, first = [], 0, 0
        for group in outcome.groups:
            while place < len(runs) and first < group.piece + group.repeats:
                pairs.append((group.shape, runs[place][1]))
                if first + runs[place][0] > group.piece + group.repeats:
                    break
                first, place = first + runs[place][0], place + 1
        return pairs


def _is_list_of_shapes(expected: object) -> TypeGuard[Sequence[object]]:
    if not isinstance(expected, list | tuple):
        return False
    if not expected:
        return isinstance(expected, list)
    first = expected[0]
    return (
        hasattr(first, "__len__") and not isinstance(first, str) and getattr(first, "ndim", 1) > 0
    )


def _read_pieces(expected: Sequence[object]) -> list[Dims]:
    if len(expected) > MAX_PIECES:
        raise SliceError(f"expected has over {MAX_PIECES} pieces", "limit_exceeded")
    return [read_dims(each, f"expected[{place}]") for place, each in enumerate(expected)]


def _is_same(found: AnyDim, dim: AnyDim) -> bool:
    """Return whether a dim meets the expected one: it is equal, or lies in its unnamed range."""
    if names := ranges_of_names(dim).keys():
        return bool(found == dim) or (
            ranges_of_names(found).keys() == names and str(found) == str(dim)
        )
    (least, most), (low, high) = bounds(dim), bounds(found)
    return least <= low and (most is None or (high is not None and high <= most))


def _wrong_lengths(found: Dims, wanted: Wanted) -> int:
    """Return how many lengths must be changed, added or removed, at the least."""
    if len(found) == len(wanted):
        return sum(n is not None and n != m for m, n in zip(found, wanted, strict=True))
    unlike = sum(n is not None and n not in found for n in wanted)
    return max(abs(len(found) - len(wanted)), unlike + max(len(found) - len(wanted), 0))
