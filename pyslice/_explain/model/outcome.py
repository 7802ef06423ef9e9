"""What an op or a chain makes of a shape, in a size that does not grow with its pieces."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pyslice._chains import around_split, shapes_of
from pyslice._enums import SplitKind
from pyslice._explain.model.lengths import is_concrete
from pyslice._notation import words
from pyslice._notation.shapes import shape_text
from pyslice._pyslice import ANY_RANK, UNKNOWN, Op, SliceError, SplitSpec, trace_pieces, trace_split

Shape = tuple[Any, ...] | None

# These say that pyslice cannot tell, not that the framework would refuse.
_NO_ANSWER = ("unknown_value", "undecidable")
_SHOWN_GROUPS = 4
_MOST_INFERRED_PIECES = 10_000  # on a dynamic shape, where each needs its own inference


class Group(NamedTuple):
    """Neighbouring pieces of one shape. A slice has one piece."""

    piece: int
    repeats: int
    shape: Shape


class Outcome(NamedTuple):
    is_split: bool
    groups: Sequence[Group] = ()
    refusal: SliceError | None = None
    doubt: str | None = None  # why there are no groups, although the op may be valid

    @property
    def pieces(self) -> int:
        return self.groups[-1].piece + self.groups[-1].repeats if self.groups else 0

    def text(self) -> str:
        if self.refusal is not None or self.doubt is not None:
            return "unknown" if self.refusal is None else "refused"
        shapes = [shape_text(group.shape) for group in self.groups[:_SHOWN_GROUPS]]
        if not self.is_split:
            return shapes[0]
        total = words.count(self.pieces, "piece")
        if len(shapes) < 2:
            return " of ".join([total, *shapes])
        is_brief = self.pieces <= _SHOWN_GROUPS
        parts = [
            ", ".join([text] * group.repeats) if is_brief else f"{group.repeats:,} of {text}"
            for text, group in zip(shapes, self.groups, strict=False)
        ]
        return f"{total}: {', '.join(parts)}{', ...' * (len(self.groups) > _SHOWN_GROUPS)}"


def outcome_of(op: Op, shape: Shape) -> Outcome:
    try:
        return Outcome(op._is_split, _groups(op, shape))
    except SliceError as error:
        if error.code in _NO_ANSWER:
            return Outcome(op._is_split, doubt=str(error))
        return Outcome(op._is_split, refusal=error.with_traceback(None))


def split_axis(split: SplitSpec, shape: Shape) -> int | None:
    """None unless the split's axis is known to be one of the shape's."""
    if (
        shape is None
        or not isinstance(split.axis, int)
        or not -len(shape) <= split.axis < len(shape)
    ):
        return None
    return split.axis % len(shape)


def piece_shape(split: SplitSpec, shape: tuple[Any, ...], axis: int, size: Any) -> tuple[Any, ...]:
    return (*shape[:axis], *(() if split.drop_axis else (size,)), *shape[axis + 1 :])


def _slice_shape(op: Op, shape: Shape) -> Shape:
    """Planning also makes the checks that a framework leaves until it runs the op."""
    (result,) = shapes_of(op, shape)
    if shape is not None and is_concrete(shape):
        try:
            op.plan(shape)
        except SliceError as error:
            if error.code not in _NO_ANSWER:
                raise
    return result


def _on_piece(op: Op, shape: Shape, piece: int) -> Shape:
    try:
        return _slice_shape(op, shape)
    except SliceError as error:
        raise SliceError(f"{error} (on piece {piece})", error.code) from None


def _groups(op: Op, shape: Shape) -> list[Group]:
    if not op._is_split:
        return [Group(0, 1, _slice_shape(op, shape))]
    before, split_op, after = around_split(op)
    whole = _slice_shape(before, shape)
    split = trace_split(split_op, ANY_RANK if whole is None else len(whole))
    axis = split_axis(split, whole)
    is_fixed = whole is not None and axis is not None and isinstance(whole[axis], int)
    # Later ops may constrain dynamic dims jointly, which takes the inference of the whole chain.
    if (
        whole is not None
        and axis is not None
        and is_fixed
        and (is_concrete(shape) or not after.ops)
    ):
        runs = trace_pieces(split_op, len(whole), whole[axis])
        if runs is not None:
            shapes: dict[int, Shape] = {}
            for run in runs:
                if run.size not in shapes:
                    piece = piece_shape(split, whole, axis, run.size)
                    shapes[run.size] = _on_piece(after, piece, run.piece) if after.ops else piece
            return _merged((run.repeats, shapes[run.size]) for run in runs)
    is_misplaced = whole is not None and axis is None and split.axis is not UNKNOWN
    is_costly = (
        split.kind in (SplitKind.SIZES, SplitKind.INDICES, SplitKind.BALANCED)
        and split.number > _MOST_INFERRED_PIECES
    )
    if is_costly and not is_fixed and not is_misplaced:
        raise SliceError(
            f"the shapes of {split.number:,} unlike pieces are only listed by op.shape",
            "undecidable",
        )
    return _merged(
        (len(list(alike)), each) for each, alike in itertools.groupby(shapes_of(op, shape))
    )


def _merged(counted: Iterable[tuple[int, Shape]]) -> list[Group]:
    groups: list[Group] = []
    piece = 0
    for repeats, shape in counted:
        if groups and groups[-1].shape == shape:
            groups[-1] = Group(groups[-1].piece, groups[-1].repeats + repeats, shape)
        else:
            groups.append(Group(piece, repeats, shape))
        piece += repeats
    return groups
