"""This module restates what is known in new names, with which `Simplifier` can cancel more.

Where `h // 8` occurs, `h` becomes `8 * q + r`. So the condition for reshaping (h, w) to
(h // 8, 8, w) becomes `r == 0 or w == 0`. A name that an equation gives is replaced too.
"""

from __future__ import annotations

from collections.abc import Iterable

from pyslice._fusion.proofs.simplifying import Simplifier, parts_of
from pyslice._shapes.scope import hidden
from pyslice._terms.algebra import (
    Atom,
    Condition,
    Polynomial,
    Term,
    Test,
    all_of,
    at_least,
    atoms_within,
    conjuncts,
    floor_divide,
    names_in,
    of_atom,
    remainder,
    sole_name,
    span_of,
    summed,
    terms_in,
)
from pyslice._terms.cells import FAR
from pyslice._terms.rewriting import Substitution

_MAX_REPLACEMENTS = 64
_QUOTIENT, _REMAINDER = "\0/", "\0%"  # These end the new names.
_MAX_ROUNDS = 8  # of simplifying the facts by each other


def _degree(term: Term) -> int:
    return len(term.parts[0][0]) if isinstance(term, Polynomial) else 0


def tangled_atoms(*items: Term | Condition) -> list[Atom]:
    """Return each atom wherever it is a factor of a product, and each divisor's atoms."""
    atoms = atoms_within(*items)
    inner = [each for atom in atoms for each in (atom.condition, *atom.operands)]
    terms = [term for item in (*items, *inner) for term in terms_in(item)]
    factors = [atom for term in terms for each, _ in term.parts if len(each) > 1 for atom in each]
    divisors = [atom.operands[1] for atom in atoms if atom.operator in ("//", "%")]
    return factors + [atom for each in divisors for term in terms_in(each) for atom in term.atoms()]


def is_linear(*items: Term | Condition) -> bool:
    """Return whether no names are multiplied, and none is a divisor."""
    return not tangled_atoms(*items)


def _level(fact: Condition) -> int:
    """Return 0 for a test of a sum of names, 1 for one with products of names, and otherwise 2."""
    if not isinstance(fact, Test) or any(atom.operands for atom in fact.term.atoms()):
        return 2
    return min(_degree(fact.term) - 1, 1)


def _plain_names(term: Term) -> list[tuple[Atom, int]]:
    """Return the names that occur in a term once and by themselves, with a weight of 1 or -1."""
    return [
        (atom, weight)
        for (atom, *others), weight in parts_of(term)
        if not others
        and abs(weight) == 1
        and atom.operator == "name"
        and atom.name not in names_in(term - of_atom(atom) * weight)
    ]


class Replacement(Substitution):
    """Like `Simplifier`, this gives a quotient by 0 any value."""

    def _rebuild(self, atom: Atom) -> Term:
        is_undefined = atom.operator in ("//", "%") and self.term(atom.operands[1]) == 0
        return 0 if is_undefined else super()._rebuild(atom)


class Facts:
    """This is a condition in new names. `simplifier` knows it, and takes terms in the old ones.

    `lengths` are those of all the arrays in question. With `solves`, equations remove names.
    """

    def __init__(self, known: Condition, lengths: Iterable[Term], *, solves: bool = True) -> None:
        self._values: dict[str, Term] = {}  # of each name that was replaced
        self._meanings: dict[str, Term] = {}  # of each new name, in the names before it
        self._lengths = list(dict.fromkeys(lengths))
        useful = [c for c in conjuncts(known) if not _is_a_limit(c)]
        self._simplify(all_of(*useful))
        for _ in range(_MAX_REPLACEMENTS):
            if self.known is False:
                break
            if not (solves and self._solve_equation()) and not self._split_name():
                break
        self.simplifier = Simplifier(self.known, self._values, self._lengths)

    def _simplify(self, known: Condition) -> None:
        """Simplify each fact by those of lower levels, so that no two remove each other."""
        for _ in range(_MAX_ROUNDS):
            before = known
            facts = [(_level(each), each) for each in conjuncts(before)]
            known = all_of(*[each for level, each in facts if level == 0])
            for wanted in (1, 2):
                simplify = Simplifier(known, {}, self._lengths).condition
                known = all_of(known, *[simplify(c) for level, c in facts if level == wanted])
            new = set(conjuncts(known)) - set(conjuncts(before))
            if all(_level(each) == 2 for each in new):
                break
        self.known = known
        self._present = Simplifier(known, {}, self._lengths)
        self._lengths = list(dict.fromkeys(map(self._present.term, self._lengths)))

    def _replace(self, atom: Atom, value: Term, fact: Condition = True) -> None:
        substitution = Replacement({atom.name: value})
        self._values = {name: substitution.term(old) for name, old in self._values.items()}
        self._values[atom.name] = value
        self._lengths = list(map(substitution.term, self._lengths))
        keeps_sign = atom.span[0] < 0 or at_least(value, 0)
        self._simplify(all_of(substitution.condition(self.known), keeps_sign, fact))

    def _solve_equation(self) -> bool:
        """Replace one name that the facts give in terms of others, if there is one."""
        tests = [each.term for each in conjuncts(self.known) if isinstance(each, Test)]
        for term in tests:
            may_be_tight = len(term.parts) == 1 and abs(term.constant) < FAR
            names = _plain_names(term)
            if names and (-term in tests or (may_be_tight and self._present.follows(-term))):
                atom, weight = names[-1]
                self._replace(atom, of_atom(atom) - term * weight)
                return True
        return False

    def _split_name(self) -> bool:
        """Replace one name that is divided by a quotient and a remainder, if there is one."""
        quotients = [a for a in atoms_within(self.known, *self._lengths) if a.operator == "//"]
        for dividend, divisor in sorted([a.operands for a in quotients], key=_degree_of_divisor):
            for atom, weight in _plain_names(dividend):
                if self._is_worth_splitting(atom, divisor):
                    self._split(atom, divisor, dividend * weight)
                    return True
        return False

    def _is_worth_splitting(self, atom: Atom, divisor: Term) -> bool:
        follows, name = self._present.follows, of_atom(atom)
        if atom.name in names_in(divisor) or not follows(divisor - 1):
            return False
        if isinstance(divisor, int) and atom.name.endswith(_REMAINDER):
            return False
        is_small = follows(name) and follows(divisor - name)
        return not is_small

    def _split(self, atom: Atom, divisor: Term, dividend: Term) -> None:
        """Replace a name. One that is a remainder already is divided with the rest of its sum."""
        name = of_atom(atom)
        whole = summed(parts_of(dividend)) if atom.name.endswith(_REMAINDER) else name
        quotient = hidden(atom.name + _QUOTIENT, is_signed=span_of(whole)[0] < 0)
        rest = hidden(atom.name + _REMAINDER)
        self._meanings[str(sole_name(quotient))] = floor_divide(whole, divisor)
        self._meanings[str(sole_name(rest))] = remainder(whole, divisor)
        self._replace(atom, quotient * divisor + rest - (whole - name), at_least(divisor - 1, rest))

    def in_given_names(self, condition: Condition) -> Condition:
        for name, meaning in reversed(self._meanings.items()):
            condition = Replacement({name: meaning}).condition(condition)
        return condition


def _is_a_limit(fact: Condition) -> bool:
    """Return whether a fact only says that a computed length fits 64 bits, which is of no use."""
    return isinstance(fact, Test) and fact.term.constant >= 2**62 and len(names_in(fact)) > 1


def _degree_of_divisor(operands: tuple[Term, ...]) -> int:
    return _degree(operands[1])
