"""The shapes of the ops that onnxruntime's optimizers put into a model."""

from collections.abc import Callable, Sequence

from pyslice._graphs.onnx_interpreter import shape_rules as plain
from pyslice._graphs.onnx_interpreter.facts import Call, Dims
from pyslice._terms.algebra import Term, floor_divide

Outputs = Sequence[Dims | None]


def _fused_matmul(call: Call) -> Outputs:
    shapes = []
    for index, side in enumerate("AB"):
        shape = list(call.shape(index))
        if call.attributes.get(f"transBatch{side}") and len(shape) > 2:
            shape.insert(len(shape) - 2, shape.pop(0))
        if call.attributes.get(f"trans{side}") and len(shape) > 1:
            shape[-2:] = shape[-1], shape[-2]
        shapes.append(shape)
    return [plain.product_shape(call.known, *shapes)]


def _with_residual(call: Call) -> Outputs:
    """The normalized sum, its mean, its inverse deviation, and the sum."""
    x = call.shape(0)
    return [x, None, None, x]


def _embedding(call: Call) -> Outputs:
    ids = call.shape(0)
    embedded = [*ids, call.shape(2)[-1]]
    return [embedded, ids[:1], embedded]


def _present(call: Call, index: int, new: Sequence[Term]) -> Dims | None:
    """A cache with the new positions. Where it is shared with the old one, it keeps its size."""
    past = call.fact(index).shape if call.has(index) else None
    if past is None:
        return None if call.has(index) else new
    is_shared = call.attributes.get("past_present_share_buffer")
    return past if is_shared else [*past[:-2], past[-2] + new[-2], past[-1]]


def _attention(call: Call) -> Outputs:
    batch, seq, _ = call.shape(0)
    sizes = call.attributes.get("qkv_hidden_sizes")
    width = sizes[2] if sizes else floor_divide(call.shape(1)[1], 3)
    is_quantized = call.op_type.endswith("QAttention")
    heads = call.attributes["num_heads"]
    new = [2, batch, heads, seq, floor_divide(width, heads)]
    return [[batch, seq, width], _present(call, 8 if is_quantized else 4, new)]


def _multi_head_attention(call: Call) -> Outputs:
    batch, seq, *rest = call.shape(0)
    if not call.has(2):  # the values are packed with the queries or with the keys
        return [[batch, seq, rest[0] * rest[-1] if len(rest) == 3 else rest[0]]]
    value = call.shape(2)
    if len(value) == 4:
        return [[batch, seq, value[1] * value[3]]]
    heads = call.attributes["num_heads"]
    new = ([batch, heads, value[1], floor_divide(width, heads)] for width in (rest[0], value[2]))
    caches = (
        () if call.has(8) else (_present(call, *pair) for pair in zip((6, 7), new, strict=True))
    )
    return [[batch, seq, value[2]], *caches]


def _group_query_attention(call: Call) -> Outputs:
    """The length of its caches depends on the value of an input."""
    batch, seq, width = call.shape(0)
    heads, kv_heads = call.attributes["num_heads"], call.attributes["kv_num_heads"]
    size = floor_divide(width, heads if call.has(1) else heads + 2 * kv_heads)
    cache = [batch, kv_heads, None, size]
    return [[batch, seq, size * heads], cache, cache]


def _reorder_input(call: Call) -> Outputs:
    """The channels are padded to a block whose size depends on the processor."""
    batch, *rest = call.shape(0)
    return [[batch, None, *(rest[:-1] if call.attributes.get("channels_last") else rest[1:])]]


def _reorder_output(call: Call) -> Outputs:
    (batch, _, *spatial), channels = call.shape(0), call.attributes["channels"]
    is_last = call.attributes.get("channels_last")
    return [[batch, *spatial, channels] if is_last else [batch, channels, *spatial]]


def _upsample(call: Call) -> Outputs:
    return [[n * scale for n, scale in zip(call.shape(0), call.attributes["scales"], strict=True)]]


def _like(op_type: str, *places: int) -> Callable[[Call], Outputs]:
    """The shape of a standard op, of these inputs or of all."""

    def rule(call: Call) -> Outputs:
        inputs = [call.inputs[place] for place in places] or call.inputs
        if call.attributes.get("channels_last"):
            raise LookupError
        return [
            plain.RULES[op_type](Call(op_type, call.opset, call.attributes, inputs, call.known))
        ]

    return rule


_SAME_SHAPE = (
    "BiasAdd BiasGelu BiasSoftmax DequantizeLinear FastGelu Gelu GroupNorm QLinearLeakyRelu "
    "QLinearSigmoid QLinearSoftmax QuantizeLinear QuickGelu RotaryEmbedding MoE QMoE"
)
_MICROSOFT: dict[str, Callable[[Call], Outputs]] = {
    **dict.fromkeys(_SAME_SHAPE.split(), _like("Identity")),
    **dict.fromkeys(
        ("DynamicQuantizeMatMul", "MatMulIntegerToFloat", "GemmFastGelu"), _like("MatMul")
    ),
    **dict.fromkeys(("FusedMatMul", "FusedMatMulActivation", "TransposeMatMul"), _fused_matmul),
    **dict.fromkeys(("SkipLayerNormalization", "SkipSimplifiedLayerNormalization"), _with_residual),
    **dict.fromkeys(("Attention", "QAttention"), _attention),
    **dict.fromkeys(("QLinearAdd", "QLinearMul"), _like("Add", 0, 3)),
    **dict.fromkeys(
        ("MatMulNBits", "MatMulBnb4"), lambda call: [[*call.shape(0)[:-1], call.attributes["N"]]]
    ),
    "BiasDropout": lambda call: [call.shape(0)] * 2,
    "BiasSplitGelu": lambda call: [[*call.shape(0)[:-1], floor_divide(call.shape(0)[-1], 2)]],
    "EmbedLayerNormalization": _embedding,
    "FusedConv": _like("Conv"),
    "FusedGemm": _like("Gemm"),
    "GroupQueryAttention": _group_query_attention,
    "MultiHeadAttention": _multi_head_attention,
    "QGemm": _like("Gemm", 0, 3),
    "QLinearAveragePool": _like("AveragePool"),
    "QLinearGlobalAveragePool": _like("GlobalAveragePool"),
    "SkipGroupNorm": lambda call: [call.shape(0)] * 2,
}
_BLOCKED: dict[str, Callable[[Call], Outputs]] = {
    **{
        name: _like(name)
        for name in ("AveragePool", "Conv", "GlobalAveragePool", "GlobalMaxPool", "MaxPool")
    },
    "ReorderInput": _reorder_input,
    "ReorderOutput": _reorder_output,
    "Upsample": _upsample,
}

# Each gives the dims of its first outputs.
RULES: dict[str, Callable[[Call], Outputs]] = {
    "SimplifiedLayerNormalization": _like("Identity"),  # in ONNX's domain, but not of its making
    **{f"com.microsoft:{name}": rule for name, rule in _MICROSOFT.items()},
    **{f"com.microsoft.nchwc:{name}": rule for name, rule in _BLOCKED.items()},
}

_FLOAT = 1


def element_type(call: Call) -> int:
    """Only values depend on it, and none pass through these ops; but ONNX's inference wants one."""
    takes_integers = call.op_type.split(":")[-1].startswith(
        ("Embed", "MatMulInteger", "Dequantize")
    )
    return _FLOAT if takes_integers or not call.has(0) else call.fact(0).element_type
