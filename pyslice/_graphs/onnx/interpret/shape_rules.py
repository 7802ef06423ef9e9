"""The result shapes of ONNX's ops that move, broadcast, multiply or reduce tensors.

A rule takes a node and returns the shape of its first output, with None for each length that it
does not know. It need not check its node: see `rules.RULE_FAILURES`.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from pyslice._graphs.onnx.interpret.facts import (
    Fact,
    NodeFacts,
    OutputShapes,
    PartialLengths,
    integers,
)
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.precision import DTYPES, FLOAT64, loss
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
    product,
)


def _complexity(length: Term) -> tuple[bool, int]:
    """Return a key by which numbers sort first, and then the terms that are shortest to write."""
    return not isinstance(length, int), len(key_of(length))


def _shortest(*lengths: Term) -> Term:
    return min(lengths, key=_complexity)


def _broadcast_dims(known: Known, a: Term | None, b: Term | None) -> Term | None:
    """Return the length that two lengths broadcast to, given that the model runs."""
    for one, other in ((a, b), (b, a)):
        if isinstance(one, int):
            if one == 1:
                return other
            return one if other == 1 or not isinstance(other, int) or one == other else None
    if a is None or b is None or a == b:
        return a if a == b else None
    unstretched = [n for n in (a, b) if known.at_least(n, 2) or known.equal(a, b)]
    if unstretched:
        return _shortest(*unstretched)
    both_filled = all_of(at_least(a, 1), at_least(b, 1))
    # A slice of a table that has run out is empty, and would empty an operand of length 1.
    known.assume_in_table(both_filled)
    if known.holds(any_of(both_filled, equal(a, b))):
        return known.short(maximum(a, b))
    for whole, part in ((a, b), (b, a)):
        if known.at_least(whole, part) and known.assume_not_emptied(whole, part):
            return whole
    return known.choose(equal(a, 1), b, a)


def broadcast_shape(known: Known, *shapes: PartialLengths) -> PartialLengths:
    columns = itertools.zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)
    both = functools.partial(_broadcast_dims, known)
    return [functools.reduce(both, column) for column in columns][::-1]


def _elementwise(call: NodeFacts) -> PartialLengths:
    if call.opset < 7:  # in those opsets only the second input is broadcast
        return call.shape(0)
    return broadcast_shape(call.known, *map(call.shape, range(len(call.inputs))))


def product_shape(known: Known, a: PartialLengths, b: PartialLengths) -> PartialLengths:
    """Return the shape of the matrix product `a @ b`."""
    return [*broadcast_shape(known, a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else ())]


def _gemm(call: NodeFacts) -> PartialLengths:
    """From opset 29 the first input may have any rank, and before that it is a matrix."""
    a, b, get = call.shape(0), call.shape(1), call.attributes.get
    if len(b) != 2 or (len(a) != 2 and call.opset < 29):
        raise LookupError
    rows = [*a[:-2], a[-1]] if get("transA") and len(a) > 1 else a[:-1]
    return [*rows, b[0] if get("transB") else b[1]]


def _reshape(call: NodeFacts) -> PartialLengths:
    data, known = call.fact(0).shape, call.known
    if data is not None:  # more may be known of its lengths than when they were made
        data = tuple(map(known.short, data))
    asked = [None if dim is None else known.short(dim) for dim in call.lengths(1, "shape")]
    copies_zeros = not call.attributes.get("allowzero")
    dims: list[Term | None] = []
    for axis, dim in enumerate(asked):
        own = data[axis] if data and axis < len(data) else None
        # Beside a -1 no other length can be negative.
        if dim is None or dim == -1 or not (-1 in asked or known.at_least(dim, 0)):
            dims.append(None)
        elif not copies_zeros or dim == own or known.is_filled(dim):
            dims.append(dim)
        elif own is not None:
            dims.append(known.choose(at_least(dim, 1), dim, own))  # a 0 keeps the input's length
        else:
            dims.append(None if data is None else dim)  # past the input's rank a 0 is refused
    if data is not None and dims.count(None) == 1:
        missing, others = dims.index(None), [dim for dim in dims if dim is not None]
        dims[missing] = _remaining(call, list(data), others, is_asked=asked[missing] == -1)
    return dims


def _remaining(
    call: NodeFacts, lengths: list[Term], others: list[Term], *, is_asked: bool
) -> Term | None:
    """Return the one length of a Reshape that the others leave. `is_asked` says that it is a -1.

    Beside a length of 0 it could be anything. ONNX refuses a -1 there, but with `allowzero`
    onnxruntime leaves out the zeros on both sides.
    """
    known, divisors = call.known, []
    is_strict = is_asked and not call.attributes.get("allowzero")
    has_zero = False
    for other in others:
        if is_strict and known.allows_empty_caches(at_least(other, 1)):
            known.need(at_least(other, 1))
        is_filled = is_strict or known.is_filled(other)
        has_zero |= not is_filled
        if other in lengths:
            lengths.remove(other)
        elif is_filled:
            divisors.append(other)
        else:
            return None
    if has_zero and not (is_asked and all(map(known.is_filled, lengths))):
        return None
    total, divisor = product(lengths), product(divisors)
    quotient = exact_quotient(total, divisor)
    return floor_divide(total, divisor) if quotient is None else quotient


def _flatten(call: NodeFacts) -> PartialLengths:
    shape, axis = call.shape(0), call.attributes.get("axis", 1)
    return [product(shape[:axis]), product(shape[axis:])]


def _concat(call: NodeFacts) -> PartialLengths:
    """onnxruntime lets an empty input differ from the rest, so only a filled one is believed."""
    shapes = [call.shape(index) for index in range(len(call.inputs))]
    known, joined = call.known, range(len(shapes[0]))[call.attributes["axis"]]
    dims: list[Term | None] = []
    for axis, column in enumerate(zip(*shapes, strict=True)):
        if axis == joined:
            dims.append(known.short(sum(column)))
        elif all(known.equal(column[0], length) for length in column):
            dims.append(_shortest(*column))
        else:
            simplest = sorted(shapes, key=lambda shape: _complexity(shape[axis]))
            filled = (shape for shape in simplest if all(map(known.is_filled, shape)))
            dims.append(next((shape[axis] for shape in filled), None))
    return dims


def _concat_from_sequence(call: NodeFacts) -> PartialLengths:
    axis, sequence = call.attributes["axis"], call.fact(0)
    dims = list(_piece(sequence))
    if call.attributes.get("new_axis"):
        dims.insert(range(len(dims) + 1)[axis], sequence.count)
    elif sequence.pieces:
        return _concat(replace(call, inputs=[*sequence.pieces]))
    else:
        dims[axis] = None if sequence.totals is None else sequence.totals[axis]
    return dims


def _piece(sequence: Fact) -> PartialLengths:
    """Return a shape that every tensor of the sequence has."""
    if sequence.any_piece is None:
        raise LookupError
    return sequence.any_piece


def _gather(call: NodeFacts) -> PartialLengths:
    data = call.shape(0)
    axis = range(len(data))[call.attributes.get("axis", 0)]
    return [*data[:axis], *call.shape(1), *data[axis + 1 :]]


def _gather_nd(call: NodeFacts) -> PartialLengths:
    *leading, depth = call.shape(1)
    return [*leading, *call.shape(0)[call.attributes.get("batch_dims", 0) + integers([depth])[0] :]]


def _compress(call: NodeFacts) -> PartialLengths:
    if "axis" not in call.attributes:
        return [None]
    dims: list[Term | None] = list(call.shape(0))
    dims[call.attributes["axis"]] = None
    return dims


def _reduce(call: NodeFacts) -> PartialLengths:
    """Return the shape of a reduction. ArgMax and ArgMin are reductions of one axis."""
    shape, get = call.shape(0), call.attributes.get
    if call.op_type.startswith("Arg"):
        axes = [get("axis", 0)]
    else:
        axes = integers(call.lengths(1, "axes")) if call.has(1) or get("axes") else []
    if not axes and get("noop_with_empty_axes"):
        return shape
    reduced = {range(len(shape))[axis] for axis in axes} or set(range(len(shape)))
    if get("keepdims", 1):
        return [1 if axis in reduced else n for axis, n in enumerate(shape)]
    return [n for axis, n in enumerate(shape) if axis not in reduced]


def _range(call: NodeFacts) -> PartialLengths:
    """onnxruntime subtracts the ends in their own type, and divides in float64."""
    (start,), (limit,), (step,) = map(call.lengths, range(3))
    if start is None or limit is None or not isinstance(step, int):
        return [None]
    span = limit - start if step > 0 else start - limit
    dtypes = [DTYPES[call.fact(0).element_type], FLOAT64]
    if any(
        loss(call.known, call.label, n, dtype) for n in (start, limit, span) for dtype in dtypes
    ):
        return [None]
    return [call.known.short(maximum(floor_divide(span + abs(step) - 1, abs(step)), 0))]


def _pad(call: NodeFacts) -> PartialLengths:
    dims: list[Term | None] = list(call.shape(0))
    pads = call.lengths(1, "pads")
    axes = integers(call.lengths(3)) if call.has(3) else range(len(dims))
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        if before is None or after is None:
            dims[axis] = None
        else:
            dims[axis] = padded = call.known.short(call.shape(0)[axis] + before + after)
            call.known.need(at_least(padded, 0))
    return dims


def _tile(call: NodeFacts) -> PartialLengths:
    if call.opset < 6:  # in those opsets it takes one count and an axis
        raise LookupError
    pairs = zip(call.shape(0), call.lengths(1), strict=True)
    return [None if repeats is None else length * repeats for length, repeats in pairs]


def _blocks(call: NodeFacts) -> PartialLengths:
    (batch, channels, *spatial), size = call.shape(0), call.attributes["blocksize"]
    if call.op_type == "DepthToSpace":
        return [batch, floor_divide(channels, size * size), *[n * size for n in spatial]]
    return [batch, channels * size * size, *[floor_divide(n, size) for n in spatial]]


def _top_k(call: NodeFacts) -> PartialLengths:
    dims: list[Term | None] = list(call.shape(0))
    (dims[call.attributes.get("axis", -1)],) = call.lengths(1, "k")
    return dims


def _nonzero(call: NodeFacts) -> PartialLengths:
    """The count is known if no element is 0. Old exporters count to n by finding n ones."""
    shape = call.shape(0)
    return [len(shape) or None, product(shape) if call.fact(0).has_no_zero else None]


def _one_hot(call: NodeFacts) -> PartialLengths:
    dims: list[Term | None] = list(call.shape(0))
    dims.insert(call.attributes.get("axis", -1) % (len(dims) + 1), call.lengths(1)[0])
    return dims


def _equation(call: NodeFacts) -> tuple[str, str, str]:
    """Return an Einsum's two sides and the arrow between them, with "." for an ellipsis."""
    text: str = call.attributes["equation"].decode()
    return text.replace(" ", "").replace("...", ".").partition("->")


