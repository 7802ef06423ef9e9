"""This module decides whether two functions are the same, and says in words where they are not."""

from __future__ import annotations

import collections
import functools
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from pyslice._answers import NoAnswer, answer_of, ask
from pyslice._arrays.kinds import DType, Foreign
from pyslice._chains import Shape, require_known
from pyslice._fusion.inputs import Parameters
from pyslice._fusion.proofs import confirming
from pyslice._fusion.proofs.boxes import element_of
from pyslice._fusion.proofs.comparing import Comparison, Difference
from pyslice._fusion.proofs.functions import GUESSES, Inputs
from pyslice._fusion.proofs.maps import Made
from pyslice._fusion.proofs.stand_in import Outcome
from pyslice._fusion.tracing import Tracer, integers_of
from pyslice._notation.words import printable
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.scope import Sample, Scope, is_hidden
from pyslice._terms.algebra import (
    Condition,
    all_of,
    at_least,
    name_in,
)

AnySide: TypeAlias = Op | Sequence[Op] | Callable[..., object]

# Sides that are proved the same are also run, at the first few of some draws that `given` allows.
_DRAWS, _TRIALS, _TRIAL_SIZE = 48, 4, 1 << 14
_SMALL_VALUES = (-2, 1, 2, 2, 3, 4, 4, 6, 7)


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


class Refutation(NamedTuple):
    """Values at which a run has shown that two sides differ."""

    values: Mapping[str, int]
    shapes: list[Shape]
    reason: str


def _differences(
    a: Outcome, b: Outcome, comparison: Comparison, refusals: bool
) -> Iterator[tuple[Difference | NoAnswer | None, Outcome | None]]:
    """Yield what each question finds, and for one about refusals the side that is refused.

    Those about results come first, as they tell the most.
    """
    valid = all_of(a.valid, b.valid)
    if valid is not False and (a.is_list, len(a.results)) != (b.is_list, len(b.results)):
        yield ask(comparison.where, valid), None
    pairs = list(zip(a.results, b.results, strict=False))
    for place, (x, y) in enumerate(pairs):
        found = ask(comparison.elements, x.map, y.map, valid)
        yield found._replace(result=place) if isinstance(found, Difference) else found, None
    for x, y in pairs:
        yield ask(comparison.shapes, x.map, y.map, valid), None
        yield ask(comparison.where, valid, x.dtypes != y.dtypes), None
    yield ask(comparison.refusals, a.valid, b.valid), b
    if refusals:
        yield ask(comparison.refusals, b.valid, a.valid), a


