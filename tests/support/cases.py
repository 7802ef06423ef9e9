"""A recipe of random arguments for every op of every dialect."""

from functools import partial

from tests.support.drawing import INT32_MAX, Draw

MASKS = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"]


def entries(draw):
    """The kinds of an index's entries, each with the length of the axis that it meets."""
    taken = draw.rank + 1 if draw.fault(0.1) else draw.randint(min(1, draw.rank), draw.rank)
    taken *= draw.chance(0.97)
    kinds = [draw.choice(["range", "range", "range", "shrink"]) for _ in range(taken)]
    extras = ["ellipsis"] * (draw.chance(0.3) + draw.fault(0.1))
    for kind in extras + ["new_axis"] * draw.choice([0, 0, 0, 1, 1, 2]):
        kinds.insert(draw.randint(0, len(kinds)), kind)
    axis = 0
    for kind in kinds:
        yield kind, draw.length_of(axis)
        axis += {"ellipsis": max(draw.rank - taken, 0), "new_axis": 0}.get(kind, 1)


def index(draw):
    def bound(value):
        return "" if draw.chance(0.3) else value

    def text(kind, length):
        if kind == "range":
            step = draw.step()
            start, stop = draw.range(length, step)
            return f"{bound(start)}:{bound(stop)}:{step}"
        return {"shrink": str(draw.index(length)), "ellipsis": "...", "new_axis": "None"}[kind]

    return {"index": ", ".join(text(*entry) for entry in entries(draw)) or "()"}


def masked_slice(draw):
    rows, masks = [], dict.fromkeys(MASKS, 0)
    for position, (kind, length) in enumerate(entries(draw)):
        step = draw.step()
        start, stop = draw.range(length, step)
        bits = {mask for mask in MASKS[:2] if draw.chance(0.25)}
        if kind == "shrink":
            start, step = draw.index(length), step if draw.fault(0.3) else draw.choice([1, 1, 2])
            bits.add("shrink_axis_mask")
        elif kind != "range":
            step = draw.choice([step, step, 1, 1, 1, 0])
            bits |= {f"{kind}_mask"} | {mask for mask in MASKS[3:] if draw.chance(0.1)}
        rows.append((start, stop, step))
        for mask in bits:
            masks[mask] |= 1 << position
    for mask in MASKS:
        if draw.chance(0.03):
            masks[mask] |= 1 << (len(rows) + draw.randint(0, 2))
    begin, end, strides = columns(draw, rows, 3)
    omit = set(strides) <= {1} and draw.chance(0.3)
    return {"begin": begin, "end": end, "strides": None if omit else strides, **masks}


def columns(draw, rows, count):
    return [draw.miscount([row[column] for row in rows]) for column in range(count)]


def tflite_strided_slice(draw):
    args = masked_slice(draw) | {"offset": draw.chance(0.25)}
    if args["offset"] and draw.chance(0.7):  # the kernel gets these wrong, so they prove less
        args["end_mask"] = 0
    if args["offset"] and not draw.fault(0.3):
        strides = args["strides"] or [1] * len(args["end"])
        args["end"] = [draw.choice([-1, 0, 1, 1, 1, 2]) * (1 if s > 0 else -1) for s in strides]
    return args


def openvino_strided_slice(draw):
    args = masked_slice(draw)
    length = max(len(args["begin"]), *(args[mask].bit_length() for mask in MASKS))
    ragged = draw.chance(0.03)
    for mask in MASKS:
        count = args[mask].bit_length() if ragged else length
        args[mask] = [args[mask] >> bit & 1 for bit in range(count)]
    return args


def nd4j_strided_slice(draw):
    args = masked_slice(draw)
    masks = [args.pop(MASKS[position]) for position in (0, 2, 1, 3, 4)]
    for bounds in (args["begin"], args["end"]):  # far ones are refused, so keep them rare
        bounds[:] = [v if abs(v) < 99 or draw.fault(0.5) else -1 for v in bounds]
    if draw.chance(0.5):
        return {"iargs": masks, **args}
    strides = args["strides"] or [1] * len(args["begin"])
    return {"iargs": masks + args["begin"] + args["end"] + strides}


