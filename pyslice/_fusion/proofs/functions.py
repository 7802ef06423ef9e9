"""These are the questions about a function on named dims: its shapes, what it requires, and whether
it is the same as another.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias, cast

from pyslice._answers import NoAnswer, ask
from pyslice._arrays.kinds import Foreign
from pyslice._chains import Shape, require_known
from pyslice._fusion.inputs import Parameters
from pyslice._fusion.interception import intercepting
from pyslice._fusion.proofs import confirming
from pyslice._fusion.proofs.boxes import element_of
from pyslice._fusion.proofs.comparing import Comparison, Difference
from pyslice._fusion.proofs.facts import Facts
from pyslice._fusion.proofs.maps import Made, as_numbers
from pyslice._fusion.proofs.stand_in import Outcome, outcome_of
from pyslice._fusion.tracing import Tracer, integers_of
from pyslice._pyslice import ConversionError, Op, SliceError
from pyslice._shapes.by_terms import condition_texts, within_budget
from pyslice._shapes.dims import AnyDim, Dims, read_dims
from pyslice._shapes.scope import Scope, hidden, is_hidden, read_scope
from pyslice._terms.algebra import (
    ANY_INTEGER,
    Condition,
    Lengths,
    all_of,
    conjuncts,
    name_in,
    negate,
    sole_name,
    terms_in,
)
from pyslice._terms.rewriting import Substitution
from pyslice._terms.shortening import holds, shorten, shorten_conditions

AnySide: TypeAlias = Op | Sequence[Op] | Callable[..., object]


class _Side(NamedTuple):
    """A function, or an op or a list of ops as one, with the names that it takes by keyword."""

    function: Callable[..., Foreign]
    integers: Sequence[str] = ()
    ops: Sequence[Op] = ()
    is_list: bool = False

    @classmethod
    def of(cls, side: AnySide) -> _Side:
        if isinstance(side, Op):
            return cls(side, ops=[side])
        if not callable(side):
            return cls(lambda x: [op(x) for op in side], ops=side, is_list=True)
        function = side._plain if isinstance(side, Tracer) else side
        return cls(function, list(integers_of(function)))

    def at(self, values: Mapping[str, int]) -> Callable[..., Foreign]:
        """Return the side with these values for its names, as a function of the arrays alone."""
        if self.ops:
            ops = [op.bind(**values) for op in self.ops]
            return (lambda x: [op(x) for op in ops]) if self.is_list else ops[0]
        return functools.partial(self.function, **{name: values[name] for name in self.integers})


class Inputs(NamedTuple):
    """The shapes of a function's inputs as terms, and what is known of the names."""

    scope: Scope
    shapes: list[Lengths]

    @classmethod
    def read(
        cls, shapes: Sequence[object], integers: Sequence[str], ops: Sequence[Op] = ()
    ) -> Inputs:
        """Read a user's shapes. Each of `integers` is a name of either sign, unless it is a dim."""
        if any(shape is None for shape in shapes):
            raise SliceError(
                "a function needs the rank of each input, so no shape may be None", "unknown_value"
            )
        labels = ["shape", *[f"shape {place}" for place in range(1, len(shapes))]]
        dims = list(map(read_dims, shapes, labels))
        scope = read_scope([dim for each in dims for dim in each], *ops)
        ranges = {
            **scope.ranges,
            **{name: ANY_INTEGER for name in integers if name not in scope.ranges},
        }
        lengths = iter(scope.lengths)
        return cls(
            scope._replace(ranges=ranges),
            [tuple(itertools.islice(lengths, len(each))) for each in dims],
        )

    def at(self, values: Mapping[str, int]) -> list[Shape]:
        substitution = Substitution(values)
        return [
            cast(Shape, as_numbers(list(map(substitution.term, shape)))) for shape in self.shapes
        ]

    def trace(
        self, function: Callable[..., object], integers: Mapping[str, int | None], made: Made
    ) -> Outcome:
        with within_budget():
            try:
                return outcome_of(function, self.scope, self.shapes, integers, made)
            except ConversionError:
                return outcome_of(intercepting(function), self.scope, self.shapes, integers, made)


def _accepted(
    function: Callable[..., object], shapes: Sequence[object], given: Mapping[str, int]
) -> tuple[Inputs, Outcome]:
    """Trace a function for `shape` or `requires`. As in a call, a default counts as given."""
    missing = [
        name
        for name, has_default in integers_of(function).items()
        if not has_default and name not in given
    ]
    inputs = Inputs.read(shapes, missing)
    outcome = inputs.trace(function, {**given, **dict.fromkeys(missing)}, {})
    if outcome.refusal is not None:
        raise outcome.refusal
    return inputs, outcome


def shape(
    function: Callable[..., object], shapes: Sequence[object], integers: Mapping[str, int]
) -> Dims | list[Dims]:
    """Answer `Fused.shape`, where a length or an integer is a name."""
    (scope, _), outcome = _accepted(function, shapes, integers)
    known = all_of(scope.given, outcome.valid)

    def dims(lengths: Lengths) -> tuple[AnyDim, ...]:
        return tuple([scope.in_kind(shorten(length, known), outcome.valid) for length in lengths])

    results = [dims(result.map.shape) for result in outcome.results]
    return results if outcome.is_list else results[0]


