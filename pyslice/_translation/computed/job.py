"""The input at one place in a chain, and the checks that a candidate must pass there."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from pyslice._dialects import dialect_named, spelling_of
from pyslice._dialects.common.fault import Use
from pyslice._pyslice import Chain, Op, SliceError
from pyslice._shapes.binding import rewritten
from pyslice._shapes.dims import AnyDim, unnamed
from pyslice._shapes.inference import covering_result
from pyslice._shapes.reasoning import does_the_same
from pyslice._shapes.scope import Scope
from pyslice._shapes.several_names import conditions_of, results_of
from pyslice._terms.algebra import (
    ANY_LENGTH,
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
from pyslice._terms.rewriting import Substitution, without_conditionals
from pyslice._terms.shortening import known_ranges, shorten
from pyslice._terms.solver import Budget, is_possible
from pyslice._translation.refusals import Faulty, Untranslatable
from pyslice._translation.routes import readings
from pyslice._translation.targets import Target

Constant: TypeAlias = Callable[[Op, Any, Target], list[Op]]  # translates an op without expressions

_SAMPLED_OFFSETS = (0, 1, 2, 5)
_MOST_SAMPLES = 256
_MODEST = 2**15


class Job(NamedTuple):
    scope: Scope
    names: frozenset[str]  # those that a bound may use
    target: Target
    constant: Constant
    budget: Budget

    def on(self, lengths: Sequence[Term]) -> Job:
        return self._replace(scope=self.scope._replace(lengths=tuple(lengths)))

    def valid_for(self, op: Op) -> Job:
        given = all_of(self.scope.given, conditions_of(op, self.scope))
        return self._replace(scope=self.scope._replace(given=given))

    def after(self, ops: Sequence[Op]) -> Job:
        (shape,) = results_of(Chain(ops), self.scope).shapes
        if shape is None:
            raise Untranslatable("the rank between two of its ops depends on which lengths are 1")
        return self.on(shape)

    def dims(self) -> tuple[AnyDim, ...]:
        """Ranges that hold the lengths."""
        spans = (span_of(n, known_ranges(self.scope.given)) for n in self.scope.lengths)
        return tuple(unnamed(max(low, 0), high if high < LONGEST else None) for low, high in spans)

    def translate_constant(self, op: Op) -> list[Op]:
        return self.constant(op, self.dims(), self.target)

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
        return is_possible(all_of(negate(fit), self.scope.given, where), self.budget)

    def is_exact(self, op: Op, ops: Sequence[Op]) -> bool:
        chains = map(Chain, readings(ops, self.target))
        return all(does_the_same(op, chain, self.scope, self.budget) for chain in chains)

    def fault_in(self, ops: Sequence[Op]) -> Faulty | None:
        """A known fault of the real target. Faults are stated for numbers, so some are tried."""
        suspects = [
            place
            for place, op in enumerate(ops)
            if op._bounds is not None
            and any(fault.can_strike(op) for fault in dialect_named(op.dialect).faults)
        ]
        for place in suspects:
            declared = covering_result(Chain(ops[:place]), self.dims())
            for sample, shape in self._samples():
                with contextlib.suppress(SliceError):
                    *before, op = rewritten(Chain(ops[: place + 1]), sample.term).ops
                    dims = covering_result(Chain(before), shape)
                    use = Use(op, spelling_of(op), dims, declared, True, place == 0)
                    for fault in (dialect := dialect_named(op.dialect)).faults_in(use):
                        if not fault.is_tolerated:
                            return Faulty(op, dialect, fault)
        return None

    def _samples(self) -> Iterator[tuple[Substitution, tuple[Any, ...]]]:
        given, lengths = self.scope.given, self.scope.lengths
        names = sorted(names_in(given, *lengths) | self.scope.ranges.keys())
        lows = [known_ranges(given).get(name, ANY_LENGTH)[0] for name in names]
        offsets = itertools.product(_SAMPLED_OFFSETS, repeat=len(names))
        for each in itertools.islice(offsets, _MOST_SAMPLES):
            sample = Substitution({n: a + b for n, a, b in zip(names, lows, each, strict=True)})
            with contextlib.suppress(ZeroDivisionError):
                if sample.condition(given):
                    yield sample, tuple(map(sample.term, lengths))
