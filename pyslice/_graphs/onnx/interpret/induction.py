"""Finding what a loop carries in each round, by induction on its counter.

A `Guess` says what one carried tensor is in round `i`, and is true of round 0 by the way it is
made. The body is walked on the guesses. They are proved if it gives back what they say of round
`i + 1`, wherever that round runs. A term that it does not give back takes the next of these forms:

| Form | Example |
|---|---|
| It never changes | `batch` |
| It changes by a fixed step | `seq + 2 * i` |
| It is what the body gave back for the last form | `min(i, 8)`, or `batch if i >= 1 else 1` |
| It is not known | |
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Set
from typing import NamedTuple, TypeAlias

from pyslice._graphs.onnx.interpret.facts import Element, Fact
from pyslice._graphs.onnx.interpret.known import TYPICAL_LENGTH, Known, count_cases
from pyslice._graphs.onnx.interpret.outlines import Part, is_same, outline_of
from pyslice._terms.algebra import (
    Condition,
    Polynomial,
    Term,
    all_of,
    any_of,
    at_least,
    choose,
    equal,
    maximum,
    names_in,
    negate,
)
from pyslice._terms.rewriting import Substitution
from pyslice._terms.shortening import shorten

_Slot: TypeAlias = tuple[Part, int]

_MOST_CASES = 2  # A form with more is seldom right, and makes the whole body slow to follow.


class Round(NamedTuple):
    """What one walk of a loop's body has shown."""

    known: Known  # as it was at the body's end
    counter: Polynomial | None  # a Scan has none
    has_next: Condition  # this holds wherever another round follows
    own_names: Set[str]  # the names that were made up in the body, which last for one round

    def at(self, count: Term) -> Substitution:
        """Return the substitution that gives the counter this value."""
        return Substitution(
            dict.fromkeys(() if self.counter is None else self.counter.names, count)
        )

    def leads_to(self, returned: Element, guess: Element) -> bool:
        """Return True only if the body gives back what the guess says of the next round."""
        if not isinstance(returned, int | Polynomial) or not isinstance(guess, int | Polynomial):
            return is_same(returned, guess)
        with contextlib.suppress(ArithmeticError):
            wanted = guess if self.counter is None else self.at(self.counter + 1).term(guess)
            if returned == wanted:
                return True
            return self.known.holds(any_of(negate(self.has_next), equal(returned, wanted)))
        return False


class Guess:
    """What one carried tensor or sequence is in each round. `outline` is in the counter's terms."""

    def __init__(self, initial: Fact) -> None:
        self._initial = self.outline = outline_of(initial)
        self._untried: dict[_Slot, list[Term]] = {}  # for each term that has changed
        self._was_given_back: defaultdict[_Slot, bool] = defaultdict(bool)

    def forget_terms(self) -> None:
        """Keep only the ranks."""
        parts = self.outline.parts
        self.outline = self.outline._replace(parts={k: [None] * len(v) for k, v in parts.items()})

    def forget_ranks(self) -> None:
        self.outline = self.outline._replace(parts={})

    def survives(self, fact: Fact, seen: Round, outer: Known, *, tries_forms: bool) -> bool:
        """Return whether the body gave back the guess as `fact`. If not, make a better one."""
        returned = outline_of(fact).changed(lambda n: None if n.names & seen.own_names else n)
        if self.outline.parts.get("count") == [0] and "any_piece" not in self.outline.parts:
            changing = names_in(seen.counter or 0)
            steady = returned.changed(lambda n: None if n.names & changing else n)
            self._initial = self.outline = self.outline.beside(steady)
        parts: dict[Part, list[Element]] = {}
        is_kept = True
        for part, guesses in self.outline.parts.items():
            results = returned.parts.get(part)
            if results is None or len(results) != len(guesses):
                is_kept = False
                continue
            parts[part] = list(guesses)
            for place, (guess, result) in enumerate(zip(guesses, results, strict=True)):
                if guess is None or seen.leads_to(result, guess):
                    continue
                is_kept, parts[part][place] = False, None
                with contextlib.suppress(ArithmeticError):
                    if tries_forms:
                        parts[part][place] = self._next_form((part, place), result, seen, outer)
        self.outline = self.outline._replace(parts=parts)
        return is_kept

    def _next_form(self, slot: _Slot, result: Element, seen: Round, outer: Known) -> Term | None:
        (part, place), counter = slot, seen.counter
        first = self._initial.parts[part][place]
        if not isinstance(first, int | Polynomial) or not isinstance(result, int | Polynomial):
            return None
        if counter is None or count_cases(result - first) > 2 * _MOST_CASES:
            return None
        if slot not in self._untried:
            lines = [first + step * counter for step in _steps(first, result, seen, outer)]
            self._untried[slot] = lines if part == "values" else [maximum(n, 0) for n in lines]
        if self._untried[slot]:
            form = self._untried[slot].pop(0)
        elif not self._was_given_back[slot]:
            self._was_given_back[slot] = True
            form = choose(at_least(counter, 1), seen.at(counter - 1).term(result), first)
        else:
            return None
        if count_cases(form) > 2 * _MOST_CASES:
            return None
        form = outer.short(form)
        return form if count_cases(form) <= _MOST_CASES else None


def _steps(first: Term, result: Term, seen: Round, outer: Known) -> list[Term]:
    """Return the steps by which a term may change, if there are any that are likely.

    One is that of the first round. Where a slice is clamped, as `y[1:]` is, that is a number on
    all but the shortest inputs, and the number is another.
    """
    change = result - first
    given = all_of(seen.known.given(change, seen.has_next), seen.has_next)
    step = seen.at(0).term(shorten(change, given))
    if count_cases(step):
        outer.is_filled(first)  # An empty tensor often stays empty, where any other grows.
        step = outer.short(step)
    if isinstance(step, int):
        return [step] if step else []
    steps: list[Term] = [step] if outer.span(step)[0] >= 0 and count_cases(step) <= 1 else []
    usual, other = (
        Substitution(dict.fromkeys(step.names, length)).term(step)
        for length in (TYPICAL_LENGTH, 3 * TYPICAL_LENGTH + 1)
    )
    return [*steps, usual] if usual == other != 0 else steps
