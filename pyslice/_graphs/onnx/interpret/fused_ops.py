"""The shapes of the ops that onnxruntime's optimizers and its quantizer put into a model.

These ops gain attributes and inputs without getting a new version. So each rule lists the ones that
it was written for, and is not used on a node that has any other.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from pyslice._graphs.onnx.interpret import layer_rules, shape_rules
from pyslice._graphs.onnx.interpret.facts import Fact, NodeFacts, OutputShapes, PartialLengths
from pyslice._terms.algebra import Term, floor_divide

_UINT8 = 2
_ANY_NUMBER = 2**31 - 1  # of inputs, as onnxruntime's schemas write it


class FusedOp(NamedTuple):
    """A rule, with the inputs and the attributes that it was written for."""

    rule: Callable[[NodeFacts], OutputShapes]
    most_inputs: int
    attributes: str = ""  # separated by spaces

    def covers(self, call: NodeFacts) -> bool:
        names = self.attributes.split()
        return len(call.inputs) <= self.most_inputs and all(k in names for k in call.attributes)


def transposed_operands(call: NodeFacts) -> list[list[Term]]:
    """Return the shapes that a FusedMatMul multiplies."""
    shapes = []
    for index, side in enumerate("AB"):
        shape = list(call.shape(index))
        if call.attributes.get(f"transBatch{side}") and len(shape) > 2:
            shape.insert(len(shape) - 2, shape.pop(0))
        if call.attributes.get(f"trans{side}") and len(shape) > 1:
            shape[-2:] = shape[-1], shape[-2]
        shapes.append(shape)
    return shapes


def _fused_matmul(call: NodeFacts) -> OutputShapes:
    return [shape_rules.product_shape(call.known, *transposed_operands(call))]


def _with_residual(call: NodeFacts) -> OutputShapes:
    """The outputs are the normalized sum, its mean, its inverse deviation, and the sum."""
    x = call.shape(0)
    return [x, None, None, x]


def _embedding(call: NodeFacts) -> OutputShapes:
    ids = call.shape(0)
    embedded = [*ids, call.shape(2)[-1]]
    return [embedded, ids[:1], embedded]


def _present(call: NodeFacts, index: int, new: Sequence[Term]) -> PartialLengths | None:
    """Return the shape of the cache at input `index`, after `new` is added to it.

    A cache that shares its buffer with the old one keeps its size.
    """
    past = call.fact(index).shape if call.has(index) else None
    if past is None:
        return None if call.has(index) else new
    is_shared = call.attributes.get("past_present_share_buffer")
    return past if is_shared else [*past[:-2], past[-2] + new[-2], past[-1]]


def _attention(call: NodeFacts) -> OutputShapes:
    batch, seq, _ = call.shape(0)
    sizes = call.attributes.get("qkv_hidden_sizes")
    width = sizes[2] if sizes else floor_divide(call.shape(1)[1], 3)
    is_quantized = call.op_type.endswith("QAttention")
    heads = call.attributes["num_heads"]
    new = [2, batch, heads, seq, floor_divide(width, heads)]
    return [[batch, seq, width], _present(call, 8 if is_quantized else 4, new)]


def _multi_head_attention(call: NodeFacts) -> OutputShapes:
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


def _group_query_attention(call: NodeFacts) -> OutputShapes:
    """The length of its caches depends on the value of an input. Quantized ones may be packed."""
    batch, seq, width = call.shape(0)
    heads, kv_heads = call.attributes["num_heads"], call.attributes["kv_num_heads"]
    size = floor_divide(width, heads if call.has(1) else heads + 2 * kv_heads)
    is_packed = call.attributes.get("kv_cache_bit_width", 0) not in (0, 8)
    outputs: list[PartialLengths] = [[batch, seq, size * heads]]
    for index in (3, 4):
        past = call.fact(index).shape if call.has(index) else None
        packed = past[-1] if past else None
        outputs.append([batch, kv_heads, None, packed if is_packed else size])
    return outputs


def _packed_product(call: NodeFacts) -> OutputShapes:
    """The weights have the shape (N, K), and are transposed unless `transB` is 0."""
    return [
        [*call.shape(0)[:-1], call.attributes["N" if call.attributes.get("transB", 1) else "K"]]
    ]


def _reorder_input(call: NodeFacts) -> OutputShapes:
    """The channels are padded to a block whose size depends on the processor."""
    batch, *rest = call.shape(0)
    return [[batch, None, *(rest[:-1] if call.attributes.get("channels_last") else rest[1:])]]


def _reorder_output(call: NodeFacts) -> OutputShapes:
    (batch, _, *spatial), channels = call.shape(0), call.attributes["channels"]
    is_last = call.attributes.get("channels_last")
    return [[batch, *spatial, channels] if is_last else [batch, channels, *spatial]]


def _upsample(call: NodeFacts) -> OutputShapes:
    return [[n * scale for n, scale in zip(call.shape(0), call.attributes["scales"], strict=True)]]


class Like:
    """The rule of a standard op, applied to the inputs at these places, or else to all."""

    def __init__(self, op_type: str, places: Sequence[int] | slice = (), *, nhwc: int = 0) -> None:
        self._op_type, self._places, self._nhwc = op_type, places, nhwc

    def _has_channels_last(self, call: NodeFacts) -> bool:
        return bool(call.attributes.get("channels_last", self._nhwc))

    def standard(self, call: NodeFacts) -> NodeFacts:
        """Return the node as one of the standard op, whose input has its channels on axis 1."""
        every = range(len(call.inputs))
        places = every[self._places] if isinstance(self._places, slice) else self._places or every
        inputs = [call.inputs[place] for place in places]
        if self._has_channels_last(call):
            batch, *spatial, channels = call.shape(0)
            inputs[0] = Fact(call.fact(0).element_type, (batch, channels, *spatial))
        return replace(call, op_type=self._op_type, opset=13, inputs=inputs)

    def __call__(self, call: NodeFacts) -> OutputShapes:
        rules = layer_rules.RULES if self._op_type in layer_rules.RULES else shape_rules.RULES
        dims = rules[self._op_type](self.standard(call))
        return [[dims[0], *dims[2:], dims[1]] if self._has_channels_last(call) else dims]


def _quantized_lstm(call: NodeFacts) -> OutputShapes:
    """Its weights are transposed, so the recurrent ones are (directions, size, 4 * size)."""
    (seq, batch, _), (directions, size, _) = call.shape(0), call.shape(2)
    return [[seq, directions, batch, size], *[[directions, batch, size]] * 2]


def _quantized_gather(call: NodeFacts) -> OutputShapes:
    """A table of bytes packs several numbers into each, along its last axis."""
    table, get = list(call.shape(0)), call.attributes.get
    axis = range(len(table))[get("gather_axis", 0)]
    if call.fact(0).element_type == _UINT8:
        table[-1] *= 8 // get("bits", 4)
    elif not call.fact(0).element_type:
        raise LookupError
    return [[*table[:axis], *call.shape(1), *table[axis + 1 :]]]


def _crops(call: NodeFacts) -> OutputShapes:
    return [[call.shape(1)[0], call.shape(0)[1], *call.lengths(3)]]


_same = Like("Identity")
_WINDOW = "auto_pad dilations kernel_shape pads strides"
_CONVOLUTION = FusedOp(Like("Conv"), 4, f"{_WINDOW} activation activation_params group")
_ACTIVATION = "activation activation_alpha activation_beta activation_gamma"
_PRODUCT = "alpha transA transB"
_BATCHED = f"{_PRODUCT} transBatchA transBatchB"
_ATTENTION = "mask_filter_value num_heads scale unidirectional"
_CACHED = f"{_ATTENTION} do_rotary past_present_share_buffer"
_GROUPS = "activation channels_last epsilon groups"
_EXPERTS = (
    "activation_alpha activation_beta activation_type k normalize_routing_weights swiglu_fusion "
    "swiglu_limit swiglu_limit_after_activation use_sparse_mixer"
)
_MICROSOFT = {
    "Attention": FusedOp(_attention, 7, f"{_CACHED} qkv_hidden_sizes rotary_embedding_dim"),
    "BiasAdd": FusedOp(_same, 3),
    "BiasDropout": FusedOp(lambda call: [call.shape(0)] * 2, 5, "seed"),
    "BiasGelu": FusedOp(_same, 2),
    "BiasSoftmax": FusedOp(_same, 2, "axis is_inner_broadcast"),
    "BiasSplitGelu": FusedOp(
        lambda call: [[*call.shape(0)[:-1], floor_divide(call.shape(0)[-1], 2)]], 2
    ),
    "CropAndResize": FusedOp(_crops, 4, "extrapolation_value mode"),
    "DequantizeLinear": FusedOp(_same, 3, "axis"),
    "DynamicQuantizeLSTM": FusedOp(
        _quantized_lstm,
        12,
        "activation_alpha activation_beta activations clip direction hidden_size input_forget",
    ),
    "DynamicQuantizeMatMul": FusedOp(Like("MatMul"), 5),
    "EmbedLayerNormalization": FusedOp(_embedding, 9, "epsilon mask_index_type"),
    "FastGelu": FusedOp(_same, 2),
    "FusedConv": _CONVOLUTION,
    "FusedGemm": FusedOp(Like("Gemm"), 3, f"{_PRODUCT} {_ACTIVATION} beta"),
    "FusedMatMul": FusedOp(_fused_matmul, 2, _BATCHED),
    "FusedMatMulActivation": FusedOp(_fused_matmul, 2, f"{_BATCHED} {_ACTIVATION} activation_axis"),
    "GatherBlockQuantized": FusedOp(
        _quantized_gather, 4, "bits block_size gather_axis quantize_axis"
    ),
    "Gelu": FusedOp(_same, 1),
    "GemmFastGelu": FusedOp(Like("MatMul"), 3),
    "GroupNorm": FusedOp(lambda call: [call.shape(0)], 3, _GROUPS),
    "GroupQueryAttention": FusedOp(
        _group_query_attention,
        17,
        "causal do_rotary k_norm_epsilon k_quant_type kv_cache_bit_width kv_num_heads "
        "local_window_size num_heads q_norm_epsilon qk_norm_epsilon qk_output rotary_interleaved "
        "scale sliding_window_cache smooth_softmax softcap v_quant_type",
    ),
    "Inverse": FusedOp(_same, 1),
    "MatMulBnb4": FusedOp(_packed_product, 3, "K N block_size quant_type training_mode transB"),
    "MatMulIntegerToFloat": FusedOp(Like("MatMul"), 7),
    "MatMulNBits": FusedOp(
        _packed_product, 6, "K N accuracy_level bits block_size weight_prepacked"
    ),
    "MoE": FusedOp(_same, 8, _EXPERTS),
    "MultiHeadAttention": FusedOp(_multi_head_attention, 10, _ATTENTION),
    "NhwcMaxPool": FusedOp(Like("MaxPool", nhwc=1), 1, f"{_WINDOW} ceil_mode"),
    "QAttention": FusedOp(_attention, 9, _CACHED),
    "QEmbedLayerNormalization": FusedOp(_embedding, 18, "epsilon"),
    "QGemm": FusedOp(Like("Gemm", (0, 3)), 9, _PRODUCT),
    "QLinearAdd": FusedOp(Like("Add", (0, 3)), 8),
    "QLinearAveragePool": FusedOp(
        Like("AveragePool"),
        5,
        "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides",
    ),
    "QLinearConcat": FusedOp(Like("Concat", slice(2, None, 3)), _ANY_NUMBER, "axis"),
    "QLinearConv": FusedOp(Like("QLinearConv"), 9, f"{_WINDOW} channels_last group"),
    "QLinearGlobalAveragePool": FusedOp(Like("GlobalAveragePool"), 5, "channels_last"),
    "QLinearLeakyRelu": FusedOp(_same, 5, "alpha"),
    "QLinearMul": FusedOp(Like("Mul", (0, 3)), 8),
    "QLinearSigmoid": FusedOp(_same, 5),
    "QLinearSoftmax": FusedOp(_same, 5, "axis opset"),
    "QLinearWhere": FusedOp(Like("Where", (0, 1, 4)), 9),
    "QMoE": FusedOp(
        _same,
        21,
        f"{_EXPERTS} accuracy_level block_size expert_weight_bits fc1_expert_weight_bits "
        "fc2_expert_weight_bits fc3_expert_weight_bits quant_type weights_prepacked",
    ),
    "QuantizeLinear": FusedOp(_same, 3, "axis"),
    "QuickGelu": FusedOp(_same, 1, "alpha"),
    "RotaryEmbedding": FusedOp(
        _same, 4, "interleaved is_packed_batching num_heads rotary_embedding_dim scale"
    ),
    "SkipGroupNorm": FusedOp(lambda call: [call.shape(0)] * 2, 5, _GROUPS),
    "SkipLayerNormalization": FusedOp(_with_residual, 5, "epsilon"),
    "SkipSimplifiedLayerNormalization": FusedOp(_with_residual, 4, "epsilon"),
    "TransposeMatMul": FusedOp(_fused_matmul, 2, _PRODUCT),
}
_BLOCKED = {
    "AveragePool": FusedOp(Like("AveragePool"), 1, f"{_WINDOW} ceil_mode count_include_pad"),
    "Conv": _CONVOLUTION,
    "GlobalAveragePool": FusedOp(Like("GlobalAveragePool"), 1),
    "GlobalMaxPool": FusedOp(Like("GlobalMaxPool"), 1),
    "MaxPool": FusedOp(Like("MaxPool"), 1, f"{_WINDOW} ceil_mode storage_order"),
    "ReorderInput": FusedOp(_reorder_input, 1, "channels_last"),
    "ReorderOutput": FusedOp(_reorder_output, 1, "channels channels_last"),
    "Upsample": FusedOp(_upsample, 1, "coordinate_transformation_mode mode scales"),
}

OPS = {
    # onnxruntime puts these two in ONNX's domain. ONNX has had the second itself since opset 17.
    "SimplifiedLayerNormalization": FusedOp(_same, 2, "axis epsilon stash_type"),
    "LayerNormalization": FusedOp(_same, 3, "axis epsilon stash_type"),
    **{f"com.microsoft:{name}": op for name, op in _MICROSOFT.items()},
    **{f"com.microsoft.nchwc:{name}": op for name, op in _BLOCKED.items()},
}
