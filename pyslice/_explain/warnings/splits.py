"""Warnings about a split."""

import itertools
from collections.abc import Iterator

from pyslice._enums import SplitKind
from pyslice._explain.model.splits import SplitStep
from pyslice._notation import words


def empty_pieces(step: SplitStep) -> Iterator[str]:
    if step.outcome.groups == [] and step.outcome.refusal is None:
        yield "The result is an empty list: there are no pieces."
    if step.axis is None or step.dim == 0 or step.split.drop_axis:
        return
    empty = [group for group in step.outcome.groups if group.shape and group.shape[step.axis] == 0]
    if empty:
        more = sum(group.repeats for group in empty) - 1
        others = f", and so {'is' if more == 1 else 'are'} {more:,} more" if more else ""
        yield f"Piece {empty[0].piece} is empty{others}."


def coverage(step: SplitStep) -> Iterator[str]:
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
