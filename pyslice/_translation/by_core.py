"""The first proposer: the core's search for a route through the target's ops.

It takes only constant ops, and needs no solver. Where the first route is not exact, or a split can
be written in several ways, proofs decide what is tried next. So whatever `search` returns is exact.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyslice._answers import NoAnswer, ask
from pyslice._chains import around_split, has_split, kind_of
from pyslice._dialects import spelling_of
from pyslice._enums import BoundsSupport, OpKind, SplitKind
from pyslice._pyslice import (
    MAX_RANK,
    Chain,
    NoRoute,
    Op,
    SplitSurvey,
    constructors,
    find_route,
    survey_split,
)
from pyslice._shapes.by_core import result_shapes
from pyslice._shapes.dims import AnyDim, Dim, Dims, bounds, covering, read_shape
from pyslice._shapes.questions import equivalent
from pyslice._translation.contexts import Candidate, CoreContext, is_exact_on
from pyslice._translation.refusals import (
    Translated,
    Untranslatable,
    is_final,
    refusal_of_route,
    reworded,
)
from pyslice._translation.targets import (
    AXIS_OPS,
    SplitMaker,
    Target,
    axis_number,
    write_op,
)

_STAND_IN_RANK = 40
_ENDLESS = 2**62  # A message treats a longer bound as no bound.


def propose(op: Op, context: CoreContext) -> Iterator[Candidate | NoAnswer]:
    """Yield the shortest chain that the search finds, or the reason why it finds none."""
    ops = search(op, context.dims, context.target)
    yield ops if isinstance(ops, NoAnswer) else Candidate(ops, is_proved=True)


def search(op: Op, dims: Dims | None, target: Target) -> Translated:
    """Return ops of the target that are proved exact, though a fault may strike them."""
    return ask(_search_split if has_split(op) else _search_slices, op, dims, target)


class _StandIn(NamedTuple):
    """The shape that the search runs on, and whether it stands for several ranks."""

    dims: Dims
    any_rank: bool


def _stand_in(op: Op, dims: Dims | None) -> _StandIn:
    return _stand_in_for_any_rank(op) if dims is None else _StandIn(dims, False)


@functools.lru_cache(maxsize=8)
def _stand_in_for_any_rank(op: Op) -> _StandIn:
    valid = []
    for rank in sorted(range(MAX_RANK + 1), key=lambda rank: abs(rank - _STAND_IN_RANK)):
        shapes = ask(op.shape, (None,) * rank)
        if not isinstance(shapes, NoAnswer) or shapes.code == "unknown_value":
            valid.append(rank)
        if len(valid) > 1:
            break
    return _StandIn((Dim(0, None),) * (valid[0] if valid else 0), len(valid) > 1)


def _route(op: Op, dims: Dims | None, target: Target) -> Translated:
    """Return the core's route for an op, or for the ops in front of its split. It is not proved."""
    ops = target.ops
    if all(kind_of(part) in AXIS_OPS for part in op.ops):
        # A squeeze or a flip becomes the target's squeeze or flip, unless a slice is shorter.
        ops = tuple(sorted(ops, key=lambda each: each.bounds_support != BoundsSupport.NO_BOUNDS))
    shape, any_rank = _stand_in(op, dims)
    route = ask(find_route, op, read_shape(shape).encoded, ops, target.limits.max_value)
    if isinstance(route, NoAnswer):
        return route
    if isinstance(route, NoRoute):
        return refusal_of_route(route)
    written = []
    for step in route:
        made = ask(write_op, step.rules, any_rank, ops[step.target_op], target)
        if isinstance(made, NoAnswer):  # For example, its axis may not count from the end.
            return Untranslatable(f"{made}; give the shape a rank" if any_rank else str(made))
        written.append(made)
    return written


def _exact_route(op: Op, dims: Dims | None, target: Target) -> Translated:
    ops = _route(op, dims, target)
    if isinstance(ops, NoAnswer) or is_exact_on(dims, op, ops, target):
        return ops
    if dims is None:
        return Untranslatable("which axes it means depends on the rank, so give the shape one")
    return Untranslatable("the ops that come nearest are not exact on every length")


