"""Where a framework is at fault, or a kernel's limit shows, and pyslice keeps the right answer.

Each entry has its smallest case, and a condition that says which differences it explains. The
tests run the case, and docs/dialects.md lists it.
"""

from collections.abc import Callable
from typing import NamedTuple

VERSIONS = {
    "numpy": "2.4.6",
    "tf": "2.22.0",
    "paddle": "3.3.1",
    "onnx": "1.24.0",
    "onnxruntime": "1.32.0",
    "torch": "2.13.0",
    "jax": "0.10.2",
    "tflite": "2.4.1",
    "openvino": "2026.5.1",
}
MAX = 2**63 - 1


class Known(NamedTuple):
    dialect: str
    title: str
    op: str
    args: dict
    shape: list
    explains: Callable
    blur: dict | None

    def case(self):
        case = {"dialect": self.dialect, "op": self.op, "args": self.args, "shape": self.shape}
        return (
            case | {"wide": self.dialect != "tflite"} | ({"blur": self.blur} if self.blur else {})
        )


KNOWN = []


def known(name, shape, blur=None, also=(), **args):
    """Registers a condition on differences in op `name`, or in those of `also`."""
    dialect, op = name.split(".")

    def register(condition):
        def explains(d):
            ours = d.case["dialect"] == dialect and d.op in (op, *also)
            return ours and (d.aspect == "static") == bool(blur) and bool(condition(d))

        title = " ".join(condition.__doc__.split())
        KNOWN.append(Known(dialect, title, op, args, shape, explains, blur))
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


@known("tf.SplitV", [3], size_splits=[-1], axis=0)
def _(d):
    """The kernel refuses a lone -1, which the shape function accepts."""
    return d.args["size_splits"] == [-1] and says(d, "only one output")


@known("tf.Unpack", [1], num=0, axis=0)
def _(d):
    """With no outputs the kernel never runs, so nothing checks `num`."""
    return d.args["num"] == 0 and unchecked(d, "invalid_split", "axis_out_of_range")


@known("tf.SplitV", [2, 1], blur={"shape": [2, 1], "unknown": ["axis"]}, size_splits=[1, 1], axis=0)
def _(d):
    """The shape function takes an unknown axis for the last one."""
    return "axis" in d.case["blur"]["unknown"]


@known("torch.Slice", [3], dim=0, start=None, end=None, step=MAX)
def _(d):
    """A step near 2**63 overflows the length or the strides."""
    return accepted(d) and huge([d.args["step"]], 63)


@known("jax.Slice", [3], start_indices=[0], limit_indices=[3], strides=[MAX])
def _(d):
    """A stride near 2**63 overflows in XLA, which can abort the process."""
    return accepted(d) and huge(d.args["strides"], 63)


@known("onnx.Slice", [1], starts=[-2], ends=[-3], axes=[0], steps=[-1])
def _(d):
    """The reference evaluator clamps a negative step's start as NumPy does, against the
    specification and ONNX's own shape inference."""
    if d.aspect != "value" or not accepted(d) or d.args["steps"] is None:
        return False
    axes = d.args["axes"] or range(len(d.args["starts"]))
    rows = zip(axes, d.args["starts"], d.args["steps"], strict=True)
    return any(step < 0 and start < -d.shape[axis] for axis, start, step in rows)


@known("onnx.Split", [1], num_outputs=3, axis=0, opset=18)
def _(d):
    """Neither the evaluator nor shape inference notices that the last size is negative."""
    return unchecked(d, "invalid_split") and d.args.get("split") is None and d.args["opset"] >= 18


@known("onnxruntime.SplitToSequence", [2], split=1, axis=0, keepdims=0)
def _(d):
    """`keepdims=0` is obeyed beside a scalar `split`, where the specification ignores it. Unless
    every piece has one element, the kernel then fails."""
    return accepted(d) and isinstance(d.args["split"], int) and d.args["keepdims"] == 0


@known("onnxruntime.SplitToSequence", [2], split=[], axis=0, keepdims=1)
def _(d):
    """An empty `split` is taken for a missing one."""
    return d.args["split"] == [] and unchecked(d, "invalid_split")


@known("tflite.StridedSlice", [2], begin=[0], end=[3], strides=[1], offset=True)
def _(d):
    """The kernel checks next to nothing. Invalid arguments give junk, reads out of bounds or a
    crash."""
    return not accepted(d)


