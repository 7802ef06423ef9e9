"""The values of the small tensors from which exporters compute shapes and bounds."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyslice._graphs import onnx_protos
from pyslice._graphs.onnx_interpreter.facts import Call, Fact, Values, as_length, fixed, is_small
from pyslice._shapes import polynomials as lengths
from pyslice._shapes.polynomials import Length, Symbolic, TooComplexError
from pyslice._shapes.several_names import Shape

# The element types whose values are followed, by their numbers in TensorProto.
DTYPES: dict[int, np.dtype[Any]] = {
    number: np.dtype(name)
    for number, name in {
        1: "f4", 2: "u1", 3: "i1", 4: "u2", 5: "i2", 6: "i4", 7: "i8", 9: "?", 11: "f8", 12: "u4",
        13: "u8",
    }.items()
}  # fmt: skip


def as_values(array: NDArray[Any]) -> Values:
    items = list(array.flat) if array.dtype.kind == "f" else [int(item) for item in array.flat]
    return _array(items).reshape(array.shape)


def _array(items: Any) -> Values:
    values = np.empty(len(items), object)
    values[:] = items
    return values


def constant_fact(tensor: Any) -> Fact:
    shape = tuple(tensor.dims)
    if any(length < 0 for length in shape):
        return Fact(tensor.data_type)
    try:
        wanted = tensor.data_type in DTYPES and is_small(shape)
        array = onnx_protos.tensor_values(tensor) if wanted else None
    except ValueError:  # its data does not fill its shape
        array = None
    return Fact(tensor.data_type, shape, None if array is None else as_values(array))


def _less(a: Length, b: Length) -> int | None:
    return 1 if lengths.at_least(b, a + 1) else 0 if lengths.at_least(a, b) else None


def _negate(truth: int | None) -> int | None:
    return None if truth is None else int(not truth)


def _equal(a: Length, b: Length) -> int | None:
    return 1 if a == b else 0 if _less(a, b) or _less(b, a) else None


def _divide(a: Length, b: Length) -> Length | None:
    """ONNX rounds an integer quotient towards zero."""
    if lengths.at_least(-1, b):
        a, b = -a, -b
    if lengths.at_least(a, 0):
        return lengths.floor_divide(a, b)
    return -lengths.floor_divide(-a, b) if lengths.at_least(0, a) else None


def _remainder(a: Length, b: Length) -> Length | None:
    return a - lengths.floor_divide(a, b) * b if lengths.at_least(a, 0) else None


# For each elementwise op, its function on integers and its function on floats.
_ARITHMETIC: dict[str, tuple[Callable[..., Any] | None, Callable[..., Any] | None]] = {
    "Abs": (lambda a: lengths.maximum(a, -a), np.abs),
    "Add": (operator.add, np.add),
    "And": (lambda a, b: a & b, None),
    "Ceil": (None, np.ceil),
    "Div": (_divide, np.divide),
    "Equal": (_equal, np.equal),
    "Floor": (None, np.floor),
    "Greater": (lambda a, b: _less(b, a), np.greater),
    "GreaterOrEqual": (lambda a, b: _negate(_less(a, b)), np.greater_equal),
    "Less": (_less, np.less),
    "LessOrEqual": (lambda a, b: _negate(_less(b, a)), np.less_equal),
    "Max": (lambda *all_: functools.reduce(lengths.maximum, all_), lambda *all_: np.max(all_)),
    "Min": (lambda *all_: functools.reduce(lengths.minimum, all_), lambda *all_: np.min(all_)),
    "Mod": (_remainder, None),
    "Mul": (operator.mul, np.multiply),
    "Neg": (operator.neg, np.negative),
    "Not": (_negate, None),
    "Or": (lambda a, b: a | b, None),
    "Sqrt": (None, np.sqrt),
    "Sub": (operator.sub, np.subtract),
}


def _elementwise(function: Callable[..., Any], *operands: Values) -> Values:
    arrays = np.broadcast_arrays(*operands)
    items = zip(*(array.flat for array in arrays), strict=True)
    return _array([function(*item) for item in items]).reshape(arrays[0].shape)


def _arithmetic(call: Call) -> Values:
    on_integers, on_floats = _ARITHMETIC[call.op_type]
    is_float = any(f and DTYPES[f.element_type].kind == "f" for f in call.inputs)

    def compute(*items: Any) -> Any:
        if is_float:
            known = on_floats and all(isinstance(item, np.floating) for item in items)
            return on_floats(*items) if on_floats and known else None
        try:
            return on_integers(*items) if on_integers and None not in items else None
        except TooComplexError:
            return None

    return _elementwise(compute, *map(call.values, range(len(call.inputs))))


def _convert(dtype: np.dtype[Any], item: Any) -> Any:
    if item is None:
        return None
    if isinstance(item, Symbolic):  # a length is taken to fit in any type of 32 bits
        return item if dtype.itemsize >= 4 else None
    if dtype.kind == "f":
        return dtype.type(item)
    if dtype.kind == "b":
        return int(bool(item))
    low, span = np.iinfo(dtype).min, 2 ** (8 * dtype.itemsize)
    if isinstance(item, np.floating):
        return int(item) if np.isfinite(item) and low <= int(item) < low + span else None
    return (int(item) - low) % span + low


def _filled(call: Call, shape: list[int]) -> Values:
    tensor = call.attributes.get("value")
    fill = _array([np.float32(0)]) if tensor is None else constant_fact(tensor).values
    return np.full(shape, None if fill is None else fill.flat[0], object)


def _range(call: Call, shape: list[int]) -> Values:
    start, step = (as_length(call.values(index).flat[0]) for index in (0, 2))
    if start is None or step is None:
        raise LookupError
    return _array([start + step * index for index in range(shape[0])])


def _gather(call: Call, _: list[int]) -> Values:
    indices = call.values(1)
    positions = np.array(fixed(list(indices.flat)), np.int64).reshape(indices.shape)
    return np.asarray(np.take(call.values(0), positions, call.attributes.get("axis", 0)), object)


def _same_elements(call: Call, shape: list[int]) -> Values:
    return call.values(0).reshape(shape)


def _reduce_product(call: Call, shape: list[int]) -> Values:
    items = call.lengths(0)
    factors = [item for item in items if item is not None]
    return _array([lengths.product(factors) if factors == items else None]).reshape(shape)


def _shape_part(call: Call) -> Shape:
    return call.shape(0)[call.attributes.get("start", 0) : call.attributes.get("end")]


_FOLDS: dict[str, Callable[[Call, list[int]], Values]] = {
    **dict.fromkeys(
        ("Cast", "CastLike", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"),
        _same_elements,
    ),
    "Concat": lambda call, _: np.concatenate(
        [call.values(index) for index in range(len(call.inputs))], call.attributes["axis"]
    ),
    "ConstantOfShape": _filled,
    "Expand": lambda call, shape: np.broadcast_to(call.values(0), shape),
    "Gather": _gather,
    "Range": _range,
    "ReduceProd": _reduce_product,
    "Shape": lambda call, _: _array(_shape_part(call)),
    "Size": lambda call, _: _array([lengths.product(call.shape(0))]).reshape(()),
    "Tile": lambda call, _: np.tile(call.values(0), fixed(call.lengths(1))),
    "Transpose": lambda call, _: call.values(0).transpose(call.attributes.get("perm")),
    "Where": lambda call, _: _elementwise(
        lambda which, a, b: None if which is None else a if which else b,
        *map(call.values, range(3)),
    ),
}


def fold(call: Call, result: Fact) -> Values | None:
    """The values of a node's one output, whose type and shape are `result`'s."""
    if result.element_type not in DTYPES or result.shape is None or not is_small(result.shape):
        return None
    shape = fixed(result.shape)
    with np.errstate(all="ignore"):
        if call.op_type in _ARITHMETIC and "broadcast" not in call.attributes:
            values = _arithmetic(call)
        elif call.op_type in _FOLDS:
            values = _FOLDS[call.op_type](call, shape)
        else:
            return None
        convert = functools.partial(_convert, DTYPES[result.element_type])
        return _elementwise(convert, values.reshape(shape))
