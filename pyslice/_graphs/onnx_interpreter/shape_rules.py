"""Result shapes of ONNX's ops. Its own inference loses those that need arithmetic on names."""

import functools
import itertools
from collections.abc import Callable

from pyslice._graphs.onnx_interpreter.arithmetic import Ratio, exact_ratio
from pyslice._graphs.onnx_interpreter.facts import Call, Dims, fixed
from pyslice._graphs.onnx_interpreter.known import Known
from pyslice._shapes.several_names import Shape
from pyslice._terms.algebra import (
    Term,
    all_of,
    any_of,
    at_least,
    equal,
    exact_quotient,
    floor_divide,
    key_of,
    maximum,
    minimum,
    product,
    sole_name,
)


def _shortest(*lengths: Term) -> Term:
    return min(lengths, key=lambda n: (not isinstance(n, int), len(key_of(n))))


def _broadcast_dims(known: Known, a: Term | None, b: Term | None) -> Term | None:
    for one, other in ((a, b), (b, a)):
        if isinstance(one, int):
            if one == 1:
                return other
            return one if other == 1 or not isinstance(other, int) or one == other else None
    if a is None or b is None or a == b:
        return a if a == b else None
    fixed_ones = [n for n in (a, b) if known.at_least(n, 2) or known.equal(a, b)]
    if fixed_ones:
        return _shortest(*fixed_ones)
    both_filled = all_of(at_least(a, 1), at_least(b, 1))
    if known.holds_at_first(both_filled):
        known.assume(both_filled)  # or a table that has run out would empty the other operand
    if known.holds(any_of(both_filled, equal(a, b))):
        return known.short(maximum(a, b))
    return known.choose(equal(a, 1), b, a)


def _broadcast(known: Known, *shapes: Dims) -> Dims:
    columns = itertools.zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)
    both = functools.partial(_broadcast_dims, known)
    return [functools.reduce(both, column) for column in columns][::-1]


def _elementwise(call: Call) -> Dims:
    if "broadcast" in call.attributes:  # before opset 7
        return call.shape(0)
    return _broadcast(call.known, *map(call.shape, range(len(call.inputs))))


def product_shape(known: Known, a: Dims, b: Dims) -> Dims:
    return [*_broadcast(known, a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else ())]


def _gemm(call: Call) -> Dims:
    get = call.attributes.get
    return [call.shape(0)[bool(get("transA"))], call.shape(1)[not get("transB")]]


def _reshape(call: Call) -> Dims:
    data, known = call.fact(0).shape, call.known
    data = data and tuple(map(known.short, data))  # more may be known than when they were made
    dims = [dim and known.short(dim) for dim in call.lengths(1, "shape")]
    copies_zeros = not call.attributes.get("allowzero")
    for axis, dim in enumerate(dims):
        if dim is not None and dim != -1:
            own = data[axis] if data and axis < len(data) else None
            if not known.at_least(dim, 0):  # it may be -1
                dims[axis] = None
            elif copies_zeros and dim != own and not known.at_least(dim, 1):
                dims[axis] = own if dim == 0 else _unless_zero(known, dim, own, data or ())
    missing = [axis for axis, dim in enumerate(dims) if dim is None or dim == -1]
    others = [dim for dim in dims if dim is not None and dim != -1]
    for axis in missing:
        is_implied = data is not None and len(missing) == 1
        dims[axis] = _remaining(known, list(data or ()), others) if is_implied else None
    return dims


def _unless_zero(known: Known, dim: Term, own: Term | None, data: Shape) -> Term | None:
    """A computed 0 stands for the input's own length. That spoils an empty tensor's shape."""
    is_filled = at_least(dim, 1)
    is_empty = any_of(*[at_least(0, length) for length in data])
    spoils = own is None or sole_name(dim) or known.holds(any_of(is_filled, is_empty))
    if spoils and known.allows_empty_caches(is_filled):
        known.assume(is_filled)
        return dim
    return None if own is None else known.choose(is_filled, dim, own)


def _remaining(known: Known, lengths: list[Term], divisors: list[Term]) -> Term | None:
    """ONNX refuses a -1 beside a 0. onnxruntime leaves out the zeros on both sides."""
    left = []
    for divisor in divisors:
        cancels, is_filled = divisor in lengths, at_least(divisor, 1)
        if (sole_name(divisor) or not cancels) and known.allows_empty_caches(is_filled):
            known.assume(is_filled)
        if cancels:
            lengths.remove(divisor)
        elif known.holds(is_filled):
            left.append(divisor)
        else:
            return None
    total, divisor = product(lengths), product(left)
    quotient = exact_quotient(total, divisor)
    return floor_divide(total, divisor) if quotient is None else quotient


