"""What the layers need: convolutions, pools, norms, recurrence and onnxruntime's fused ops."""

from __future__ import annotations

from collections.abc import Sequence

from pyslice._graphs.onnx.audit.needs.shapes import multiplying
from pyslice._graphs.onnx.audit.needs.stating import (
    Needs,
    Rule,
    certain,
    is_empty,
    is_filled,
    same,
    stretching,
)
from pyslice._graphs.onnx.interpret import fused_ops, layer_rules
from pyslice._graphs.onnx.interpret.facts import NodeFacts, integers
from pyslice._terms.algebra import Term, all_of, any_of, at_least, product, remainder


def _convolution(call: NodeFacts) -> Needs:
    """The shape rule itself says that the window must fit."""
    (_, channels, *spatial), get = call.shape(0), call.attributes.get
    weights = call.shape(3 if call.op_type == "QLinearConv" else 1)
    is_transposed = call.op_type == "ConvTranspose"
    yield same(channels, weights[0] if is_transposed else weights[1] * get("group", 1))
    for length, extra in zip(spatial, get("output_padding", ()), strict=False):
        yield not extra or at_least(length, 1)
    if get("auto_pad", b"").startswith(b"SAME"):
        yield is_filled(spatial)
        yield is_transposed or max(get("dilations", [1])) == 1  # onnxruntime lacks that kernel


def _pool(call: NodeFacts) -> Needs:
    """onnxruntime rounds the number of windows towards 0, and takes a result of length 0."""
    batch, *others = call.shape(0)
    yield any_of(is_filled(others), is_empty([batch]))
    if call.op_type in layer_rules.POOLS:
        for length, window in layer_rules.windows_of(call, ()):
            if not window.mode.startswith(b"SAME"):
                yield at_least(length + window.padding - window.extent, 1 - 2 * window.stride)
            elif window.extent != window.size:
                raise LookupError
            elif call.op_type != "LpPool":  # the padding that SAME asks for must not be negative
                yield at_least(window.size - 1, remainder(length - 1, window.stride))


def _resize(call: NodeFacts) -> Needs:
    if call.has(3) and call.shape(3) != (0,):
        shape = call.shape(0)
        axes = call.attributes.get("axes") or range(len(shape))
        for axis, size in zip(axes, certain(call.lengths(3)), strict=True):
            both = [shape[axis], size]
            yield any_of(is_filled(both), all_of(*[same(length, 0) for length in both]))


def _per_channel(call: NodeFacts) -> Needs:
    yield same(call.shape(0)[1], call.shape(1)[0])


def _layer_norm(call: NodeFacts) -> Needs:
    shape = call.shape(0)
    yield is_filled(shape[call.attributes.get("axis", -1) :])
    for index in filter(call.has, (1, 2)):
        yield from stretching(call.known, call.shape(index), shape)


def _quantizing(call: NodeFacts) -> Needs:
    if call.attributes.get("block_size"):
        integers([call.shape(0)[call.attributes.get("axis", 1)], *call.shape(1)])
    elif (scales := product(call.shape(1))) != 1:
        yield same(call.shape(0)[call.attributes.get("axis", 1)], scales)


def _recurrent(call: NodeFacts) -> Needs:
    """On a batch of 0 onnxruntime ends the process. The quantized LSTM transposes its weights."""
    steps_first = not call.attributes.get("layout")
    batch, width = call.shape(0)[steps_first], call.shape(0)[2]
    yield at_least(batch, 1)
    yield same(width, call.shape(1)[1 if "Quantize" in call.op_type else 2])
    if call.has(4):
        yield same(call.shape(4)[0], batch)
    for index in filter(call.has, (5, 6)):
        yield same(call.shape(index)[steps_first], batch)


def _same_shape(a: Sequence[Term], b: Sequence[Term]) -> Needs:
    yield from (same(x, y) for x, y in zip(a, b, strict=True))


def _with_residual(call: NodeFacts) -> Needs:
    """The residual may lack the batch, or have a batch of 1."""
    x, skip = call.shape(0), call.shape(1)
    yield from _same_shape(x[-2:], skip[-2:])
    yield from stretching(call.known, skip[:-2], x[:-2])
    yield same(x[-1], call.shape(2)[0])


