"""This module runs both sides at the values of a difference, and says in words what it finds.

Nothing is reported that a run does not show. Small arrays go through the plain functions, on NumPy.
For large ones the core works out where the one element comes from, so none is ever made.
"""

from __future__ import annotations

import itertools
import math
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from pyslice._arrays.kinds import Array, DType, Foreign
from pyslice._chains import Shape
from pyslice._fusion.proofs.elements import Element, Read, Value
from pyslice._fusion.proofs.maps import number_of
from pyslice._fusion.refusals import without_memory
from pyslice._fusion.steps import Region, Step, steps_of, writes_of
from pyslice._fusion.tracing import Tracer
from pyslice._notation.words import count, printable
from pyslice._pyslice import Tape

_MAX_SIZE = 1 << 22  # elements in an array that is made
# One dtype may hide a difference, as float64 does that of a cast to it.
_DTYPES = tuple(map(np.dtype, ("float64", "float32", "int64", "complex128", "int8")))
_REFUSALS = (ValueError, IndexError, ArithmeticError)

Function: TypeAlias = Callable[..., Foreign]  # It takes the arrays alone.


class _Run(NamedTuple):
    """What one side gave. The arrays of a large run have no memory, and `tape` has their steps."""

    results: list[Array]
    is_list: bool = False
    refusal: Exception | None = None
    tape: Tape | None = None


def _run_by_numpy(function: Function, inputs: Sequence[Array]) -> _Run:
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            returned = function(*[x.copy() for x in inputs])
    except _REFUSALS as error:
        return _Run([], refusal=error)
    is_list = isinstance(returned, list | tuple)
    return _Run(list(map(np.asarray, returned if is_list else [returned])), is_list)


def _run_by_core(function: Function, inputs: Sequence[Array]) -> _Run:
    try:
        tape = Tracer(function)._trace(inputs, {})
    except _REFUSALS as error:
        return _Run([], refusal=error)
    steps = steps_of(tape)
    results = [without_memory(steps[i].shape, steps[i].dtype) for i in steps[-1].operands]
    return _Run(results, steps[-1].extra is not None, tape=tape)


def _is_small(run: _Run) -> bool:
    steps = [] if run.tape is None else steps_of(run.tape)
    return all(math.prod(step.shape) <= _MAX_SIZE for step in steps)


