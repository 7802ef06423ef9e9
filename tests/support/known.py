"""Which differences from a real framework each of its known faults explains.

The faults themselves are in pyslice/_dialects/<name>/faults.py, under the same keys. These
conditions look at what the framework answered, and share nothing with the product's
predictions.
"""

from collections.abc import Callable
from typing import NamedTuple

STATIC = frozenset({"static"})
DYNAMIC = frozenset({"static", "ranged", "graph"})


class Known(NamedTuple):
    dialect: str
    key: str
    explains: Callable


KNOWN = []


def known(dialect, key, *ops, aspects=None):
    """Registers a condition on differences in these ops, by default in all but inference."""

    def register(condition):
        def explains(d):
            is_aspect = d.aspect in aspects if aspects else d.aspect != "static"
            return d.case["dialect"] == dialect and d.op in ops and is_aspect and bool(condition(d))

        KNOWN.append(Known(dialect, key, explains))
        return condition

    return register


def explanation(difference):
    if difference.verdict in {"wrong", "vaguer"}:
        return None  # these are faults of ours
    return next((entry for entry in KNOWN if entry.explains(difference)), None)


def accepted(d):
    return "result" in d.ours


def unchecked(d, *codes):
    return d.ours.get("code") in codes


def says(d, words):
    return words in d.theirs.get("refused", "")


def huge(values, bits):
    return any(abs(value) >= 2**bits - 2**4 for value in values or ())


def bits(d, mask):
    """The entries whose bit is set in a mask."""
    value = d.args.get(f"{mask}_mask", 0)
    as_list = value if isinstance(value, list) else [value >> i & 1 for i in range(32)]
    return {i for i, bit in enumerate(as_list) if bit}


def entries(d, mask):
    return bits(d, mask) & set(range(len(d.args["begin"])))


def ellipsis_covers_nothing(d):
    taking = len(d.args["begin"]) - len(entries(d, "ellipsis") | entries(d, "new_axis"))
    return entries(d, "ellipsis") and taking == len(d.shape)


@known("tf", "lone_rest", "SplitV")
def _(d):
    return d.args["size_splits"] == [-1] and says(d, "only one output")


@known("tf", "no_outputs", "Unpack")
def _(d):
    return d.args["num"] == 0 and unchecked(d, "invalid_split", "axis_out_of_range")


@known("tf", "unknown_axis", "SplitV", aspects=STATIC)
def _(d):
    return "axis" in d.case["blur"]["unknown"]


@known("torch", "huge_step", "Slice")
def _(d):
    return accepted(d) and huge([d.args["step"]], 63)


@known("jax", "huge_stride", "Slice")
def _(d):
    return accepted(d) and huge(d.args["strides"], 63)


@known("onnx", "start_clamp", "Slice")
def _(d):
    if d.aspect != "value" or not accepted(d) or d.args["steps"] is None:
        return False
    axes = d.args["axes"] or range(len(d.args["starts"]))
    rows = zip(axes, d.args["starts"], d.args["steps"], strict=True)
    return any(step < 0 and start < -d.shape[axis] for axis, start, step in rows)


@known("onnx", "negative_last_size", "Split")
def _(d):
    return unchecked(d, "invalid_split") and d.args.get("split") is None and d.args["opset"] >= 18


@known("onnxruntime", "keepdims", "SplitToSequence")
def _(d):
    return accepted(d) and isinstance(d.args["split"], int) and d.args["keepdims"] == 0


@known("onnxruntime", "empty_split", "SplitToSequence")
def _(d):
    return d.args["split"] == [] and unchecked(d, "invalid_split")


@known("tflite", "unchecked", "StridedSlice")
def _(d):
    return not accepted(d)


@known("tflite", "empty_ellipsis", "StridedSlice")
def _(d):
    return ellipsis_covers_nothing(d)


@known("tflite", "offset_under_mask", "StridedSlice")
def _(d):
    return d.args.get("offset") and entries(d, "end") | entries(d, "new_axis") | entries(
        d, "ellipsis"
    )


@known("tflite", "offset_on_later_axes", "StridedSlice")
def _(d):
    return d.args.get("offset") and len(d.args["begin"]) < len(d.shape)


@known("tflite", "offset_to_the_front", "StridedSlice")
def _(d):
    if not d.args.get("offset") or not accepted(d):
        return False
    rows = zip(d.shape, d.args["begin"], d.args["end"], d.args["strides"] or (), strict=False)
    return any(
        slice(None if i in bits(d, "begin") else begin, None, stride).indices(length)[0] + end == -1
        for i, (length, begin, end, stride) in enumerate(rows)
        if stride < 0
    )


@known("tflite", "huge_stride", "StridedSlice")
def _(d):
    return huge(d.args["strides"], 31)


@known("tflite", "stray_new_axis", "StridedSlice")
def _(d):
    return bits(d, "new_axis") - entries(d, "new_axis")


