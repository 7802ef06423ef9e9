"""Working out the elements of the small tensors from which exporters compute shapes and bounds.

A fold takes a node and the shape of its result, and returns the result's elements. `folded` then
converts them to the result's type, which is where rounding and wrapping are noticed.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from pyslice._graphs.onnx import protos
from pyslice._graphs.onnx.interpret.arithmetic import (
    ONNX_OPERATIONS,
    is_true,
    on_floats,
    on_integers,
    truncated,
    truth,
)
from pyslice._graphs.onnx.interpret.facts import (
    Element,
    Elements,
    Fact,
    NodeFacts,
    as_length,
    integers,
    is_small,
)
from pyslice._graphs.onnx.interpret.lengths import is_manageable
from pyslice._graphs.onnx.interpret.precision import DTYPES, FLOAT64, Inexact, Ratio, loss
from pyslice._graphs.onnx.interpret.shape_rules import shape_part
from pyslice._terms.algebra import (
    Polynomial,
    Term,
    choose,
    equal,
    maximum,
    minimum,
    negate,
    product,
)

if TYPE_CHECKING:
    from onnx import TensorProto


def elements_of(array: np.ndarray) -> Elements:
    items = list(array.flat) if array.dtype.kind == "f" else [int(item) for item in array.flat]
    return _array(items).reshape(array.shape)


def _array(items: Sequence[Element]) -> Elements:
    return np.fromiter(items, object, len(items))


def constant_fact(tensor: TensorProto) -> Fact:
    """Return the fact for a constant. Its data is read only if it is small."""
    shape = tuple(tensor.dims)
    if any(length < 0 for length in shape):
        return Fact(tensor.data_type)
    try:
        wanted = tensor.data_type in DTYPES and is_small(shape)
        array = protos.array_of(tensor) if wanted else None
    except ValueError:  # its data does not fill its shape
        array = None
    return Fact(tensor.data_type, shape, None if array is None else elements_of(array))


def filled(fact: Fact, value: Term) -> Fact:
    """Return the fact for a small tensor, with this value for every element."""
    return replace(fact, values=np.full(integers(fact.shape or ()), value, object))


def _elementwise(function: Callable[..., Element], *operands: Elements) -> Elements:
    is_alike = all(each.shape == operands[0].shape for each in operands)
    arrays = operands if is_alike else np.broadcast_arrays(*operands)
    items = zip(*(array.flat for array in arrays), strict=True)
    return _array([function(*item) for item in items]).reshape(arrays[0].shape)


def _first_inexact(*items: Element) -> Inexact | None:
    return next((item for item in items if isinstance(item, Inexact)), None)


def _loss_in_doubles(call: NodeFacts, *terms: Element) -> Inexact | None:
    """Check that float64 holds the integers, since onnxruntime does some integer ops in it."""
    whole = [term for term in terms if isinstance(term, int | Polynomial)]
    return _first_inexact(*[loss(call.known, call.label, term, FLOAT64) for term in whole])


def _arithmetic(call: NodeFacts) -> Elements:
    """Fold an elementwise op of `ONNX_OPERATIONS`."""
    is_float = any(DTYPES[fact.element_type].kind == "f" for fact in call.inputs if fact)
    fmod = bool(call.attributes.get("fmod"))

    def compute(*items: Element) -> Element:
        if any(item is None or isinstance(item, Inexact) for item in items):
            return _first_inexact(*items)
        try:
            if is_float:
                value = on_floats(call.known, call.op_type, items)
            else:
                terms = cast("Sequence[Term]", items)
                value = on_integers(call.known, call.op_type, terms, fmod=fmod)
        except ArithmeticError:
            return None
        if fmod or call.op_type == "Pow":
            return _loss_in_doubles(call, *items, value) or value
        return value

    return _elementwise(compute, *map(call.values, range(len(call.inputs))))


def _convert_constant(call: NodeFacts, dtype: np.dtype, item: int | np.floating) -> Element:
    if dtype.kind == "b":
        return int(bool(item))
    if dtype.kind == "f":
        # A Python integer would be rounded twice, by way of float64.
        return cast(np.floating, np.array(item).astype(dtype)[()])
    if isinstance(item, np.floating) and not np.isfinite(item):
        return None
    return loss(call.known, call.label, int(item), dtype) or int(item)


def _convert(call: NodeFacts, dtype: np.dtype, item: Element) -> Element:
    """Return a value as the node's result holds it."""
    known = call.known
    if isinstance(item, Ratio):
        if dtype.kind == "f":
            return loss(known, call.label, item, dtype) or item
        item = None if dtype.kind == "b" else truncated(known, item.numerator, item.denominator)
    if isinstance(item, Polynomial):
        if dtype.kind == "b" and known.span(item) != (0, 1):
            item = truth(negate(equal(item, 0)))
        item = known.short(item)
    if item is None or isinstance(item, Inexact):
        return item
    if not isinstance(item, Polynomial):
        return _convert_constant(call, dtype, item)
    if not is_manageable(item):
        return None
    if dtype.kind == "b" or call.op_type in _COPYING:
        return item
    return loss(known, call.label, item, dtype) or item