@known("tflite.StridedSlice", [2], begin=[0, 0], end=[0, 1], strides=[1, 1], ellipsis_mask=1)
def _(d):
    """An ellipsis that covers no axis still takes one, which shifts the later entries."""
    return ellipsis_covers_nothing(d)


@known("tflite.StridedSlice", [2], begin=[0], end=[1], strides=[1], end_mask=1, offset=True)
def _(d):
    """With `offset`, the result is sized from `end` even where a mask overrides it, and the
    copy can overrun."""
    return d.args.get("offset") and entries(d, "end") | entries(d, "new_axis") | entries(
        d, "ellipsis"
    )


@known("tflite.StridedSlice", [2, 2], begin=[0], end=[1], strides=[1], offset=True)
def _(d):
    """With `offset`, the axes after the last entry get arbitrary lengths."""
    return d.args.get("offset") and len(d.args["begin"]) < len(d.shape)


@known("tflite.StridedSlice", [1], begin=[0], end=[-1], strides=[-1], offset=True)
def _(d):
    """With `offset`, an end just before element 0 is wrapped, so nothing is copied."""
    if not d.args.get("offset") or not accepted(d):
        return False
    rows = zip(d.shape, d.args["begin"], d.args["end"], d.args["strides"] or (), strict=False)
    return any(
        slice(None if i in bits(d, "begin") else begin, None, stride).indices(length)[0] + end == -1
        for i, (length, begin, end, stride) in enumerate(rows)
        if stride < 0
    )


@known("tflite.StridedSlice", [2], begin=[1], end=[0], strides=[-(2**31)])
def _(d):
    """A stride near 2**31 overflows, or is refused."""
    return huge(d.args["strides"], 31)


@known("tflite.StridedSlice", [2, 2], begin=[0], end=[1], strides=[1], new_axis_mask=2)
def _(d):
    """A bit of `new_axis_mask` past the last entry cuts an axis down to one element."""
    return bits(d, "new_axis") - entries(d, "new_axis")


@known("tflite.StridedSlice", [2, 2, 2, 2], begin=[0], end=[2], strides=[1], ellipsis_mask=4)
def _(d):
    """A bit of `ellipsis_mask` past the last entry can cut an axis before it down to one."""
    stray = bits(d, "ellipsis") - entries(d, "ellipsis")
    return accepted(d) and stray and min(stray) > len(d.args["begin"])


@known("tflite.SplitV", [0], size_splits=[], axis=0)
def _(d):
    """An empty axis may be split into no pieces, which TensorFlow's op does not allow."""
    return d.args["size_splits"] == [] and d.theirs == {"result": []}


@known("tflite.ReverseV2", [2, 2, 2], axis=[0, 2])
def _(d):
    """The kernel only reverses neighbouring axes."""
    return says(d, "Non-contiguous")


@known("tflite.ReverseV2", [2], axis=[])
def _(d):
    """An empty list of axes crashes the kernel, and so can an empty tensor."""
    return "crashed" in d.theirs and (d.args["axis"] == [] or 0 in d.shape)


@known("tflite.Unpack", [1, 0], num=1, axis=0)
def _(d):
    """The kernel takes no empty tensor."""
    return 0 in d.shape and says(d, "NumElements(input) > 0")


@known("openvino.StridedSlice", [2], begin=[0], end=[1], strides=[1], end_mask=[1])
def _(d):
    """Masks that are not empty must be as long as `begin_mask`, though the specification pads
    them with zeros."""
    return says(d, "are_attr_sizes_eq")


@known(
    "openvino.StridedSlice",
    [2],
    begin=[1],
    end=[2],
    strides=[1],
    begin_mask=[1],
    shrink_axis_mask=[1],
)
def _(d):
    """The CPU plugin lets a shrink obey `begin_mask`; the core's own evaluation does not."""
    return d.aspect == "value" and accepted(d) and entries(d, "begin") & entries(d, "shrink_axis")


@known(
    "openvino.StridedSlice",
    [2],
    begin=[9],
    end=[0],
    strides=[1],
    begin_mask=[0],
    ellipsis_mask=[1],
    shrink_axis_mask=[1],
)
def _(d):
    """Shape inference reads an ellipsis bit first, and the evaluation reads it last."""
    return entries(d, "ellipsis") & (entries(d, "new_axis") | entries(d, "shrink_axis"))


