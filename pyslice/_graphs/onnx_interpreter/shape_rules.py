"""Result shapes that ONNX's own inference loses, because they need arithmetic on named lengths."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import TypeAlias

from pyslice._graphs.onnx_interpreter.facts import Call, fixed
from pyslice._shapes.polynomials import Length, at_least, floor_divide, maximum, product

Dims: TypeAlias = Sequence[Length | None]


def _broadcast_dims(a: Length | None, b: Length | None) -> Length | None:
    for one, other in ((a, b), (b, a)):
        if isinstance(one, int):
            if one == 1:
                return other
            return one if other == 1 or not isinstance(other, int) or one == other else None
    if a is None or b is None or a == b:
        return a if a == b else None
    # They are equal or one of them is 1, so that the larger holds unless the other is 0.
    return maximum(a, b) if at_least(a, 1) and at_least(b, 1) else None


def _broadcast(*shapes: Dims) -> Dims:
    columns = itertools.zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)
    return [functools.reduce(_broadcast_dims, column) for column in columns][::-1]


def _elementwise(call: Call) -> Dims:
    if "broadcast" in call.attributes:  # before opset 7
        return call.shape(0)
    return _broadcast(*map(call.shape, range(len(call.inputs))))


def _matmul(call: Call) -> Dims:
    a, b = call.shape(0), call.shape(1)
    return [*_broadcast(a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else ())]


def _reshape(call: Call) -> Dims:
    data = call.inputs[0].shape if call.inputs[0] else None
    dims = call.lengths(1, "shape")
    literal = call.attributes.get("allowzero")
    for axis, dim in enumerate(dims):
        if dim == 0 and not literal:
            dims[axis] = data[axis] if data else None
        elif dim not in (None, -1) and not at_least(dim or 0, 0 if literal else 1):
            # It may be 0, which copies the input's length: no matter if that is the same.
            dims[axis] = dim if data and data[axis : axis + 1] == (dim,) else None
    missing = [axis for axis, dim in enumerate(dims) if dim in (None, -1)]
    known = [dim for dim in dims if dim is not None and dim != -1]
    for axis in missing:
        derived = data is not None and len(missing) == 1 and at_least(product(known), 1)
        dims[axis] = floor_divide(product(data or ()), product(known)) if derived else None
    return dims


def _flatten(call: Call) -> Dims:
    shape, axis = call.shape(0), call.attributes.get("axis", 1)
    return [product(shape[:axis]), product(shape[axis:])]


def _concat(call: Call) -> Dims:
    shapes = [call.shape(index) for index in range(len(call.inputs))]
    columns = list(zip(*shapes, strict=True))
    dims: list[Length | None] = [min(column, key=lambda n: len(str(n))) for column in columns]
    axis = call.attributes["axis"]
    dims[axis] = sum(columns[axis])
    return dims


def _range(call: Call) -> Dims:
    (start,), (limit,), (step,) = map(call.lengths, range(3))
    if start is None or limit is None or not isinstance(step, int):
        return [None]
    span = limit - start if step > 0 else start - limit
    return [maximum(floor_divide(span + abs(step) - 1, abs(step)), 0)]


def _pad(call: Call) -> Dims:
    dims: list[Length | None] = list(call.shape(0))
    pads = call.lengths(1, "pads")
    axes = fixed(call.lengths(3)) if call.has(3) else range(len(dims))
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        known = before is not None and after is not None
        dims[axis] = call.shape(0)[axis] + (before or 0) + (after or 0) if known else None
    return dims


def _tile(call: Call) -> Dims:
    pairs = zip(call.shape(0), call.lengths(1), strict=True)
    return [None if repeats is None else length * repeats for length, repeats in pairs]


def _convolution(call: Call) -> Dims:
    """Also a pool. The channels are left to ONNX."""
    batch, _, *spatial = call.shape(0)
    rank, get = len(spatial), call.attributes.get
    mode = get("auto_pad", b"NOTSET")
    if get("output_shape") or get("ceil_mode"):
        raise LookupError
    kernel = get("kernel_shape") or call.shape(1)[2:]
    pads = get("pads", [0] * 2 * rank)
    dims: list[Length | None] = [batch, None]
    for axis, length in enumerate(spatial):
        stride = get("strides", [1] * rank)[axis]
        extent = get("dilations", [1] * rank)[axis] * (kernel[axis] - 1) + 1
        padding = pads[axis] + pads[axis + rank]
        if call.op_type == "ConvTranspose":
            full = stride * (length - 1) + extent + get("output_padding", [0] * rank)[axis]
            dims.append(None if mode.startswith(b"SAME") else full - padding)
        elif mode.startswith(b"SAME"):
            dims.append(floor_divide(length + stride - 1, stride))
        else:
            dims.append(floor_divide(length + padding - extent, stride) + 1)
    return dims


_BROADCASTING = (
    "Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less "
    "LessOrEqual Max Mean Min Mod Mul Or Pow Sub Sum Where Xor"
)

# Each gives the first output's dims, with None where it does not know one.
RULES: dict[str, Callable[[Call], Dims]] = {
    **dict.fromkeys(_BROADCASTING.split(), _elementwise),
    **dict.fromkeys(
        ("AveragePool", "Conv", "ConvInteger", "ConvTranspose", "LpPool", "MaxPool"),
        _convolution,
    ),
    "Concat": _concat,
    "ConstantOfShape": lambda call: call.lengths(0),
    "Expand": lambda call: _broadcast(call.shape(0), call.lengths(1)),
    "Flatten": _flatten,
    "MatMul": _matmul,
    "MatMulInteger": _matmul,
    "Pad": _pad,
    "Range": _range,
    "Reshape": _reshape,
    "Tile": _tile,
}