@known("tflite", "stray_ellipsis", "StridedSlice")
def _(d):
    stray = bits(d, "ellipsis") - entries(d, "ellipsis")
    return accepted(d) and stray and min(stray) > len(d.args["begin"])


@known("tflite", "no_pieces", "SplitV")
def _(d):
    return d.args["size_splits"] == [] and d.theirs == {"result": []}


@known("tflite", "distant_axes", "ReverseV2")
def _(d):
    return says(d, "Non-contiguous")


@known("tflite", "empty_reverse", "ReverseV2")
def _(d):
    return "crashed" in d.theirs and (d.args["axis"] == [] or 0 in d.shape)


@known("tflite", "empty_unpack", "Unpack")
def _(d):
    return 0 in d.shape and says(d, "NumElements(input) > 0")


@known("openvino", "mask_lengths", "StridedSlice")
def _(d):
    return says(d, "are_attr_sizes_eq")


@known("openvino", "masked_shrink", "StridedSlice")
def _(d):
    return d.aspect == "value" and accepted(d) and entries(d, "begin") & entries(d, "shrink_axis")


@known("openvino", "ellipsis_order", "StridedSlice")
def _(d):
    return entries(d, "ellipsis") & (entries(d, "new_axis") | entries(d, "shrink_axis"))


@known("openvino", "new_axis_and_shrink", "StridedSlice")
def _(d):
    mixed = bits(d, "new_axis") and bits(d, "shrink_axis") and not entries(d, "ellipsis")
    return d.aspect == "value" and accepted(d) and mixed


@known("openvino", "scalar", "StridedSlice")
def _(d):
    return d.aspect == "folded" and not d.shape


@known("openvino", "narrow_steps", "Slice", "StridedSlice")
def _(d):
    return (
        d.aspect == "value" and accepted(d) and huge(d.args.get("step", d.args.get("strides")), 31)
    )


@known("openvino", "stray_bits", "StridedSlice")
def _(d):
    stray = any(
        bits(d, mask) - entries(d, mask) for mask in ("ellipsis", "new_axis", "shrink_axis")
    )
    return d.aspect == "value" and accepted(d) and stray


@known("openvino", "short_ellipsis_mask", "StridedSlice")
def _(d):
    is_short = entries(d, "ellipsis") and len(d.args["ellipsis_mask"]) < len(d.args["begin"])
    return d.aspect == "value" and accepted(d) and is_short


@known("openvino", "empty_backward", "StridedSlice")
def _(d):
    return d.aspect == "folded" and 0 in d.shape and min(d.args["strides"] or [1]) < 0


@known("openvino", "axis_unchecked", "Reverse")
def _(d):
    return unchecked(d, "axis_out_of_range") and min(d.args["axis"]) < -len(d.shape)


@known("openvino", "negative_rest", "VariadicSplit")
def _(d):
    if not unchecked(d, "invalid_split") or "result" not in d.theirs:
        return False
    lengths = d.args["split_lengths"]
    return -1 in lengths and sum(lengths) >= d.shape[d.args["axis"]]


@known("openvino", "unsound_range", "Slice", "StridedSlice", aspects=STATIC)
def _(d):
    return "result" in d.theirs and not all(isinstance(dim, int) for dim in d.case["blur"]["shape"])


@known("openvino", "unknown_begin", "StridedSlice", aspects=STATIC)
def _(d):
    ellipses, added = entries(d, "ellipsis"), entries(d, "new_axis")
    return "begin" in d.case["blur"]["unknown"] and ellipses and max(added or [0]) > min(ellipses)


@known("openvino", "uncertain_squeeze", "Squeeze", aspects=STATIC)
def _(d):
    return d.ours == {"result": [None]}


@known("openvino", "empty_split", "Split", aspects=STATIC)
def _(d):
    return says(d, "get_max_val() >=")


@known("openvino", "repeated_axis", "Unsqueeze")
def _(d):
    return unchecked(d, "repeated_axis")


@known("paddle", "repeated_axis", "Slice", "StridedSlice", "Flip")
def _(d):
    return unchecked(d, "repeated_axis")


@known("paddle", "axis_unchecked", "Slice")
def _(d):
    return unchecked(d, "axis_out_of_range")


@known("paddle", "negative_axis", "Slice")
def _(d):
    return d.args.get("decrease_axis") and min(d.args["axes"], default=0) < 0


@known("paddle", "infer_flag", "Slice", "StridedSlice")
def _(d):
    if unchecked(d, "not_length_one"):
        return -1 in d.args["infer_flags"]
    lists = [d.args.get(name, ()) for name in ("axes", "starts", "ends", "infer_flags")]
    flagged = {
        (start, end)
        for axis, start, end, flag in zip(*lists, strict=False)
        if flag == -1 and axis in d.args["decrease_axis"]
    }
    if flagged == {(-1, 0)} and accepted(d) and (d.op, d.aspect) == ("Slice", "value"):
        return "refused" in d.theirs  # the flag's proper use must not give other elements
    return flagged


