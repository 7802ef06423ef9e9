"""What the ops need that move, broadcast, multiply or reduce tensors."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from pyslice._graphs.onnx.audit.needs.positions import Extent, Indices, Source
from pyslice._graphs.onnx.audit.needs.stating import (
    Meant,
    Needs,
    Rule,
    broadcasting,
    certain,
    divides,
    is_empty,
    is_filled,
    same,
    stretching,
)
from pyslice._graphs.onnx.interpret import shape_rules
from pyslice._graphs.onnx.interpret.facts import Fact, NodeFacts, integers
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.precision import DTYPES
from pyslice._terms.algebra import (
    Condition,
    Lengths,
    Term,
    all_of,
    any_of,
    at_least,
    atoms_within,
    between,
    equal,
    exact_quotient,
    minimum,
    names_in,
    negate,
    of_atom,
    product,
)
from pyslice._terms.rewriting import Substitution

_ROUND_LENGTH = 720720 * 2**10  # a length that the usual strides and windows divide


def _shapes(call: NodeFacts) -> list[Lengths]:
    return [call.shape(index) for index in range(len(call.inputs))]


def _elementwise(call: NodeFacts) -> Needs:
    if call.opset < 7:  # in those opsets attributes say how to broadcast
        raise LookupError
    yield from broadcasting(call.known, *_shapes(call))
    divisor = call.fact(1) if call.op_type in ("Div", "Mod") else Fact()
    if divisor.values is not None and DTYPES[divisor.element_type].kind != "f":
        for length in dict.fromkeys(certain(call.lengths(1))):
            yield any_of(negate(equal(length, 0)), is_empty(call.shape(0)))


def multiplying(known: Known, a: Sequence[Term], b: Sequence[Term]) -> Needs:
    yield same(a[-1], b[-2:][0])
    yield from broadcasting(known, a[:-2], b[:-2])


def _gemm(call: NodeFacts) -> Needs:
    a, b, get = call.shape(0), call.shape(1), call.attributes.get
    yield same(a[-2 if get("transA") else -1], b[-1 if get("transB") else -2])
    if call.has(2):
        yield from stretching(call.known, call.shape(2), shape_rules.RULES["Gemm"](call))


def _einsum(call: NodeFacts) -> Needs:
    for shapes in shape_rules.einsum_axes(call).values():
        yield from broadcasting(call.known, *shapes)


def _concat(call: NodeFacts) -> Needs:
    """onnxruntime does not look at the lengths of an empty input."""
    shapes = list(dict.fromkeys(_shapes(call)))
    yield len(set(map(len, shapes))) == 1
    joined = range(len(shapes[0]))[call.attributes["axis"]]
    first, *others = [shape for shape in shapes if 0 not in shape] or shapes
    for other in others:
        for axis, (a, b) in enumerate(zip(first, other, strict=True)):
            if axis != joined and a != b:
                yield Meant(equal(a, b), is_empty([*first, *other]))


def _concat_from_sequence(call: NodeFacts) -> Needs:
    pieces = call.fact(0).pieces
    if not pieces:
        yield is_filled(certain([call.fact(0).count]))
        shape = list(shape_rules.RULES["SequenceAt"](call))  # what the pieces have in common
        if not call.attributes.get("new_axis"):
            del shape[call.attributes["axis"]]
        certain(shape)
    elif call.attributes.get("new_axis"):
        first, *others = _shapes(replace(call, inputs=pieces))
        yield from (same(*pair) for other in others for pair in zip(first, other, strict=True))
    else:
        yield from _concat(replace(call, inputs=pieces))


def _reshape(call: NodeFacts) -> Needs:
    known, data = call.known, [call.known.short(n) for n in call.shape(0)]
    asked = [known.short(n) for n in certain(call.lengths(1, "shape"))]
    allows_zero = call.attributes.get("allowzero")
    dims = []
    for axis, dim in enumerate(asked):
        if dim == -1:
            continue
        if not known.at_least(dim, 0):  # it may be a -1 on some sizes
            yield at_least(dim, 0 if -1 in asked else -1)
            if not known.at_least(dim, 0):
                raise LookupError
        if allows_zero or known.at_least(dim, 1):
            dims.append(dim)
            continue
        # A 0 keeps the input's length. That is an accident if a computed length has shrunk to it.
        if axis >= len(data):
            yield at_least(dim, 1)
        elif dim != 0 and known.holds(is_filled(data)):
            yield Meant(at_least(dim, 1), at_least(0, dim))
        own = data[axis] if axis < len(data) else dim
        dims.append(known.choose(at_least(dim, 1), dim, own))
    if -1 not in asked:
        yield from _same_size(known, data, dims)
        return
    yield asked.count(-1) == 1
    if allows_zero and 0 in dims:  # onnxruntime then leaves out the zeros on both sides
        yield is_empty(data)
        data, dims = ([n for n in side if n != 0] for side in (data, dims))
    elif not allows_zero:
        yield is_filled(dims)
    total, divisor, shared = _cancelled(data, dims)
    if exact_quotient(product(total), product(divisor)) is None:
        yield any_of(is_empty([*shared, *divisor]), divides(product(divisor), product(total)))


def _factors(lengths: Sequence[Term]) -> list[Term]:
    """Return the lengths, with each that is a plain product, such as `3 * h * w`, taken apart."""
    found: list[Term] = []
    for length in lengths:
        if isinstance(length, int) or length.constant or len(length.parts) > 1:
            found.append(length)
        else:
            ((monomial, weight),) = length.parts
            found += [weight, *map(of_atom, monomial)]
    return found


def _cancelled(a: Sequence[Term], b: Sequence[Term]) -> tuple[list[Term], list[Term], list[Term]]:
    """Return the factors of two products without those that they share, and those."""
    left, right, shared = _factors(a), _factors(b), []
    for own, other in ((left, right), (right, left)):
        for i, j in itertools.product(range(len(own)), range(len(other))):
            if own[i] != 0 and (rest := exact_quotient(other[j], own[i])) is not None:
                shared.append(own[i])
                own[i], other[j] = 1, rest
    return left, right, shared


def _multiplied_out(known: Known, a: Sequence[Term], b: Sequence[Term]) -> list[list[Term]]:
    """Return two products with the same ratio, but without the quotient that a -1 has left."""
    sides = [_factors(a), _factors(b)]
    for own, other in (sides, sides[::-1]):
        for place, factor in enumerate(own):
            for atom in atoms_within(factor):
                if atom.operator == "//" and of_atom(atom) == factor and names_in(atom.operands[1]):
                    total, divisor = atom.operands
                    if known.at_least(divisor, 1) and known.holds(divides(divisor, total)):
                        own[place] = total
                        other.append(divisor)
    return sides


def _same_size(known: Known, a: Sequence[Term], b: Sequence[Term]) -> Needs:
    if product(a) == product(b):
        return
    left, right, shared = _cancelled(*_multiplied_out(known, a, b))
    by_name = _same_by_name(known, left, right)
    for each in by_name or [equal(product(left), product(right))]:
        yield any_of(is_empty(shared), each)


def _same_by_name(known: Known, a: list[Term], b: list[Term]) -> list[Condition] | None:
    """Return a condition on each name alone that together make two products equal, if there are.

    For example, `h * w` is `4 * (h // 2) * (w // 2)` only if both are even, since no factor on the
    right can make up for another that falls short.
    """
    names = sorted(names_in(*a, *b))
    if len(names) < 2 or any(len(names_in(n)) > 1 for n in (*a, *b)):
        return None
    at_round = Substitution(dict.fromkeys(names, _ROUND_LENGTH))
    pairs, scale = [], Fraction(1)
    for name in names:
        x, y = (product([n for n in side if name in names_in(n)]) for side in (a, b))
        if not (names_in(x) and names_in(y) and known.at_least(x, 1)):
            return None
        ratio = Fraction(*integers([at_round.term(x), at_round.term(y)]))
        pairs.append((x * ratio.denominator, y * ratio.numerator))
        scale *= ratio
    numbers = [math.prod([n for n in side if isinstance(n, int)]) for side in (a, b)]
    is_one_sided = any(all(known.at_least(*pair[::way]) for pair in pairs) for way in (1, -1))
    if not is_one_sided or scale * numbers[0] != numbers[1]:
        return None
    return [equal(x, y) for x, y in pairs]


def _pad(call: NodeFacts) -> Needs:
    """The shape rule itself says that no length may end below 0."""
    mode, shape = call.attributes.get("mode", b"constant"), call.shape(0)
    pads = certain(call.lengths(1, "pads"))
    axes = integers(call.lengths(3)) if call.has(3) else range(len(shape))
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        if mode != b"constant":
            kept = shape[axis] + minimum(before, 0) + minimum(after, 0)
            others = [n for place, n in enumerate(shape) if place != axis % len(shape)]
            nothing = is_empty([*others, shape[axis] + before + after])
            for pad in (before, after):
                enough = at_least(kept, pad + 1 if mode == b"reflect" else 1)
                yield any_of(enough, at_least(0, pad), all_of(nothing, at_least(shape[axis], 1)))


def _expand(call: NodeFacts) -> Needs:
    asked = certain(call.lengths(1))
    yield from (at_least(length, 0) for length in asked)
    yield from broadcasting(call.known, call.shape(0), asked)


def _not_negative(index: int) -> Rule:
    return lambda call: [at_least(n, 0) for n in certain(call.lengths(index))]


def _blocks(call: NodeFacts) -> Needs:
    (_, channels, *spatial), size = call.shape(0), call.attributes["blocksize"]
    if call.op_type == "DepthToSpace":
        yield divides(size * size, channels)
    else:
        yield from (divides(size, length) for length in spatial)


def _top_k(call: NodeFacts) -> Needs:
    (count,) = certain(call.lengths(1, "k"))
    yield at_least(count, 0)
    yield at_least(call.shape(0)[call.attributes.get("axis", -1)], count)


def _arg_extreme(call: NodeFacts) -> Needs:
    yield at_least(call.shape(0)[call.attributes.get("axis", 0)], 1)


def in_range(known: Known, indices: Indices, count: Sequence[Term], length: Term) -> Needs:
    """Yield that indices of the shape `count` lie on an axis. Negative ones count from its end."""
    if indices is Source.UNKNOWN:
        raise LookupError
    inside = at_least(length, 1)
    if isinstance(indices, Extent):
        inside = all_of(at_least(length - 1, indices.high), at_least(indices.low, -length))
        if not indices.is_tight and not known.holds(any_of(is_empty(count), inside)):
            raise LookupError
    yield any_of(inside, is_empty(count))


def indexing(call: NodeFacts, indices: Indices) -> Needs:
    """Yield what one of the ops in `INDEXING` needs, given what is known of its indices."""
    known, data, count = call.known, call.shape(0), call.shape(1)
    if call.op_type.endswith("ND"):
        (depth,), first = integers(count[-1:]), call.attributes.get("batch_dims", 0)
        yield from map(same, data[:first], count[:first])
        if call.op_type == "ScatterND":
            updates = zip(call.shape(2), (*count[:-1], *data[depth:]), strict=True)
            yield from itertools.starmap(same, updates)
        if isinstance(indices, Extent) and depth > 1:
            columns = indices.columns or (indices._replace(is_tight=False),) * depth
        else:
            columns = (indices,) * depth
        for column, length in zip(columns, data[first:], strict=False):
            yield from in_range(known, column, count, length)
        return
    axis = range(len(data))[call.attributes.get("axis", 0)]
    if call.op_type != "Gather":
        pairs = enumerate(zip(data, count, strict=True))
        yield from (at_least(have, asked) for place, (have, asked) in pairs if place != axis)
        if call.has(2):
            yield from itertools.starmap(same, zip(count, call.shape(2), strict=True))
    yield from in_range(known, indices, count, data[axis])


INDEXING = frozenset(
    {"Gather", "GatherElements", "GatherND", "Scatter", "ScatterElements", "ScatterND"}
)
# These run on any lengths, or else have all their needs stated by the walk, as slices have.
_FREE = (
    "Abs Acos Acosh Asin Asinh Atan Atanh Bernoulli BitCast BitwiseNot Cast CastLike Ceil Celu "
    "Clip Compress Constant Cos Cosh CumProd CumSum Dropout DynamicQuantizeLinear Elu Erf Exp "
    "Expm1 EyeLike Flatten Floor Gelu HardSigmoid HardSwish Hardmax Identity If IsInf IsNaN LRN "
    "LeakyRelu Log Log1p LogSoftmax Loop LpNormalization MeanVarianceNormalization Mish Neg "
    "NonZero Not Optional OptionalGetElement OptionalHasElement RandomNormal RandomNormalLike "
    "RandomUniform RandomUniformLike Range Reciprocal RegexFullMatch Relu Round Selu "
    "SequenceConstruct SequenceEmpty SequenceLength Shape Shrink Sigmoid Sign Sin Sinh Size Slice "
    "Softmax Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu "
    "Transpose Trilu Unique Unsqueeze"
)


def _cutting(call: NodeFacts) -> Needs:
    """The node's site states its needs, which it can do only if its shape and sizes are known."""
    certain([*call.shape(0), *(call.lengths(1) if call.has(1) else ())])
    return iter(())


