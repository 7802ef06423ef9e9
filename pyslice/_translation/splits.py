"""Candidates for a chain with a split: the ops in front of it, the cut, and the ops after it."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from pyslice._pyslice import Chain, Op, SliceError, constructors, survey_split
from pyslice._shapes.dims import Dim, bounds, read_shape
from pyslice._shapes.reasoning import equivalent
from pyslice._translation.model import Cut, Target, place_of
from pyslice._translation.routes import Dims, is_exact, refusal, route, stand_in, translate_slices

_NUMPY: dict[str, Any] = dict(constructors["numpy"])
_ENDLESS = 2**62  # in a message, a longer bound is as good as none


class _Survey(NamedTuple):
    """See pyslice_cut_survey."""

    cut: int
    number: int
    drops_axis: bool
    axis: int
    rank: int
    min_length: int
    max_length: int
    pieces: int
    sizes: tuple[int, ...] | None
    indices: tuple[int, ...] | None
    covered: int
    first_size: int
    pieces_if_empty: int


def _value(cut: Cut, survey: _Survey, most: int) -> Any:
    """The argument with which this kind of cut could make the same pieces, or None."""
    if cut is Cut.SIZES:
        return None if survey.sizes == (-1,) else survey.sizes  # kernels refuse a lone -1
    if cut is Cut.INDICES:
        return survey.indices and [min(max(i, -most - 1), most) for i in survey.indices]
    if cut == survey.cut and survey.number <= most:
        return survey.number
    if cut is Cut.EVERY:
        return max(survey.first_size, 1)
    return survey.pieces if survey.pieces >= 0 else None


def _cuts(survey: _Survey, target: Target, axis: int) -> Iterator[tuple[Op, bool]]:
    """The target's splits that may fit, the source's own kind first; and whether each drops."""
    most = target.limits.max_value
    # Runtimes disagree on whether a count may leave a piece empty, but not on a size of 0.
    first = Cut.SIZES if 0 in (survey.sizes or ()) else survey.cut
    first = Cut.ELEMENTS if survey.drops_axis else first
    for cut, make in sorted(target.splits, key=lambda spelling: spelling[0] != first):
        value = _value(cut, survey, most)
        if cut is Cut.ELEMENTS:
            plausible = survey.first_size <= 1
        else:
            values = [value] if isinstance(value, int) else value
            plausible = values is not None and max(values, default=0) <= most
        with contextlib.suppress(SliceError):
            if plausible:
                yield make(value, axis), cut is Cut.ELEMENTS


def _piece_dim(front: Op, dims: tuple[Any, ...], survey: _Survey) -> Any:
    """A dim that covers the cut axis of every piece."""
    if survey.drops_axis:
        return 1
    try:
        pieces: Any = front.shape(dims)
    except SliceError:  # their number is not known
        may_be_empty = survey.min_length == 0 and survey.pieces_if_empty > 0
        return Dim(0 if may_be_empty else 1, max(survey.first_size, 1))
    lengths = {piece[survey.axis] for piece in pieces}
    if len(lengths) == 1:
        return lengths.pop()
    lows, highs = zip(*map(bounds, lengths), strict=True)
    return Dim(min(lows), None if None in highs else max(highs))


def _endings(
    op: Op, place: int, dims: Dims, survey: _Survey, target: Target, *, dropped: bool
) -> list[Op]:
    """The ops after the target's split, which has `dropped` the cut axis or not."""
    shape, any_rank = stand_in(op, dims)
    axis = place_of(survey.axis, survey.rank, any_rank)
    after = list(op.ops[place + 1 :])
    if dropped != survey.drops_axis:
        after.insert(0, _NUMPY["ExpandDims" if dropped else "Squeeze"](axis))
    if not after or survey.max_length == survey.pieces == 0:
        return []
    if any_rank:
        return translate_slices(Chain(after), None, target)
    piece: Any = Chain(op.ops[:place]).shape(shape)
    length = () if dropped else (_piece_dim(Chain(op.ops[: place + 1]), shape, survey),)
    piece = (*piece[:axis], *length, *piece[axis + 1 :])
    return translate_slices(Chain(after), piece, target)


def _no_cut(survey: _Survey, target: Target, axis: int) -> SliceError:
    if not target.splits:
        return refusal(f"axis {axis} is split, and {target.dialect} has no op that splits")
    low, high = survey.min_length, survey.max_length
    lengths = f"{low}" + ("" if low == high else " or more" if high >= _ENDLESS else f" to {high}")
    if survey.pieces < 0 or (survey.cut == Cut.CHUNKS and survey.sizes is None):
        pieces = "a number of pieces that depends on the length"
    elif low == high and survey.sizes and sum(survey.sizes) > low:
        pieces = "pieces that overlap"
    else:
        pieces = f"{survey.pieces} pieces" + " whose sizes depend on the length" * (low != high)
    return refusal(
        f"axis {axis}, of length {lengths}, is cut into {pieces}, "
        f"and no split of {target.dialect} cuts it in the same way"
    )


def _in_place(op: Op, place: int, dims: Dims, target: Target) -> list[Op]:
    """The shortest translation that leaves the other ops on their sides of the split."""
    shape, any_rank = stand_in(op, dims)
    cut_, *rest = survey_split(op, read_shape(shape).encoded)
    survey = _Survey(cut_.kind, cut_.number, cut_.drop_axis, cut_.axis, *rest, cut_.pieces_if_empty)
    axis = place_of(survey.axis, survey.rank, any_rank)
    problem = _no_cut(survey, target, axis)
    front = route(op, dims, target) if target.splits else []
    found: dict[bool, list[Op] | None] = {}
    nearest: list[Op] = []
    for cut, dropped in _cuts(survey, target, axis):
        if dropped in found:
            continue
        try:
            ops = [*front, cut, *_endings(op, place, dims, survey, target, dropped=dropped)]
        except SliceError as error:
            problem = problem if dropped else refusal(f"after the split, {error}")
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
            raise refusal(f"{problem}; the nearest, a {name}, differs on shape {differs}")
    raise problem


def _regrouped(op: Op, place: int, dims: tuple[Any, ...]) -> Iterator[tuple[Op, int]]:
    """Equal chains with all the other ops on one side of the split, where they may fuse."""
    split, others = op.ops[place], [*op.ops[:place], *op.ops[place + 1 :]]
    name = "dim" if "dim" in split.args else "axis"
    for axis in range(len(dims) + len(others)):
        moved = type(split)(**{**split.args, name: axis})
        for chain, at in ((Chain([*others, moved]), len(others)), (Chain([moved, *others]), 0)):
            if at != place and equivalent(op, chain, dims, refusals=False):
                yield chain, at


def translate_split(op: Op, dims: Dims, target: Target) -> list[Op]:
    place = next(index for index, part in enumerate(op.ops) if part._is_split)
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