def _search_slices(op: Op, dims: Dims | None, target: Target) -> Translated:
    route = ask(_exact_route, op, dims, target)
    if not isinstance(route, NoAnswer) or (is_final(route) and route.code != "limit_exceeded"):
        return route
    if len(op.ops) > 1:
        halves = _by_halves(op, dims, target)
        return route if isinstance(halves, NoAnswer) else halves
    if not op.ops:
        return route
    for look_alike in _look_alikes(op.ops[0], dims, target):
        if is_exact_on(dims, op, [look_alike], target):
            return [look_alike]
    undecided = _undecided_squeeze(op.ops[0], dims, target)
    return route if undecided is None else undecided


def _by_halves(op: Op, dims: Dims | None, target: Target) -> Translated:
    """Translate each half on every shape that can reach it, which is exact for the whole."""
    middle = len(op.ops) // 2
    first, second = Chain(op.ops[:middle]), Chain(op.ops[middle:])
    between = ask(result_shapes, first, dims)
    if isinstance(between, NoAnswer):
        return between
    front = search(first, dims, target)
    if isinstance(front, NoAnswer):
        return front
    back = search(second, between[0], target)
    return back if isinstance(back, NoAnswer) else front + back


def _look_alikes(op: Op, dims: Dims | None, target: Target) -> Iterator[Op]:
    """Yield the target's ops of the same kind or name, for an op that has no normal form.

    An example is a squeeze that removes an axis only if its length is 1.
    """
    spellings = target.dialect.spellings
    calls: list[tuple[type[Op], tuple[object, ...]]] = []
    if kind_of(op) == OpKind.SQUEEZE:
        axes = op.args[spelling_of(op).axis_name]
        arguments: list[tuple[object, ...]] = [(), ((axes,) if isinstance(axes, int) else axes,)]
        if dims:
            arguments.append((range(len(dims)),))
        squeezes = target.dialect.of_kind(OpKind.SQUEEZE)
        calls = [(each.constructor, values) for each in squeezes for values in arguments]
    elif op.name in spellings and target.takes_own_ops:
        calls = [(spellings[op.name].constructor, tuple(op.args.values()))]
    for constructor, values in calls:
        try:
            made = ask(constructor, *values)
        except TypeError:  # It has other parameters.
            continue
        if isinstance(made, Op) and spelling_of(made).is_portable(made):
            yield made


def _undecided_squeeze(op: Op, dims: Dims | None, target: Target) -> Untranslatable | None:
    """Return the refusal for a squeeze of an axis that may or may not have the length 1."""
    if kind_of(op) != OpKind.SQUEEZE or dims is None or op.shape(dims) is not None:
        return None
    named = op.args[spelling_of(op).axis_name]
    for axis in (named,) if isinstance(named, int) else named or range(len(dims)):
        low, high = bounds(dims[axis])
        if low <= 1 and high not in (0, low):
            return Untranslatable(
                f"axis {axis % len(dims)} is removed only if its length is 1, which is not known, "
                f"and {target.dialect.name} cannot make that choice for the same axes"
            )
    return None


def _search_split(op: Op, dims: Dims | None, target: Target) -> Translated:
    position = len(around_split(op)[0].ops)
    best = _in_order(op, position, dims, target)
    if isinstance(best, NoAnswer):
        return best
    if len(best) > 2 and len(op.ops) > 1 and dims is not None:
        for chain, moved_to in _regrouped(op, position, dims):
            other = ask(_in_order, chain, moved_to, dims, target)
            if isinstance(other, NoAnswer):
                break
            if len(other) < len(best):
                best = other
    # A split may do a neighbour's job too, as one that drops the tail of its axis does.
    for index in reversed(range(len(best))):
        shorter = best[:index] + best[index + 1 :]
        if not has_split(best[index]) and is_exact_on(dims, op, shorter, target):
            best = shorter
    return best


