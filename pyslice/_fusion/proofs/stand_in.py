"""This module calls a user's function on stand-ins whose lengths may be names, and records maps.

The inputs are taken to share one dtype, which is not known but holds every fill value exactly.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias, cast

import numpy as np

from pyslice._arrays.arguments import plans_on
from pyslice._arrays.kinds import Array, DType
from pyslice._chains import has_split
from pyslice._fusion import joins
from pyslice._fusion.operands import DtypeOf, promote
from pyslice._fusion.proofs.maps import (
    Fill,
    Function,
    Made,
    Map,
    Source,
    Trace,
    fill_value,
    number_of,
    shape_text,
    view_of_plan,
)
from pyslice._fusion.results import read_results
from pyslice._fusion.stand_in import Calls
from pyslice._pyslice import Op, Plan, SliceError
from pyslice._shapes.binding import ranges_of
from pyslice._shapes.dims import TRACE, Dim, definition_of, dim_of_term
from pyslice._shapes.scope import Scope
from pyslice._shapes.views import View
from pyslice._terms.algebra import Condition, Lengths, Term, name_in, names_in, product
from pyslice._terms.rewriting import agreeing
from pyslice._traced import Traced

# A real array with more runs of equal values than this is compared only as a whole.
_MAX_RUNS = 256

# An array's dtype is NumPy's promotion of these, in which None is the dtype of the inputs.
Dtypes: TypeAlias = frozenset[DType | None]
_AS_THE_INPUTS: Dtypes = frozenset([None])


class _Recording:
    """The trace of one call, with the scope that its dims belong to."""

    def __init__(self, scope: Scope, made: Made, guess: DType) -> None:
        self.scope, self.trace = scope, Trace(scope.given, made)
        self.guess, self.is_guess_read = guess, False  # what NumPy takes `x.dtype` for

    def dim(self, term: Term) -> int:
        """Return a term as a function sees it. It is typed as the integer that it stands in for."""
        return term if isinstance(term, int) else cast(int, dim_of_term(term, self.scope.ranges))

    def term(self, length: int) -> Term:
        if not isinstance(length, Dim):
            return length
        term = definition_of(length).term
        self.require_names(names_in(term))
        return agreeing(self.scope.ranges, term).term(term)

    def require_names(self, names: frozenset[str]) -> None:
        if strangers := sorted(names - self.scope.ranges.keys()):
            raise SliceError(
                f"the name {strangers[0]!r} is neither a dim of the inputs nor a keyword-only "
                "parameter of the function",
                "unknown_value",
            )

    def constant(self, array: Array, /) -> Symbolic:
        flat = array.reshape(-1)
        if array.dtype.hasobject:
            if any(isinstance(value, Dim) for value in flat):
                raise SliceError("a fill value must be a number, not a name", "unknown_value")
            bits: Array = np.fromiter(map(fill_value, flat), object)
        else:
            bits = flat.copy().view(f"V{array.itemsize or 1}")
        starts = [0, *(np.flatnonzero(bits[1:] != bits[:-1]) + 1).tolist()]
        values: Map
        if len(starts) > _MAX_RUNS:
            key = (array.dtype, array.shape, array.tobytes())
            values = self.trace.make(Source(array.shape, key))
        elif array.size == 0:
            values = self.trace.make(Fill(array.shape, 0))
        else:
            runs = [
                self.trace.make(Fill((stop - start,), fill_value(flat.item(start))))
                for start, stop in zip(starts, [*starts[1:], array.size], strict=True)
            ]
            values = self.trace.reshape(self.trace.concatenate(runs, 0), array.shape)
        return Symbolic(self, values, frozenset([array.dtype]), is_constant=True)


def _holding(value: Hashable) -> type | None:
    """Return the dtype for a float that `fill_value` has made an integer past 64 bits."""
    return float if isinstance(value, int) and value.bit_length() > 64 else None


def _cast_value(own: DType | None, dtype: DType | None, value: Hashable) -> Hashable:
    if dtype is None:
        return value
    with np.errstate(all="ignore"):
        return fill_value(
            np.array(number_of(value), _holding(value) if own is None else own).astype(dtype).item()
        )


class Symbolic(Calls):
    """A stand-in that has a map. It is constant if it is made of real arrays alone."""

    __slots__ = ("_recording", "dtypes", "is_constant", "map")

    def __init__(
        self, recording: _Recording, array: Map, dtypes: Dtypes, *, is_constant: bool = False
    ) -> None:
        self._recording, self.map = recording, array
        self.dtypes, self.is_constant = dtypes, is_constant

    def _with(self, array: Map, dtypes: Dtypes | None = None) -> Self:
        dtypes = self.dtypes if dtypes is None else dtypes
        return type(self)(self._recording, array, dtypes, is_constant=self.is_constant)

    def _terms(self, lengths: Sequence[int]) -> Lengths:
        return tuple(map(self._recording.term, lengths))

    def _map_of(self, other: Traced) -> Map:
        if not isinstance(other, Symbolic) or other._recording is not self._recording:
            raise TypeError("this stand-in belongs to another call of a function, and has no data")
        return other.map

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ndarray  # A function that tests for an ndarray takes its usual branch.

    @property
    def _tape(self) -> _Recording:
        return self._recording

    @property
    def _trace(self) -> Trace:
        return self._recording.trace

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(self._recording.dim, self.map.shape))

    @property
    def ndim(self) -> int:
        return len(self.map.shape)

    @property
    def size(self) -> int:
        return self._recording.dim(product(self.map.shape))

    @property
    def T(self) -> Self:
        return self._permute(list(range(self.ndim))[::-1])

    @property
    def _dtype(self) -> DType | None:
        return None if None in self.dtypes else next(iter(self.dtypes))

    @property
    def dtype(self) -> DType:
        if self._dtype is not None:
            return self._dtype
        self._recording.is_guess_read = True
        return cast(DType, DtypeOf(self, self._recording.guess))

    def __len__(self) -> int:
        if self.ndim == 0 or not isinstance(self.map.shape[0], int):
            raise TypeError(
                f"len() and loops need a first axis whose length is a number, but the shape is "
                f"{shape_text(self.map.shape)}; use x.shape[0]"
            )
        return self.map.shape[0]

    __getitem__ = Calls._any_index
    transpose = Calls._any_transpose
    reshape = Calls._any_reshape
    astype = Calls._any_astype

    def _views(self, op: Op | Plan) -> list[View]:
        if isinstance(op, Plan):
            plans_on(op, self.shape)
            return [view_of_plan(op)]
        self._recording.require_names(frozenset(ranges_of(op)))
        return self._trace.views(op, self.map.shape)

    def _apply(self, op: Op | Plan, /) -> Self | list[Self]:
        pieces = [self._with(self._trace.take(self.map, view)) for view in self._views(op)]
        return pieces if isinstance(op, Op) and has_split(op) else pieces[0]

    def _update(self, op: Op | Plan, value: object, /) -> Self:
        (view,) = self._views(op)
        values = joins.update_value(self, value, (1,) * len(view.axes))
        updated = self._trace.update(self.map, view, self._map_of(values))
        is_constant = self.is_constant and cast(Symbolic, values).is_constant
        return type(self)(self._recording, updated, self.dtypes, is_constant=is_constant)

    def _permute(self, axes: list[int], /) -> Self:
        return self._with(self._trace.permute(self.map, axes))

    def _reshape(self, lengths: list[int], /) -> Self:
        return self._with(self._trace.reshape(self.map, self._terms(lengths)))

    def _broadcast(self, shape: Sequence[int], /) -> Self:
        return self._with(self._trace.broadcast(self.map, self._terms(shape)))

    def _windows(self, axis: int, length: int, /) -> Self:
        return self._with(self._trace.windows(self.map, axis, self._recording.term(length)))

    def _concatenate(self, operands: tuple[Self, ...], axis: int, promotes: bool, /) -> Self:
        for x in operands:
            self._map_of(x)
        dtypes = operands[0].dtypes
        if promotes and all(x._dtype is not None for x in operands):
            dtypes = frozenset([promote(operands)])
        elif promotes:  # A real array counts as values of the inputs' dtype.
            dtypes = frozenset().union(
                *[x.dtypes for x in operands if x._dtype is None or not x.is_constant]
            )
        arrays = [x._as(dtypes).map for x in operands]
        is_constant = all(x.is_constant for x in operands)
        joined = self._trace.concatenate(arrays, axis)
        return type(self)(self._recording, joined, dtypes, is_constant=is_constant)

    def _as(self, dtypes: Dtypes) -> Self:
        """Return the array cast to a dtype. One that is not known leaves a constant as it is."""
        if dtypes == self.dtypes or (None in dtypes and self.is_constant):
            return self._with(self.map, dtypes)
        dtype = None if None in dtypes else next(iter(dtypes))
        fold = functools.partial(_cast_value, self._dtype, dtype)
        return self._with(self._trace.apply(Function(dtypes, fold), [self.map]), dtypes)

    def _cast(self, dtype: DType, /) -> Self:
        return self._as(frozenset([dtype]))

    def _convert(self, like: Self, make: object = None, /) -> Self:
        return self._as(like.dtypes)


class Outcome(NamedTuple):
    """What a function gives where it is `valid`. If it is valid nowhere, `refusal` says why."""

    valid: Condition
    results: list[Symbolic]
    is_list: bool = False
    refusal: Exception | None = None
    reads_dtype: bool = False


def outcome_of(
    function: Callable[..., object],
    scope: Scope,
    shapes: Sequence[Lengths],
    integers: Mapping[str, int | None],
    made: Made,
    guess: DType,
) -> Outcome:
    """Call a function on inputs of these shapes. An integer that is None is a name of the scope."""
    recording = _Recording(scope, made, guess)
    trace = recording.trace
    inputs = [
        Symbolic(recording, trace.make(Source(shape, place)), _AS_THE_INPUTS)
        for place, shape in enumerate(shapes)
    ]
    keywords = {
        name: recording.dim(name_in(name, scope.ranges)) if value is None else value
        for name, value in integers.items()
    }
    token = TRACE.set(trace)
    try:
        results, holder = read_results(recording, function(*inputs, **keywords))
    except (ValueError, IndexError, ZeroDivisionError) as error:
        if getattr(error, "code", "") in ("unknown_value", "undecidable", "limit_exceeded"):
            raise
        return Outcome(False, [], refusal=error, reads_dtype=recording.is_guess_read)
    finally:
        TRACE.reset(token)
    if trace.undecided is not None:
        raise trace.undecided
    for result in results:
        inputs[0]._map_of(result)
    arrays = cast(list[Symbolic], list(results))
    return Outcome(trace.valid, arrays, holder is not None, None, recording.is_guess_read)
