"""Candidates for a chain with a split: the ops in front of it, the split, and the ops after it."""

import contextlib
from collections.abc import Iterator
from typing import Any

from pyslice._chains import around_split, shapes_of
from pyslice._dialects import spelling_of
from pyslice._enums import SplitKind
from pyslice._pyslice import Chain, Op, SliceError, SplitSurvey, constructors, survey_split
from pyslice._shapes.dims import Dim, covering, read_shape
from pyslice._shapes.questions import equivalent
from pyslice._translation.refusals import Untranslatable, reworded
from pyslice._translation.routes import Dims, is_exact, route, stand_in, translate_slices
from pyslice._translation.targets import SplitMaker, Target
from pyslice._translation.writing import place_of

_NUMPY: dict[str, Any] = dict(constructors["numpy"])
_ENDLESS = 2**62  # in a message, a longer bound is as good as none


def _value(maker: SplitMaker, survey: SplitSurvey, most: int) -> Any:
    """The argument with which this kind of split could make the same pieces, or None."""
    if maker.kind == SplitKind.SIZES:
        return None if survey.sizes == (-1,) else survey.sizes  # kernels refuse a lone -1
    if maker.kind == SplitKind.INDICES:
        return survey.indices and [min(max(i, -most - 1), most) for i in survey.indices]
    if not maker.drops_axis:
        if maker.kind == survey.split.kind and survey.split.number <= most:
            return survey.split.number
        if maker.kind == SplitKind.EVERY:
            return max(survey.first_size, 1)
    return survey.pieces if survey.pieces >= 0 else None


def _candidates(survey: SplitSurvey, target: Target, axis: int) -> Iterator[tuple[Op, bool]]:
    """The target's splits that may fit, the source's own kind first; and whether each drops."""
    most, own = target.limits.max_value, survey.split
    # Runtimes disagree on whether a count may leave a piece empty, but not on a size of 0.
    kind = SplitKind.SIZES if 0 in (survey.sizes or ()) and not own.drop_axis else own.kind
    first = (kind, own.drop_axis)
    for maker in sorted(target.splits, key=lambda each: (each.kind, each.drops_axis) != first):
        value = _value(maker, survey, most)
        if maker.drops_axis:
            plausible = survey.first_size <= 1
        else:
            values = [value] if isinstance(value, int) else value
            plausible = values is not None and max(values, default=0) <= most
        with contextlib.suppress(SliceError):
            if plausible:
                yield maker.make(value, axis), maker.drops_axis


def _piece_dim(front: Op, dims: tuple[Any, ...], survey: SplitSurvey) -> Any:
    """A dim that covers the cut axis of every piece."""
    if survey.split.drop_axis:
        return 1
    try:
        pieces: Any = front.shape(dims)
    except SliceError:  # their number is not known
        may_be_empty = survey.min_length == 0 and survey.split.pieces_if_empty > 0
        return Dim(0 if may_be_empty else 1, max(survey.first_size, 1))
    return covering([piece[survey.split.axis] for piece in pieces])


def _endings(
    op: Op, place: int, dims: Dims, survey: SplitSurvey, target: Target, *, dropped: bool
) -> list[Op]:
    """The ops after the target's split, which has `dropped` the cut axis or not."""
    shape, any_rank = stand_in(op, dims)
    axis = place_of(survey.split.axis, survey.rank, any_rank)
    after = list(op.ops[place + 1 :])
    if dropped != survey.split.drop_axis:
        after.insert(0, _NUMPY["ExpandDims" if dropped else "Squeeze"](axis))
    if not after or survey.max_length == survey.pieces == 0:
        return []
    if any_rank:
        return translate_slices(Chain(after), None, target)
    piece: Any = Chain(op.ops[:place]).shape(shape)
    if piece is None:
        raise Untranslatable("the rank of what is split depends on which lengths are 1")
    length = () if dropped else (_piece_dim(Chain(op.ops[: place + 1]), shape, survey),)
    piece = (*piece[:axis], *length, *piece[axis + 1 :])
    return translate_slices(Chain(after), piece, target)


def _count_pieces(op: Op, shape: Any, survey: SplitSurvey) -> int | None:
    """Inference lists every piece, so it is asked only where the survey cannot tell."""
    if survey.pieces >= 0 and (survey.split.kind != SplitKind.CHUNKS or survey.sizes is not None):
        return survey.pieces
    with contextlib.suppress(SliceError):
        return len(shapes_of(op, shape))
    return None