def _where(which: Element, a: Element, b: Element) -> Element:
    if isinstance(which, int):
        return a if which else b
    yes, no = as_length(a), as_length(b)
    if not isinstance(which, Polynomial) or yes is None or no is None:
        return _first_inexact(which, a, b)
    return choose(is_true(which), yes, no)


def _clip(call: NodeFacts, _: list[int]) -> Elements:
    values = call.values(0)
    if call.attributes:  # before opset 11 the limits are attributes, which are not followed
        raise LookupError
    for index, op_type in ((1, "Max"), (2, "Min")):
        if call.has(index):
            inputs: list[Fact | None] = [replace(call.fact(0), values=values), call.fact(index)]
            values = _arithmetic(replace(call, op_type=op_type, inputs=inputs))
    return values


def _scatter(call: NodeFacts, _: list[int]) -> Elements:
    """Fold a scatter into a vector, which is how exporters write to one place of a shape."""
    values, updates = call.values(0).copy(), call.values(2).reshape(-1)
    places = [range(len(values))[place] for place in integers(call.lengths(1))]
    is_plain = values.ndim == 1 and call.attributes.get("reduction", b"none") == b"none"
    if not is_plain or not len(set(places)) == len(places) == len(updates):
        raise LookupError
    values[places] = updates
    return values


def _constant_of_shape(call: NodeFacts, shape: list[int]) -> Elements:
    tensor = call.attributes.get("value")
    fill = _array([np.float32(0)]) if tensor is None else constant_fact(tensor).values
    return np.full(shape, None if fill is None else fill.flat[0], object)


def _range(call: NodeFacts, shape: list[int]) -> Elements:
    start, step = (as_length(call.values(index).flat[0]) for index in (0, 2))
    if start is None or step is None:
        raise LookupError
    return _array([start + step * index for index in range(shape[0])])


def _gather(call: NodeFacts, _: list[int]) -> Elements:
    indices = call.values(1)
    positions = np.array(integers(list(indices.flat)), np.int64).reshape(indices.shape)
    return np.asarray(np.take(call.values(0), positions, call.attributes.get("axis", 0)), object)


def _pad(call: NodeFacts, _: list[int]) -> Elements:
    """Fold a Pad with a constant, which is how tf2onnx makes the pads of another Pad."""
    values, pads = call.values(0), integers(call.lengths(1))
    if call.attributes.get("mode", b"constant") != b"constant" or call.has(3) or min(pads) < 0:
        raise LookupError
    (fill,) = call.values(2).flat if call.has(2) else [0]
    widths = list(zip(pads[: values.ndim], pads[values.ndim :], strict=True))
    places = np.pad(np.arange(values.size).reshape(values.shape), widths, constant_values=-1)
    return _array([*values.flat, fill])[places]


def _same_elements(call: NodeFacts, shape: list[int]) -> Elements:
    return call.values(0).reshape(shape)