def _with_bias(call: NodeFacts) -> Needs:
    if call.has(1):
        yield same(call.shape(0)[-1], call.shape(1)[0])


def _embedding(call: NodeFacts) -> Needs:
    """Without position_ids, each token reads the next row of the table of positions."""
    ids = call.shape(0)
    for index in filter(call.has, (1, 7)):
        yield from _same_shape(ids, call.shape(index))
    if call.has(8):
        raise LookupError
    yield at_least(call.shape(3)[0], ids[1])


def _packed_product(call: NodeFacts) -> Needs:
    yield same(call.shape(0)[-1], call.attributes["K" if call.attributes.get("transB", 1) else "N"])


def _fused_matmul(call: NodeFacts) -> Needs:
    return multiplying(call.known, *fused_ops.transposed_operands(call))


def _attention(call: NodeFacts) -> Needs:
    """The keys, the values and the caches agree, and the mask broadcasts to the scores."""
    result, key, value, scores = (
        certain(shape or ()) for shape in layer_rules.RULES_FOR_SEVERAL["Attention"](call)
    )
    yield from _same_shape(key[:3], value[:3])
    yield same(result[0], key[0])
    if call.has(4):
        yield from _same_shape(call.shape(4)[:3], call.shape(5)[:3])
        yield same(result[0], call.shape(4)[0])
    yield is_filled([scores[0], scores[2], scores[3]])
    if call.has(3):
        if call.has(6):  # the mask may then be shorter than the keys
            raise LookupError
        yield from _same_shape(call.shape(3)[-2:], scores[-2:])
        yield from stretching(call.known, call.shape(3)[:-2], scores[:-2])


def _free(call: NodeFacts) -> Needs:
    return iter(())


def _microsoft(names: str, rule: Rule) -> dict[str, Rule]:
    return {f"com.microsoft:{name}": rule for name in names.split()}


RULES: dict[str, Rule] = {
    **dict.fromkeys(("Conv", "ConvInteger", "ConvTranspose", "QLinearConv"), _convolution),
    **dict.fromkeys((*layer_rules.POOLS, *layer_rules.GLOBAL_POOLS), _pool),
    **dict.fromkeys(("Resize", "Upsample"), _resize),
    **dict.fromkeys(("BatchNormalization", "InstanceNormalization"), _per_channel),
    **dict.fromkeys(
        ("LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization"), _layer_norm
    ),
    **dict.fromkeys(("DequantizeLinear", "QuantizeLinear"), _quantizing),
    **dict.fromkeys(("GRU", "LSTM", "RNN"), _recurrent),
    **dict.fromkeys(("BlackmanWindow", "HammingWindow", "HannWindow", "STFT"), _free),
    "Attention": _attention,
    "GridSample": lambda call: [same(call.shape(0)[0], call.shape(1)[0])],
    "NonMaxSuppression": lambda call: _same_shape(call.shape(0)[:2], call.shape(1)[::2]),
    "RoiAlign": lambda call: [same(call.shape(1)[0], call.shape(2)[0])],
    **_microsoft("BiasGelu FastGelu", _with_bias),
    **_microsoft("DequantizeLinear QuantizeLinear", _quantizing),
    **_microsoft("DynamicQuantizeLSTM", _recurrent),
    **_microsoft("EmbedLayerNormalization", _embedding),
    **_microsoft("FusedMatMul FusedMatMulActivation TransposeMatMul", _fused_matmul),
    **_microsoft("Gelu QuickGelu QLinearLeakyRelu QLinearSigmoid QLinearSoftmax", _free),
    **_microsoft("MatMulBnb4 MatMulNBits", _packed_product),
    **_microsoft("SkipLayerNormalization SkipSimplifiedLayerNormalization", _with_residual),
    **{f"com.microsoft.nchwc:{k}": _free for k in ("ReorderInput", "ReorderOutput", "Upsample")},
    "com.microsoft.nchwc:Conv": lambda call: (  # its channels are padded to a block
        _same_shape(call.shape(3)[2:], certain(layer_rules.RULES["Conv"](call))[2:])
        if call.has(3)
        else ()
    ),
}