def _regrouped(op: Op, position: int, dims: Dims) -> Iterator[tuple[Op, int]]:
    """Yield equal chains that have the split first or last, so that the other ops may fuse.

    Each comes with the split's new position.
    """
    split, others = op.ops[position], [*op.ops[:position], *op.ops[position + 1 :]]
    spelling = spelling_of(split)
    for axis in range(len(dims) + len(others)):
        moved = ask(spelling.replace, split, spelling.axis_name, axis)
        if isinstance(moved, NoAnswer):
            return
        for at in (len(others), 0):
            if at == position:
                continue
            chain = Chain([*others[:at], moved, *others[at:]])
            verdict = ask(equivalent, op, chain, dims, refusals=False)
            if isinstance(verdict, NoAnswer):
                return
            if verdict:
                yield chain, at


def _in_order(op: Op, position: int, dims: Dims | None, target: Target) -> Translated:
    """Return the shortest translation that leaves each op on its side of the split."""
    shape, any_rank = _stand_in(op, dims)
    survey = survey_split(op, read_shape(shape).encoded)
    axis = axis_number(survey.split.axis, survey.rank, any_rank)
    count = _count_pieces(Chain(op.ops[: position + 1]), shape, survey)
    problem = _no_split(survey, count, target, axis)
    if not target.splits:
        return problem
    front = _route(op, dims, target)
    if isinstance(front, NoAnswer):
        return front
    exact: list[list[Op]] = []
    nearest: list[Op] = []
    settled: set[bool] = set()  # The ending depends only on whether the split drops the axis.
    for split, drops_axis in _splits(survey, target, axis):
        if drops_axis in settled:
            continue
        ending = ask(_ending, op, position, dims, survey, target, is_dropped=drops_axis)
        if isinstance(ending, NoAnswer):
            if not drops_axis:
                problem = reworded(ending, f"after the split, {ending}")
            settled.add(drops_axis)
            continue
        ops = [*front, split, *ending]
        if not is_exact_on(dims, op, ops, target):
            nearest = nearest or ops
        elif not ending:
            return ops
        else:
            exact.append(ops)
            settled.add(drops_axis)
    if exact:
        return min(exact, key=len)
    if survey.covered >= 0:
        trimmed = _in_order(_without_tail(op, position, survey, axis), position + 1, dims, target)
        if isinstance(trimmed, NoAnswer) or is_exact_on(dims, op, trimmed, target):
            return trimmed
    if nearest and survey.min_length < survey.max_length:
        differs = equivalent(op, Chain(nearest), dims, refusals=False).counterexample
        if differs is not None:
            name = nearest[len(front)].name
            message = f"{problem}; the nearest, a {name}, differs on shape {differs}"
            return reworded(problem, message)
    return problem


def _without_tail(op: Op, position: int, survey: SplitSurvey, axis: int) -> Op:
    """Return the chain with a slice in front of its split, which cuts off what no piece holds."""
    trim = constructors["torch"]["Slice"](axis, None, survey.covered)
    split = constructors["jax"]["Split"](survey.sizes, axis)
    return Chain([*op.ops[:position], trim, split, *op.ops[position + 1 :]])


def _splits(survey: SplitSurvey, target: Target, axis: int) -> Iterator[tuple[Op, bool]]:
    """Yield the target's splits that may fit, and whether each drops the axis.

    The source's own kind comes first.
    """
    most, own = target.limits.max_value, survey.split
    # Runtimes disagree on whether a count may leave a piece empty, but not on a size of 0.
    kind = SplitKind.SIZES if 0 in (survey.sizes or ()) and not own.drop_axis else own.kind
    first = (kind, own.drop_axis)
    for maker in sorted(target.splits, key=lambda each: (each.kind, each.drops_axis) != first):
        argument = _split_argument(maker, survey, most)
        if maker.drops_axis:
            may_fit = survey.first_size <= 1
        else:
            numbers = [argument] if isinstance(argument, int) else argument
            may_fit = numbers is not None and max(numbers, default=0) <= most
        if may_fit and isinstance(split := ask(maker.make, argument, axis), Op):
            yield split, maker.drops_axis