@known(
    "openvino.StridedSlice",
    [2, 2],
    begin=[0, 1],
    end=[0, 2],
    strides=[1, 1],
    begin_mask=[0, 0],
    new_axis_mask=[1, 0],
    shrink_axis_mask=[0, 1],
)
def _(d):
    """The CPU plugin copies the wrong elements if there is a new axis and a shrink, but no
    ellipsis."""
    mixed = bits(d, "new_axis") and bits(d, "shrink_axis") and not entries(d, "ellipsis")
    return d.aspect == "value" and accepted(d) and mixed


@known("openvino.StridedSlice", [], begin=[], end=[], strides=[])
def _(d):
    """The core's evaluation leaves the result unwritten if the input is a scalar."""
    return d.aspect == "folded" and not d.shape


@known("openvino.Slice", [2], also=["StridedSlice"], start=[1], stop=[-3], step=[-(2**31) - 1])
def _(d):
    """The CPU plugin narrows steps to 32 bits."""
    return (
        d.aspect == "value" and accepted(d) and huge(d.args.get("step", d.args.get("strides")), 31)
    )


@known(
    "openvino.StridedSlice",
    [2, 2],
    begin=[0],
    end=[1],
    strides=[1],
    begin_mask=[0, 0],
    shrink_axis_mask=[0, 1],
)
def _(d):
    """The CPU plugin gives junk for an ellipsis, new-axis or shrink bit past the last entry."""
    stray = any(
        bits(d, mask) - entries(d, mask) for mask in ("ellipsis", "new_axis", "shrink_axis")
    )
    return d.aspect == "value" and accepted(d) and stray


@known(
    "openvino.StridedSlice",
    [2],
    begin=[0, 1],
    end=[0, 2],
    strides=[1, 1],
    begin_mask=[0],
    end_mask=[0],
    ellipsis_mask=[1],
)
def _(d):
    """The CPU plugin copies the wrong elements if an ellipsis mask is shorter than `begin`."""
    is_short = entries(d, "ellipsis") and len(d.args["ellipsis_mask"]) < len(d.args["begin"])
    return d.aspect == "value" and accepted(d) and is_short


@known("openvino.StridedSlice", [0], begin=[0], end=[-1], strides=[-1])
def _(d):
    """The core's evaluation reads an element from an empty axis if the stride is negative."""
    return d.aspect == "folded" and 0 in d.shape and min(d.args["strides"] or [1]) < 0


@known("openvino.Reverse", [2], axis=[-2])
def _(d):
    """An axis below -rank goes unchecked, and gives junk."""
    return unchecked(d, "axis_out_of_range") and min(d.args["axis"]) < -len(d.shape)


@known("openvino.VariadicSplit", [3], axis=0, split_lengths=[-1, 4])
def _(d):
    """A negative remainder goes unnoticed, and the other pieces read past the axis."""
    if not unchecked(d, "invalid_split") or "result" not in d.theirs:
        return False
    lengths = d.args["split_lengths"]
    return -1 in lengths and sum(lengths) >= d.shape[d.args["axis"]]


@known(
    "openvino.Slice",
    [1],
    blur={"shape": [[0, 2]], "unknown": []},
    also=["StridedSlice"],
    start=[-1],
    stop=[1],
    step=[1],
)
def _(d):
    """The inferred range of a sliced dim can leave out lengths that occur."""
    return "result" in d.theirs and not all(isinstance(dim, int) for dim in d.case["blur"]["shape"])


@known(
    "openvino.StridedSlice",
    [2],
    blur={"shape": [2], "unknown": ["begin"]},
    begin=[0, 0],
    end=[0, 0],
    strides=[1, 1],
    begin_mask=[0, 0],
    ellipsis_mask=[1, 0],
    new_axis_mask=[0, 1],
)
def _(d):
    """If `begin` is no constant, inference misplaces a new axis that follows an ellipsis."""
    ellipses, added = entries(d, "ellipsis"), entries(d, "new_axis")
    return "begin" in d.case["blur"]["unknown"] and ellipses and max(added or [0]) > min(ellipses)


@known("openvino.Squeeze", [1], blur={"shape": [[1, 2]], "unknown": []}, axes=[0])
def _(d):
    """Inference removes an axis that may have length 1, though the kernel may keep it."""
    return d.ours == {"result": [None]}


@known("openvino.Split", [0], blur={"shape": [[0, 1]], "unknown": []}, axis=0, num_splits=2)
def _(d):
    """Inference forgets that a length of 0 divides into any number of pieces."""
    return says(d, "get_max_val() >=")