def _no_split(survey: SplitSurvey, count: int | None, target: Target, axis: int) -> SliceError:
    if not target.splits:
        return Untranslatable(
            f"axis {axis} is split, and {target.dialect.name} has no op that splits"
        )
    low, high = survey.min_length, survey.max_length
    lengths = f"{low}" + ("" if low == high else " or more" if high >= _ENDLESS else f" to {high}")
    if count is None:
        pieces = "a number of pieces that depends on the length"
    elif low == high and survey.sizes and sum(survey.sizes) > low:
        pieces = "pieces that overlap"
    else:
        pieces = f"{count} pieces" + " whose sizes depend on the length" * (low != high)
    return Untranslatable(
        f"axis {axis}, of length {lengths}, is cut into {pieces}, "
        f"and no split of {target.dialect.name} cuts it in the same way",
        is_unbounded=low != high and high >= _ENDLESS,
    )


def _in_place(op: Op, place: int, dims: Dims, target: Target) -> list[Op]:
    """The shortest translation that leaves the other ops on their sides of the split."""
    shape, any_rank = stand_in(op, dims)
    survey = survey_split(op, read_shape(shape).encoded)
    axis = place_of(survey.split.axis, survey.rank, any_rank)
    count = _count_pieces(Chain(op.ops[: place + 1]), shape, survey)
    problem = _no_split(survey, count, target, axis)
    front = route(op, dims, target) if target.splits else []
    found: dict[bool, list[Op] | None] = {}
    nearest: list[Op] = []
    for split, dropped in _candidates(survey, target, axis):
        if dropped in found:
            continue
        try:
            ops = [*front, split, *_endings(op, place, dims, survey, target, dropped=dropped)]
        except SliceError as error:
            problem = problem if dropped else reworded(error, f"after the split, {error}")
            found[dropped] = None
            continue
        if not is_exact(op, ops, dims, target):
            nearest = nearest or ops
        elif len(ops) == len(front) + 1:
            return ops
        else:
            found[dropped] = ops
    if exact := [ops for ops in found.values() if ops]:
        return min(exact, key=len)
    if survey.covered >= 0 and target.splits:
        # The tail that no piece holds is sliced off first.
        trim = constructors["torch"]["Slice"](axis, None, survey.covered)
        whole = constructors["jax"]["Split"](survey.sizes, axis)
        same = Chain([*op.ops[:place], trim, whole, *op.ops[place + 1 :]])
        ops = _in_place(same, place + 1, dims, target)
        if is_exact(op, ops, dims, target):
            return ops
    if nearest and survey.min_length < survey.max_length:
        differs = equivalent(op, Chain(nearest), dims, refusals=False).counterexample
        if differs is not None:
            name = nearest[len(front)].name
            raise reworded(problem, f"{problem}; the nearest, a {name}, differs on shape {differs}")
    raise problem


def _regrouped(op: Op, place: int, dims: tuple[Any, ...]) -> Iterator[tuple[Op, int]]:
    """Equal chains with all the other ops on one side of the split, where they may fuse."""
    split, others = op.ops[place], [*op.ops[:place], *op.ops[place + 1 :]]
    spelling = spelling_of(split)
    for axis in range(len(dims) + len(others)):
        moved = spelling.replace(split, spelling.axis_name, axis)
        for chain, at in ((Chain([*others, moved]), len(others)), (Chain([moved, *others]), 0)):
            if at != place and equivalent(op, chain, dims, refusals=False):
                yield chain, at


def translate_split(op: Op, dims: Dims, target: Target) -> list[Op]:
    place = len(around_split(op)[0].ops)
    best = _in_place(op, place, dims, target)
    if len(best) > 2 and len(op.ops) > 1 and dims is not None:
        with contextlib.suppress(SliceError):
            for chain, at in _regrouped(op, place, dims):
                best = min(best, _in_place(chain, at, dims, target), key=len)
    # A split may do a neighbour's job too, as one that drops the tail of its axis does.
    for index in reversed(range(len(best))):
        shorter = best[:index] + best[index + 1 :]
        if not best[index]._is_split and is_exact(op, shorter, dims, target):
            best = shorter
    return best
