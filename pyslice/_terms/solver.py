"""The smallest values at which a condition holds, as Z3 finds them."""

from __future__ import annotations

import _thread
import contextlib
import queue
import threading
import time
from collections.abc import Sequence
from typing import Any, TypeAlias

from pyslice._errors import SliceError
from pyslice._terms.algebra import (
    ANY_LENGTH,
    Atom,
    Condition,
    Join,
    Monomial,
    Ranges,
    Term,
    Test,
    atoms_within,
)

Z3: TypeAlias = Any  # one of Z3's objects, which have no types

# This is in the steps that Z3 counts for its `rlimit`. An ordinary question takes some thousands.
WORK_ALLOWED = 10_000_000
# With a product of names, Z3's numbers grow as it runs, and so does the time of a step. So it
# starts again, with another seed, after this many.
_NONLINEAR_ATTEMPT = 500_000
# A new context of Z3's takes longer to make than most questions do to answer, so the first attempt
# is in a used one. It is short, since what a context has seen before can lead Z3 astray.
_FIRST_ATTEMPT = 100_000

_POLL_SECONDS = 0.02  # not every system wakes a waiting thread for a signal
_MAX_INTERRUPTS = 20

_used_contexts: queue.SimpleQueue[Z3] = queue.SimpleQueue()  # each serves one search at a time


def _import_z3() -> Z3:
    try:
        import z3
    except ImportError as error:
        raise ImportError(
            "this question about expressions needs the z3-solver package: pip install z3-solver",
            name="z3",
        ) from error
    return z3


def _least(atom: Atom) -> int:
    return atom.span[0]


class _Script:
    """A condition in SMT-LIB. Every symbol is made up here, so no user's name becomes code."""

    def __init__(self, condition: Condition, names: Sequence[str]) -> None:
        atoms = atoms_within(condition)
        # A name that occurs both signed and plain is one variable, which is not negative.
        spans = {atom.name: atom.span for atom in sorted(atoms, key=_least) if atom.name}
        every_name = [*names, *sorted(spans.keys() - {*names})]
        self.variables = {name: f"v{place}" for place, name in enumerate(every_name)}
        self.is_linear = True
        self._symbols: dict[Atom, str] = {}
        self._lines: list[str] = []
        for name, variable in self.variables.items():
            low, high = map(self._term, spans.get(name, ANY_LENGTH))
            self._declare(variable, f"(<= {low} {variable} {high})")
        for atom in atoms:
            if atom.operator == "name":
                self._symbols[atom] = self.variables[atom.name]
            else:
                self._symbols[atom] = self._define(f"a{len(self._symbols)}", self._of(atom))
        self.goals = self._goals(names, spans)
        self.text = "\n".join([*self._lines, f"(assert {self._condition(condition)})"])

    def _declare(self, symbol: str, fact: str) -> None:
        self._lines.append(f"(declare-const {symbol} Int)(assert {fact})")

    def _define(self, symbol: str, value: str) -> str:
        self._declare(symbol, f"(= {symbol} {value})")
        return symbol

    def _goals(self, names: Sequence[str], spans: Ranges) -> list[list[str]]:
        """Return lists of symbols, none negative, whose sums are to be made least in this order."""
        sizes, ties = [], []
        for name in names:
            size = variable = self.variables[name]
            is_signed = spans.get(name, ANY_LENGTH)[0] < 0
            if is_signed:
                size = self._define(f"size_{variable}", f"(abs {variable})")
            sizes.append(size)
            if name != names[-1]:  # The sum and the other names settle the size of the last.
                ties.append([size])
            if is_signed:
                ties.append([self._define(f"minus_{variable}", f"(ite (< {variable} 0) 1 0)")])
        return [sizes, *ties] if names else []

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
        self.is_linear = False
        return f"(ite (< {b} 0) ({sign} 0 ({function} (- {a}) (- {b}))) {plain})"

    def _term(self, term: Term) -> str:
        if isinstance(term, int):
            return str(term) if term >= 0 else f"(- {-term})"
        parts = [f"(* {self._term(weight)} {self._product(m)})" for m, weight in term.parts]
        return f"(+ {' '.join(parts)} {self._term(term.constant)})"

    def _product(self, monomial: Monomial) -> str:
        """Write a product. A factor that is 0 or 1 becomes a choice, which keeps it linear."""
        first, *rest = sorted(monomial, key=lambda atom: atom.span != (0, 1))
        if not rest:
            return self._symbols[first]
        self.is_linear &= first.span == (0, 1)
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
    """The solver's work that is left for a user's question, however many searches that takes."""

    def __init__(self, steps: int | None = None) -> None:
        self.left = self._steps = WORK_ALLOWED if steps is None else steps

    def spent(self) -> SliceError:
        """Return the error for a question that this budget was too small for."""
        return SliceError(
            f"undecidable: the solver found no answer in the {self._steps:,} steps allowed. That "
            "can happen where names are multiplied or divided; bind some, or give them ranges",
            "undecidable",
        )


