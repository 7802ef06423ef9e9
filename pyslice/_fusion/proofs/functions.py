"""This module traces a function on named dims, for its shapes and for what it requires."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from pyslice._answers import NoAnswer, ask
from pyslice._arrays.kinds import DType
from pyslice._chains import Shape
from pyslice._fusion.inputs import Parameters
from pyslice._fusion.interception import intercepting
from pyslice._fusion.proofs.maps import Made, as_numbers
from pyslice._fusion.proofs.requirements import requirements
from pyslice._fusion.proofs.stand_in import Outcome, outcome_of
from pyslice._fusion.tracing import integers_of
from pyslice._pyslice import ConversionError, Op, SliceError
from pyslice._shapes.by_terms import condition_texts, within_budget
from pyslice._shapes.dims import AnyDim, Dims, read_dims, untraced
from pyslice._shapes.scope import Scope, hidden, is_hidden, read_scope
from pyslice._terms.algebra import (
    ANY_INTEGER,
    Condition,
    Lengths,
    all_of,
    negate,
    sole_name,
)
from pyslice._terms.rewriting import Substitution
from pyslice._terms.shortening import holds, shorten
from pyslice._terms.work import Allowance, spending

_TRACING_WORK, _WORDING_WORK = 1_000_000, 400_000  # See `Allowance`.
# A function that reads `x.dtype` is proved with each of these in its place.
GUESSES = tuple(map(np.dtype, ("float64", "float32", "int64")))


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
        signed = {name: ANY_INTEGER for name in integers if name not in scope.ranges}
        lengths = iter(scope.lengths)
        terms = [tuple(itertools.islice(lengths, len(each))) for each in dims]
        return cls(scope._replace(ranges={**scope.ranges, **signed}), terms)

    def at(self, values: Mapping[str, int]) -> list[Shape]:
        substitution = Substitution(values)
        return [
            cast(Shape, as_numbers(list(map(substitution.term, shape)))) for shape in self.shapes
        ]

    def requirements(self, valid: Condition, known: Condition = True) -> Condition:
        """Return a readable form of `valid`, among the values at which `known` holds."""
        names = [length for length in dict.fromkeys(self.scope.lengths) if sole_name(length)]
        with within_budget(), spending(Allowance(_WORDING_WORK)):
            return requirements(valid, all_of(self.scope.given, known), names)

    def texts(self, condition: Condition, parameters: Sequence[str]) -> tuple[str, ...]:
        """Return a condition as Python. A length without a name is the axis of its parameter."""
        spellings = {
            str(sole_name(length)): hidden(f"{name}.shape[{axis}]")
            for name, lengths in zip(parameters, self.shapes, strict=True)
            for axis, length in enumerate(lengths)
            if is_hidden(sole_name(length) or "")
        }
        return condition_texts(Substitution(spellings).condition(condition))

    def trace(
        self,
        function: Callable[..., object],
        integers: Mapping[str, int | None],
        made: Made,
        guess: DType = GUESSES[0],
    ) -> Outcome:
        with within_budget(), spending(Allowance(_TRACING_WORK)):
            try:
                return outcome_of(function, self.scope, self.shapes, integers, made, guess)
            except ConversionError:
                return outcome_of(
                    intercepting(function), self.scope, self.shapes, integers, made, guess
                )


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


@untraced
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


@untraced
def requires(
    function: Callable[..., object], shapes: Sequence[object], integers: Mapping[str, int]
) -> tuple[str, ...]:
    """Answer `Fused.requires`."""
    inputs, outcome = _accepted(function, shapes, integers)
    needed = ask(inputs.requirements, outcome.valid)
    if isinstance(needed, NoAnswer):
        needed = outcome.valid  # It is as exact, though harder to read.
    if holds(negate(needed), inputs.scope.given):
        raise SliceError("the function is valid at no values of its names", "no_valid_length")
    return inputs.texts(needed, Parameters(function).names(len(inputs.shapes)))