class Pair:
    """These are two sides on the same inputs. `where` may narrow the values of the names."""

    def __init__(
        self,
        a: AnySide,
        b: AnySide,
        shapes: Sequence[object],
        where: Callable[[Scope], Scope] | None = None,
    ) -> None:
        self._sides = _Side.of(a), _Side.of(b)
        ops = [op for side in self._sides for op in side.ops]
        for op in ops:
            require_known(op, or_expression=True)
        if len(shapes) > 1 and any(side.ops or side.is_list for side in self._sides):
            raise TypeError(f"an op takes one array, but {len(shapes)} shapes were given")
        inputs = Inputs.read(shapes, [name for side in self._sides for name in side.integers], ops)
        self._inputs = inputs if where is None else inputs._replace(scope=where(inputs.scope))
        functions = [side.function for side in self._sides if not side.ops and not side.is_list]
        self._names = Parameters(functions[0]).names(len(shapes)) if functions else ["x"]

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

    def _outcomes(self, guess: DType) -> tuple[Outcome, Outcome]:
        made = Made()
        a, b = (
            self._inputs.trace(side.function, dict.fromkeys(side.integers), made, guess)
            for side in self._sides
        )
        return a, b

    def _comparison(self, also: Condition = True) -> Comparison:
        given, ranges = self._inputs.scope.given, self._inputs.scope.ranges
        return Comparison(all_of(given, also), {name: name_in(name, ranges) for name in ranges})

    def _advice(self, refused: Outcome, other: Outcome) -> str:
        """Return the guard for two sides whose only difference is that one may be refused."""
        needed = ask(self._inputs.requirements, refused.valid, other.valid)
        if isinstance(needed, NoAnswer | bool):
            return ""
        texts = self._inputs.texts(needed, self._names)
        guard = " and ".join(f"({t})" if " or " in t and len(texts) > 1 else t for t in texts)
        return f". They agree wherever both run, so a guard may be missing: {printable(guard)}"

    def _refute(
        self, a: Outcome, b: Outcome, comparison: Comparison, refusals: bool
    ) -> Refutation | None:
        undecided: SliceError | None = None
        for found, refused in _differences(a, b, comparison, refusals):
            if isinstance(found, NoAnswer):
                undecided = undecided or found.error
            elif found is not None:
                shapes = self._inputs.at(found.values)
                first, second = (side.at(found.values) for side in self._sides)
                reason = confirming.confirm(first, second, shapes, self._witness(found, shapes))
                if reason is not None:
                    if refused is not None and undecided is None:
                        reason += self._advice(refused, a if refused is b else b)
                    return Refutation(found.values, shapes, reason)
                undecided = undecided or _unconfirmed(found, a.refusal or b.refusal)
        if undecided is not None:
            raise undecided
        return None

    def refutation(self, *, refusals: bool) -> Refutation | None:
        """Return None if the sides are proved the same. Raise SliceError if that stays open.

        A difference on inputs that have elements tells more, so it is preferred.
        """
        a, b = self._outcomes(GUESSES[0])
        found = ask(self._refute, a, b, self._comparison(), refusals)
        if found is None:
            self._check_refusals((a, b), self._comparison())
            for guess in GUESSES[1:] if a.reads_dtype or b.reads_dtype else ():
                if other := self._refute(*self._outcomes(guess), self._comparison(), refusals):
                    return other
            return self._try_samples(a, b, refusals)
        if isinstance(found, Refutation) and any(0 in shape for shape in found.shapes):
            filled = self._comparison(all_of(*[at_least(n, 1) for n in self._inputs.scope.lengths]))
            better = ask(self._refute, a, b, filled, refusals)
            if isinstance(better, Refutation):
                return better
            if better is None and isinstance(ask(filled.where, True), Difference):
                return found._replace(reason=f"{found.reason}. They differ only on empty inputs")
        return answer_of(found)

    def _samples(self, a: Outcome, b: Outcome) -> Iterator[tuple[Sample, tuple[bool, bool]]]:
        """Yield a few small values for each way in which the two sides may be valid or not."""
        scope, draw = self._inputs.scope, random.Random(0)
        counts = collections.Counter[tuple[bool, bool]]()
        for _ in range(_DRAWS if scope.ranges else 1):
            values = {
                name: min(max(draw.choice(_SMALL_VALUES), low), high)
                for name, (low, high) in scope.ranges.items()
            }
            sample = Sample(values, ())
            if sample.decides(scope.given) and counts.total() < 2 * _TRIALS:
                valid = bool(sample.decides(a.valid)), bool(sample.decides(b.valid))
                is_small = all(math.prod(each) <= _TRIAL_SIZE for each in self._inputs.at(values))
                if is_small and counts[valid] < _TRIALS:
                    counts[valid] += 1
                    yield sample, valid

    def _try_samples(self, a: Outcome, b: Outcome, refusals: bool) -> Refutation | None:
        """Run sides that were proved the same, since a function may tell stand-ins from arrays."""
        for sample, valid in self._samples(a, b):
            shapes = self._inputs.at(sample.values)
            first, second = (side.at(sample.values) for side in self._sides)
            ran, reason = confirming.trial(first, second, shapes)
            if reason is not None and (refusals or ran[0]):
                return Refutation(sample.values, shapes, reason)
            if any(did_run and not is_valid for did_run, is_valid in zip(ran, valid, strict=True)):
                raise SliceError(
                    "undecidable: a side runs on numbers where it is refused on names, as when it "
                    "catches an error or tests a type",
                    "undecidable",
                )
        return None

    def _check_refusals(self, outcomes: Sequence[Outcome], comparison: Comparison) -> None:
        """Raise a side's error, if the sides agree only because of a mistake.

        One mistake is a name where a number is needed. The other is a first side that no lengths
        could suit, as with a wrong rank or axis, which would leave nothing to prove.
        """
        error = outcomes[0].refusal
        if error is not None and not self._sides[0].ops and _is_a_mistake(error):
            raise error
        for side, outcome in zip(self._sides, outcomes, strict=True):
            if outcome.refusal is None or (found := comparison.where(True)) is None:
                continue
            if not confirming.is_refused(side.at(found.values), self._inputs.at(found.values)):
                raise outcome.refusal


def _is_a_mistake(error: Exception) -> bool:
    """Return whether an error has nothing to do with the lengths, or is the function's own."""
    if isinstance(error, SliceError):
        return error.code in ("axis_out_of_range", "repeated_axis", "rank_mismatch")
    return not isinstance(error, ZeroDivisionError)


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