def requires(
    function: Callable[..., object], shapes: Sequence[object], integers: Mapping[str, int]
) -> tuple[str, ...]:
    """Answer `Fused.requires`."""
    inputs, outcome = _accepted(function, shapes, integers)
    known = inputs.scope.given
    conditions: list[Condition] = []
    with within_budget():
        for condition in conjuncts(outcome.valid):
            facts = Facts(known, terms_in(condition), solves=False)
            plain = facts.in_given_names(facts.condition(condition))
            conditions += shorten_conditions(plain, known)
            known = all_of(known, plain)
    if holds(negate(all_of(*conditions)), inputs.scope.given):
        raise SliceError("the function is valid at no values of its names", "no_valid_length")
    # A length without a name is written as the axis of the parameter that has it.
    names = Parameters(function).names(len(inputs.shapes))
    spellings = {
        str(sole_name(length)): hidden(f"{name}.shape[{axis}]")
        for name, lengths in zip(names, inputs.shapes, strict=True)
        for axis, length in enumerate(lengths)
        if is_hidden(sole_name(length) or "")
    }
    return condition_texts(Substitution(spellings).condition(all_of(*conditions)))


class Refutation(NamedTuple):
    """Values at which a run has shown that two sides differ."""

    values: Mapping[str, int]
    shapes: list[Shape]
    reason: str


class Pair:
    """Two sides on the same inputs. Restrict `inputs.scope.given` before asking `refutation`."""

    def __init__(self, a: AnySide, b: AnySide, shapes: Sequence[object]) -> None:
        self._sides = _Side.of(a), _Side.of(b)
        ops = [op for side in self._sides for op in side.ops]
        for op in ops:
            require_known(op, or_expression=True)
        if len(shapes) > 1 and any(side.ops or side.is_list for side in self._sides):
            raise TypeError(f"an op takes one array, but {len(shapes)} shapes were given")
        self.inputs = Inputs.read(shapes, [n for side in self._sides for n in side.integers], ops)
        functions = [side.function for side in self._sides if not side.ops and not side.is_list]
        self._names = Parameters(functions[0]).names(len(shapes)) if functions else ["x"]

    def _differences(
        self, a: Outcome, b: Outcome, comparison: Comparison, refusals: bool
    ) -> Iterator[Difference | NoAnswer | None]:
        """Yield what each question finds. Those about results come first, as they tell the most."""
        valid = all_of(a.valid, b.valid)
        if valid is not False and (a.is_list, len(a.results)) != (b.is_list, len(b.results)):
            yield ask(comparison.where, valid)
        pairs = list(zip(a.results, b.results, strict=False))
        for place, (x, y) in enumerate(pairs):
            found = ask(comparison.elements, x.map, y.map, valid)
            yield found._replace(result=place) if isinstance(found, Difference) else found
        for x, y in pairs:
            yield ask(comparison.shapes, x.map, y.map, valid)
            yield ask(comparison.where, valid, x.dtypes != y.dtypes)
        yield ask(comparison.refusals, a.valid, b.valid)
        yield ask(comparison.refusals, b.valid, a.valid) if refusals else None

    def _witness(self, found: Difference, shapes: list[Shape]) -> confirming.Witness | None:
        if found.place is None:
            return None
        inputs = Inputs(Scope((), True, {}), list(shapes))
        texts = []
        for side in self._sides:
            results = inputs.trace(side.at(found.values), {}, {}).results
            element = element_of(results[found.result].map, found.place)
            texts.append(confirming.element_text(element, self._names))
        return confirming.Witness(found.result, found.place, (texts[0], texts[1]))

    def refutation(self, *, refusals: bool) -> Refutation | None:
        """Return None if the sides are proved the same. Raise SliceError if that stays open."""
        scope, made = self.inputs.scope, Made()
        a, b = (self.inputs.trace(s.function, dict.fromkeys(s.integers), made) for s in self._sides)
        comparison = Comparison(
            scope.given, {name: name_in(name, scope.ranges) for name in scope.ranges}
        )
        undecided: SliceError | None = None
        for found in self._differences(a, b, comparison, refusals):
            if isinstance(found, Difference):
                shapes = self.inputs.at(found.values)
                first, second = (side.at(found.values) for side in self._sides)
                reason = confirming.confirm(first, second, shapes, self._witness(found, shapes))
                if reason is not None:
                    return Refutation(found.values, shapes, reason)
                undecided = undecided or _unconfirmed(found, a.refusal or b.refusal)
            elif found is not None:
                undecided = undecided or found.error
        if undecided is not None:
            raise undecided
        self._check_refusals((a, b), comparison)
        return None

    def _check_refusals(self, outcomes: Sequence[Outcome], comparison: Comparison) -> None:
        """Raise a side's error if it came only of using a name where a number is needed."""
        for side, outcome in zip(self._sides, outcomes, strict=True):
            if outcome.refusal is None or (found := comparison.where(True)) is None:
                continue
            if not confirming.is_refused(side.at(found.values), self.inputs.at(found.values)):
                raise outcome.refusal


def explain_ops(a: AnySide, b: AnySide, shape: object, values: Mapping[str, int]) -> str:
    """Return the reason why two ops, or lists of them, differ on a shape at these values."""
    first, second = (_Side.of(side) for side in (a, b))
    found = ask(Pair(first.at(values), second.at(values), [shape]).refutation, refusals=True)
    return found.reason if isinstance(found, Refutation) else f"they differ on {shape}"


def _unconfirmed(found: Difference, refusal: Exception | None) -> SliceError:
    values = ", ".join(f"{n} = {value}" for n, value in found.values.items() if not is_hidden(n))
    cause = (
        f"A side is refused only when its lengths are names: {refusal}"
        if refusal is not None
        else "That can happen where they cast in other ways, or hold large real arrays"
    )
    return SliceError(
        f"undecidable: the sides could not be proved the same{f' at {values}' if values else ''}, "
        f"but running them there shows no difference. {cause}",
        "undecidable",
    )
