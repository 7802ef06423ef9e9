"""Following a Loop or a Scan: what its body gets, how often it runs, and what comes out.

The body is walked on guesses until `induction` has proved them. Those walks are trials, of which
nothing is kept. It is then walked once more, for good.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pyslice._graphs.onnx.interpret.facts import Fact, NodeFacts, PartialLengths
from pyslice._graphs.onnx.interpret.folding import filled
from pyslice._graphs.onnx.interpret.induction import Guess, Round
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.outlines import Outline, either, outline_of
from pyslice._graphs.onnx.interpret.rules import RULE_FAILURES
from pyslice._graphs.onnx.interpret.subgraphs import Place, Walker, condition_of, single_term
from pyslice._graphs.onnx.resolver import Graph, Node
from pyslice._graphs.onnx.widths import MAX_LENGTH
from pyslice._terms.algebra import (
    Condition,
    Polynomial,
    Term,
    Test,
    all_of,
    any_of,
    at_least,
    choose,
    conjuncts,
    floor_divide,
    maximum,
    minimum,
    names_in,
    negate,
)
from pyslice._terms.shortening import shorten_conditions

if TYPE_CHECKING:
    from onnx import ValueInfoProto

_INT64, _BOOL = 7, 9
# The trials of nested loops multiply. This is how many may try new forms, at each depth. In a loop
# that lies deeper, no carried rank is followed.
_TRIALS_WITH_FORMS = (7, 4, 1)
_TRIALS_WITHOUT = 2  # after these, every carried term is given up, and then every rank


@dataclass(frozen=True)
class Loop:
    """A Loop or a Scan node, in one form."""

    body: Graph
    initial: Sequence[Fact]  # what is carried, before the first round; a Loop's condition is first
    elements: Sequence[Fact] = ()  # one of each input that a Scan reads
    most: Term | None = None  # its trip count, if it has one that is known
    entry: Condition = True  # this holds wherever the first round runs
    is_settled: bool = True  # no data has a say in `most` or in `entry`
    is_scan: bool = False
    has_condition: bool = False  # without one, only onnxruntime heeds that of the body
    output_axes: Sequence[int] = ()  # the other results are stacked on these, or else on axis 0


def _single(element_type: int, item: ValueInfoProto, default: Fact | None = None) -> Fact:
    """Return a Loop's counter or its condition. onnxruntime gives it the rank that is declared."""
    declared = item.type.tensor_type
    if not declared.HasField("shape") and default is not None and default.shape != ():
        return Fact(element_type)
    return Fact(element_type, (1,) if declared.shape.dim else ())


def _read_loop_node(call: NodeFacts, body: Graph) -> Loop:
    count, test = (call.fact(index) if call.has(index) else None for index in (0, 1))
    most = None if count is None else single_term(count)
    starts = True if test is None else condition_of(test)
    goes_on = _single(_BOOL, body.proto.input[1], test)
    return Loop(
        body,
        [
            goes_on if goes_on.shape is None else filled(goes_on, 1),
            *[fact or Fact() for fact in call.inputs[2:]],
        ],
        most=most,
        entry=all_of(starts is None or starts, most is None or at_least(most, 1)),
        is_settled=starts is not None and (count is None or most is not None),
        has_condition=test is not None,
    )


def _read_scan_node(call: NodeFacts, body: Graph) -> Loop:
    count, get = call.attributes["num_scan_inputs"], call.attributes.get
    facts = [fact or Fact() for fact in call.inputs]
    if call.opset < 9 or not 1 <= count <= len(facts):  # opset 8 had a batch axis
        raise LookupError
    elements, rounds = [], None
    for fact, axis in zip(facts[-count:], get("scan_input_axes") or [0] * count, strict=True):
        if fact.shape is None:
            elements.append(Fact(fact.element_type))
            continue
        dims = list(fact.shape)
        rounds = dims.pop(axis)
        elements.append(Fact(fact.element_type, tuple(dims)))
    return Loop(
        body,
        facts[:-count],
        elements,
        most=rounds,
        entry=rounds is None or at_least(rounds, 1),
        is_settled=rounds is not None,
        is_scan=True,
        output_axes=get("scan_output_axes", ()),
    )


def read_loop(call: NodeFacts, body: Graph) -> Loop | None:
    """Return the node as a Loop, or None unless it is a Loop or a Scan that fits this body."""
    try:
        read = {"Loop": _read_loop_node, "Scan": _read_scan_node}[call.op_type]
        loop = read(call, body)
    except RULE_FAILURES:
        return None
    takes = len(loop.initial) + len(loop.elements) + (0 if loop.is_scan else 1)
    return loop if len(body.inputs) == takes and len(body.outputs) >= len(loop.initial) else None