def _offset_in(region: Region, position: int) -> int | None:
    """Return the source's offset for a position in the target, if the region has that position."""
    rest, offset = position - region.target_offset, region.source_offset
    for length, to, start in zip(
        region.counts, region.target_strides, region.source_strides, strict=True
    ):
        steps = min(max(rest // to, 0), length - 1)
        rest, offset = rest - steps * to, offset + steps * start
    return offset if rest == 0 else None


def _origin(tape: Tape, result: int, index: Shape) -> object:
    """Return the input and the offset that one element comes from, or else its constant value."""
    steps = steps_of(tape)
    writes = [write for write in writes_of(tape) if not write.is_rehearsal]
    early = len(writes) - len(steps[-1].operands)
    write = writes[early + result]
    position = 0
    for place, length in zip(index, steps[write.step].shape, strict=True):
        position = position * length + place
    position *= _itemsize(steps[write.step])
    while True:
        offsets = ((each.source, _offset_in(each, position)) for each in write.regions)
        source, position = next((source, at) for source, at in offsets if at is not None)
        if steps[source].primitive == "input":
            return source, position
        if steps[source].primitive == "constant":
            value = steps[source].extra.flat[position // _itemsize(steps[source])]
            return np.array(value).astype(steps[steps[-1].operands[result]].dtype).tobytes()
        write = next(each for each in writes[:early] if each.step == source)


def _itemsize(step: Step) -> int:
    return 1 if step.dtype is None else step.dtype.itemsize


def _element(run: _Run, result: int, index: Shape) -> object:
    return (
        run.results[result][index].tobytes()
        if run.tape is None
        else _origin(run.tape, result, index)
    )


def element_text(element: Element, names: Sequence[str]) -> str:
    """Return an element at an index of numbers as text, such as `x[2, 0] as float32`."""
    ((kind, case),) = element.items()
    if isinstance(kind, Value):
        return f"the value {number_of(kind.value)!r}"
    if isinstance(kind, Read):
        place = ", ".join(map(str, case.place)) or "()"
        name = printable(names[kind.key]) if isinstance(kind.key, int) else "a real array"
        return f"{name}[{place}]"
    assert isinstance(kind.label, frozenset)
    dtypes = sorted("the inputs' dtype" if each is None else str(each) for each in kind.label)
    return f"{element_text(case.arguments[0], names)} as {' or '.join(dtypes)}"


class Witness(NamedTuple):
    """The place in one result at which the sides differ, and what each has there."""

    result: int
    place: Shape
    texts: tuple[str, str]


def _reason(a: _Run, b: _Run, witness: Witness | None, dtype: DType) -> str | None:
    if a.refusal is not None or b.refusal is not None:
        if a.refusal is not None and b.refusal is not None:
            return None
        refused, other = ("a", "b") if b.refusal is None else ("b", "a")
        return f"{other} runs, but {refused} is refused: {printable(str(a.refusal or b.refusal))}"
    if (a.is_list, len(a.results)) != (b.is_list, len(b.results)):
        first, second = (
            f"a list of {count(len(x.results), 'array')}" if x.is_list else "one array"
            for x in (a, b)
        )
        return f"a gives {first}, and b gives {second}"
    names = [f"result {place}" if a.is_list else "the result" for place in range(len(a.results))]
    for name, x, y in zip(names, a.results, b.results, strict=True):
        if x.shape != y.shape:
            return f"{name} has the shape {x.shape} in a, and {y.shape} in b"
        if x.dtype != y.dtype:
            return f"on inputs of {dtype}, {name} has the dtype {x.dtype} in a, and {y.dtype} in b"
    if witness is None or witness.result >= len(a.results):
        return None
    result, place, (first, second) = witness
    shape = a.results[result].shape
    is_inside = len(place) == len(shape) and all(map(int.__lt__, place, shape))
    if not is_inside or _element(a, result, place) == _element(b, result, place):
        return None
    return f"at [{', '.join(map(str, place))}] of {names[result]}, a has {first} and b has {second}"


def _dtypes_for(shapes: Sequence[Shape]) -> list[DType]:
    """Return the dtypes in which NumPy can address arrays of these shapes."""
    size = max(math.prod(filter(None, shape)) for shape in shapes)
    return [dtype for dtype in _DTYPES if size * dtype.itemsize <= sys.maxsize]


def _runs(sides: Sequence[Function], shapes: Sequence[Shape], dtype: DType) -> list[_Run]:
    inputs = [without_memory(shape, dtype) for shape in shapes]
    runs = [_run_by_core(side, inputs) for side in sides]
    if any(x.size > _MAX_SIZE for x in inputs) or not all(map(_is_small, runs)):
        return runs
    # The values fit every dtype that the functions may cast to, and are no usual fill.
    generator = np.random.default_rng(0)
    inputs = [generator.uniform(2, 100, shape).astype(dtype) for shape in shapes]
    return [_run_by_numpy(side, inputs) for side in sides]


def confirm(
    a: Function, b: Function, shapes: Sequence[Shape], witness: Witness | None
) -> str | None:
    """Return how two sides differ on inputs of these shapes, or None if no run shows it."""
    for dtype in _dtypes_for(shapes):
        first, second = _runs((a, b), shapes, dtype)
        if (reason := _reason(first, second, witness, dtype)) is not None:
            return reason
    return None


class Trial(NamedTuple):
    """Whether each side ran on small inputs, and how they differed if they did."""

    ran: tuple[bool, bool]
    reason: str | None


def trial(a: Function, b: Function, shapes: Sequence[Shape]) -> Trial:
    """Run two sides on floats and on integers, and compare all that NumPy gives."""
    floats, integers = (_runs((a, b), shapes, dtype) for dtype in _DTYPES[1:3])
    ran = floats[0].refusal is None, floats[1].refusal is None
    for dtype, (first, second) in zip(_DTYPES[1:3], (floats, integers), strict=True):
        if dtype.kind == "i" and (first.refusal or second.refusal):
            break  # Integers may not hold a fill value.
        if (reason := _reason(first, second, None, dtype)) is not None:
            return Trial(ran, reason)
        results = zip(first.results, second.results, strict=True) if first.tape is None else ()
        if any(not x.dtype.hasobject and not _has_same_values(x, y) for x, y in results):
            return Trial(ran, f"on inputs of {dtype}, the results have other elements")
    return Trial(ran, None)


def _has_same_values(x: Array, y: Array) -> bool:
    """A long double has spare bytes, which may differ."""
    return x.tobytes() == y.tobytes() or np.array_equal(x, y, equal_nan=x.dtype.kind in "fc")


def is_refused(function: Function, shapes: Sequence[Shape]) -> bool:
    inputs = ([without_memory(shape, dtype) for shape in shapes] for dtype in _dtypes_for(shapes))
    return all(_run_by_core(function, each).refusal for each in itertools.islice(inputs, 1))
