"""The result shapes of ONNX's layers: convolutions, pools, resizing, recurrence and attention.

The rules have the form that `shape_rules` describes. A length on which the specification and
onnxruntime disagree is unknown.
"""

from collections.abc import Callable

import numpy as np

from pyslice._graphs.onnx.interpret.arithmetic import exact_ratio, fraction_of, scaled
from pyslice._graphs.onnx.interpret.facts import (
    Element,
    NodeFacts,
    OutputShapes,
    PartialLengths,
    integers,
)
from pyslice._graphs.onnx.interpret.precision import FLOAT32, Ratio, loss
from pyslice._terms.algebra import Lengths, Term, at_least, floor_divide, maximum, minimum

_SAME = (b"SAME_UPPER", b"SAME_LOWER")


class _Window:
    """What a convolution or a pool does on one spatial axis."""

    def __init__(self, call: NodeFacts, axis: int, rank: int, size: Term) -> None:
        get = call.attributes.get
        self.mode = get("auto_pad") or b"NOTSET"
        if self.mode not in (*_SAME, b"NOTSET", b"VALID"):
            raise LookupError
        pads = get("pads") if self.mode == b"NOTSET" else None
        pads = pads or [0] * 2 * rank
        self.before, self.padding = pads[axis], pads[axis] + pads[axis + rank]
        self.stride = (get("strides") or [1] * rank)[axis]
        self.size = size
        self.extent = (get("dilations") or [1] * rank)[axis] * (size - 1) + 1


def windows_of(call: NodeFacts, kernel: Lengths) -> list[tuple[Term, _Window]]:
    """Return the length and the window of each spatial axis. `kernel` is the weights' size."""
    spatial = call.shape(0)[2:]
    sizes = call.attributes.get("kernel_shape") or kernel
    return [(n, _Window(call, axis, len(spatial), sizes[axis])) for axis, n in enumerate(spatial)]


def _convolution(call: NodeFacts) -> PartialLengths:
    weights = call.shape(3 if call.op_type == "QLinearConv" else 1)
    dims = [call.shape(0)[0], weights[0]]
    for length, window in windows_of(call, weights[2:]):
        room = length - 1 if window.mode in _SAME else length + window.padding - window.extent
        dims.append(floor_divide(room, window.stride) + 1)
        if window.mode not in _SAME:
            call.known.need(at_least(dims[-1], 1))
    return dims


def _transposed_convolution(call: NodeFacts) -> PartialLengths:
    weights, get = call.shape(1), call.attributes.get
    dims: list[Term | None] = [call.shape(0)[0], weights[1] * get("group", 1)]
    windows = windows_of(call, weights[2:])
    if get("output_shape"):
        return [*dims, *call.attributes["output_shape"][-len(windows) :]]
    for axis, (length, window) in enumerate(windows):
        reach = window.extent + (get("output_padding") or [0] * len(windows))[axis]
        if window.mode in _SAME:  # onnxruntime only crops, so a short kernel gives it less
            is_cropped = call.known.at_least(reach, window.stride)
            dims.append(length * window.stride if is_cropped else None)
        else:
            dims.append(found := window.stride * (length - 1) + reach - window.padding)
            call.known.need(at_least(found, 1))
    return dims


def _pooled(call: NodeFacts, length: Term, window: _Window) -> Term | None:
    """Return one length of a pool's result, if onnxruntime and the specification agree on it."""
    known, stride = call.known, window.stride
    if window.mode in _SAME:  # onnxruntime pads as if there were no dilation
        specified: Term | None = Ratio(length, stride).ceiling()
        room = stride * (Ratio(length, stride).ceiling() - 1) + window.size - window.extent
    else:
        room = length + window.padding - window.extent
        specified = floor_divide(room, stride) + 1 if window.mode == b"VALID" else None
    if call.attributes.get("ceil_mode"):
        if loss(known, call.label, room, FLOAT32):  # in which onnxruntime divides
            return None
        most = Ratio(length + window.before, stride).ceiling()  # no window starts past the input
        found = known.short(maximum(minimum(Ratio(room, stride).ceiling() + 1, most), 0))
    elif window.mode in _SAME:
        found = floor_divide(room, stride) + 1
    else:  # onnxruntime rounds towards 0, so a window need not fit
        fitting = floor_divide(known.short(maximum(room, 0)), stride) + 1
        return known.short(minimum(fitting, maximum(room + stride, 0)))
    return found if specified is None or known.equal(found, maximum(specified, 0)) else None