def _flatten(call: Call) -> Dims:
    shape, axis = call.shape(0), call.attributes.get("axis", 1)
    return [product(shape[:axis]), product(shape[axis:])]


def _concat(call: Call) -> Dims:
    shapes = [call.shape(index) for index in range(len(call.inputs))]
    columns = list(zip(*shapes, strict=True))
    dims: list[Term | None] = [_shortest(*column) for column in columns]
    axis = call.attributes["axis"]
    dims[axis] = call.known.short(sum(columns[axis]))
    return dims


def _gather(call: Call) -> Dims:
    data = call.shape(0)
    axis = range(len(data))[call.attributes.get("axis", 0)]
    return [*data[:axis], *call.shape(1), *data[axis + 1 :]]


def _range(call: Call) -> Dims:
    (start,), (limit,), (step,) = map(call.lengths, range(3))
    if start is None or limit is None or not isinstance(step, int):
        return [None]
    span = limit - start if step > 0 else start - limit
    return [call.known.short(maximum(floor_divide(span + abs(step) - 1, abs(step)), 0))]


def _pad(call: Call) -> Dims:
    dims: list[Term | None] = list(call.shape(0))
    pads = call.lengths(1, "pads")
    axes = fixed(call.lengths(3)) if call.has(3) else range(len(dims))
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        if before is None or after is None:
            dims[axis] = None
        else:
            dims[axis] = padded = call.known.short(call.shape(0)[axis] + before + after)
            call.known.assume(at_least(padded, 0))
    return dims


def _tile(call: Call) -> Dims:
    pairs = zip(call.shape(0), call.lengths(1), strict=True)
    return [None if repeats is None else length * repeats for length, repeats in pairs]


def _convolution(call: Call) -> Dims:
    """Also a pool."""
    batch, channels, *spatial = call.shape(0)
    rank, get = len(spatial), call.attributes.get
    mode, is_transposed = get("auto_pad", b"NOTSET"), call.op_type == "ConvTranspose"
    if get("output_shape") or (get("ceil_mode") and mode != b"NOTSET"):
        raise LookupError
    weights: Shape = ()
    if "Conv" in call.op_type:
        weights = call.shape(3 if call.op_type == "QLinearConv" else 1)
        channels = weights[1] * get("group", 1) if is_transposed else weights[0]
    kernel = get("kernel_shape") or weights[2:]
    pads = get("pads", [0] * 2 * rank)
    dims: list[Term | None] = [batch, channels]
    for axis, length in enumerate(spatial):
        stride = get("strides", [1] * rank)[axis]
        extent = get("dilations", [1] * rank)[axis] * (kernel[axis] - 1) + 1
        padding = pads[axis] + pads[axis + rank]
        room = length + padding - extent
        if is_transposed:
            full = stride * (length - 1) + extent + get("output_padding", [0] * rank)[axis]
            found = None if mode.startswith(b"SAME") else full - padding
        elif mode.startswith(b"SAME"):
            found = Ratio(length, stride).ceiling()
        elif get("ceil_mode"):  # a window may not start in the padding at the end
            most = Ratio(length + pads[axis], stride).ceiling()
            found = call.known.short(maximum(minimum(Ratio(room, stride).ceiling() + 1, most), 0))
        elif "Pool" in call.op_type:  # onnxruntime rounds towards 0, so a window need not fit
            fitting = floor_divide(call.known.short(maximum(room, 0)), stride) + 1
            found = call.known.short(minimum(fitting, maximum(room + stride, 0)))
        else:
            found = floor_divide(room, stride) + 1
        if found is not None and weights:  # a pool may give nothing
            call.known.assume(at_least(found, 1))
        dims.append(found)
    return dims


def _resize(call: Call) -> Dims:
    get, dims = call.attributes.get, list[Term | None](call.shape(0))
    axes = get("axes", range(len(dims)))
    if get("keep_aspect_ratio_policy", b"stretch") != b"stretch":
        raise LookupError
    if call.has(3) and call.shape(3) != (0,):
        for axis, size in zip(axes, call.lengths(3), strict=True):
            dims[axis] = size
        return dims
    if get("coordinate_transformation_mode") == b"tf_crop_and_resize":
        raise LookupError
    scales = get("scales") or call.values(2 if call.has(2) else 1).flat
    for axis, scale in zip(axes, map(exact_ratio, scales), strict=True):
        length = call.shape(0)[axis]
        scaled = None if scale is None else Ratio(length * scale.numerator, scale.denominator)
        dims[axis] = None if scaled is None else scaled.floor()
    return dims


def _blocks(call: Call) -> Dims:
    (batch, channels, *spatial), size = call.shape(0), call.attributes["blocksize"]
    if call.op_type == "DepthToSpace":
        return [batch, floor_divide(channels, size * size), *[n * size for n in spatial]]
    return [batch, channels * size * size, *[floor_divide(n, size) for n in spatial]]