def _count_rounds(loop: Loop, goes_on: Condition, seen: Round) -> Term | None:
    """Return how often a body runs that runs at all. It asks for another round where `goes_on`."""
    limits = [] if loop.most is None else [loop.most]
    steady = []
    for each in conjuncts(goes_on):
        if seen.counter is None or not names_in(each) & seen.counter.names:
            steady.append(each)
            continue
        if not isinstance(each, Test):
            return None
        room = seen.at(0).term(each.term)
        step = room - seen.at(1).term(each.term)
        if not isinstance(step, int) or step < 1 or each.term != room - step * seen.counter:
            return None
        limits.append(maximum(floor_divide(room, step) + 2, 1))
    return choose(all_of(*steady), minimum(*limits), 1) if limits else None


class LoopWalk:
    """The walks of one loop's body. Call `results` once."""

    def __init__(self, walk: Walker, node: Node, call: NodeFacts, loop: Loop, outer: Place) -> None:
        self._walk, self._node, self._call, self._loop = walk, node, call, loop
        self._place = replace(outer, loops=outer.loops + 1)
        self._guesses = [Guess(fact) for fact in loop.initial]
        self._running: Condition = True  # a guess too: what the condition says of each round
        self._counter: Polynomial | None = None
        if not loop.is_scan:
            self._counter = walk.lengths.counter(loop.body.inputs[0].name, call.label)

    def results(self) -> list[Fact]:
        """Walk the body, and return the facts for the node's outputs."""
        loop, known = self._loop, self._call.known
        is_certain = self._prove_guesses()
        results, seen = self._walk_body(is_certain=is_certain)
        rounds = self._rounds(self._goes_on(results, seen), seen)
        returned, gathered = results[: len(loop.initial)], results[len(loop.initial) :]
        if gathered and rounds is not None:  # With no round, the shapes of these are made up.
            known.assume_long_enough(loop.entry)
        runs = loop.entry if loop.is_settled or loop.entry is False else None
        if runs is not None and known.holds(runs):
            runs = True
        rounds = None if rounds is None else known.short(rounds)
        outlines = [
            either(known, runs, _in_last_round(fact, rounds, seen, known), outline_of(first))
            for fact, first in zip(returned, loop.initial, strict=True)
        ]
        for place, fact in enumerate(gathered):
            dims = self._stacked(place, fact, rounds, seen, always_runs=runs is True)
            outlines.append(
                Outline(fact.element_type, False, {} if dims is None else {"shape": [*dims]})
            )
        outputs = zip(self._node.outputs, outlines[0 if loop.is_scan else 1 :], strict=False)
        return [self._walk.fact_of(self._call, value, outline) for value, outline in outputs]

    def _prove_guesses(self) -> bool:
        """Improve the guesses until they are proved. Return whether they say which rounds run."""
        depth, outer = self._place.loops, self._call.known
        if depth <= len(_TRIALS_WITH_FORMS):
            with_forms = _TRIALS_WITH_FORMS[depth - 1]
            for trial in range(with_forms + _TRIALS_WITHOUT + 1):
                if trial == with_forms + _TRIALS_WITHOUT:
                    for guess in self._guesses:
                        guess.forget_terms()
                with self._walk.trial():
                    results, seen = self._walk_body(is_certain=False)
                tries_forms = trial < with_forms
                verdicts = [
                    guess.survives(fact, seen, outer, tries_forms=tries_forms)
                    for guess, fact in zip(self._guesses, results, strict=False)
                ]
                goes_on = self._goes_on(results, seen)
                running = self._guess_running(goes_on, seen) if tries_forms else True
                is_tight = self._says_the_same(goes_on, seen)
                if all(verdicts) and (is_tight or running is self._running is True):
                    return is_tight and self._rounds(goes_on, seen) is not None
                self._running = running
        self._running = True
        for guess in self._guesses:
            guess.forget_ranks()
        return False

    def _walk_body(self, *, is_certain: bool) -> tuple[list[Fact], Round]:
        """Walk the body on the guesses. Return its results, and what they show."""
        walk, loop, counter = self._walk, self._loop, self._counter
        names_before = len(walk.lengths.origins)
        in_range = counter is None or loop.most is None or at_least(loop.most - 1, counter)
        with walk.supposing(all_of(loop.entry, in_range, self._running), is_certain=is_certain):
            call, values, inputs = replace(self._call, known=walk.known), loop.body.inputs, []
            if counter is not None:
                inputs.append(filled(_single(_INT64, loop.body.proto.input[0]), counter))
            for value, guess in zip(values[len(inputs) :], self._guesses, strict=False):
                inputs.append(walk.fact_of(call, value, guess.outline))
            results = walk.visit_body(loop.body, self._place, [*inputs, *loop.elements])
            known = walk.known.copy()
        seen = Round(known, counter, True, walk.lengths.made_since(names_before))
        if counter is None:
            return results, seen
        goes_on = self._goes_on(results, seen) if loop.has_condition else None
        is_next_in_range = seen.at(counter + 1).condition(in_range)
        return results, seen._replace(has_next=all_of(is_next_in_range, goes_on is None or goes_on))

    def _goes_on(self, results: Sequence[Fact], seen: Round) -> Condition | None:
        """Return where the body asks for another round, or None if that is not known."""
        if self._loop.is_scan:
            return True
        asked = condition_of(results[0])
        if asked is None or names_in(asked) & seen.own_names:
            return None
        with contextlib.suppress(ArithmeticError):
            short = all_of(*shorten_conditions(asked, seen.known.given(asked)))
            return short if self._loop.has_condition or short is True else None
        return None

    def _guess_running(self, goes_on: Condition | None, seen: Round) -> Condition:
        """Return what holds in each round, because the round before it asked for another."""
        if goes_on is None or self._counter is None:
            return True
        with contextlib.suppress(ArithmeticError):
            was_asked = seen.at(self._counter - 1).condition(goes_on)
            at_first = seen.at(0).condition(was_asked)
            if self._call.known.holds(any_of(negate(self._loop.entry), at_first)):
                return was_asked
            return any_of(at_least(0, self._counter), was_asked)
        return True

    def _says_the_same(self, goes_on: Condition | None, seen: Round) -> bool:
        """Return True only if the next round is `_running` exactly where the body asks for it."""
        if goes_on is None or self._counter is None:
            return goes_on is True
        with contextlib.suppress(ArithmeticError):
            guessed = seen.at(self._counter + 1).condition(self._running)
            pairs = ((guessed, goes_on), (goes_on, guessed))
            return all(seen.known.holds(any_of(negate(a), b)) for a, b in pairs)
        return False

    def _rounds(self, goes_on: Condition | None, seen: Round) -> Term | None:
        """Return how often the body runs, if that is known."""
        if self._loop.entry is False:
            return 0
        if goes_on is None or not self._loop.is_settled:
            return None
        with contextlib.suppress(ArithmeticError):
            if (count := _count_rounds(self._loop, goes_on, seen)) is not None:
                rounds = self._call.known.choose(self._loop.entry, count, 0)
                return None if self._call.known.span(rounds)[0] > MAX_LENGTH else rounds
        return None

    def _stacked(
        self, place: int, fact: Fact, rounds: Term | None, seen: Round, *, always_runs: bool
    ) -> PartialLengths | None:
        """Return the dims of a result that is gathered from all the rounds.

        If the body never runs, onnxruntime makes that shape up from what the body declares.
        """
        loop = self._loop
        if fact.shape is None:
            return None
        changing = names_in(seen.counter or 0) | seen.own_names
        dims = [None if names_in(n) & changing else n for n in fact.shape]
        if None in dims:
            self._call.known.cannot_tell("what it gathers must have one shape in all rounds")
        if not always_runs:
            kind = loop.body.proto.output[len(loop.initial) + place].type
            declared = self._walk.lengths.declared(kind)
            if loop.is_scan or declared is None or len(declared) != len(dims):
                return None
            numbers = [dim.dim_value or None for dim in kind.tensor_type.shape.dim]
            dims = [n if n == number else None for n, number in zip(dims, numbers, strict=True)]
        axis = loop.output_axes[place] if place < len(loop.output_axes) else 0
        dims.insert(axis % (len(dims) + 1), rounds)
        return dims


def _in_last_round(returned: Fact, rounds: Term | None, seen: Round, known: Known) -> Outline:
    """Return what the body gives back in its last round, in the names that outlast the loop."""

    def at_the_end(term: Polynomial) -> Term | None:
        if term.names & seen.own_names:
            return None
        if not term.names & names_in(seen.counter or 0):
            return term
        with contextlib.suppress(ArithmeticError):
            return None if rounds is None else known.short(seen.at(rounds - 1).term(term))
        return None

    return outline_of(returned).changed(at_the_end)
