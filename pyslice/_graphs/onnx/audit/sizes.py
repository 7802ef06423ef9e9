"""The input sizes at which a model is judged, and the search for one at which something is so.

An error or a warning about some sizes is reported only if the search finds one of them. That size
is the finding's example.
"""

from __future__ import annotations

import bisect
import functools
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from pyslice._graphs.onnx.interpret.lengths import LengthNames
from pyslice._graphs.onnx.resolver import Graph
from pyslice._graphs.onnx.widths import MAX_LENGTH
from pyslice._shapes.scope import Sample, spelling
from pyslice._terms.algebra import (
    Condition,
    Polynomial,
    Ranges,
    Term,
    TooComplexError,
    all_of,
    at_least,
    atoms_within,
    conjuncts,
    constant_divisor,
    equal,
    named,
    names_in,
    negate,
    of_atom,
    remainder,
    sole_name,
    terms_in,
    within,
)
from pyslice._terms.periodic import Cycle, plain_forms
from pyslice._terms.printing import condition_text
from pyslice._terms.rewriting import Substitution
from pyslice._terms.shortening import holds, known_ranges, shorten_conditions

Values = Mapping[str, int]

LARGE = 2**16  # a length past the least that any model needs
_TYPICAL = 64  # from here on, a length is no corner case
_MOST_STEPS = 400  # for one search; each gives one name a value
_NEARBY = 8
_CACHE = re.compile(r"past|cache|mem(s|_|\b)|history|prev", re.IGNORECASE)


class Sizes:
    """What is known of the sizes that a model will meet, each as ranges of the inputs' dims.

    `stated` are those of `dims`. `ordinary` has no empty input, unless that is a cache. `typical`
    also leaves out the very short lengths, unless `dims` asks for them.
    """

    def __init__(self, graph: Graph, lengths: LengthNames, stated: Ranges) -> None:
        self.stated, self.inputs = stated, lengths.inputs
        self.of_inputs = {
            str(item.name): [sole_name(n) for n in lengths.of_tensor(item) or ()]
            for item in graph.proto.input
        }
        self.first = frozenset(filter(None, next(iter(self.of_inputs.values()), ())))
        self.caches = self._caches(graph)
        self.scalars = lengths.inputs - lengths.dims.keys()
        self.ordinary, self.typical = {}, {}
        for name in self.inputs:
            low, high = stated.get(name, (0, MAX_LENGTH))
            least = low if name in self.caches | self.scalars else min(max(low, 1), high)
            self.ordinary[name] = least, high
            is_said = name in stated or name in self.caches
            self.typical[name] = least if is_said else _TYPICAL, high

    def _caches(self, graph: Graph) -> frozenset[str]:
        """Return the dims that are 0 on a first step: by their names, or since a Concat adds on."""
        first = next(iter(self.of_inputs), None)
        extended: set[str | None] = set()
        for node in graph.node_protos:
            if node.op_type == "Concat":
                for tensor in node.input[:-1]:
                    dims = self.of_inputs.get(tensor, []) if tensor != first else []
                    axes = [item.i for item in node.attribute if -len(dims) <= item.i < len(dims)]
                    extended.update(dims[axis] for axis in axes)
        holders: dict[str | None, list[str]] = {}
        for tensor, dims in self.of_inputs.items():
            for name in dims:
                holders.setdefault(name, []).append(tensor)
        found = {
            name
            for name, tensors in holders.items()
            if name is not None and name.isidentifier()
            if _CACHE.search(name)
            or (first not in tensors and (name in extended or all(map(_CACHE.search, tensors))))
        }
        # Of two such dims in one input, the first is a batch that has a name of its own.
        batches = {d[0] for d in self.of_inputs.values() if found.intersection(d[1:]) - {*d[:1]}}
        return frozenset(found - batches)

    def spans_inputs(self, names: frozenset[str]) -> bool:
        """Return whether no one input has all of these dims."""
        return len(names) > 1 and not any(names <= set(dims) for dims in self.of_inputs.values())


def inside(ranges: Ranges, *items: Term | Condition) -> Condition:
    """Return the condition that the names of these items are lengths within their ranges."""
    return within({name: ranges.get(name, (0, MAX_LENGTH)) for name in names_in(*items)})


def all_at_least(least: int, names: frozenset[str]) -> Condition:
    return all_of(*[at_least(named(name), least) for name in sorted(names)])


def is_so(condition: Condition, values: Values) -> bool:
    return Sample(values, ()).decides(condition) is True