def _split_argument(
    maker: SplitMaker, survey: SplitSurvey, most: int
) -> int | Sequence[int] | None:
    """Return the argument with which this kind of split could make the same pieces, or None."""
    if maker.kind == SplitKind.SIZES:
        return None if survey.sizes == (-1,) else survey.sizes  # Kernels refuse a lone -1.
    if maker.kind == SplitKind.INDICES:
        if survey.indices is None:
            return None
        return [min(max(index, -most - 1), most) for index in survey.indices]
    if not maker.drops_axis:
        if maker.kind == survey.split.kind and survey.split.number <= most:
            return survey.split.number
        if maker.kind == SplitKind.EVERY:
            return max(survey.first_size, 1)
    return survey.pieces if survey.pieces >= 0 else None


def _ending(
    op: Op,
    position: int,
    dims: Dims | None,
    survey: SplitSurvey,
    target: Target,
    *,
    is_dropped: bool,
) -> Translated:
    """Return the ops after the target's split, which may or may not have dropped the cut axis."""
    shape, any_rank = _stand_in(op, dims)
    axis = axis_number(survey.split.axis, survey.rank, any_rank)
    after = list(op.ops[position + 1 :])
    if is_dropped != survey.split.drop_axis:
        after.insert(0, constructors["numpy"]["ExpandDims" if is_dropped else "Squeeze"](axis))
    if not after or survey.max_length == survey.pieces == 0:
        return []
    if any_rank:
        return search(Chain(after), None, target)
    (whole,) = result_shapes(Chain(op.ops[:position]), shape)
    if whole is None:
        return Untranslatable("the rank of what is split depends on which lengths are 1")
    cut = () if is_dropped else (_piece_dim(Chain(op.ops[: position + 1]), shape, survey),)
    return search(Chain(after), (*whole[:axis], *cut, *whole[axis + 1 :]), target)


def _piece_dim(through_split: Op, dims: Dims, survey: SplitSurvey) -> AnyDim:
    """Return a dim that covers the cut axis of every piece."""
    if survey.split.drop_axis:
        return 1
    pieces = ask(result_shapes, through_split, dims)
    if isinstance(pieces, NoAnswer):  # Their number is not known.
        may_be_empty = survey.min_length == 0 and survey.split.pieces_if_empty > 0
        return Dim(0 if may_be_empty else 1, max(survey.first_size, 1))
    return covering([piece[survey.split.axis] for piece in pieces if piece is not None])


def _count_pieces(op: Op, dims: Dims, survey: SplitSurvey) -> int | None:
    """Return the number of pieces, or None if it varies.

    Inference lists every piece, so it is asked only where the survey cannot tell.
    """
    if survey.pieces >= 0 and (survey.split.kind != SplitKind.CHUNKS or survey.sizes is not None):
        return survey.pieces
    shapes = ask(result_shapes, op, dims)
    return None if isinstance(shapes, NoAnswer) else len(shapes)


def _no_split(survey: SplitSurvey, count: int | None, target: Target, axis: int) -> Untranslatable:
    """Return the refusal for a split that none of the target's matches."""
    if not target.splits:
        return Untranslatable(
            f"axis {axis} is split, and {target.dialect.name} has no op that splits"
        )
    low, high = survey.min_length, survey.max_length
    if low == high:
        lengths = str(low)
    else:
        lengths = f"{low} or more" if high >= _ENDLESS else f"{low} to {high}"
    if count is None:
        pieces = "a number of pieces that depends on the length"
    elif low != high:
        pieces = f"{count} pieces whose sizes depend on the length"
    elif survey.sizes and sum(survey.sizes) > low:
        pieces = "pieces that overlap"
    else:
        pieces = f"{count} pieces"
    return Untranslatable(
        f"axis {axis}, of length {lengths}, is cut into {pieces}, "
        f"and no split of {target.dialect.name} cuts it in the same way",
        is_unbounded=low != high and high >= _ENDLESS,
    )
