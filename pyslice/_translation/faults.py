"""Keeps a proved chain clear of the real target's known faults.

The chain is walked with the shapes that can reach each op. A constant op that a fault may strike is
replaced by others, which are proved and walked in turn. An op with expressions is not replaced, so
there a fault rules out the whole candidate.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyslice._answers import NoAnswer, ask
from pyslice._chains import has_split
from pyslice._dialects import dialect_named
from pyslice._dialects.common.fault import Fault, Use
from pyslice._pyslice import MAX_RANK, Chain, Op
from pyslice._shapes.by_core import covering_result, covering_shape, valid_dims
from pyslice._shapes.dims import Dims
from pyslice._shapes.questions import equivalent
from pyslice._translation.by_core import search
from pyslice._translation.contexts import (
    Candidate,
    Context,
    CoreContext,
    GraphPlace,
    TermContext,
    without_names,
)
from pyslice._translation.refusals import Faulty, Translated
from pyslice._translation.targets import Target


def avoid_faults(source: Op, candidate: Candidate, context: Context) -> list[Op] | Faulty:
    """Return the candidate's ops, or others that do the same, so that no known fault strikes."""
    if not any(map(_can_be_struck, candidate.ops)):
        return candidate.whole
    if isinstance(context, TermContext):
        problem = _first_fault(candidate, context)
        return candidate.whole if problem is None else problem
    mended = _mend_all(
        candidate.ops, _place_of(source, candidate, context), _Mending(context.target)
    )
    return mended if isinstance(mended, Faulty) else candidate._replace(ops=mended).whole


def narrower_target(problems: Sequence[NoAnswer], context: Context) -> Target | None:
    """Return a target on which new proposals may miss one of these faults, or None.

    Mending has tried a fault's `avoided_by` on a constant op already. What is left there is to do
    without the op, since the source, which is valid on fewer shapes, may be easier to write.
    """
    target = context.target
    for problem in problems:
        if not isinstance(problem, Faulty):
            continue
        if isinstance(context, TermContext):
            limits = dataclasses.replace(target.limits, **problem.fault.avoided_by)
            if limits != target.limits:
                return target.within(limits)
        elif (narrower := target.without(problem.op_name)) != target:
            return narrower
    return None


def _can_be_struck(op: Op) -> bool:
    return any(fault.can_strike(op) for fault in dialect_named(op.dialect).faults)


def _first_fault(candidate: Candidate, context: TermContext) -> Faulty | None:
    """Return a fault that strikes one of the candidate's ops at some values of the names."""
    if candidate.before:
        context = _context_after(Chain(candidate.before), context)
    ops = candidate.ops
    for number, op in enumerate(ops):
        if not any(map(_can_be_struck, ops[number:])):
            break
        if number:
            context = _context_after(ops[number - 1], context)
        place, lengths = context.place._replace(is_last=number == len(ops) - 1), None
        if context.knows_lengths:
            place, lengths = place.reached_by(context.ranges()), context.scope.lengths
        for fault, _ in place.faults_of(op, lengths, context.may_hold):
            return Faulty(op, fault)
    return None


def _context_after(op: Op, context: TermContext) -> TermContext:
    """Return the context of the op's result, with its lengths if those can be followed."""
    if context.knows_lengths and not has_split(op):
        after = context.after(op)
        if isinstance(after, TermContext):
            return after
    return context._replace(knows_lengths=False).behind(op.ops)


def _place_of(source: Op, candidate: Candidate, context: CoreContext) -> GraphPlace:
    """Return the place of the candidate's own ops, which only shapes that `source` takes reach."""
    dims = without_names(context.dims)
    if dims and context.place.in_dynamic_graph:
        dims = valid_dims(source, dims)
    place = context.place.reached_by(dims)
    for op in candidate.before:
        place = place.after(op)
    return place


