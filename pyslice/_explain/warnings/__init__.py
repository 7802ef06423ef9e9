"""The usual mistakes, each with a stable code, where they apply."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyslice._explain.model.analysis import Analysis
from pyslice._explain.model.faults import known_faults
from pyslice._explain.model.outcome import Shape
from pyslice._explain.model.slices import SliceStep
from pyslice._explain.model.splits import SplitStep
from pyslice._explain.warnings import other_dialects, slices, splits
from pyslice._notation.words import printable
from pyslice._shapes.signs import sign_changes

_MOST_OF_A_KIND = 4


class OpWarning(NamedTuple):
    code: str
    message: str


_MAY_BE_DATA = OpWarning(
    "shape_is_array",
    "The shape was given as an array, and its values were read as lengths. If it is the data, "
    "pass its .shape.",
)


class Warnings(NamedTuple):
    of_input: list[OpWarning]
    by_section: list[list[OpWarning]]

    def all(self) -> tuple[OpWarning, ...]:
        return (*self.of_input, *(each for section in self.by_section for each in section))


def warnings_of(analysis: Analysis, shape_was_array: bool) -> Warnings:
    of_input = [_MAY_BE_DATA] * shape_was_array + _of_input(analysis.shape)
    return Warnings(of_input, [_of_step(each.step) for each in analysis.sections])


def _of_step(step: SliceStep | SplitStep) -> list[OpWarning]:
    if isinstance(step, SliceStep):
        found = {
            "empty": slices.emptied(step),
            "sign_change": _sign_changes(step),
            "minus_one": slices.minus_ones(step),
            "size_not_end": slices.sizes_for_ends(step),
            "mask_bits": slices.shifted_bits(step),
            "ignored": itertools.chain(slices.ignored(step), step.spelling.ignored(step.op)),
            "other_dialect": other_dialects.of_slice(step),
        }
    else:
        found = {
            "empty": splits.empty_pieces(step),
            "coverage": splits.coverage(step),
            "ignored": step.spelling.ignored(step.op),
            "other_dialect": other_dialects.of_split(step),
        }
    if step.outcome.refusal is None:
        found["known_fault"] = known_faults(step.op, step.shape)
    return [OpWarning(code, text) for code, texts in found.items() for text in _first_few(texts)]


def _sign_changes(step: SliceStep) -> Iterator[str]:
    if step.scope is not None and step.outcome.refusal is None:
        for change in sign_changes(step.op, step.rank, step.scope.given):
            yield printable(f"O{change.text()[1:]}.")


def _of_input(shape: Shape) -> list[OpWarning]:
    if shape is None or 0 not in shape:
        return []
    return [OpWarning("empty", f"The input is already empty: axis {shape.index(0)} has length 0.")]


def _first_few(texts: Iterable[str]) -> list[str]:
    found = list(texts)
    if len(found) > _MOST_OF_A_KIND + 1:
        found[_MOST_OF_A_KIND:] = [f"And {len(found) - _MOST_OF_A_KIND} more of this kind."]
    return found