def einsum_axes(call: NodeFacts) -> dict[str, list[PartialLengths]]:
    """Return the lengths that each letter of an Einsum stands for, wherever it occurs."""
    shapes: dict[str, list[PartialLengths]] = {}
    for index, letters in enumerate(_equation(call)[0].split(",")):
        shape, spare = list(call.shape(index)), len(call.shape(index)) - len(letters) + 1
        for letter in letters:
            count = spare if letter == "." else 1
            shapes.setdefault(letter, []).append(shape[:count])
            del shape[:count]
    return shapes


def _einsum(call: NodeFacts) -> PartialLengths:
    (given, arrow, result), shapes = _equation(call), einsum_axes(call)
    if not arrow:
        counts = Counter(given.replace(",", ""))
        result = "".join(sorted(k for k, count in counts.items() if count == 1 or k == "."))
    return [n for letter in result for n in broadcast_shape(call.known, *shapes[letter])]


def _transpose(call: NodeFacts) -> PartialLengths:
    shape = call.shape(0)
    return [shape[axis] for axis in call.attributes.get("perm", range(len(shape))[::-1])]


def shape_part(call: NodeFacts) -> PartialLengths:
    """Return the lengths that a Shape node gives."""
    return call.shape(0)[call.attributes.get("start", 0) : call.attributes.get("end")]


