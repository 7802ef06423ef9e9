"""The second proposer: it writes bounds from what an op takes of each axis, as terms.

It takes a split, or a run of slices in which each axis is sliced once. For each axis it tries the
bounds as the source has them, and then computed ones. The loop proves the whole. A constant op on
lengths such as `2 * n` is first simplified by `simplifying.py`.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

from pyslice._answers import CannotTell, NoAnswer, ask
from pyslice._chains import has_expressions, has_split
from pyslice._dialects.common import TargetOp
from pyslice._enums import Ability, BoundsMode, BoundsSupport, DropMode, Removal, SplitKind
from pyslice._index import WHOLE, index
from pyslice._pyslice import ANY_RANK, NO_SOURCE, Chain, Op, constructors, trace_split
from pyslice._shapes.binding import term_args
from pyslice._shapes.differences import departure
from pyslice._shapes.scope import is_hidden, spelling
from pyslice._shapes.views import Axis, Take, View, whole_view
from pyslice._terms.algebra import LONGEST, Term, maximum, minimum, names_in
from pyslice._translation.by_core import search
from pyslice._translation.contexts import Candidate, Context, CoreContext, TermContext
from pyslice._translation.refusals import Translated, Untranslatable
from pyslice._translation.simplifying import Recorder, axes_in_order, simplified
from pyslice._translation.targets import AxisRule, SplitArgument, TermRule, write_op

# This is the loop, which translates the ops that a candidate needs around its own.
Translate: TypeAlias = Callable[[Op, Context], Translated]
Proposal: TypeAlias = Candidate | NoAnswer

_BY_INDEX = (Removal.REMOVE_BY_INDEX, Removal.REMOVE_BY_CLAMPED_INDEX)
_WHOLE_AXIS = TermRule(is_whole=True)


def propose(translate: Translate, op: Op, context: TermContext) -> Iterator[Proposal]:
    """Yield candidates for a split, or for as many slices as `longest_run` allows."""
    if has_split(op):
        yield from _splits(translate, op, context)
    else:
        yield from _shortest_first(_slices(translate, op, context, as_written=True))
        yield from _slices(translate, op, context, as_written=False)


def propose_constants(translate: Translate, op: Op, context: CoreContext) -> Iterator[Proposal]:
    """Yield constant candidates for a constant op, on lengths such as `2 * n`.

    The op is first simplified on these lengths. The result goes to the core's search, and is also
    written as it stands, since the target's bounds may be exact only on these lengths.
    """
    on_terms = context.on_terms(op)
    simpler = simplified(op, on_terms)

    def proposals() -> Iterator[Proposal]:
        if simpler.ops != op.ops:
            ops = search(simpler, context.dims, context.target)
            yield ops if isinstance(ops, NoAnswer) else Candidate(ops, is_proved=True)
        if not has_split(op) and longest_run(simpler.ops, on_terms) == len(simpler.ops):
            yield from _slices(translate, simpler, on_terms, as_written=True)

    return _shortest_first(proposals())


def longest_run(ops: Sequence[Op], context: TermContext) -> int:
    """Return how many of the first ops leave the rank certain, and slice no axis twice."""
    recorder, view = Recorder(context), whole_view(context.scope.lengths)
    for count, op in enumerate(ops):
        view, *others = recorder.slices([op], view)
        takes = recorder.takes
        if others or NO_SOURCE in takes or any(len(each) > 1 for each in takes.values()):
            return count
    return len(ops)


def _shortest_first(proposals: Iterable[Proposal]) -> Iterator[Proposal]:
    """Sort the candidates by length, but yield a single op at once, without making the others.

    A refusal matters only if it comes before every candidate.
    """
    waiting: list[Candidate] = []
    for each in proposals:
        if isinstance(each, NoAnswer):
            if not waiting:
                yield each
        elif len(each.whole) <= 1:
            yield each
        elif each not in waiting:
            waiting.append(each)
    yield from sorted(waiting, key=lambda candidate: len(candidate.whole))


def _slices(
    translate: Translate, op: Op, context: TermContext, *, as_written: bool
) -> Iterator[Proposal]:
    """Yield a candidate for each op of the target that takes ranges, and each way to drop axes."""
    recorder = Recorder(context)
    (view,) = recorder.slices(op.ops, whole_view(context.scope.lengths))
    takes = {axis: take for axis, (take,) in recorder.takes.items()}
    drops_axes = not takes.keys() <= {axis.source for axis in view.axes}
    # An op that refuses far bounds, or that slides its window into the axis, is not tried.
    supports = (BoundsSupport.ANY_BOUNDS, BoundsSupport.INSIDE_BOUNDS)
    slicers = [
        each
        for each in context.target.ops
        if each.bounds_support in supports and each.bounds_mode != BoundsMode.SLIDING
    ]
    for by_index, slicer in itertools.product((True, False) if drops_axes else (True,), slicers):
        writer = _Writer(translate, context, slicer, as_written=as_written, by_index=by_index)
        yield writer.candidate(view, takes)


class _Writer:
    """Writes one candidate around `slicer`, which is the op of the target that takes ranges.

    What that op cannot do is left to constant ops. Flips come before it, and steps and the removal
    or addition of axes come after it. With `by_index`, an axis is dropped by the target's own
    index, if it has one. With `as_written`, the source's bounds are tried before computed ones.
    """

    def __init__(
        self,
        translate: Translate,
        context: TermContext,
        slicer: TargetOp,
        *,
        as_written: bool,
        by_index: bool,
    ) -> None:
        self._translate, self._context, self._slicer = translate, context, slicer
        self._as_written = as_written
        self._takes_one_axis = bool(slicer.abilities & Ability.ONE_AXIS)
        choices = context.target.ops if self._takes_one_axis else [slicer]
        self._indexer = next((op for op in choices if by_index and op.removal in _BY_INDEX), None)

    def candidate(self, view: View, takes: dict[int, Take]) -> Proposal:
        context, abilities = self._context, self._slicer.abilities
        kept = {axis.source for axis in view.axes}
        flips = [WHOLE] * context.rank
        rules: list[AxisRule] = []
        rest: list[slice | int | None] = []
        for axis in axes_in_order(view):
            rule: AxisRule | NoAnswer
            if axis == NO_SOURCE and not abilities & Ability.ADDS_AXES:
                rest.append(None)
                continue
            if axis not in takes:
                rule = None if axis == NO_SOURCE else self._whole(axis)
                rest.append(WHOLE)
            elif axis not in kept and self._indexer is not None:
                rule = self._position(axis, takes[axis], self._indexer)
            else:
                take = takes[axis]
                is_flipped = take.step < 0 and not abilities & Ability.BACKWARD
                stride = 1 if abilities & Ability.STRIDES else abs(take.step)
                rule = self._range(axis, take, is_flipped, stride)
                if is_flipped:
                    flips[axis] = slice(None, None, -1)
                if axis not in kept:
                    rest.append(0)
                else:
                    rest.append(WHOLE if stride == 1 else slice(None, None, stride))
            if isinstance(rule, NoAnswer):
                return rule
            rules.append(rule)
        return self._assembled(flips, rules, rest)

    def _assembled(
        self, flips: Sequence[slice], rules: Sequence[AxisRule], rest: Sequence[slice | int | None]
    ) -> Proposal:
        before: Translated = []
        if any(entry != WHOLE for entry in flips):
            before = self._translate(index[tuple(flips)], self._context.for_core())
        if isinstance(before, NoAnswer):
            return before
        ops = ask(self._ops, rules)
        if isinstance(ops, NoAnswer):
            return ops
        if all(entry == WHOLE for entry in rest):
            return Candidate(ops, before)
        context = self._context.behind(before).after(Chain(ops))  # A flip keeps the lengths.
        if isinstance(context, NoAnswer):
            return context
        after = self._translate(index[tuple(rest)], context.for_core())
        return after if isinstance(after, NoAnswer) else Candidate(ops, before, after)

    def _ops(self, rules: Sequence[AxisRule]) -> list[Op]:
        target = self._context.target
        if not self._takes_one_axis:
            is_needed = any(rule is None or not rule.is_whole for rule in rules)
            return [write_op(rules, False, self._slicer, target)] if is_needed else []
        ops: list[Op] = []
        in_front: list[AxisRule] = []
        for rule in rules:
            assert rule is not None
            is_kept = rule.drop_mode == DropMode.KEEP
            if not rule.is_whole:
                op = self._slicer if is_kept or self._indexer is None else self._indexer
                ops.append(write_op([*in_front, rule], False, op, target))
            if is_kept:
                in_front.append(_WHOLE_AXIS)
        return ops

    def _whole(self, axis: int) -> TermRule | NoAnswer:
        """Return the rule for an untouched axis, which needs bounds if the op cannot skip it."""
        abilities = self._slicer.abilities
        if abilities & Ability.OPEN_FORWARD or not abilities & Ability.EVERY_AXIS:
            return _WHOLE_AXIS
        return self._range(axis, Take(0, self._context.scope.lengths[axis]), False, 1)

    def _position(self, axis: int, take: Take, indexer: TargetOp) -> TermRule | NoAnswer:
        starts = [self._context.short(take.first)]
        if self._as_written and take.start is not None:
            starts.insert(0, take.start)
        rules = (TermRule(start, None, 1, DropMode.DROP) for start in starts)
        return self._first_exact(axis, View((take.first,), ()), rules, indexer, [], [])

    def _range(self, axis: int, take: Take, is_flipped: bool, stride: int) -> TermRule | NoAnswer:
        length = self._context.scope.lengths[axis]
        wanted = View((take.first,), (Axis(0, take.step, take.size),))
        before = []
        if is_flipped:
            before.append(index[::-1])
            start, stop = (None if end is None else -1 - end for end in (take.start, take.stop))
            take = Take(length - 1 - take.first, take.size, -take.step, start, stop)
        rules = (TermRule(*pair, take.step // stride) for pair in self._bounds(take, length))
        return self._first_exact(axis, wanted, rules, self._slicer, before, [index[::stride]])

    def _bounds(self, take: Take, length: Term) -> Iterator[tuple[Term | None, Term | None]]:
        """Yield starts and stops: first the source's, and last those that suit any target."""
        short = functools.cache(self._context.short)
        first = maximum(take.first, 0) if take.step < 0 else take.first
        end = first + take.size * take.step
        has_own_stop = self._as_written and take.stop is not None

        def from_the_end(stop: Term) -> Term:
            """Return the stop, or the largest integer where it is 0 and would mean the start."""
            return stop + LONGEST * maximum(stop + 1, 0)

        def stops() -> Iterator[Term | None]:
            if has_own_stop:
                yield take.stop
            yield None
            inside = minimum(end, length) if take.step > 0 else maximum(end, -1)
            yield short(inside)
            yield short(inside - length)
            if take.step > 0:
                if self._as_written and take.stop is not None:
                    yield from_the_end(short(minimum(take.stop - length, 0)))
                yield from_the_end(short(inside - length))

        if self._as_written:
            yield from ((take.start, stop) for stop in stops())
        if not self._as_written or short(first) != take.start:
            yield from ((short(first), stop) for stop in stops())

    def _first_exact(
        self,
        axis: int,
        wanted: View,
        rules: Iterable[TermRule],
        op: TargetOp,
        before: Sequence[Op],
        after: Sequence[Op],
    ) -> TermRule | NoAnswer:
        """Return the first rule with which `op`, between these ops, takes `wanted` of the axis."""
        length = self._context.scope.lengths[axis]
        context = self._context.on([length])

        def is_exact(rule: TermRule) -> bool:
            ops = [*before, write_op([rule], False, op, context.target), *after]
            chains = map(Chain, context.target.readings(ops))
            return not any(
                context.may_hold(departure(wanted, each, context.scope)) for each in chains
            )

        for rule in rules:
            if context.can_write(rule.start) and context.can_write(rule.stop):
                verdict = ask(is_exact, rule)
                if verdict:
                    return rule
                if isinstance(verdict, CannotTell) and verdict.code == "undecidable":
                    return verdict
        unnamed = sorted(name for name in names_in(length) - context.names if is_hidden(name))
        reason = f"no bounds of {op.name} take the same from axis {axis} at all values"
        if unnamed and "shape" in unnamed[0]:
            reason += f"; give {spelling(unnamed[0])} a name, so that a bound can use it"
        return Untranslatable(reason, is_unbounded=not isinstance(length, int))


