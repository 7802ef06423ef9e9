"""This module finds small values at which a condition holds, or proves that there are none.

The solver decides a linear condition. One with products of names gets a short try, and is then cut
into cases, in each of which `Facts` may cancel more.
"""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Sequence
from typing import TypeAlias

from pyslice._answers import NoAnswer, answer_of, ask
from pyslice._fusion.proofs.facts import Facts, Replacement, is_linear, tangled_atoms
from pyslice._terms.algebra import (
    Atom,
    Condition,
    Join,
    Lengths,
    all_of,
    at_least,
    atoms_within,
    between,
    conjuncts,
    key_of,
    negate,
    of_atom,
    span_of,
)
from pyslice._terms.shortening import known_ranges
from pyslice._terms.solver import Budget, smallest, some_values

# These are in the steps that a `Budget` counts.
_SHORT_TRY = 30_000
_LONG_TRY = 300_000
_CASE_COST = 60_000  # for simplifying one case, besides `_TEXT_COST` for each of its characters
_TEXT_COST = 10
_SMALL_VALUES = (3, 24)  # The solver can often find the smallest values if they are at most these.
_FIRST_SAMPLES, _SAMPLES = 2, 12  # tried before the cases, and in all

_Values: TypeAlias = dict[str, int]
_Solve: TypeAlias = Callable[[Condition, Sequence[str], Budget], _Values | None]


def _divides_by_a_name(atom: Atom) -> bool:
    return atom.operator in ("//", "%") and not isinstance(atom.operands[1], int)


def _cases(question: Condition) -> Sequence[Condition]:
    """Return simpler conditions, one of which holds wherever this does, or none."""
    facts = conjuncts(question)
    joins = sorted([each for each in facts if isinstance(each, Join)], key=lambda j: len(key_of(j)))
    dividends = [a.operands[0] for a in atoms_within(question) if _divides_by_a_name(a)]
    tangled = atoms_within(*map(of_atom, tangled_atoms(question)), *dividends)
    for atom in sorted(tangled, key=lambda atom: atom.operator != "if"):
        if atom.operator in ("min", "max", "if"):
            test = atom.condition if atom.operator == "if" else at_least(*atom.operands[:2])
            while isinstance(test, Join):
                test = test.parts[0]
            if test not in facts and negate(test) not in facts:
                return [all_of(question, test), all_of(question, negate(test))]
    if not joins:
        return []
    others = [each for each in facts if each is not joins[0]]
    return [all_of(*others, part) for part in joins[0].parts]


class Search:
    """This looks for the values of some terms, where a condition holds.

    `lengths` are those of the arrays in question. It raises SliceError if the budget runs out.
    """

    def __init__(
        self, question: Condition, wanted: Lengths, lengths: Lengths, budget: Budget
    ) -> None:
        atoms = [atom for atom in atoms_within(*wanted, question) if atom.operator == "name"]
        self._names = {atom.name: of_atom(atom) for atom in atoms}
        self._question, self._wanted = question, wanted
        self._lengths, self._budget = lengths, budget

    def run(self) -> Lengths | None:
        if self._question is not False and not is_linear(self._question):
            return self._nonlinear()
        return self._at(smallest(self._question, list(self._names), self._budget))

    def _at(self, values: _Values | None) -> Lengths | None:
        return None if values is None else tuple(map(Replacement(values).term, self._wanted))

    def _try(self, solve: _Solve, steps: int, also: Condition = True) -> _Values | NoAnswer | None:
        """Give the solver some steps for the question and one more condition."""
        part = Budget(steps)
        found = ask(solve, all_of(self._question, also), list(self._names), part)
        self._budget.left -= steps - part.left
        return found

    def _smaller(self, values: _Values) -> Lengths | None:
        """Return the smallest values if they are quickly found, and otherwise these."""
        largest = max(map(abs, values.values()))
        for most in [*[each for each in _SMALL_VALUES if each < largest], largest]:
            limits = all_of(*[between(-most, name, most) for name in self._names.values()])
            if isinstance(found := self._try(smallest, _LONG_TRY, limits), dict):
                return self._at(found)
        return self._at(values)

    def _sample(self, seed: int) -> _Values | None:
        """Give small values to enough names to make the question linear, and solve for the rest."""
        question, draw = self._question, random.Random(seed)
        fixed: _Values = {}
        while tangled := [name for a in tangled_atoms(question) for name in sorted(a.names)]:
            name = max(tangled, key=tangled.count)
            low, high = span_of(self._names[name], known_ranges(question))
            fixed[name] = min(max(low, 1) + draw.randrange(2 + seed // 4), high)
            question = Replacement({name: fixed[name]}).condition(question)
        found = ask(some_values, question, list(self._names), Budget(_SHORT_TRY))
        return found | fixed if isinstance(found, dict) else None

    def _nonlinear(self) -> Lengths | None:
        found = self._try(some_values, _SHORT_TRY)
        if not isinstance(found, NoAnswer):
            return None if found is None else self._smaller(found)
        samples = map(self._sample, range(_SAMPLES))
        if values := next(filter(None, itertools.islice(samples, _FIRST_SAMPLES)), None):
            return self._smaller(values)
        by_cases = ask(self._by_cases, [self._question])
        if isinstance(by_cases, NoAnswer) and (values := next(filter(None, samples), None)):
            return self._smaller(values)
        return answer_of(by_cases)

    def _by_cases(self, cases: Sequence[Condition]) -> Lengths | None:
        for case in cases:
            self._budget.left -= _CASE_COST + _TEXT_COST * len(key_of(case))
            if self._budget.left <= 0:
                raise self._budget.spent()
            facts = Facts(case, self._lengths)
            if facts.known is False:
                continue
            wanted = tuple(map(facts.simplifier.term, self._wanted))
            search = Search(facts.known, wanted, tuple(facts.simplifier.lengths), self._budget)
            if (found := search._in_one_case()) is not None:
                return found
        return None

    def _in_one_case(self) -> Lengths | None:
        if is_linear(self._question):
            return self.run()
        cases = _cases(self._question)
        found = self._try(some_values, _SHORT_TRY if cases else _LONG_TRY)
        if cases and isinstance(found, NoAnswer):
            return self._by_cases(cases)
        values = answer_of(found)
        return None if values is None else self._smaller(values)