@known("openvino.Unsqueeze", [2], axes=[0, -3])
def _(d):
    """Two spellings of one axis both count towards the rank, but add one axis."""
    return unchecked(d, "repeated_axis")


@known("paddle.Slice", [2], also=["StridedSlice", "Flip"], axes=[0, 0], starts=[0, 1], ends=[1, 2])
def _(d):
    """A repeated axis goes unnoticed, and its last entry holds. `flip` notices only equal
    neighbours."""
    return unchecked(d, "repeated_axis")


@known("paddle.Slice", [2], axes=[2], starts=[0], ends=[1])
def _(d):
    """An axis out of range is skipped, taken for axis 0 or crashes."""
    return unchecked(d, "axis_out_of_range")


@known("paddle.Slice", [2], axes=[-1], starts=[1], ends=[2], infer_flags=[1], decrease_axis=[0])
def _(d):
    """Beside `decrease_axis`, a negative axis is not wrapped."""
    return d.args.get("decrease_axis") and min(d.args["axes"], default=0) < 0


@known(
    "paddle.Slice",
    [2, 2],
    also=["StridedSlice"],
    axes=[0, 1],
    starts=[0, 0],
    ends=[2, 1],
    infer_flags=[1, -1],
    decrease_axis=[1],
)
def _(d):
    """An infer flag of -1 leaves a length unknown even at run time. Decreasing that axis is then
    refused, skipped or unchecked, and only `slice`'s copying kernel takes `-1:0` for the
    last element."""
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


@known(
    "paddle.StridedSlice",
    [2],
    axes=[0],
    starts=[0],
    ends=[1],
    strides=[1],
    infer_flags=[1],
    decrease_axis=[0],
)
def _(d):
    """The legacy operator, the only one with `decrease_axis`, has 32-bit bounds, gives shape
    (1,) for a scalar, and misshapes an empty result."""
    if not d.args.get("decrease_axis") or not accepted(d):
        return False
    ((shape, flat),) = d.ours["result"]
    same_elements = "result" in d.theirs and d.theirs["result"][0][1] == flat
    return (same_elements and not (shape and flat)) or says(d, "exceeds int32 range")


@known("paddle.StridedSlice", [], axes=[], starts=[], ends=[], strides=[])
def _(d):
    """With no axes, a scalar comes out with shape (0,), and `decrease_axis` crashes."""
    return not d.args["axes"] and (not d.shape or d.args.get("decrease_axis"))


@known("paddle.StridedSlice", [3], axes=[0], starts=[0], ends=[3], strides=[MAX])
def _(d):
    """A stride near 2**63 overflows the length."""
    return accepted(d) and huge(d.args["strides"], 63)


@known("paddle.Slice", [2], also=["StridedSlice"], axes=[0], starts=[1], ends=[1])
def _(d):
    """`slice_scatter` refuses to assign to an empty slice."""
    return d.aspect == "assignment" and says(d, "The value (0) of the non-singleton dimension")


@known("paddle.Slice", [2], axes=[0], starts=[2**31], ends=[2**31])
def _(d):
    """A start past the 32-bit limit crashes the gradient."""
    return d.aspect == "gradient" and huge(d.args["starts"], 31) and "crashed" in d.theirs


@known("paddle.Unsqueeze", [1], axis=[0] * 8)
def _(d):
    """The result may have rank 8 at most."""
    return accepted(d) and says(d, "Expected output_rank <= 8")


@known("paddle.Split", [0], num_or_sections=[-1], axis=0)
def _(d):
    """Sections go unchecked on an empty axis."""
    return unchecked(d, "invalid_split") and 0 in d.shape[d.args["axis"] :][:1]


@known("paddle.Split", [2], num_or_sections=-1, axis=0)
def _(d):
    """A negative count crashes."""
    return d.args["num_or_sections"] == -1


@known("paddle.Split", [1], blur={"shape": [1], "unknown": []}, num_or_sections=[0, 1], axis=0)
def _(d):
    """A static graph refuses more sections than elements, which a dynamic one accepts."""
    return says(d, "must not be more than")


@known("paddle.Squeeze", [1], blur={"shape": [None], "unknown": []}, axis=0)
def _(d):
    """Inference removes an axis of unknown length, though the kernel may keep it."""
    return d.ours == {"result": [None]}