def _constant(call: NodeFacts) -> PartialLengths:
    """Return the shape of a Constant that holds no dense numbers, such as one of strings."""
    (value,) = call.attributes.values()
    return [len(value)] if isinstance(value, list) else list(getattr(value, "dims", ()))


_SAME_SHAPE = (
    "Abs Acos Acosh Asin Asinh Atan Atanh BatchNormalization Bernoulli BitCast BitwiseNot Cast "
    "CastLike Ceil Celu Clip Cos Cosh CumProd CumSum DequantizeLinear Dropout Elu Erf Exp Expm1 "
    "EyeLike Floor GeGLU Gelu GroupNormalization HardSigmoid HardSwish Hardmax Identity "
    "InstanceNormalization IsInf IsNaN LRN LeakyRelu Log Log1p LogCumSumExp LogSoftmax "
    "LpNormalization MeanVarianceNormalization Mish Neg Not QuantizeLinear RMSNormalization "
    "RandomNormalLike RandomUniformLike Reciprocal RegexFullMatch Relu ReverseSequence "
    "RotaryEmbedding Round Scatter ScatterElements ScatterND Selu Shrink Sigmoid Sign Sin Sinh "
    "Softmax Softplus Softsign Sqrt SwiGLU Swish Tan Tanh TensorScatter ThresholdedRelu Trilu"
)
BROADCASTING = (
    "Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less "
    "LessOrEqual Max Mean Min Mod Mul Or PRelu Pow StringConcat Sub Sum Where Xor"
)
_REDUCING = (
    "ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin "
    "ReduceProd ReduceSum ReduceSumSquare"
)
REDUCTIONS = frozenset(_REDUCING.split())