@functools.lru_cache(maxsize=4096)  # since the layers of a model repeat
def example_of(condition: Condition) -> Values | None:
    """Return small values of the names at which the condition holds, if the search finds some."""
    if holds(False, condition):
        return None
    steps = iter(range(_MOST_STEPS))

    def search(rest: Condition, names: list[str]) -> dict[str, int] | None:
        if rest is False or not names:
            return {} if rest is True else None
        for value, _ in zip(_candidates(rest, names[0]), steps, strict=False):
            try:
                found = search(Substitution({names[0]: value}).condition(rest), names[1:])
            except (ZeroDivisionError, TooComplexError):
                continue
            if found is not None:
                return {names[0]: value} | found
        return None

    # A name that many others are tied to comes first, so that they can be chosen one by one.
    tied = [names_in(each) for each in conjuncts(condition)]
    ties = Counter(name for names in dict.fromkeys(tied) if len(names) > 1 for name in names)
    return search(condition, sorted(names_in(condition), key=lambda name: (-ties[name], name)))


def _candidates(condition: Condition, name: str) -> Iterator[int]:
    """Yield values for a name: the least few, and those near where a test or a quotient changes.

    Meanwhile the other names are held at their least values.
    """
    ranges = known_ranges(condition)
    low, high = ranges.get(name, (0, MAX_LENGTH))
    low, high = max(low, 0), min(high, MAX_LENGTH)
    least = {other: max(ranges.get(other, (0, 0))[0], 0) for other in names_in(condition)}
    seen: set[int] = set()

    def near(edge: int, reach: int) -> Iterator[int]:
        for value in range(max(edge - 1, low), min(edge + reach, high + 1)):
            if value not in seen:
                seen.add(value)
                yield value

    def next_change(term: Term, start: int, *, of_sign: bool) -> int:
        def state(value: int) -> int | None:
            number = Sample(least | {name: value}, ()).value_of(term)
            return number >= 0 if of_sign and number is not None else number

        first, reach = state(start), 1
        while state(min(start + reach, high)) == first:
            if start + reach >= high:
                return start
            reach *= 4
        values = range(start, min(start + reach, high))
        return start + bisect.bisect(values, False, key=lambda value: state(value) != first)

    yield from near(low, 2)
    tests = [term for term in dict.fromkeys(terms_in(condition)) if name in term.names]
    tests = [term for term in tests if term.constant < MAX_LENGTH]
    edges = sorted({low, *[next_change(term, low, of_sign=True) for term in tests]})
    for edge in edges:
        yield from near(edge, 2)
    quotients = [of_atom(a) for a in atoms_within(*tests) if a.operator == "//" and name in a.names]
    for edge in edges:
        yield from near(edge, _NEARBY)
        for quotient in quotients:
            yield from near(next_change(quotient, edge, of_sign=False), 2)
    yield from near(high, 1) if high < MAX_LENGTH else ()


def shortened(condition: Condition, given: Condition) -> Condition:
    """Return the condition as a person would write it, where `given` holds."""
    short = all_of(*shorten_conditions(condition, given))
    for plain in (*[test for test, _, _ in _multiples(short)], *_thresholds(short, given)):
        if holds(plain, all_of(given, short)) and holds(short, all_of(given, plain)):
            return plain
    if len(atoms_within(short)) > 2:  # a name with more than one division, say
        low, high = known_ranges(given).get(min(names_in(short)), (0, MAX_LENGTH))
        if forms := plain_forms(short, (max(low, 0), min(high, MAX_LENGTH)), Cycle()):
            return all_of(*forms[0])
    return short


def _thresholds(condition: Condition, given: Condition) -> Iterator[Condition]:
    """Yield the conditions such as `n >= 20` that one such as `n // 10 >= 2` may be."""
    if len(names := names_in(condition)) == 1 and len(atoms_within(condition)) > 1:
        (name,) = names
        if (first := example_of(all_of(given, condition))) and name in first:
            yield at_least(named(name), first[name])
        if (past := example_of(all_of(given, negate(condition)))) and name in past:
            yield at_least(past[name] - 1, named(name))


def _multiples(condition: Condition) -> Iterator[tuple[Condition, Polynomial, str]]:
    """Yield the conditions such as `n % 4 == 0` that this one may be, with their words."""
    if len(names := names_in(condition)) == 1:
        length = named(*names)
        for divisor in sorted(set(filter(None, map(constant_divisor, atoms_within(condition))))):
            even, odd = f"a multiple of {divisor}", f"not a multiple of {divisor}"
            if divisor == 2:
                even, odd = "even", "odd"
            yield equal(remainder(length, divisor), 0), length, even
            yield negate(equal(remainder(length, divisor), 0)), length, odd


def whenever(condition: Condition) -> str:
    """Return words such as "whenever seq is a multiple of 4", or "at every size"."""
    if condition is True:
        return "at every size"
    for test, length, what in _multiples(condition):
        if test == condition:
            return f"whenever {spelling(*length.names)} is {what}"
    return f"whenever {condition_text(condition, spelling)}"


def values_text(values: Values) -> str:
    return ", ".join(f"{spelling(name)} = {value}" for name, value in sorted(values.items()))


def bearing_on(condition: Condition, facts: Condition) -> Condition:
    """Return the facts that share a name with the condition."""
    names = names_in(condition)
    return all_of(*[fact for fact in conjuncts(facts) if names & names_in(fact)])