def ranges(draw, axes="axes", starts="starts", ends="ends", steps=None, optional=()):
    leading = axes in optional and draw.chance(0.3)
    named = list(range(len(draw.axes()))) if leading else draw.axes()
    stepped = steps and not (steps in optional and draw.chance(0.25))
    rows = []
    for axis in named:
        step = draw.step() if stepped else 1
        rows.append((*draw.range(draw.length_of(axis), step), step))
    first, last, strides = columns(draw, rows, 3)
    args = {axes: None if leading else named, starts: first, ends: last}
    return args | ({steps: strides if stepped else None} if steps else {})


def migraphx_slice(draw):
    args = ranges(draw)
    return args | {"axes": []} if draw.fault() else args


def migraphx_step(draw):
    axes = draw.axes()
    return {"axes": axes, "steps": draw.miscount([draw.step(backward=False) for _ in axes])}


def paddle_slice(draw, steps=None):
    args = ranges(draw, steps=steps)
    axes = args["axes"]
    decreases = draw.chance(0.4)
    if (steps or (decreases and draw.chance(0.8))) and not draw.fault():
        axes[:] = [axis + draw.rank if -draw.rank <= axis < 0 else axis for axis in axes]
    if not decreases or not len(axes) == len(args["starts"]) == len(args["ends"]):
        return args
    flags = [draw.choice([1, 1, 1, -1]) for _ in axes]
    decreased = []
    for position, axis in enumerate(axes):
        if draw.chance(0.5):
            decreased.append(axis + draw.rank if -draw.rank <= axis < 0 else axis)
            if not draw.fault(0.3):
                start = draw.index(draw.length_of(axis))
                backward = steps and [*args[steps], 1, 1][position] < 0
                args["starts"][position] = start
                args["ends"][position] = start + (-1 if backward else 1) * (abs(start) < 99)
                if start == -1 and not backward and draw.chance(0.8):
                    flags[position] = -1
    if steps and draw.chance(0.9):  # the operator that takes decrease_axis has 32-bit bounds
        for name in ("starts", "ends", steps):
            args[name] = [max(-INT32_MAX, min(bound, INT32_MAX)) for bound in args[name]]
    others = [axis for axis in range(draw.rank) if not {axis, axis - draw.rank} & set(axes)]
    decreased += [axis for axis in others if draw.shape[axis] == 1 and draw.chance(0.3)]
    return args | {"infer_flags": flags, "decrease_axis": decreased}


def sized_slice(draw):
    rows = [draw.start_and_size(length) for length in draw.shape]
    rows = [(start, -1 if draw.chance(0.2) else size) for start, size in rows]
    return dict(zip(["begin", "size"], columns(draw, rows, 2), strict=True))


def jax_slice(draw):
    rows = []
    for length in draw.shape:
        start, size = draw.start_and_size(length)
        rows.append((start, draw.bound(length) if draw.fault() else start + size % 99))
    starts, limits = columns(draw, rows, 2)
    strides = draw.miscount([draw.step(backward=False) for _ in rows]) if draw.chance(0.7) else None
    return {"start_indices": starts, "limit_indices": limits, "strides": strides}


def jax_dynamic_slice(draw):
    rows = [(draw.bound(length), draw.start_and_size(length)[1]) for length in draw.shape]
    return dict(zip(["start_indices", "slice_sizes"], columns(draw, rows, 2), strict=True))


def jax_rev(draw):
    axes = draw.axes()
    return {"dimensions": [axis if draw.fault() else axis % max(draw.rank, 1) for axis in axes]}


def torch_slice(draw):
    dim, step = draw.axis(), draw.step(backward=False)
    start, end = (None if draw.chance(0.2) else v for v in draw.range(draw.length_of(dim), step))
    return {"dim": dim, "start": start, "end": end, "step": step}


def torch_narrow(draw):
    dim = draw.axis()
    start, length = draw.start_and_size(draw.length_of(dim))
    if 0 <= start < 99 and draw.chance(0.3):
        start -= draw.length_of(dim)
    return {"dim": dim, "start": start, "length": length}


def torch_select(draw):
    dim = draw.axis()
    return {"dim": dim, "index": draw.index(draw.length_of(dim))}


def in_some_form(draw, axes, forms):
    """`forms` are those that the argument may have, of "list", "int" and "none"."""
    form = draw.choice([*forms, forms[0]])
    return {"list": axes, "int": axes[0] if axes else 0, "none": None}[form]