class _Mending(NamedTuple):
    """How far the search for replacements has come.

    avoiding: The faults that the ops in hand are meant to avoid. To meet one again is to fail, so
        the search ends.
    avoided: The faults that the ops are free of because they are the fault's own way round. A `Use`
        may be too vague to show that.
    """

    target: Target
    avoiding: tuple[Fault, ...] = ()
    avoided: tuple[Fault, ...] = ()


def _mend_all(ops: Sequence[Op], place: GraphPlace, mending: _Mending) -> list[Op] | Faulty:
    sound: list[Op] = []
    for number, op in enumerate(ops):
        if number:
            place = place.after(ops[number - 1])
        is_last = place.is_last and number == len(ops) - 1
        mended = _mend(op, place._replace(is_last=is_last), mending)
        if isinstance(mended, Faulty):
            return mended
        sound += mended
    return sound


def _mend(op: Op, place: GraphPlace, mending: _Mending) -> list[Op] | Faulty:
    for fault, use in place.faults_of(op):
        if fault in mending.avoided:
            continue
        if fault in mending.avoiding:
            return Faulty(op, fault)
        return _replacement(fault, use, place, mending)
    return [op]


def _replacement(fault: Fault, use: Use, place: GraphPlace, mending: _Mending) -> list[Op] | Faulty:
    """Return the fewest sound ops that can stand for one that the fault may strike."""
    target = dataclasses.replace(mending.target, takes_own_ops=False)
    # Ops of another kind that replace this one may meet a fault that it never could.
    still_avoided = tuple(each for each in mending.avoided if each.can_strike(use.op))
    mending = _Mending(target, (*mending.avoiding, fault), still_avoided)
    dims = covering_shape([each.dims for each in place.inflows])
    problem = Faulty(use.op, fault)
    found: list[list[Op]] = []
    for ops, avoided in _ways_round(fault, use, dims, target):
        mended = _mend_all(ops, place, mending._replace(avoided=still_avoided + avoided))
        if isinstance(mended, Faulty):
            problem = mended  # Where one fault leads to another, the second is the obstacle.
        else:
            found.append(mended)
    for narrower in (target, target.without(use.op.name)):
        if any(len(ops) <= 1 for ops in found):
            break
        other: Translated = search(use.op, dims, narrower)
        if not isinstance(other, NoAnswer):
            other = ask(_mend_all, other, place, mending)
        if not isinstance(other, NoAnswer):
            found.append(other)
    # A way round may need a higher rank, so it loses a tie.
    return min(reversed(found), key=len) if found else problem


def _ways_round(
    fault: Fault, use: Use, dims: Dims | None, target: Target
) -> Iterator[tuple[Sequence[Op], tuple[Fault, ...]]]:
    """Yield the proved replacements that the fault names, each with the faults it is free of."""
    others = [each for each in target.dialect.faults if each.key in fault.also_avoids]
    for ops in _named_chains(fault, use):
        if all(map(target.is_within_limits, ops)) and ask(_is_equal, use.op, ops, dims):
            yield ops, (fault, *others)
    if fault.avoided_by:
        limits = dataclasses.replace(target.limits, **fault.avoided_by)
        found = search(use.op, dims, target.within(limits))
        if not isinstance(found, NoAnswer):
            yield found, ()


def _named_chains(fault: Fault, use: Use) -> list[Sequence[Op]]:
    """Return the chains of `fault.instead`, up to the first whose ops refuse their arguments."""
    chains: list[Sequence[Op]] = []
    ask(lambda: chains.extend(fault.instead(use)))
    return chains


def _is_equal(op: Op, ops: Sequence[Op], dims: Dims | None) -> bool:
    """Return whether the ops do what `op` does.

    For an unknown rank they may differ at the highest, which leaves no room for a helping axis.
    """
    differs = equivalent(op, Chain(ops), dims, refusals=False).counterexample
    if differs is None or dims is not None:
        return differs is None
    return MAX_RANK in (len(differs), len(covering_result(op, differs) or ()))
