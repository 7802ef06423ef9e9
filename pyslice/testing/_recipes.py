"""For every op of every dialect: what a sketch may hold, and how it is spelled as arguments."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from pyslice._dialects import sketch as sk
from pyslice._dialects.sketch import Entry, Sketch
from pyslice._notation.index import index_text
from pyslice._pyslice import Op

Args = dict[str, Any]
# The first six differ in the bounds that they accept.
Family = Literal[
    "clamped",  # any start and end
    "inside",  # 0 <= start <= end <= D
    "sized",  # a start from 0 and a size, or -1 for the rest
    "wrapped",  # a start of either sign and a size
    "sliding",  # any start and a size
    "index",  # one position
    "squeeze",
    "unsqueeze",
    "flip",
    "split",
]
# Entries name their axes, or one does; or they meet the axes in order, all of them or as NumPy's.
Placement = Literal["named", "single", "every", "listed"]


@dataclass(frozen=True, eq=False)
class Recipe:
    family: Family
    placement: Placement
    spell: Callable[[Sketch], Args]
    fields: tuple[str, ...] = ()  # those of start, stop and step that the op has
    backward: bool = False
    marks: tuple[str, ...] = ()
    has_masks: bool = False
    options: tuple[str, ...] = ()
    cuts: tuple[str, ...] = ()

    @property
    def names_axes(self) -> bool:
        return self.placement in ("named", "single")

    @property
    def takes_sizes(self) -> bool:
        return self.family in ("sized", "wrapped", "sliding")

    def tidy(self, sketch: Sketch) -> Sketch:
        """The sketch without whatever this op cannot spell."""
        options = sketch.options.intersection((*self.options, sk.SHORT_LIST, sk.LONG_LIST))
        entries = sketch.entries
        if self.placement == "single" or sk.SCALAR_AXIS in options:
            entries = entries[:1] or (Entry(),)
        if sk.NO_AXES in options and not self.fields:
            entries, options = (), options - {sk.SCALAR_AXIS}
        entries = tuple(self._tidy(entry, place, options) for place, entry in enumerate(entries))
        return Sketch(sketch.shape, entries, options, sketch.cut, sketch.cuts)

    def _tidy(self, entry: Entry, place: int, options: frozenset[str]) -> Entry:
        return Entry(
            (place if sk.NO_AXES in options else entry.axis) if self.names_axes else 0,
            entry.start if "start" in self.fields else 0,
            entry.stop if "stop" in self.fields else 0,
            entry.step if "step" in self.fields and sk.NO_STEPS not in options else 1,
            entry.marks and entry.marks.intersection(self.marks),
        )

    def axes_met(self, sketch: Sketch) -> list[int | None]:
        """The input axis that each entry meets, if any."""
        rank, entries = len(sketch.shape), sketch.entries
        if self.family == "unsqueeze":
            return [None] * len(entries)
        if self.names_axes:
            return [e.axis % rank if -rank <= e.axis < rank else None for e in entries]
        skipped = max(rank - sum(entry.meets_axis for entry in entries), 0)
        axis, axes = 0, list[int | None]()
        for entry in entries:
            axes.append(axis if entry.meets_axis and axis < rank else None)
            axis += skipped if entry.kind == sk.ELLIPSIS else entry.meets_axis
        return axes


def _lists(sketch: Sketch, names: dict[str, str]) -> Args:
    """`names` maps fields of an entry to parameters."""
    args: Args = {
        name: tuple(getattr(entry, field) for entry in sketch.entries)
        for field, name in names.items()
    }
    miscounted = names.get("stop") or names["step"]
    if sk.SHORT_LIST in sketch.options:
        args[miscounted] = args[miscounted][:-1]
    if sk.LONG_LIST in sketch.options:
        args[miscounted] += (1,)
    for option, field in ((sk.NO_AXES, "axis"), (sk.NO_STEPS, "step")):
        if option in sketch.options:
            args[names[field]] = None
    return args


def _fields(names: dict[str, str]) -> tuple[str, ...]:
    return tuple(field for field in names if field != "axis")


def _of_lists(family: Family, *options: str, backward: bool = False, **names: str) -> Recipe:
    placement: Placement = "named" if "axis" in names else "every"
    return Recipe(
        family, placement, lambda s: _lists(s, names), _fields(names), backward, options=options
    )


def _of_scalars(family: Family, marks: tuple[str, ...] = (), **names: str) -> Recipe:
    def spell(sketch: Sketch) -> Args:
        (entry,) = sketch.entries
        opened = {"start": sk.BEGIN in entry.marks, "stop": sk.END in entry.marks}
        return {name: None if opened.get(f) else getattr(entry, f) for f, name in names.items()}

    return Recipe(family, "single", spell, _fields(names), marks=marks)


def _mask_bits(sketch: Sketch) -> dict[str, int]:
    masks = dict.fromkeys(sk.MASKS, 0)
    for place, entry in enumerate(sketch.entries):
        for mask in entry.marks:
            masks[mask] |= 1 << place
    for option in sketch.options & sk.STRAY_BITS.keys():
        masks[sk.STRAY_BITS[option]] |= 1 << len(sketch.entries)
    return masks


def _tf_masked(sketch: Sketch) -> Args:
    return _lists(sketch, {"start": "begin", "stop": "end", "step": "strides"}) | _mask_bits(sketch)


def _tflite_masked(sketch: Sketch) -> Args:
    return _tf_masked(sketch) | {"offset": sk.OFFSET in sketch.options}


def _openvino_masked(sketch: Sketch) -> Args:
    args = _tf_masked(sketch)
    least = 0 if sk.SHORT_MASKS in sketch.options else len(sketch.entries)
    for mask in sk.MASKS:
        count = max(least, args[mask].bit_length())
        args[mask] = tuple(args[mask] >> bit & 1 for bit in range(count))
    return args


def _nd4j_masked(sketch: Sketch) -> Args:
    args = _tf_masked(sketch)
    masks = [args.pop(mask) for mask in (sk.BEGIN, sk.ELLIPSIS, sk.END, sk.NEW_AXIS, sk.SHRINK)]
    if sk.TENSOR_FORM in sketch.options:
        return {"iargs": tuple(masks), **args}
    strides = args["strides"] or (1,) * len(sketch.entries)
    return {"iargs": (*masks, *args["begin"], *args["end"], *strides)}


def _masked(spell: Callable[[Sketch], Args], *options: str) -> Recipe:
    options = (sk.NO_STEPS, *sk.STRAY_BITS, *options)
    return replace(INDEX, spell=spell, has_masks=True, options=options)


def _paddle(plain: Recipe) -> Recipe:
    def spell(sketch: Sketch) -> Args:
        rank = len(sketch.shape)
        flags = tuple(-1 if sk.INFER_FLAG in entry.marks else 1 for entry in sketch.entries)
        axes = [entry.axis for entry in sketch.entries if sk.DECREASE in entry.marks]
        return plain.spell(sketch) | {
            "infer_flags": flags if -1 in flags else None,
            "decrease_axis": tuple(axis + rank if axis < 0 else axis for axis in axes),
        }

    return replace(plain, spell=spell, marks=(sk.DECREASE, sk.INFER_FLAG))


def _migraphx_slice(sketch: Sketch) -> Args:
    args = _RANGES.spell(sketch)
    return args | {"axes": args["axes"] or ()}


def _of_axes(family: Family, name: str, *options: str) -> Recipe:
    def spell(sketch: Sketch) -> Args:
        axes = tuple(entry.axis for entry in sketch.entries)
        if sk.NO_AXES in sketch.options:
            return {name: None}
        return {name: axes[0] if sk.SCALAR_AXIS in sketch.options else axes}

    return Recipe(family, "named", spell, options=options)


def _split(name: str | None, *cuts: str, axis: str = "axis") -> Recipe:
    def spell(sketch: Sketch) -> Args:
        listed = sketch.cut in (sk.SIZES, sk.INDICES)
        value = sketch.cuts if listed else next(iter(sketch.cuts), None)
        return {axis: sketch.entries[0].axis} | ({name: value} if name else {})

    return Recipe("split", "single", spell, cuts=cuts)


def _onnx_split(sketch: Sketch) -> Args:
    args = _split("split" if sketch.cut == sk.SIZES else "num_outputs").spell(sketch)
    if sketch.cut == sk.SIZES and sk.SIZES_AND_COUNT in sketch.options:
        args["num_outputs"] = len(sketch.cuts)
    return args | {"opset": 13 if sk.OLD_OPSET in sketch.options else 18}


def _onnx_sequence(sketch: Sketch) -> Args:
    return _split("split").spell(sketch) | {"keepdims": int(sk.NO_KEEPDIMS not in sketch.options)}


def _item(entry: Entry) -> Any:
    if entry.kind is not None:
        return {sk.ELLIPSIS: ..., sk.NEW_AXIS: None, sk.SHRINK: entry.start}[entry.kind]
    start = None if sk.BEGIN in entry.marks else entry.start
    return slice(start, None if sk.END in entry.marks else entry.stop, entry.step)


INDEX = Recipe(
    "clamped",
    "listed",
    lambda sketch: {"index": index_text(map(_item, sketch.entries))},
    ("start", "stop", "step"),
    backward=True,
    marks=sk.MASKS,
)
_RANGES = _of_lists("clamped", sk.NO_AXES, axis="axes", start="starts", stop="ends")
_STEPPED = {"axis": "axes", "start": "starts", "stop": "ends"}
_ANY_FORM = (sk.SCALAR_AXIS, sk.NO_AXES)
_TF = {
    "StridedSlice": _masked(_tf_masked),
    "Slice": _of_lists("sized", start="begin", stop="size"),
    "SplitV": _split("size_splits", sk.SIZES),
    "Split": _split("num_split", sk.COUNT),
    "Unpack": _split("num", sk.UNSAID, sk.LENGTH),
    "Squeeze": _of_axes("squeeze", "axis"),
    "ExpandDims": _of_scalars("unsqueeze", axis="axis"),
    "ReverseV2": _of_axes("flip", "axis"),
}
_ONNX = {
    "Slice": _of_lists("clamped", sk.NO_AXES, sk.NO_STEPS, backward=True, **_STEPPED, step="steps"),
    "Split": Recipe(
        "split",
        "single",
        _onnx_split,
        options=(sk.OLD_OPSET, sk.SIZES_AND_COUNT),
        cuts=(sk.SIZES, sk.COUNT),
    ),
    "SplitToSequence": Recipe(
        "split",
        "single",
        _onnx_sequence,
        options=(sk.NO_KEEPDIMS,),
        cuts=(sk.UNSAID, sk.SIZES, sk.SIZE),
    ),
    "Squeeze": _of_axes("squeeze", "axes", sk.NO_AXES),
    "Unsqueeze": _of_axes("unsqueeze", "axes"),
}
RECIPES: dict[str, dict[str, Recipe]] = {
    "numpy": {
        "Index": INDEX,
        "Split": _split("indices_or_sections", sk.COUNT, sk.INDICES),
        "ArraySplit": _split("indices_or_sections", sk.COUNT, sk.INDICES),
        "Squeeze": _of_axes("squeeze", "axis", *_ANY_FORM),
        "ExpandDims": _of_axes("unsqueeze", "axis", sk.SCALAR_AXIS),
        "Flip": _of_axes("flip", "axis", *_ANY_FORM),
    },
    "tf": _TF,
    "onnx": _ONNX,
    "onnxruntime": _ONNX,
    "torch": {
        "Slice": _of_scalars(
            "clamped", (sk.BEGIN, sk.END), axis="dim", start="start", stop="end", step="step"
        ),
        "Narrow": _of_scalars("wrapped", axis="dim", start="start", stop="length"),
        "Select": _of_scalars("index", axis="dim", start="index"),
        "Flip": _of_axes("flip", "dims"),
        "Squeeze": _of_axes("squeeze", "dim", *_ANY_FORM),
        "Unsqueeze": _of_scalars("unsqueeze", axis="dim"),
        "Split": _split("split_size_or_sections", sk.SIZE, sk.SIZES, axis="dim"),
        "Chunk": _split("chunks", sk.COUNT, axis="dim"),
        "TensorSplit": _split("indices_or_sections", sk.COUNT, sk.INDICES, axis="dim"),
        "Unbind": _split(None, sk.UNSAID, axis="dim"),
    },
    "jax": {
        "Slice": _of_lists(
            "inside", sk.NO_STEPS, start="start_indices", stop="limit_indices", step="strides"
        ),
        "DynamicSlice": _of_lists("sliding", start="start_indices", stop="slice_sizes"),
        "Rev": _of_axes("flip", "dimensions"),
        "Squeeze": _of_axes("squeeze", "dimensions"),
        "ExpandDims": _of_axes("unsqueeze", "dimensions"),
        "Split": _split("sizes", sk.SIZES),
    },
    "tflite": _TF
    | {
        "StridedSlice": _masked(_tflite_masked, sk.OFFSET),
        "Split": _split("num_splits", sk.COUNT),
        "Squeeze": _of_axes("squeeze", "squeeze_dims"),
    },
    "openvino": {
        "StridedSlice": _masked(_openvino_masked, sk.SHORT_MASKS),
        "Slice": _of_lists(
            "clamped",
            sk.NO_AXES,
            backward=True,
            axis="axes",
            start="start",
            stop="stop",
            step="step",
        ),
        "VariadicSplit": _split("split_lengths", sk.SIZES),
        "Split": _split("num_splits", sk.COUNT),
        "Squeeze": _ONNX["Squeeze"],
        "Unsqueeze": _ONNX["Unsqueeze"],
        "Reverse": _TF["ReverseV2"],
    },
    "paddle": {
        "StridedSlice": _paddle(_of_lists("clamped", backward=True, **_STEPPED, step="strides")),
        "Slice": _paddle(replace(_RANGES, options=())),
        "Split": _split("num_or_sections", sk.COUNT, sk.SIZES),
        "Squeeze": _of_axes("squeeze", "axis", *_ANY_FORM),
        "Unsqueeze": _of_axes("unsqueeze", "axis", sk.SCALAR_AXIS),
        "Flip": _of_axes("flip", "axis", sk.SCALAR_AXIS),
    },
    "migraphx": {
        "Slice": replace(_RANGES, spell=_migraphx_slice),
        "Step": _of_lists("clamped", axis="axes", step="steps"),
        "Squeeze": _of_axes("squeeze", "axes"),
        "Unsqueeze": _ONNX["Unsqueeze"],
        "Reverse": _of_axes("flip", "axes"),
    },
    "nd4j": {
        "StridedSlice": _masked(_nd4j_masked, sk.TENSOR_FORM),
        "SplitV": _split("sizes", sk.SIZES),
        "Reverse": _TF["ReverseV2"],
    }
    | {name: _TF[name] for name in ("Slice", "Split", "Squeeze", "ExpandDims")},
}


def recipe_of(constructor: Any) -> Recipe:
    is_class = isinstance(constructor, type) and issubclass(constructor, Op)
    if not is_class or not isinstance(getattr(constructor, "dialect", None), str):
        raise TypeError(
            f"constructor must be the class of an op, such as ps.onnx.Slice, not {constructor!r}"
        )
    return RECIPES[constructor.dialect][constructor.name]