class _Search:
    """One search for the smallest values of some names.

    Python handles a signal only between the main thread's instructions, and drops an exception that
    lands in one of Z3's finalizers. So the main thread leaves Z3 to another thread, and waits.
    """

    def __init__(
        self, condition: Condition, names: Sequence[str], budget: Budget, *, takes_any: bool = False
    ) -> None:
        self._z3 = _import_z3()
        self._script = _Script(condition, names)
        if takes_any:
            self._script.goals.clear()
        self._names, self._budget = names, budget
        self._settled: list[tuple[Sequence[str], int]] = []  # some symbols, and their least sum
        self._solver: Z3 = None
        self._attempts = self._counted = 0
        self._is_cancelled = False
        # Unlike an Event or a Thread, a SimpleQueue is left whole by a KeyboardInterrupt.
        self._outcome = queue.SimpleQueue[dict[str, int] | BaseException | None]()

    def run(self) -> dict[str, int] | None:
        try:
            self._start()
            while True:
                with contextlib.suppress(queue.Empty):
                    outcome = self._outcome.get(timeout=_POLL_SECONDS)
                    break
        except BaseException:
            self._cancel()
            raise
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def _start(self) -> None:
        if threading.current_thread() is threading.main_thread():
            with contextlib.suppress(RuntimeError):  # there may be no thread to be had, as at exit
                _thread.start_new_thread(self._work, ())
                return
        self._work()

    def _cancel(self) -> None:
        """Z3 forgets an interrupt that comes just before a check, so it is repeated."""
        self._is_cancelled = True
        for _ in range(_MAX_INTERRUPTS):
            if (solver := self._solver) is None:
                return
            solver.interrupt()
            time.sleep(_POLL_SECONDS)

    def _work(self) -> None:
        outcome: dict[str, int] | BaseException | None
        try:
            outcome = self._smallest()
        except BaseException as error:
            outcome = error
        context = None if self._solver is None else self._solver.ctx
        self._solver = None
        if context is not None and self._attempts == 1 and not self._is_cancelled:
            _used_contexts.put(context)
        self._outcome.put(outcome)

    def _smallest(self) -> dict[str, int] | None:
        best = self._solve()
        if best is None:
            return None
        for goal in self._script.goals:
            low = 0
            while low < (high := sum(best[symbol] for symbol in goal)):
                tried = min(2 * low + 1, (low + high) // 2)  # most answers are small
                found = self._solve(goal, tried)
                best, low = (best, tried + 1) if found is None else (found, low)
            self._settled.append((goal, high))
            self._solver.add(self._sum(goal) == high)
        return {name: best[self._script.variables[name]] for name in self._names}

    def _sum(self, symbols: Sequence[str]) -> Z3:
        variables = [self._z3.Int(symbol, self._solver.ctx) for symbol in symbols]
        return self._z3.Sum(variables) if variables[1:] else variables[0]

    def _begin_attempt(self) -> None:
        try:
            context = self._z3.Context() if self._attempts else _used_contexts.get_nowait()
        except queue.Empty:
            context = self._z3.Context()
        self._solver = self._z3.SimpleSolver(ctx=context)
        # With `ctrl_c`, Z3 would take the signal from the whole process.
        self._solver.set(ctrl_c=False, random_seed=max(self._attempts - 1, 0))
        self._solver.from_string(self._script.text)
        self._solver.add([self._sum(goal) == total for goal, total in self._settled])
        self._attempts, self._counted = self._attempts + 1, self._count()

    def _count(self) -> int:
        """Return the steps that the context has ever taken. Z3 may report only the low 32 bits."""
        return int(self._solver.statistics().get_key_value("rlimit count"))

    def _allowance(self) -> int:
        later = WORK_ALLOWED if self._script.is_linear else _NONLINEAR_ATTEMPT
        return min(self._budget.left, _FIRST_ATTEMPT if self._attempts == 1 else later)

    def _solve(self, goal: Sequence[str] = (), most: int = 0) -> dict[str, int] | None:
        """Return values at which the condition holds and the goal has at most this sum."""
        while self._budget.left > 0:
            if self._solver is None:
                self._begin_attempt()
            if self._is_cancelled:
                break
            allowed = self._allowance()
            self._solver.set(rlimit=allowed)
            answer = self._solver.check([self._sum(goal) <= most] if goal else [])
            if answer == self._z3.unknown:
                self._budget.left -= allowed
                self._solver = None
                continue
            before, self._counted = self._counted, self._count()
            self._budget.left -= (self._counted - before) % 2**32
            if answer == self._z3.unsat:
                return None
            model = self._solver.model()
            symbols = {self._script.variables[n] for n in self._names}.union(*self._script.goals)
            return {each: model.eval(self._sum([each]), True).as_long() for each in symbols}
        raise self._budget.spent()


def is_possible(condition: Condition, budget: Budget) -> bool:
    return smallest(condition, [], budget) is not None


def some_values(
    condition: Condition, names: Sequence[str], budget: Budget
) -> dict[str, int] | None:
    """Return any values of the names at which the condition holds, or None if there are none."""
    if isinstance(condition, bool):
        return smallest(condition, names, budget)
    return _Search(condition, names, budget, takes_any=True).run()


def smallest(condition: Condition, names: Sequence[str], budget: Budget) -> dict[str, int] | None:
    """Return values of the names at which the condition holds, or None if there are none.

    Their absolute values have the least sum. Of such values they are the first in the order of
    `names`, where each name counts 0, 1, -1, 2, -2 and so on.
    """
    if isinstance(condition, bool):
        return dict.fromkeys(names, 0) if condition else None
    return _Search(condition, names, budget).run()