def _pool(call: NodeFacts) -> PartialLengths:
    return [*call.shape(0)[:2], *[_pooled(call, *each) for each in windows_of(call, ())]]


def _scaled(call: NodeFacts, length: Term, scale: Element | float) -> Term | None:
    """Return a resized length, if float32 (onnxruntime) and float64 (ONNX) give the same."""
    if isinstance(length, int) and isinstance(scale, float | np.floating):
        single = int(np.float32(length) * np.float32(scale))
        return single if single == int(length * float(scale)) else None
    # As floats, 0.6 is a little over 3 / 5, but 0.7 is under 7 / 10. So only in float32 is 10 times
    # that 7, while both make 3 of 5 times 0.6.
    if isinstance(scale, np.float32) and scale > 0.01 and 0 < fraction_of(scale)[1] <= 1:
        near = scaled(call.known, length, scale)
        return None if near is None else near.floor()
    ratio = exact_ratio(scale)
    if ratio is None:
        return None
    product = Ratio(length * ratio.numerator, ratio.denominator)
    is_rounded = any(loss(call.known, call.label, each, FLOAT32) for each in (length, product))
    return None if is_rounded else product.floor()


def _has_sizes(call: NodeFacts) -> bool:
    return call.has(3) and call.shape(3) != (0,)


def scales_of(call: NodeFacts) -> dict[int, Element | float]:
    """Return the factor by which a Resize scales each axis. It has none if it is given sizes."""
    get = call.attributes.get
    if _has_sizes(call) or get("coordinate_transformation_mode") == b"tf_crop_and_resize":
        return {}
    scales = get("scales") or call.values(2 if call.has(2) else 1).flat
    return dict(zip(get("axes") or range(len(call.shape(0))), scales, strict=True))


def _resize(call: NodeFacts) -> PartialLengths:
    get, dims = call.attributes.get, list[Term | None](call.shape(0))
    axes = get("axes") or range(len(dims))
    found: PartialLengths = [None] * len(axes)
    if scales := scales_of(call):
        with np.errstate(all="ignore"):
            found = [_scaled(call, call.shape(0)[axis], scale) for axis, scale in scales.items()]
    elif _has_sizes(call) and get("keep_aspect_ratio_policy", b"stretch") == b"stretch":
        found = call.lengths(3)
    for axis, length in zip(axes, found, strict=True):
        dims[axis] = length
    return dims


def _stft(call: NodeFacts) -> PartialLengths:
    (batch, length, *_), (hop,) = call.shape(0), integers(call.lengths(1))
    (size,) = integers(call.lengths(3) if call.has(3) else call.shape(2))
    bins = size // 2 + 1 if call.attributes.get("onesided", 1) else size
    room = length - size
    call.known.need(at_least(room, 0))
    frames = None if loss(call.known, call.label, room, FLOAT32) else floor_divide(room, hop) + 1
    return [batch, frames, bins, 2]


def _dft(call: NodeFacts) -> PartialLengths:
    dims, get = list[Term | None](call.shape(0)), call.attributes.get
    (axis,) = (
        integers(call.lengths(2)) if call.has(2) else [get("axis", 1 if call.opset < 20 else -2)]
    )
    length = call.lengths(1)[0] if call.has(1) else dims[axis]
    if get("onesided") and get("inverse"):  # this pair has not had a meaning in every opset
        dims[axis], dims[-1] = None, None
    else:
        if get("onesided") and length is not None:
            length = floor_divide(length, 2) + 1
        dims[axis], dims[-1] = length, 2
    return dims


def _recurrent(call: NodeFacts) -> OutputShapes:
    """The outputs are the states at each step, the last state, and an LSTM's last cell."""
    first, second, _ = call.shape(0)
    directions, _, size = call.shape(2)
    if call.attributes.get("layout"):
        return [[first, second, directions, size], *[[first, directions, size]] * 2]
    return [[first, directions, second, size], *[[directions, second, size]] * 2]