def squeeze(draw, name, forms=("list",)):
    axes = draw.axes()
    for axis in axes:
        if -draw.rank <= axis < draw.rank and draw.chance(0.9):
            draw.shape[axis] = 1
    return {name: in_some_form(draw, axes, forms)}


def unsqueeze(draw, name, forms=("list",)):
    count = draw.choice([0, 1, 1, 1, 1, 2, 2, 2, 3])
    axes = in_some_form(draw, draw.axes(draw.rank + count, count), forms)
    return {name: axes if isinstance(axes, list) else draw.axis(draw.rank + 1)}


def flip(draw, name, forms=("list",)):
    return {name: in_some_form(draw, draw.axes(), forms)}


SPLIT_KINDS = {
    "sizes": Draw.sizes,
    "sizes with a rest": partial(Draw.sizes, rest=True),
    "sizes of a part": lambda draw, length: draw.sizes(draw.randint(0, length)),
    "equal count": Draw.count,
    "count": partial(Draw.count, divides=False),
    "indices": lambda draw, length: [draw.bound(length) for _ in range(draw.randint(0, 3))],
    "length": lambda draw, length: length + draw.fault(0.5) * draw.choice([-1, 1]),
    "none": lambda draw, length: None,
}


def split(draw, name, kinds, axis="axis"):
    along = draw.axis()
    return {name: SPLIT_KINDS[draw.choice(kinds)](draw, draw.length_of(along)), axis: along}


def onnx_split(draw):
    opset = draw.choice([11, 13, 18, 18, 21])
    if draw.chance(0.5):
        args = split(draw, "split", ["sizes"])
        count = len(args["split"]) + draw.fault()
        return args | {"opset": opset, "num_outputs": count if draw.chance(0.1) else None}
    kind = "count" if opset >= 18 and draw.chance(0.7) else "equal count"
    return split(draw, "num_outputs", [kind]) | {"opset": opset}


def onnx_sequence(draw):
    return split(draw, "split", ["sizes", "count", "none"]) | {"keepdims": draw.randint(0, 1)}


def recipe(function, *args, **options):
    return lambda draw: function(draw, *args, **options)


ANY_FORM, LIST_OR_INT, LIST_OR_NONE = ("list", "int", "none"), ("list", "int"), ("list", "none")
TF = {
    "StridedSlice": masked_slice,
    "Slice": sized_slice,
    "SplitV": recipe(split, "size_splits", ["sizes with a rest"]),
    "Split": recipe(split, "num_split", ["equal count"]),
    "Unpack": recipe(split, "num", ["length", "none"]),
    "Squeeze": recipe(squeeze, "axis"),
    "ExpandDims": recipe(unsqueeze, "axis", ["int"]),
    "ReverseV2": recipe(flip, "axis"),
}
ONNX = {
    "Slice": recipe(ranges, steps="steps", optional=["axes", "steps"]),
    "Split": onnx_split,
    "SplitToSequence": onnx_sequence,
    "Squeeze": recipe(squeeze, "axes", LIST_OR_NONE),
    "Unsqueeze": recipe(unsqueeze, "axes"),
}
RECIPES = {
    "numpy": {
        "Index": index,
        "Split": recipe(split, "indices_or_sections", ["equal count", "indices"]),
        "ArraySplit": recipe(split, "indices_or_sections", ["count", "indices"]),
        "Squeeze": recipe(squeeze, "axis", ANY_FORM),
        "ExpandDims": recipe(unsqueeze, "axis", LIST_OR_INT),
        "Flip": recipe(flip, "axis", ANY_FORM),
    },
    "tf": TF,
    "nd4j": {
        "StridedSlice": nd4j_strided_slice,
        "Slice": sized_slice,
        "SplitV": recipe(split, "sizes", ["sizes", "sizes of a part"]),
        "Split": TF["Split"],
        "Squeeze": TF["Squeeze"],
        "ExpandDims": TF["ExpandDims"],
        "Reverse": TF["ReverseV2"],
    },
    "migraphx": {
        "Slice": migraphx_slice,
        "Step": migraphx_step,
        "Squeeze": recipe(squeeze, "axes"),
        "Unsqueeze": recipe(unsqueeze, "axes"),
        "Reverse": recipe(flip, "axes"),
    },
    "paddle": {
        "StridedSlice": recipe(paddle_slice, "strides"),
        "Slice": paddle_slice,
        "Split": recipe(split, "num_or_sections", ["equal count", "sizes with a rest"]),
        "Squeeze": recipe(squeeze, "axis", ANY_FORM),
        "Unsqueeze": recipe(unsqueeze, "axis", LIST_OR_INT),
        "Flip": recipe(flip, "axis", LIST_OR_INT),
    },
    "onnx": ONNX,
    "onnxruntime": ONNX,
    "torch": {
        "Slice": torch_slice,
        "Narrow": torch_narrow,
        "Select": torch_select,
        "Flip": recipe(flip, "dims"),
        "Squeeze": recipe(squeeze, "dim", ANY_FORM),
        "Unsqueeze": recipe(unsqueeze, "dim", ["int"]),
        "Split": recipe(split, "split_size_or_sections", ["count", "sizes"], "dim"),
        "Chunk": recipe(split, "chunks", ["count"], "dim"),
        "TensorSplit": recipe(split, "indices_or_sections", ["count", "indices"], "dim"),
        "Unbind": lambda draw: {"dim": draw.axis()},
    },
    "jax": {
        "Slice": jax_slice,
        "DynamicSlice": jax_dynamic_slice,
        "Rev": jax_rev,
        "Squeeze": recipe(squeeze, "dimensions"),
        "ExpandDims": recipe(unsqueeze, "dimensions"),
        "Split": recipe(split, "sizes", ["sizes"]),
    },
    "tflite": TF
    | {
        "StridedSlice": tflite_strided_slice,
        "Split": recipe(split, "num_splits", ["equal count"]),
        "Squeeze": recipe(squeeze, "squeeze_dims"),
    },
    "openvino": {
        "StridedSlice": openvino_strided_slice,
        "Slice": recipe(ranges, starts="start", ends="stop", steps="step", optional=["axes"]),
        "VariadicSplit": recipe(split, "split_lengths", ["sizes with a rest"]),
        "Split": recipe(split, "num_splits", ["equal count"]),
        "Squeeze": recipe(squeeze, "axes", LIST_OR_NONE),
        "Unsqueeze": recipe(unsqueeze, "axes"),
        "Reverse": recipe(flip, "axis"),
    },
}

