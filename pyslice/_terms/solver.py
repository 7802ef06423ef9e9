"""The smallest values at which a condition holds, as Z3 finds them."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from typing import Any

from pyslice._errors import SliceError
from pyslice._terms.algebra import (
    LONGEST,
    Atom,
    Condition,
    Join,
    Monomial,
    Term,
    Test,
    atoms_within,
    names_in,
)

SECONDS_ALLOWED = 10

_per_thread = threading.local()  # a context of Z3's is not safe to share


def _import_z3() -> Any:
    try:
        import z3
    except ImportError as error:
        raise ImportError(
            "this question about expressions needs the z3-solver package: "
            "pip install 'pyslice[solver]'",
            name="z3",
        ) from error
    return z3


class _Script:
    """A condition in SMT-LIB. Every symbol is made up here, so no user's name becomes code."""

    def __init__(self, condition: Condition, names: Sequence[str]) -> None:
        self.variables = {name: f"v{place}" for place, name in enumerate(names)}
        self._symbols: dict[Atom, str] = {}
        lines = [
            f"(declare-const {v} Int)(assert (<= 0 {v} {LONGEST}))" for v in self.variables.values()
        ]
        for atom in atoms_within(condition):
            if atom.operator == "name":
                self._symbols[atom] = self.variables[atom.name]
            else:
                symbol = f"a{len(self._symbols)}"
                lines.append(f"(declare-const {symbol} Int)(assert (= {symbol} {self._of(atom)}))")
                self._symbols[atom] = symbol
        self.text = "\n".join([*lines, f"(assert {self._condition(condition)})"])

    def _of(self, atom: Atom) -> str:
        a, *rest = map(self._term, atom.operands)
        if atom.operator == "if":
            return f"(ite {self._condition(atom.condition)} {a} {rest[0]})"
        if atom.operator in ("min", "max"):
            for b in rest:
                order = "<" if atom.operator == "min" else ">"
                a = f"(let ((x {a}) (y {b})) (ite ({order} x y) x y))"
            return a
        # SMT-LIB rounds as Python does only for a positive divisor.
        (b,) = rest
        function, sign = ("div", "+") if atom.operator == "//" else ("mod", "-")
        plain = f"({function} {a} {b})"
        if isinstance(atom.operands[1], int):
            return plain
        return f"(ite (< {b} 0) ({sign} 0 ({function} (- {a}) (- {b}))) {plain})"

    def _term(self, term: Term) -> str:
        if isinstance(term, int):
            return str(term) if term >= 0 else f"(- {-term})"
        parts = [f"(* {self._term(weight)} {self._product(m)})" for m, weight in term.parts]
        return f"(+ {' '.join(parts)} {self._term(term.constant)})"

    def _product(self, monomial: Monomial) -> str:
        """A factor that is 0 or 1 is a choice, which keeps the question linear."""
        first, *rest = sorted(monomial, key=lambda atom: atom.span != (0, 1))
        if not rest:
            return self._symbols[first]
        form = "(ite (= {} 1) {} 0)" if first.span == (0, 1) else "(* {} {})"
        return form.format(self._symbols[first], self._product(tuple(rest)))

    def _condition(self, condition: Condition) -> str:
        if isinstance(condition, Join):
            parts = " ".join(map(self._condition, condition.parts))
            return f"({'and' if condition.needs_all else 'or'} {parts})"
        if isinstance(condition, Test):
            return f"(>= {self._term(condition.term)} 0)"
        return "true" if condition else "false"


class Budget:
    """The solver's time that is left for a user's question, however many checks that takes."""

    def __init__(self) -> None:
        self._seconds: float = SECONDS_ALLOWED

    def check(self, solver: Any, *more: Any) -> Any:
        if self._seconds <= 0:
            raise _undecidable()
        solver.set("timeout", int(self._seconds * 1000) + 1)
        start = time.monotonic()
        answer = solver.check(*more)
        self._seconds -= time.monotonic() - start
        return answer


def _undecidable() -> SliceError:
    return SliceError(
        f"undecidable: the solver found no answer in the {SECONDS_ALLOWED} seconds allowed. That "
        "can happen where names are multiplied or divided; bind some, or give them ranges",
        "undecidable",
    )


class _Search:
    def __init__(self, condition: Condition, names: Sequence[str], budget: Budget) -> None:
        z3 = self._z3 = _import_z3()
        if not hasattr(_per_thread, "context"):
            _per_thread.context = z3.Context()
        script = _Script(condition, [*names, *sorted(names_in(condition) - {*names})])
        self._solver = z3.SimpleSolver(ctx=_per_thread.context)
        self._solver.from_string(script.text)
        self._variables = [z3.Int(script.variables[n], _per_thread.context) for n in names]
        self._budget = budget

    def solve(self, *more: Any) -> list[int] | None:
        answer = self._budget.check(self._solver, *more)
        if answer == self._z3.unknown:
            if "interrupted from keyboard" in self._solver.reason_unknown():
                raise KeyboardInterrupt
            raise _undecidable()
        if answer == self._z3.unsat:
            return None
        model = self._solver.model()
        return [model.eval(v, model_completion=True).as_long() for v in self._variables]

    def least(self, places: Sequence[int], best: list[int]) -> list[int]:
        """Lowers the sum of these variables as far as it goes, and holds it there."""
        total = self._z3.Sum([self._variables[place] for place in places])
        low = 0
        while low < (high := sum(best[place] for place in places)):
            tried = min(2 * low + 1, (low + high) // 2)  # most answers are small
            found = self.solve(total <= tried)
            best, low = (best, tried + 1) if found is None else (found, low)
        self._solver.add(total == high)
        return best


def is_possible(condition: Condition, budget: Budget) -> bool:
    if isinstance(condition, bool):
        return condition
    return _Search(condition, [], budget).solve() is not None


def smallest(condition: Condition, names: Sequence[str], budget: Budget) -> dict[str, int] | None:
    """The values of the names with the least sum, and of those the first in order; or None."""
    if isinstance(condition, bool):
        return dict.fromkeys(names, 0) if condition else None
    search = _Search(condition, names, budget)
    best = search.solve()
    if best is None:
        return None
    places = range(len(names))
    for group in (places, *([place] for place in places[:-1])) if names else ():
        best = search.least(group, best)
    return dict(zip(names, best, strict=True))
