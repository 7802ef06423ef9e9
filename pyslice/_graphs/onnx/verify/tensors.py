"""A model's tensors as maps of indices, and what is known of the lengths in them."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from pyslice._fusion.proofs.maps import (
    Fill,
    Joined,
    Map,
    Reshaped,
    Source,
    Strided,
    Trace,
    fill_value,
    number_of,
)
from pyslice._graphs.onnx.interpret.facts import Fact, integers, is_small
from pyslice._graphs.onnx.interpret.folding import elements_of
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.lengths import is_manageable
from pyslice._graphs.onnx.interpret.precision import DTYPES
from pyslice._graphs.onnx.protos import import_onnx
from pyslice._graphs.onnx.widths import MAX_LENGTH, fits
from pyslice._pyslice import NO_SOURCE
from pyslice._shapes.views import Axis, View
from pyslice._terms.algebra import (
    Atom,
    Condition,
    Polynomial,
    Ranges,
    Span,
    Term,
    between,
    exact_quotient,
    names_in,
    of_atom,
    product,
    sole_name,
    summed,
)

MAX_SIZE = 1 << 22  # elements in an array that is made, unless the model holds one as large
_MAX_FACTORS = 8  # of a product that terms can hold
_MAX_PLACES = 16  # at which one value of a constant is looked for in another
_LARGEST_TENSOR = 1 << 40  # the product of a tensor's nonzero lengths is taken to be under this


@dataclass(frozen=True)
class Data:
    """The key of a source that holds a constant's elements, in one row."""

    digest: bytes
    array: np.ndarray = field(compare=False)


@dataclass(frozen=True)
class Tensor:
    """A value of a model. If its rank is not known, its map is a source with no axes.

    It is `stated` if its map consists of constants and terms. `roots` numbers the latest inputs and
    opaque nodes from which it comes, and serves to find the twins of the nodes that read it.
    """

    map: Map
    element_type: int
    fact: Fact = field(compare=False)
    is_stated: bool = field(default=False, compare=False)
    roots: tuple[int, ...] = field(default=(), compare=False)


class Certain(Known):
    """What a trace knows, in the form that the interpreter's rules use.

    It has no dims, so the rules assume nothing about empty inputs or tables. What they need becomes
    a condition of the trace, and arithmetic that may round or wrap is not followed.
    """

    def __init__(self, limits: Ranges, trace: Trace) -> None:
        super().__init__(limits)
        self._trace = trace
        self._sizes: set[Term] = set()  # the products of the lengths of a tensor that are names

    def given(self, *items: Term | Condition) -> Condition:
        return self._trace.known

    def need(self, condition: Condition) -> None:
        self._trace.require(condition)

    def note_lengths(self, shape: Sequence[Term]) -> None:
        super().note_lengths(shape)
        self._sizes.add(product([n for n in shape if sole_name(n)][:_MAX_FACTORS]))

    def _most(self, term: Term) -> int:
        """Return a bound on a term's size, which uses that no tensor is too large."""
        bound = _majorant(term)
        if isinstance(bound, int):
            return bound
        total = bound.constant
        for monomial, weight in bound.parts:
            names = summed([(monomial, 1)])
            is_size = any(exact_quotient(size, names) for size in self._sizes)
            total += weight * (_LARGEST_TENSOR if is_size else self.span(names)[1])
        return total

    def confines(self, term: Term, numbers: Span) -> bool:
        low, high = numbers
        return (
            fits(term, self.ranges_of(names_in(term)), numbers)
            or (term in self._lengths and high >= MAX_LENGTH)
            or (high > _LARGEST_TENSOR and self._most(term) <= min(high, -low))
            or self.holds(between(low, term, high))
        )


def _majorant(term: Term) -> Term:
    """Return a polynomial in the names, with no negative weight, that is at least `abs(term)`."""

    def of(atom: Atom) -> Term:
        operands = atom.operands[:1] if atom.operator == "//" else atom.operands
        return sum(map(_majorant, operands)) if operands else of_atom(atom)

    if isinstance(term, int):
        return abs(term)
    parts = [product(map(of, monomial)) * abs(weight) for monomial, weight in term.parts]
    return sum(parts, abs(term.constant))


def dtype_of(element_type: int) -> np.dtype:
    dtype: np.dtype = import_onnx().helper.tensor_dtype_to_np_dtype(element_type)
    return dtype


def listed(trace: Trace, array: np.ndarray) -> Map:
    """Return the map that spells out each element of a small array of numbers or terms."""
    fills = [trace.make(Fill((1,), fill_value(item))) for item in array.ravel().tolist()]
    return trace.reshape(trace.concatenate(fills, 0), array.shape)