def _splits(translate: Translate, split: Op, context: TermContext) -> Iterator[Proposal]:
    """Yield the target's splits of the source's own kind, then by sizes, then by positions."""
    spec = trace_split(split, ANY_RANK)
    axis = spec.axis % context.rank

    def of_kind(kind: SplitKind, argument: SplitArgument, before: list[Op]) -> Iterator[Candidate]:
        if all(map(context.can_write, argument if isinstance(argument, Sequence) else [argument])):
            for maker in context.target.splits:
                # Not every maker takes every argument, such as a size of -1.
                is_usable = maker.kind == kind and not maker.drops_axis
                if is_usable and isinstance(made := ask(maker.make, argument, axis), Op):
                    yield Candidate([made], before)

    if context.target.splits and has_expressions(split):
        own_kind = SplitKind.EVERY if spec.kind is None else SplitKind(spec.kind)
        yield from of_kind(own_kind, term_args(split)[spec.name], [])
    if context.target.splits and (sizes := context.piece_sizes(split)):
        positions = list(itertools.accumulate(sizes[:-1]))
        yield from of_kind(SplitKind.SIZES, sizes, [])
        yield from of_kind(SplitKind.INDICES, [context.short(each) for each in positions], [])
        if spec.may_drop_tail:  # The tail that no piece holds is sliced off first.
            trim = translate(constructors["torch"]["Slice"](spec.axis, None, sum(sizes)), context)
            if isinstance(trim, NoAnswer):
                yield trim
            else:
                yield from of_kind(SplitKind.SIZES, sizes, trim)
                yield from of_kind(SplitKind.INDICES, positions, trim)
    name = context.target.dialect.name
    yield Untranslatable(
        f"axis {axis} is split, and no split of {name} cuts it in the same way at all values"
    )