def _reduction(function: Callable[..., Term]) -> Callable[[NodeFacts, list[int]], Elements]:
    """Return the fold for a reduction. It gives an answer only where one element is left."""

    def reduce(call: NodeFacts, shape: list[int]) -> Elements:
        items = list(call.values(0).flat)
        terms = [term for term in call.lengths(0) if term is not None]
        if len(terms) < len(items):
            return _array([_first_inexact(*items)]).reshape(shape)
        value: Element = function(*terms)
        if function not in (maximum, minimum):
            if DTYPES[call.fact(0).element_type].kind == "f":
                raise LookupError  # each step rounds, in an order that the runtime chooses
            # Only a sum's steps are checked. A product that is too large on the way is too large
            # in the end as well, unless it ends as 0, which is exact.
            steps = itertools.accumulate(terms) if call.op_type == "ReduceSum" else ()
            value = _loss_in_doubles(call, *terms, *steps, value) or value
        return _array([value]).reshape(shape)

    return reduce


_FOLDS: dict[str, Callable[[NodeFacts, list[int]], Elements]] = {
    **dict.fromkeys(
        ("Cast", "CastLike", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"),
        _same_elements,
    ),
    "Concat": lambda call, _: np.concatenate(
        [call.values(index) for index in range(len(call.inputs))], call.attributes["axis"]
    ),
    "Clip": _clip,
    "ConstantOfShape": _constant_of_shape,
    "Expand": lambda call, shape: np.broadcast_to(call.values(0), shape),
    "Gather": _gather,
    "Pad": _pad,
    "Range": _range,
    "ReduceMax": _reduction(maximum),
    "ReduceMin": _reduction(minimum),
    "ReduceProd": _reduction(lambda *terms: product(terms)),
    "ReduceSum": _reduction(lambda *terms: sum(terms)),
    "ScatterElements": _scatter,
    "ScatterND": _scatter,
    "Shape": lambda call, _: _array(shape_part(call)),
    "Size": lambda call, _: _array([product(call.shape(0))]).reshape(()),
    "Tile": lambda call, _: np.tile(call.values(0), integers(call.lengths(1))),
    "Transpose": lambda call, _: call.values(0).transpose(call.attributes.get("perm")),
    "Where": lambda call, _: _elementwise(_where, *map(call.values, range(3))),
}


# These only pass on values or lengths that their type already holds. Any other op is checked.
_COPYING = frozenset(
    {"Clip", "Concat", "ConstantOfShape", "Expand", "Flatten", "Gather", "Identity", "ReduceMax"}
    | {"ReduceMin", "Reshape", "ScatterElements", "ScatterND", "Shape", "Size", "Squeeze", "Tile"}
    | {"Transpose", "Pad", "Unsqueeze", "Where"}
)


def has_fold(op_type: str) -> bool:
    return op_type in _FOLDS or op_type in ONNX_OPERATIONS


def _fold(call: NodeFacts, result: Fact) -> Elements | None:
    if result.element_type not in DTYPES or result.shape is None or not is_small(result.shape):
        return None
    shape = integers(result.shape)
    has_elements = any(fact.values is not None for fact in call.inputs if fact)
    if not has_elements and call.op_type not in ("Shape", "Size"):
        return None
    with np.errstate(all="ignore"):
        if call.op_type in ONNX_OPERATIONS and "broadcast" not in call.attributes:
            values = _arithmetic(call)
        elif call.op_type in _FOLDS:
            values = _FOLDS[call.op_type](call, shape)
        else:
            return None
        convert = functools.partial(_convert, call, DTYPES[result.element_type])
        return _elementwise(convert, values.reshape(shape))


def folded(call: NodeFacts, result: Fact) -> Fact:
    """Return the fact for a node's one output, with what can be said of its elements."""
    has_no_zero = call.op_type == "ConstantOfShape" and bool(_constant_of_shape(call, [1])[0])
    values = _fold(call, result)
    if values is None and not has_no_zero:
        return result
    return replace(result, values=values, has_no_zero=has_no_zero)