def stated(trace: Trace, element_type: int, array: np.ndarray) -> Tensor:
    """Return the tensor of these numbers or terms. Equal arrays get the same map."""
    is_followed = element_type in DTYPES and is_small(array.shape)
    if array.dtype == object and any(isinstance(item, Polynomial) for item in array.flat):
        return Tensor(
            listed(trace, array), element_type, Fact(element_type, array.shape, array), True
        )
    array = array.astype(dtype_of(element_type), copy=False)
    row = np.ascontiguousarray(array).reshape(-1)
    content = np.array([repr(item) for item in row]) if row.dtype == object else row
    octets = content.view(np.uint8).reshape(row.size, content.itemsize)
    found: Map
    if (octets[-1:] == octets[:1]).all() and (octets == octets[:1]).all():
        found = trace.make(Fill(array.shape, fill_value(row.item(0)) if row.size else 0))
    else:
        key = Data(hashlib.sha256(octets.data).digest() + bytes([element_type]), row)
        found = trace.reshape(trace.make(Source(row.shape, key)), array.shape)
    fact = Fact(element_type, array.shape, elements_of(array) if is_followed else None)
    return Tensor(found, element_type, fact, True)


def composed(trace: Trace, array: Map) -> Map:
    """Return a slice or a transpose of another as one map, so that two spellings often are one."""
    if not isinstance(array, Strided) or not isinstance(inner := array.operand, Strided):
        return array
    origin = list(inner.origin)
    for (source, step), first in zip(inner.axes, array.origin, strict=True):
        if source != NO_SOURCE:
            origin[source] = origin[source] + step * first
    axes = []
    for (source, step), length in zip(array.axes, array.shape, strict=True):
        source, scale = (NO_SOURCE, 1) if source == NO_SOURCE else inner.axes[source]
        if not isinstance(step := 1 if source == NO_SOURCE else step * scale, int):
            return array
        axes.append(Axis(source, step, length))
    origin = list(map(trace.short, origin))
    is_short = all(map(is_manageable, origin))
    return trace.take(inner.operand, View(tuple(origin), tuple(axes))) if is_short else array


def evaluate(array: Map, dtype: np.dtype) -> np.ndarray:
    """Return the elements of a stated map whose lengths are numbers. Any other is a LookupError."""
    shape = integers(array.shape)
    if 0 in shape:
        return np.empty(shape, dtype)
    match array:
        case Fill(value=value):
            is_term = isinstance(value, Polynomial)
            return np.full(shape, number_of(value), object if is_term else dtype)
        case Source(key=Data(array=row)):
            return row
        case Reshaped():
            return evaluate(array.operand, dtype).reshape(shape)
        case Joined():
            return np.concatenate([evaluate(x, dtype) for x in array.operands], array.axis)
        case Strided():
            whole = evaluate(array.operand, dtype)
            index = [np.array([first]) for first in integers(array.origin)]
            counters = np.indices(shape, sparse=True)
            for (source, step), counter in zip(array.axes, counters, strict=True):
                if source != NO_SOURCE and counter.size > 1:
                    index[source] = index[source] + integers([step])[0] * counter
            return np.broadcast_to(whole[tuple(index)], shape or [1]).reshape(shape)
    raise LookupError


def cast_value(types: tuple[int, int], value: Hashable) -> Hashable:
    """Return what a Cast makes of a fill value. Only one that it leaves exact is worked out."""
    if isinstance(value, int) and abs(value) < 2**63 and (dtype := dtype_of(types[1])).kind != "O":
        with np.errstate(all="ignore"):
            if np.array(value).astype(dtype).item() == value:
                return value
    return frozenset([(types, value)])


def located(part: np.ndarray, row: np.ndarray) -> tuple[int, list[int]] | None:
    """Return the offset and the strides at which a row holds an array's very bytes, if it does."""
    bits = np.dtype(f"u{row.itemsize}" if row.itemsize <= 8 and row.dtype != object else "V0")
    if part.dtype != row.dtype or part.size > row.size or bits.kind != "u":
        return None
    part, row = part.view(bits), row.view(bits)

    def places(value: np.ndarray) -> list[int]:
        return list(np.flatnonzero(row == value)[:_MAX_PLACES].tolist())

    def holds(x: np.ndarray, first: int, steps: list[int]) -> bool:
        index = first + sum(map(np.multiply, np.indices(x.shape, sparse=True), steps))
        return 0 <= np.min(index) <= np.max(index) < row.size and np.array_equal(row[index], x)

    edges = [np.moveaxis(part, axis, -1)[(0,) * (part.ndim - 1)] for axis in range(part.ndim)]
    seconds = [places(edge[:2][-1]) for edge in edges]
    for first in places(part.flat[0]):
        steps = [
            next((place - first for place in some if holds(edge, first, [place - first])), 0)
            for edge, some in zip(edges, seconds, strict=True)
        ]
        if holds(part, first, steps):
            return first, steps
    return None