@known("paddle", "legacy_operator", "StridedSlice")
def _(d):
    if not d.args.get("decrease_axis") or not accepted(d):
        return False
    ((shape, flat),) = d.ours["result"]
    same_elements = "result" in d.theirs and d.theirs["result"][0][1] == flat
    return (same_elements and not (shape and flat)) or says(d, "exceeds int32 range")


@known("paddle", "no_axes", "StridedSlice")
def _(d):
    return not d.args["axes"] and (not d.shape or d.args.get("decrease_axis"))


@known("paddle", "huge_stride", "StridedSlice")
def _(d):
    return accepted(d) and huge(d.args["strides"], 63)


@known("paddle", "empty_assignment", "Slice", "StridedSlice")
def _(d):
    updates = d.aspect in ("assignment", "broadcast")
    return updates and says(d, "The value (0) of the non-singleton dimension")


@known("paddle", "far_start_gradient", "Slice")
def _(d):
    return d.aspect == "gradient" and huge(d.args["starts"], 31) and "crashed" in d.theirs


@known("paddle", "unsqueeze_rank", "Unsqueeze")
def _(d):
    return accepted(d) and says(d, "Expected output_rank <= 8")


@known("paddle", "sections_unchecked", "Split")
def _(d):
    return unchecked(d, "invalid_split") and 0 in d.shape[d.args["axis"] :][:1]


@known("paddle", "negative_count", "Split")
def _(d):
    return d.args["num_or_sections"] == -1


@known("paddle", "many_sections", "Split", aspects=STATIC)
def _(d):
    return says(d, "must not be more than")


@known("paddle", "uncertain_squeeze", "Squeeze", aspects=STATIC)
def _(d):
    return d.ours == {"result": [None]}


@known("paddle", "slice_rank", "Slice", "StridedSlice")
def _(d):
    return says(d, "should be less than 7")


@known("tf", "unknown_num", "Unpack", aspects=STATIC)
def _(d):
    return says(d, "Cannot infer argument `num`")


@known("tf", "reverse_rank", "ReverseV2")
def _(d):
    return len(d.shape) > 8 and (says(d, "UnimplementedError") or says(d, "more than 8"))


@known("tf", "rank", "Slice", "StridedSlice")
def _(d):
    return len(d.shape) > 8 and says(d, "UnimplementedError")


@known("tflite", "wide_bounds", "StridedSlice")
def _(d):
    return says(d, "INT64 != INT32")


@known("tflite", "rank", "Squeeze", "ReverseV2")
def _(d):
    return says(d, "<= 8 was not true")


MIGRAPHX_OPS = ("Slice", "Step", "Squeeze", "Unsqueeze", "Reverse")


@known("migraphx", "ranged_axis", "Slice", aspects=DYNAMIC)
def _(d):
    return says(d, "slicing is not allowed on non-fixed dynamic input axis")


@known("migraphx", "dynamic_shape", "Step", "Reverse", aspects=DYNAMIC)
def _(d):
    return says(d, "Dynamic shapes not supported")


@known("migraphx", "uncertain_squeeze", "Squeeze", aspects=DYNAMIC)
def _(d):
    dims = (dim or [0] for dim in d.case["blur"]["shape"] if not isinstance(dim, int))
    return not d.args["axes"] and any(dim[0] <= 1 for dim in dims)


@known("migraphx", "dynamic_scalar", "Squeeze", aspects={"ranged"})
def _(d):
    return d.ours == {"result": [[[], [1]]]} and d.theirs == {"result": [[[], []]]}


@known("migraphx", "start_past_end", "Slice")
def _(d):
    is_empty = accepted(d) and d.aspect == "value" and not d.ours["result"][0][1]
    return is_empty and says(d, "a result with a length of 1844674407370955")


@known("migraphx", "empty_step", "Step")
def _(d):
    return 0 in d.shape and "crashed" in d.theirs


@known("migraphx", "scalar_unsqueeze", "Unsqueeze")
def _(d):
    return not d.shape and len(d.args["axes"]) > 1 and d.theirs == {"result": [[[1], [1]]]}


@known("migraphx", "rank_zero", *MIGRAPHX_OPS)
def _(d):
    if unchecked(d, "axis_out_of_range"):
        return not d.shape
    return d.ours == {"result": [[[], [1]]]} and d.theirs == {"result": [[[1], [1]]]}


@known("migraphx", "fed_axes", "Slice", aspects={"fed_axes"})
def _(d):
    return not all(0 <= bound <= len(d.shape) for bound in d.args["starts"] + d.args["ends"])


@known("migraphx", "repeated_axis", "Slice", "Step", "Unsqueeze")
def _(d):
    return unchecked(d, "repeated_axis")


@known("migraphx", "list_lengths", "Slice")
def _(d):
    return unchecked(d, "length_mismatch")


@known("migraphx", "step_unchecked", "Step")
def _(d):
    return unchecked(d, "zero_step", "negative_step")