def _attention(call: NodeFacts) -> OutputShapes:
    """The outputs are the result, the two caches, and the products of the queries and the keys."""

    def by_heads(index: int, attribute: str) -> list[Term]:
        if len(call.shape(index)) == 4:
            return list(call.shape(index))
        (batch, seq, width), heads = call.shape(index), call.attributes[attribute]
        return [batch, heads, seq, floor_divide(width, heads)]

    batch, heads, seq, _ = by_heads(0, "q_num_heads")
    key, value = by_heads(1, "kv_num_heads"), by_heads(2, "kv_num_heads")
    if call.has(4):
        key[2] = value[2] = call.shape(4)[2] + key[2]
    is_packed = len(call.shape(0)) == 3
    result = [batch, seq, heads * value[3]] if is_packed else [batch, heads, seq, value[3]]
    return [result, key, value, [batch, heads, seq, key[2]]]


def _linear_attention(call: NodeFacts) -> OutputShapes:
    """The outputs are the result, the last state, and the state after each token."""
    (batch, seq, _), get = call.shape(0), call.attributes.get
    heads = get("v_num_heads") or get("kv_num_heads", 0)
    key = floor_divide(call.shape(1)[2], get("kv_num_heads", 0))
    value = floor_divide(call.shape(2)[2], heads)
    width = value * (get("v_num_heads") or call.attributes["q_num_heads"])
    return [[batch, seq, width], [batch, heads, key, value], [batch, seq, heads, key, value]]


def _causal_convolution(call: NodeFacts) -> OutputShapes:
    """The outputs are the result, and the samples that the next call needs."""
    history = (call.shape(1)[2] - 1) * call.attributes.get("dilation", 1)
    return [call.shape(0), [*call.shape(0)[:2], history]]


def _grouped_product(call: NodeFacts) -> PartialLengths:
    return [*call.shape(2), call.shape(1)[1 if call.attributes.get("transB") else 2]]


def _layer_norm(call: NodeFacts) -> OutputShapes:
    """The outputs are the result, its mean and its inverse deviation."""
    shape = call.shape(0)
    kept = shape[: call.attributes.get("axis", -1)]
    return [shape, *[[*kept, *[1] * (len(shape) - len(kept))]] * 2]


def _regions(call: NodeFacts) -> PartialLengths:
    get = call.attributes.get
    size = get("pooled_shape") or [get("output_height", 1), get("output_width", 1)]
    return [call.shape(1)[0], call.shape(0)[1], *size]


def _affine_grid(call: NodeFacts) -> PartialLengths:
    batch, _, *spatial = call.lengths(1)
    return [batch, *spatial, len(spatial)]


POOLS = ("AveragePool", "LpPool", "MaxPool")
GLOBAL_POOLS = ("GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool")

RULES: dict[str, Callable[[NodeFacts], PartialLengths]] = {
    **dict.fromkeys(("Conv", "ConvInteger", "DeformConv", "QLinearConv"), _convolution),
    **dict.fromkeys(POOLS, _pool),
    **dict.fromkeys(GLOBAL_POOLS, lambda call: [*call.shape(0)[:2], *[1] * len(call.shape(0)[2:])]),
    **dict.fromkeys(("Resize", "Upsample"), _resize),
    **dict.fromkeys(("MaxRoiPool", "RoiAlign"), _regions),
    **dict.fromkeys(
        ("BlackmanWindow", "HammingWindow", "HannWindow"), lambda call: call.lengths(0)
    ),
    "AffineGrid": _affine_grid,
    "Col2Im": lambda call: [call.shape(0)[0], None, *call.lengths(1)],
    "ConvTranspose": _transposed_convolution,
    "DFT": _dft,
    "DequantizePacked": lambda call: call.attributes["shape"],
    "GridSample": lambda call: [*call.shape(0)[:2], *call.shape(1)[1:-1]],
    "GroupedMatMul": _grouped_product,
    "Multinomial": lambda call: [call.shape(0)[0], call.attributes.get("sample_size", 1)],
    "NonMaxSuppression": lambda call: [None, 3],
    "STFT": _stft,
}
RULES_FOR_SEVERAL: dict[str, Callable[[NodeFacts], OutputShapes]] = {
    **dict.fromkeys(("GRU", "LSTM", "RNN"), _recurrent),
    "Attention": _attention,
    "CausalConvWithState": _causal_convolution,
    "DynamicQuantizeLinear": lambda call: [call.fact(0).shape, [], []],
    "LayerNormalization": _layer_norm,
    "LinearAttention": _linear_attention,
}