RULES: dict[str, Callable[[NodeFacts], PartialLengths]] = {
    **dict.fromkeys(_SAME_SHAPE.split(), lambda call: call.shape(0)),
    **dict.fromkeys(BROADCASTING.split(), _elementwise),
    **dict.fromkeys(REDUCTIONS, _reduce),
    **dict.fromkeys(("DepthToSpace", "SpaceToDepth"), _blocks),
    **dict.fromkeys(
        ("MatMul", "MatMulInteger"),
        lambda call: product_shape(call.known, call.shape(0), call.shape(1)),
    ),
    **dict.fromkeys(("OptionalHasElement", "Size"), lambda call: []),
    **dict.fromkeys(("RandomNormal", "RandomUniform"), lambda call: call.attributes["shape"]),
    "Compress": _compress,
    "Concat": _concat,
    "ConcatFromSequence": _concat_from_sequence,
    "Constant": _constant,
    "ConstantOfShape": lambda call: call.lengths(0),
    "Det": lambda call: call.shape(0)[:-2],
    "Einsum": _einsum,
    "Expand": lambda call: broadcast_shape(call.known, call.shape(0), call.lengths(1)),
    "Flatten": _flatten,
    "Gather": _gather,
    "GatherElements": lambda call: call.shape(1),
    "GatherND": _gather_nd,
    "Gemm": _gemm,
    "NonZero": _nonzero,
    "OneHot": _one_hot,
    "Pad": _pad,
    "QLinearMatMul": lambda call: product_shape(call.known, call.shape(0), call.shape(3)),
    "Range": _range,
    "Reshape": _reshape,
    "SequenceAt": lambda call: _piece(call.fact(0)),
    "Shape": lambda call: [len(shape_part(call))],
    "Tile": _tile,
    "TopK": _top_k,
    "Transpose": _transpose,
}
# These return a shape for each output.
RULES_FOR_SEVERAL: dict[str, Callable[[NodeFacts], OutputShapes]] = {
    "Unique": lambda call: [_compress(call), [None], [None], [None]],
}
