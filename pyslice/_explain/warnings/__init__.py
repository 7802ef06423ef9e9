"""Warnings about the usual mistakes. Each is an `OpWarning`, with a stable code and a message.

This file collects them for an analysis, and has those about splits; read it first. `slices.py` has
those about slices, and `other_dialects.py` says where other frameworks would differ.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyslice._enums import SplitKind
from pyslice._explain.model.analysis import Analysis, Step, known_faults
from pyslice._explain.model.slices import SliceStep
from pyslice._explain.model.splits import SplitStep
from pyslice._explain.warnings import other_dialects, slices
from pyslice._notation import words
from pyslice._shapes.dims import Dims
from pyslice._shapes.signs import sign_changes
from pyslice._stored import Reduced, reduce_record

_MOST_OF_A_KIND = 4


class OpWarning(NamedTuple):
    """A likely mistake. Its code is stable, and its message may change."""

    code: str
    message: str

    def __reduce__(self) -> Reduced:
        return reduce_record("OpWarning", self.code, self.message)


_MAY_BE_DATA = OpWarning(
    "shape_is_array",
    "The shape was given as an array, and its values were read as lengths. If it is the data, "
    "pass its .shape.",
)


class Warnings(NamedTuple):
    """The warnings about the input's shape, and those about each section of an analysis."""

    of_input: list[OpWarning]
    by_section: list[list[OpWarning]]

    def all(self) -> tuple[OpWarning, ...]:
        return (*self.of_input, *(each for section in self.by_section for each in section))


def warnings_of(analysis: Analysis, shape_was_array: bool) -> Warnings:
    """Return all the warnings that apply to an analysis."""
    of_input = _of_input(analysis.shape)
    if shape_was_array:
        of_input.insert(0, _MAY_BE_DATA)
    return Warnings(of_input, [_of_step(each.step) for each in analysis.sections])


def _of_step(step: Step) -> list[OpWarning]:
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
            "empty": _empty_pieces(step),
            "coverage": _coverage(step),
            "ignored": step.spelling.ignored(step.op),
            "other_dialect": other_dialects.of_split(step),
        }
    if step.outcome.refusal is None:
        found["known_fault"] = known_faults(step.op, step.shape)
    return [OpWarning(code, text) for code, texts in found.items() for text in _first_few(texts)]


def _sign_changes(step: SliceStep) -> Iterator[str]:
    """Warn of a computed bound that counts from the start or from the end, as its sign changes."""
    if step.scope is not None and step.outcome.refusal is None:
        for change in sign_changes(step.op, step.rank, step.scope.given):
            text = change.text()
            yield words.printable(f"{text[0].upper()}{text[1:]}.")


def _of_input(shape: Dims | None) -> list[OpWarning]:
    if shape is None or 0 not in shape:
        return []
    return [OpWarning("empty", f"The input is already empty: axis {shape.index(0)} has length 0.")]


def _first_few(texts: Iterable[str]) -> list[str]:
    """Return the texts, with one sentence in place of the tail of a long list."""
    found = list(texts)
    if len(found) > _MOST_OF_A_KIND + 1:
        found[_MOST_OF_A_KIND:] = [f"And {len(found) - _MOST_OF_A_KIND} more of this kind."]
    return found


def _empty_pieces(step: SplitStep) -> Iterator[str]:
    if step.outcome.groups == [] and step.outcome.refusal is None:
        yield "The result is an empty list: there are no pieces."
    if step.axis is None or step.dim == 0 or step.split.drop_axis:
        return
    empty = [group for group in step.outcome.groups if group.shape and group.shape[step.axis] == 0]
    if empty:
        more = sum(group.repeats for group in empty) - 1
        others = f", and so {'is' if more == 1 else 'are'} {more:,} more" if more else ""
        yield f"Piece {empty[0].piece} is empty{others}."


def _coverage(step: SplitStep) -> Iterator[str]:
    """Warn of pieces that overlap, that leave elements out, or that are fewer than was asked."""
    if step.runs is None or not isinstance(step.dim, int):
        return
    filled = [run for run in step.runs if run.size]
    for before, after in itertools.pairwise(filled):
        if after.start < before.start + before.repeats * before.size:
            yield (
                f"Pieces {before.piece + before.repeats - 1} and {after.piece} overlap, because "
                f"the positions in {step.split.name} do not ascend."
            )
    left = step.dim - sum(run.repeats * run.size for run in filled)
    if step.split.may_drop_tail and left:
        yield f"The sizes leave the last {words.count(left, 'element')} of {step.title} out."
    if step.split.kind == SplitKind.CHUNKS and step.count != step.split.number:
        pieces = words.count(step.count or 0, "piece")
        yield f"{step.split.name} = {step.split.number} gives only {pieces}."