def _sequence_at(call: NodeFacts) -> Needs:
    count, place = certain([call.fact(0).count, *call.lengths(1)])
    return in_range(call.known, Extent(place, place), (), count)


def _sequence_insert(call: NodeFacts) -> Needs:
    if call.has(2):
        count, place = certain([call.fact(0).count, *call.lengths(2)])
        yield between(-count, place, count)


def _scan(call: NodeFacts) -> Needs:
    count = call.attributes["num_scan_inputs"]
    axes = call.attributes.get("scan_input_axes") or [0] * count
    first, *others = [shape[k] for shape, k in zip(_shapes(call)[-count:], axes, strict=True)]
    yield from (same(first, other) for other in others)
    yield at_least(first, 1)


RULES: dict[str, Rule] = {
    **dict.fromkeys([*_FREE.split(), *shape_rules.REDUCTIONS], lambda call: ()),
    **dict.fromkeys(shape_rules.BROADCASTING.split(), _elementwise),
    **dict.fromkeys(("ArgMax", "ArgMin"), _arg_extreme),
    **dict.fromkeys(("DepthToSpace", "SpaceToDepth"), _blocks),
    **dict.fromkeys(
        ("MatMul", "MatMulInteger"),
        lambda call: multiplying(call.known, call.shape(0), call.shape(1)),
    ),
    **dict.fromkeys(("Split", "SplitToSequence", "Squeeze"), _cutting),
    "Concat": _concat,
    "ConcatFromSequence": _concat_from_sequence,
    "ConstantOfShape": _not_negative(0),
    "Det": lambda call: [same(*call.shape(0)[-2:])],
    "Einsum": _einsum,
    "Expand": _expand,
    "Gemm": _gemm,
    "OneHot": lambda call: [is_filled(certain(call.lengths(1)))],
    "Pad": _pad,
    "QLinearMatMul": lambda call: multiplying(call.known, call.shape(0), call.shape(3)),
    "Reshape": _reshape,
    "Scan": _scan,
    "SequenceAt": _sequence_at,
    "SequenceInsert": _sequence_insert,
    "Tile": _not_negative(1),
    "TopK": _top_k,
}