# The arguments that a framework can take as tensors, and so may not know when it infers shapes.
TENSOR_ARGUMENTS = {
    "tf": {"begin", "end", "strides", "size", "size_splits", "axis"},
    "onnx": {"starts", "ends", "axes", "steps", "split"},
    "openvino": {"begin", "end", "strides", "start", "stop", "step", "axes", "split_lengths"},
    "paddle": set(),
    "jax": set(),
    "migraphx": set(),
}
RUNNABLE = [dialect for dialect in RECIPES if dialect != "nd4j"]
WEIGHTS = {"Index": 6, "StridedSlice": 6, "Slice": 4, "DynamicSlice": 3}


def blur(draw, dialect, op, args):
    """What static inference is told: dims as lengths or [least, most], and unknown arguments."""

    def dim(length):
        if draw.chance(0.5):
            return length
        if dialect not in {"openvino", "migraphx"} or draw.chance(0.3):
            return None
        return [draw.randint(0, length), length + draw.randint(1, 4)]

    attributes = (dialect, op) in {("tf", "Squeeze"), ("tf", "Unpack")} or args.get("opset") == 11
    names = [name for name in args if name in TENSOR_ARGUMENTS[dialect] and not attributes]
    hidden = draw.chance(0.4)
    unknown = [name for name in names if hidden and args[name] is not None and draw.chance(0.5)]
    return {"shape": [dim(length) for length in draw.shape], "unknown": unknown}


def may_be_wide(dialect):
    """Whether its arguments can have 64 bits."""
    return dialect != "tflite"


def draw_op(draw, dialect):
    recipes = RECIPES[dialect]
    op = draw.choices(list(recipes), [WEIGHTS.get(name, 1) for name in recipes])[0]
    return op, recipes[op](draw)


def draw_case(dialect, seed, number):
    """The same three arguments always give the same case."""
    draw = Draw(f"{dialect} {seed} {number}", may_be_wide(dialect))
    op, args = draw_op(draw, dialect)
    case = {"dialect": dialect, "op": op, "args": args, "shape": draw.shape, "wide": draw.wide}
    if dialect in TENSOR_ARGUMENTS:
        case["blur"] = blur(draw, dialect, op, args)
    return case
