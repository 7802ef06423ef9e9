"""The conditions on the inputs' dims under which a model runs, and whether `dims` can meet them.

One pass gathers the needs, given that no dim of the first input is 0. An empty tensor takes other
paths through a model, so each of those dims then gets a pass of its own in which it is the first
that is 0. Most of these end at an early node, which is then the one that needs `seq >= 1`.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pyslice._graphs.onnx.audit.needs.gathering import (
    Gatherer,
    Need,
    NeverRunsError,
    Unsettled,
    is_intricate,
)
from pyslice._graphs.onnx.audit.sizes import Values, all_at_least, example_of, inside
from pyslice._graphs.onnx.interpret.lengths import (
    LengthNames,
    dim_spellings,
    formula_of,
    input_axes,
)
from pyslice._graphs.onnx.interpret.walk import Walk
from pyslice._graphs.onnx.resolver import Model, Node
from pyslice._graphs.onnx.widths import MAX_LENGTH
from pyslice._terms.algebra import (
    Condition,
    Join,
    Ranges,
    Term,
    all_of,
    any_of,
    at_least,
    conjuncts,
    is_defined,
    named,
    names_in,
    negate,
    within,
)
from pyslice._terms.periodic import Cycle, plain_forms
from pyslice._terms.printing import condition_text
from pyslice._terms.rewriting import Substitution
from pyslice._terms.shortening import holds, shorten_conditions

_ANY = (0, MAX_LENGTH)
_MOST_FILLED = 6  # dims that get a pass of their own


class Requirement(NamedTuple):
    """One condition, with the node that imposes it."""

    condition: Condition
    text: str  # the condition as Python
    node: Node
    # Where this holds, the node gets past a broken condition by accident: a length that has shrunk
    # to 1 is broadcast, or an empty tensor is not checked.
    accident: Condition
    unless: str  # that as Python, or empty if there is none


class Breach(NamedTuple):
    """A requirement that none of the sizes in `dims` meets, with one of those sizes."""

    requirement: Requirement
    example: Values


class Requirements(NamedTuple):
    conditions: list[Requirement]
    unsettled: list[Unsettled]
    breaches: list[Breach]


def requirements_of(model: Model, limits: Ranges) -> Requirements:
    """Return where the model runs, whatever `limits` are, and the conditions that they rule out."""
    graph = model.proto.graph
    names = LengthNames(graph, limits)
    first = input_axes(graph).get(graph.input[0].name, ()) if graph.input else ()
    filled = [*dict.fromkeys(n for n in first if isinstance(n, str))][:_MOST_FILLED]
    # An input is followed as a number only if it has a range, so it keeps one.
    free = {name: _ANY for name in limits if name not in names.dims}
    needs, unsettled = _on_every_size(model, free, filled)
    if unsettled and limits != free:
        needs += _within_limits(model, limits, filled, unsettled)
    formulas = {k: term for k in names.dims if (term := formula_of(k, names.inputs)) is not None}
    needs, stated = _with_formulas(needs, formulas)
    spellings = {name: key for key, name in dim_spellings(graph).items() if key.isidentifier()}

    def requirement(need: Need, others: Sequence[Need]) -> Requirement:
        accident = _accidents(need, [each.condition for each in others], filled)
        accident = all_of(is_defined(accident), accident)
        unless = _text(accident, spellings) if accident else ""
        condition = _guarded(need.condition)
        return Requirement(condition, _text(condition, spellings), need.node, accident, unless)

    kept = _without_implied(needs)
    conditions = [requirement(need, [each for each in kept if each is not need]) for need in kept]
    checked = [*conditions, *[requirement(need, ()) for need in stated]]
    return Requirements(conditions, unsettled, [*_breaches(checked, limits)])


def _on_every_size(
    model: Model, free: Ranges, filled: Sequence[str]
) -> tuple[list[Need], list[Unsettled]]:
    """Return the needs of the main pass and of those on empty inputs, and what they left open."""
    found = _gather(model, free, filled)
    needs, unsettled = _without_implied(found.standing_needs()), [*found.unsettled.values()]
    for place, name in enumerate(filled):
        if _implies([need.condition for need in needs], at_least(named(name), 1)):
            continue
        empty = _gather(model, {**free, name: (0, 0)}, filled[:place], filled[place + 1 :])
        needs += [*_needs_at_zero(name, empty, needs)]
        if not empty.fails and not found.unsettled:
            for node, reason in empty.unsettled.values():
                unsettled.append(Unsettled(node, f"where {name} is 0, {reason}"))
    by_node: dict[str, Unsettled] = {}
    for each in unsettled:
        by_node.setdefault(each.node.label, each)
    return needs, [*by_node.values()]


def _within_limits(
    model: Model, limits: Ranges, filled: Sequence[str], unsettled: Sequence[Unsettled]
) -> Iterator[Need]:
    """Yield what the unsettled nodes need inside `dims`, where a float may be known to be exact."""
    outside = negate(within({name: span for name, span in limits.items() if span != _ANY}))
    labels = {each.node.label for each in unsettled}
    for need in _gather(model, limits, [name for name in filled if name not in limits]).needs:
        if need.node.label in labels:
            yield need._replace(condition=any_of(need.condition, outside))


def _guarded(condition: Condition) -> Condition:
    """Return the condition in a form that never divides by 0. Where it would, it says nothing."""
    return any_of(negate(is_defined(condition)), condition)


def _text(condition: Condition, spellings: Mapping[str, str]) -> str:
    """Return a condition as Python, with `a <= n <= b` and `n in (a, b, c)` where they fit."""
    text = condition_text(condition, spellings.__getitem__)
    text = re.sub(r"(^|(?<=or ))([\w %]+) >= (\d+) and \2 <= (\d+)\b", r"\3 <= \2 <= \4", text)
    if listed := re.fullmatch(r"([\w %]+) == \d+( or \1 == \d+)+", text):
        numbers = sorted(map(int, re.findall(r"== (\d+)", text)))
        return f"{listed[1]} in {tuple(numbers)}"
    return text


def _gather(
    model: Model, limits: Ranges, filled: Sequence[str], spare: Sequence[str] = ()
) -> Gatherer:
    known = Gatherer(limits, LengthNames(model.proto.graph, limits).inputs, filled, {*spare})
    with contextlib.suppress(NeverRunsError):
        Walk(model, known, every_result=True)
    return known


def _needs_at_zero(name: str, empty: Gatherer, others: Sequence[Need]) -> Iterator[Need]:
    """Yield what a pass in which the name is 0 adds to the other needs."""
    is_filled = at_least(named(name), 1)
    if empty.fails:
        yield Need(is_filled, empty.needs[-1].node)
        return
    at_zero = [_at(_guarded(need.condition), {name: 0}) for need in others]
    for need in _without_implied(empty.needs):
        if _implies(at_zero, need.condition):
            continue
        # One that divides by a length is too intricate for an input that holds nothing.
        if is_defined(need.condition) is not True or _implies(at_zero, negate(need.condition)):
            yield Need(is_filled, need.node)
        else:
            yield need._replace(condition=any_of(is_filled, need.condition))


def _at(condition: Condition, values: Mapping[str, Term]) -> Condition:
    """Return the condition at these values. It is False if it divides by 0 there."""
    try:
        return Substitution(values).condition(condition)
    except ZeroDivisionError:
        return False


def _implies(conditions: Sequence[Condition], goal: Condition) -> bool:
    names = names_in(goal)
    conditions = [_guarded(c) for c in conditions if names_in(c) <= names or not is_intricate(c)]
    if len(names) == 1:
        own = [each for each in conditions if names_in(each) == names]
        plain = plain_forms(any_of(goal, negate(all_of(*own))), _ANY, Cycle())
        if plain is not None and not plain[0]:
            return True
    given = all_of(*conditions, within(dict.fromkeys(names, _ANY)))
    return given is False or holds(goal, given)


def _with_formulas(
    needs: Sequence[Need], formulas: Mapping[str, Term]
) -> tuple[list[Need], list[Need]]:
    """Set apart the needs that a dim's name already states, such as that a mask is `past + seq`.

    A name that no need bears out stays a name of its own, since exporters also write wrong ones.
    """
    stated = [
        need
        for need in needs
        if names_in(need.condition) & formulas.keys() and holds(_at(need.condition, formulas))
    ]
    borne_out = {k: formulas[k] for k in names_in(*[n[0] for n in stated]) if k in formulas}
    return [
        Need(_at(need.condition, borne_out), need.node, _at(need.unless, borne_out))
        for need in needs
        if need not in stated
    ], stated


def _alternatives(condition: Condition) -> Sequence[Condition]:
    is_choice = isinstance(condition, Join) and not condition.needs_all
    return condition.parts if isinstance(condition, Join) and is_choice else [condition]


def _without_implied(needs: Sequence[Need]) -> list[Need]:
    """Return the needs that the others do not imply."""
    kept: list[Need] = []
    for need in reversed(needs):  # most give way to a later one, so this keeps the lists short
        if not _follows(need, kept):
            kept.insert(0, need)
    for need in [*kept]:
        if _follows(need, kept):
            kept.remove(need)
    return kept


def _follows(need: Need, needs: Sequence[Need]) -> bool:
    names = names_in(need.condition)
    near = [each[0] for each in needs if each is not need and names & names_in(each.condition)]
    return bool(near) and _implies(near, need.condition) and not _implies(near, False)


def _accidents(need: Need, others: Sequence[Condition], filled: Sequence[str]) -> Condition:
    """Return where the node overlooks its need, among the sizes that the other nodes accept."""
    names = names_in(need.condition, need.unless)
    known = [each for each in others if names_in(each) <= names]
    known += [at_least(named(name), 1) for name in filled if name in names]
    broken = [*known, negate(need.condition)]
    found = []
    for each in _alternatives(need.unless):
        if not _implies(broken, negate(each)):
            given = all_of(*broken, within(dict.fromkeys(names, _ANY)))
            plain = plain_forms(all_of(each, negate(need.condition)), (1, MAX_LENGTH), Cycle())
            short = plain[0] if plain else shorten_conditions(each, given)
            found.append(all_of(*short) if short else each)
    return any_of(*[a for a in found if not any(_is_narrower(a, b) for b in found)])


def _is_narrower(a: Condition, b: Condition) -> bool:
    return a != b and _implies([a], b) and not _implies([b], a)


def _breaches(requirements: Sequence[Requirement], limits: Ranges) -> Iterator[Breach]:
    """Yield each requirement that no size within the limits meets, along with those before it."""
    fixed = {name: low for name, (low, high) in limits.items() if low == high}
    met: list[Condition] = [*conjuncts(within(limits))]
    for requirement in requirements:
        condition, names = requirement.condition, names_in(requirement.condition)
        rest = _at(condition, fixed)
        if not _implies(met, negate(rest)):
            met.append(rest)
            continue
        there = all_of(inside(limits, condition, requirement.accident), negate(condition))
        filled = all_of(there, all_at_least(1, names))
        cases = all_of(filled, negate(requirement.accident)), filled, there
        yield Breach(requirement, next(filter(None, map(example_of, cases)), {}))
