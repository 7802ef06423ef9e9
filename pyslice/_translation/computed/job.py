"""The input at one place in a chain, and the checks that a candidate must pass there."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from pyslice._dialects import dialect_named
from pyslice._pyslice import Chain, Op
from pyslice._shapes.by_terms import conditions_of, results_of
from pyslice._shapes.dims import AnyDim, unnamed
from pyslice._shapes.questions import does_the_same
from pyslice._shapes.scope import Scope
from pyslice._terms.algebra import (
    LONGEST,
    Condition,
    Term,
    all_of,
    atoms_within,
    between,
    names_in,
    negate,
    span_of,
    summed,
    within,
)
from pyslice._terms.printing import text_of
from pyslice._terms.rewriting import without_conditionals
from pyslice._terms.shortening import known_ranges, shorten
from pyslice._terms.solver import Budget, is_possible
from pyslice._translation.faults import Place, can_be_struck
from pyslice._translation.refusals import Faulty, Untranslatable
from pyslice._translation.routes import readings
from pyslice._translation.targets import Target

# It translates an op without expressions.
Constant: TypeAlias = Callable[[Op, Any, Target, Place], list[Op]]

_MODEST = 2**15


class Job(NamedTuple):
    scope: Scope
    names: frozenset[str]  # those that a bound may use
    target: Target
    constant: Constant
    budget: Budget
    place: Place
    knows_lengths: bool = True  # or else only `place` says what the input is

    def on(self, lengths: Sequence[Term]) -> Job:
        return self._replace(scope=self.scope._replace(lengths=tuple(lengths)))

    def valid_for(self, op: Op) -> Job:
        given = all_of(self.scope.given, conditions_of(op, self.scope))
        return self._replace(scope=self.scope._replace(given=given))

    def behind(self, written: Sequence[Op]) -> Job:
        """At the place after these ops of the target. The lengths are left to the caller."""
        return self._replace(place=functools.reduce(Place.after, written, self.place))

    def after(self, ops: Sequence[Op], written: Sequence[Op] | None = None) -> Job:
        """On the result of `ops`. `written` is their translation, unless they are the target's."""
        (shape,) = results_of(Chain(ops), self.scope).shapes
        if shape is None:
            raise Untranslatable("the rank between two of its ops depends on which lengths are 1")
        return self.on(shape).behind(ops if written is None else written)

    def dims(self) -> tuple[AnyDim, ...]:
        """Ranges that hold the lengths."""
        spans = (span_of(n, known_ranges(self.scope.given)) for n in self.scope.lengths)
        return tuple(unnamed(max(low, 0), high if high < LONGEST else None) for low, high in spans)

    def translate_constant(self, op: Op) -> list[Op]:
        return self.constant(op, self.dims(), self.target, self.place)

    def short(self, term: Term) -> Term:
        forms = map(without_conditionals, (shorten(term, self.scope.given), term))
        return min(forms, key=lambda form: len(text_of(form)))

    def can_write(self, bound: Term | None) -> bool:
        most = self.target.limits.max_value
        if bound is None or isinstance(bound, int):
            return most == LONGEST or -most - 1 <= (bound or 0) <= most
        if not names_in(bound) <= self.names:
            return False
        if most < LONGEST and self._may_pass(most, [bound], True):
            return False
        # Names near 2**63 would overflow any sum. What matters is that no constant makes it do so.
        sums = [bound, *(operand for atom in atoms_within(bound) for operand in atom.operands)]
        steps = [
            summed([part]) for each in sums if not isinstance(each, int) for part in each.parts
        ]
        constants = [each if isinstance(each, int) else each.constant for each in sums]
        modest = dict.fromkeys(names_in(bound), (0, _MODEST))
        large = [each for each in sums + steps if max(map(abs, span_of(each, modest))) > LONGEST]
        return max(map(abs, constants)) <= LONGEST and not self._may_pass(
            LONGEST, large, within(modest)
        )

    def _may_pass(self, most: int, terms: Sequence[Term], where: Condition) -> bool:
        fit = all_of(*[between(-most - 1, term, most) for term in terms])
        return self._may_hold(all_of(negate(fit), where))

    def is_exact(self, op: Op, ops: Sequence[Op]) -> bool:
        chains = map(Chain, readings(ops, self.target))
        return all(does_the_same(op, chain, self.scope, self.budget) for chain in chains)

    def exact_own_form(self, op: Op) -> list[Op] | None:
        """The target's own form of a plain op, if that passes every check here."""
        own = self.target.own_form(op, len(self.scope.lengths))
        if own is None or not self.target.is_within_limits(own):
            return None
        job, terms = self.valid_for(op), own._bounds.terms.values() if own._bounds else ()
        is_right = all(map(job.can_write, terms)) and job.is_exact(op, [own])
        return [own] if is_right and job.fault_in([own]) is None else None

    def fault_in(self, ops: Sequence[Op]) -> Faulty | None:
        """A known fault of the real target that strikes one of the ops at some values."""
        job = self
        for number, op in enumerate(ops):
            if not any(map(can_be_struck, ops[number:])):
                break
            if number:
                job = job._past(ops[number - 1])
            place, lengths = job.place._replace(is_last=number == len(ops) - 1), None
            if job.knows_lengths:
                place, lengths = place.reached_by(job.dims()), job.scope.lengths
            for fault, _ in place.faults_of(op, lengths, job._may_hold):
                return Faulty(op, dialect_named(op.dialect), fault)
        return None

    def _past(self, op: Op) -> Job:
        if self.knows_lengths and not op._is_split:
            with contextlib.suppress(Untranslatable):
                return self.after([op])
        return self._replace(knows_lengths=False).behind([op])

    def _may_hold(self, condition: Condition) -> bool:
        return is_possible(all_of(condition, self.scope.given), self.budget)
