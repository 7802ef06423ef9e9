"""The shape that was expected, and how far a result is from it."""

import itertools
from collections.abc import Sequence
from typing import Any

from pyslice._explain.model import lengths
from pyslice._explain.model.outcome import Outcome
from pyslice._notation import words
from pyslice._notation.shapes import shape_text
from pyslice._pyslice import MAX_PIECES, Op, SliceError
from pyslice._shapes.dims import Dim, bounds, make_range, ranges_of_names, read_dims

Dims = tuple[Any, ...]
Wanted = tuple[int | None, ...]  # None takes any length

_DIVISIBLE = 5040  # by every likely number of pieces


class Goal:
    """Ops are searched on `sample`, a shape that fits and is long where it can be."""

    def __init__(self, op: Op, shape: Dims, expected: Any) -> None:
        self.shape = shape
        self.is_list = op._is_split and _is_list_of_shapes(expected)
        self.shapes = _read_pieces(expected) if self.is_list else [read_dims(expected, "expected")]
        self.given = self.shapes if self.is_list else self.shapes[0]
        self._runs = [(len(list(run)), dims) for dims, run in itertools.groupby(self.shapes)]
        numbers = [n for _, dims in self._runs for n in dims if isinstance(n, int)]
        self._unit = _DIVISIBLE * (1 + len(self.shapes) * max(numbers, default=0) // _DIVISIBLE)
        self._values: dict[str, int] = {}
        for axis, dim in enumerate(shape):
            for name, span in ranges_of_names(dim).items():
                length = self._long(make_range(*span), axis)
                self._values[name] = min(self._values.get(name, length), length)
        self.sample = tuple(
            self._at_sample(dim) if ranges_of_names(dim) else self._long(dim, axis)
            for axis, dim in enumerate(shape)
        )
        self.wanted = [(count, tuple(map(self._wanted, dims))) for count, dims in self._runs]

    def _long(self, dim: Any, axis: int) -> int:
        least, most = lengths.extremes(dim)
        return dim if isinstance(dim, int) else min(max(self._unit * (7 + 4 * axis), least), most)

    def _at_sample(self, dim: Any) -> int:
        return dim.at(**self._values) if isinstance(dim, Dim) else self._values[dim]

    def _wanted(self, dim: Any) -> int | None:
        names = ranges_of_names(dim)
        if not names:
            return dim if isinstance(dim, int) else None
        for name in sorted(names.keys() - self._values.keys()):
            raise SliceError(
                f"expected has the name {words.shorten(ascii(name), 60)}, which the shape lacks; "
                "None stands for any length",
                "invalid_shape",
            )
        return self._at_sample(dim)

    def text(self) -> str:
        if not self.is_list:
            return shape_text(self.shapes[0])
        return words.shorten(words.brackets([shape_text(each) for each in self.shapes[:17]]), 200)

    def distance(self, outcome: Outcome) -> int | None:
        """Of an outcome on the sample: how many lengths are wrong. None if there is no result."""
        if outcome.refusal is not None or outcome.doubt is not None:
            return None
        pairs = self._paired(outcome, self.wanted)
        miscounted = self.is_list and outcome.pieces != len(self.shapes)
        return max((_edits_between(*pair) for pair in pairs), default=0) + miscounted

    def is_met(self, outcome: Outcome) -> bool:
        """By an outcome on the shape itself, for every length."""
        if outcome.refusal is not None or outcome.doubt is not None:
            return False
        if outcome.pieces != len(self.shapes) if self.is_list else not outcome.pieces:
            return False
        return all(
            found is not None and len(found) == len(dims) and all(map(_is_same, found, dims))
            for found, dims in self._paired(outcome, self._runs)
        )

    def _paired(self, outcome: Outcome, runs: Sequence[tuple[int, Dims]]) -> list[tuple[Any, Dims]]:
        """Each shape of the outcome, with each that is expected of the same pieces."""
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


def _is_list_of_shapes(expected: Any) -> bool:
    if not isinstance(expected, list | tuple):
        return False
    if not expected:
        return isinstance(expected, list)
    first = expected[0]
    return (
        hasattr(first, "__len__") and not isinstance(first, str) and getattr(first, "ndim", 1) > 0
    )


def _read_pieces(expected: Sequence[Any]) -> list[Dims]:
    if len(expected) > MAX_PIECES:
        raise SliceError(f"expected has over {MAX_PIECES} pieces", "limit_exceeded")
    return [read_dims(each, f"expected[{place}]") for place, each in enumerate(expected)]


def _is_same(found: Any, dim: Any) -> bool:
    if names := ranges_of_names(dim).keys():
        return bool(found == dim) or (
            ranges_of_names(found).keys() == names and str(found) == str(dim)
        )
    (least, most), (low, high) = bounds(dim), bounds(found)
    return least <= low and (most is None or (high is not None and high <= most))


def _edits_between(found: Sequence[int], wanted: Wanted) -> int:
    if len(found) == len(wanted):
        return sum(n is not None and n != m for m, n in zip(found, wanted, strict=True))
    unlike = sum(n is not None and n not in found for n in wanted)
    return max(abs(len(found) - len(wanted)), unlike + max(len(found) - len(wanted), 0))