def _top_k(call: Call) -> Dims:
    dims: list[Term | None] = list(call.shape(0))
    (dims[call.attributes.get("axis", -1)],) = call.lengths(1)
    return dims


def _nonzero(call: Call) -> Dims:
    """Old exporters count to n by finding n ones."""
    shape = call.shape(0)
    return [len(shape) or None, product(shape) if call.fact(0).has_no_zero else None]


def _one_hot(call: Call) -> Dims:
    dims: list[Term | None] = list(call.shape(0))
    dims.insert(call.attributes.get("axis", -1) % (len(dims) + 1), call.lengths(1)[0])
    return dims


def _stft(call: Call) -> Dims:
    (batch, length, *_), (hop,) = call.shape(0), fixed(call.lengths(1))
    (size,) = fixed(call.lengths(3) if call.has(3) else call.shape(2))
    call.known.assume(at_least(length, size))
    bins = size // 2 + 1 if call.attributes.get("onesided", 1) else size
    return [batch, floor_divide(length - size, hop) + 1, bins, 2]


def _einsum(call: Call) -> Dims:
    given, result = (
        call.attributes["equation"].decode().replace(" ", "").replace("...", ".").split("->")
    )
    shapes: dict[str, list[Dims]] = {}
    for index, letters in enumerate(given.split(",")):
        shape, spare = list(call.shape(index)), len(call.shape(index)) - len(letters) + 1
        for letter in letters:
            count = spare if letter == "." else 1
            shapes.setdefault(letter, []).append(shape[:count])
            del shape[:count]
    return [n for letter in result for n in _broadcast(call.known, *shapes[letter])]


def _transpose(call: Call) -> Dims:
    shape = call.shape(0)
    return [shape[axis] for axis in call.attributes.get("perm", range(len(shape))[::-1])]


def shape_part(call: Call) -> Dims:
    return call.shape(0)[call.attributes.get("start", 0) : call.attributes.get("end")]


_BROADCASTING = (
    "Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less "
    "LessOrEqual Max Mean Min Mod Mul Or Pow Sub Sum Where Xor"
)
_WINDOWED = "AveragePool Conv ConvInteger ConvTranspose LpPool MaxPool QLinearConv"

# Each gives the first output's dims, with None where it does not know one.
RULES: dict[str, Callable[[Call], Dims]] = {
    **dict.fromkeys(_BROADCASTING.split(), _elementwise),
    **dict.fromkeys(_WINDOWED.split(), _convolution),
    **dict.fromkeys(("Cast", "Identity", "Neg", "Relu"), lambda call: call.shape(0)),
    **dict.fromkeys(("DepthToSpace", "SpaceToDepth"), _blocks),
    **dict.fromkeys(
        ("GlobalAveragePool", "GlobalMaxPool"),
        lambda call: [*call.shape(0)[:2], *[1] * len(call.shape(0)[2:])],
    ),
    **dict.fromkeys(
        ("MatMul", "MatMulInteger"),
        lambda call: product_shape(call.known, call.shape(0), call.shape(1)),
    ),
    **dict.fromkeys(("Resize", "Upsample"), _resize),
    "Concat": _concat,
    "ConstantOfShape": lambda call: call.lengths(0),
    "Einsum": _einsum,
    "Expand": lambda call: _broadcast(call.known, call.shape(0), call.lengths(1)),
    "Flatten": _flatten,
    "Gather": _gather,
    "Gemm": _gemm,
    "NonZero": _nonzero,
    "OneHot": _one_hot,
    "Pad": _pad,
    "QLinearMatMul": lambda call: product_shape(call.known, call.shape(0), call.shape(3)),
    "Range": _range,
    "Reshape": _reshape,
    "Shape": lambda call: [len(shape_part(call))],
    "STFT": _stft,
    "Tile": _tile,
    "TopK": _top_k,
    "Transpose": _transpose,
}
EVERY_OUTPUT = frozenset({"MaxPool", "TopK"})  # whose other outputs have the first one's shape

_INT64 = 7
_KEEPING_TYPE = (
    "Add Concat Div Expand Flatten Gather Identity MatMul Max Min Mod Mul Neg Pad Range Relu "
    "Reshape Sub Tile Transpose"
)
_TYPE_OF_INPUT = frozenset(_KEEPING_TYPE.split())


def element_type(call: Call) -> int:
    """That of the one output of the commonest ops, which then need not go through ONNX; or 0."""
    if call.op_type in _TYPE_OF_INPUT and call.has(0):
        return call.fact(0).element_type
    if call.op_type == "Cast" and isinstance(wanted := call.attributes.get("to"), int):
        return wanted
    return _INT64 * (call.op_type == "Shape")
