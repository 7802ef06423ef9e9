"""Ops whose bounds are expressions, and what brute force says of them.

A step is a dialect, an op's name and its arguments. Python itself evaluates the text of a bound,
and the reference runs the op on those numbers. The name `s` has either sign, and some steps have it
in place of `b`.
"""

import itertools
import random
import re
from functools import partial

import numpy as np

import pyslice as ps
from tests.support import reference
from tests.support.arrays import numbered

NAMES = ("a", "b", "n")
TEXTS = (
    "a", "b", "-a", "a - 2", "1 - b", "a + b", "n - a", "b - a", "n // 2", "(a - 3) // 2", "a % 3",
    "n - n % 2", "min(a, n)", "max(n - b, 0)", "2 * a - n", "n", "n - 1", "-min(a, 2) - 1",
)  # fmt: skip
PRODUCTS = ("a * b", "n // max(b, 1)", "n % b")  # on which the solver may give up
NUMBERS = (0, 1, 2, -1, -2, 2**63 - 1, -(2**63))
_SCOPE = {"__builtins__": {"min": min, "max": max}}


def value_of(text, values):
    return eval(text, _SCOPE, dict(values))


class _Index:
    def __getitem__(self, index):
        return index


def _evaluated(name, value, values):
    if name == "index":
        return value_of(f"_[{value}]", {**values, "_": _Index()})
    if isinstance(value, list):
        return [_evaluated("", item, values) for item in value]
    return value_of(value, values) if isinstance(value, str) else value


def numbers_in(step, values):
    return {name: _evaluated(name, value, values) for name, value in step[2].items()}


def _with_texts_changed(steps, change):
    def changed(value):
        if isinstance(value, list):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) else value

    return [(*step[:2], {key: changed(each) for key, each in step[2].items()}) for step in steps]


def with_a_sign(steps):
    return _with_texts_changed(steps, partial(re.sub, r"\bb\b", "s"))


def op_of(steps):
    steps = _with_texts_changed(steps, partial(re.sub, r".*\bs\b.*", r"\g<0>; s=-9:"))
    ops = [getattr(getattr(ps, dialect), name)(**args) for dialect, name, args in steps]
    return ps.Chain(ops) if len(ops) > 1 else ops[0]


def _model(step, values):
    args = numbers_in(step, values)
    if "index" in args and step[0] == "numpy":
        return lambda x: np.asarray(x[args["index"]])
    return partial(reference.REFERENCE[step[0]][step[1]], **args)


def shape_at(shape, values):
    return tuple(value_of(str(dim), values) for dim in shape)


def expected(steps, shape, values):
    """The result on `numbered` of the shape at these values; None for a refusal."""
    try:
        models = [_model(step, values) for step in steps]
    except ZeroDivisionError:
        return None
    return reference.run(models, numbered(shape_at(shape, values)))


def comparable(result):
    if isinstance(result, list):
        return [comparable(piece) for piece in result]
    return None if result is None else (result.shape, result.tolist())


def all_values(most=4, names=NAMES):
    for numbers in itertools.product(range(most + 1), repeat=len(names)):
        values = dict(zip(names, numbers, strict=True))
        yield values | {"s": values["b"] - 2} if names == NAMES else values


def valid_results(steps, shape):
    found = ((values, expected(steps, shape, values)) for values in all_values(3))
    return [(values, result) for values, result in found if result is not None]


def slices_of(p, q, step):
    """One op of every kind that takes a bound, on the last of two axes."""
    up = abs(step)
    lists = {"begin": [0, p], "end": [2, q], "strides": [1, step]}
    onnx = {"starts": [p], "ends": [q], "axes": [-1], "steps": [step]}
    paddle = {"axes": [1], "starts": [p], "ends": [q]}
    shrink = {**lists, "strides": [1, 1], "shrink_axis_mask": 2}
    sized = {"begin": [0, p], "size": [-1, q]}
    return [
        ("numpy", "Index", {"index": f":, {p}:{q}:{step}"}),
        ("numpy", "Index", {"index": f"::-1, {p}::{step}"}),
        ("numpy", "Index", {"index": f"None, 1, :{q}:{step}"}),
        ("numpy", "Index", {"index": f"..., {p}"}),
        ("tf", "StridedSlice", lists),
        ("tf", "StridedSlice", {**lists, "end_mask": 2}),
        ("tf", "StridedSlice", shrink),
        ("tf", "Slice", sized),
        ("tflite", "StridedSlice", {**lists, "offset": True}),
        ("tflite", "StridedSlice", shrink),
        ("tflite", "Slice", sized),
        ("nd4j", "StridedSlice", {"iargs": [0, 0, 0, 0, 4, 0, p, 2, q, 1, step]}),
        ("nd4j", "StridedSlice", {"iargs": [0, 0, 0, 0, 4], **lists}),
        ("nd4j", "Slice", sized),
        ("onnx", "Slice", onnx),
        ("onnxruntime", "Slice", onnx),
        ("openvino", "StridedSlice", {**lists, "shrink_axis_mask": []}),
        ("openvino", "Slice", {"start": [p], "stop": [q], "step": [step], "axes": [1]}),
        ("paddle", "StridedSlice", {**paddle, "strides": [step]}),
        ("paddle", "Slice", {**paddle, "decrease_axis": [1]}),
        ("paddle", "Slice", {**paddle, "decrease_axis": [1], "infer_flags": [-1]}),
        ("migraphx", "Slice", paddle),
        ("torch", "Slice", {"dim": 1, "start": p, "end": q, "step": up}),
        ("torch", "Narrow", {"dim": -1, "start": p, "length": q}),
        ("torch", "Select", {"dim": 1, "index": p}),
        ("jax", "Slice", {"start_indices": [0, p], "limit_indices": [2, q], "strides": [1, up]}),
        ("jax", "DynamicSlice", {"start_indices": [0, p], "slice_sizes": [2, q]}),
    ]


def splits_of(p, q):
    sizes, rest = [p, q], [p, f"n - ({p})"]
    return [
        ("tf", "SplitV", {"size_splits": sizes, "axis": 1}),
        ("tf", "SplitV", {"size_splits": [p, -1, 1], "axis": 1}),
        ("tflite", "SplitV", {"size_splits": rest, "axis": -1}),
        ("nd4j", "SplitV", {"sizes": sizes, "axis": 1}),
        ("numpy", "Split", {"indices_or_sections": sizes, "axis": 1}),
        ("onnx", "Split", {"split": rest, "axis": 1, "opset": 18}),
        ("onnx", "SplitToSequence", {"split": p, "axis": 1, "keepdims": 1}),
        ("onnxruntime", "SplitToSequence", {"split": sizes, "axis": 1, "keepdims": 1}),
        ("openvino", "VariadicSplit", {"axis": 1, "split_lengths": [-1, q]}),
        ("paddle", "Split", {"num_or_sections": sizes, "axis": 1}),
        ("torch", "Split", {"split_size_or_sections": p, "dim": 1}),
        ("torch", "Split", {"split_size_or_sections": rest, "dim": 1}),
        ("torch", "TensorSplit", {"indices_or_sections": [p], "dim": 1}),
        ("jax", "Split", {"sizes": rest, "axis": 1}),
    ]


CONSTANT_STEPS = [
    ("numpy", "Index", {"index": "..., 1:"}),
    ("numpy", "Index", {"index": "..., ::-2"}),
    ("numpy", "Index", {"index": "..., 0"}),
    ("numpy", "Squeeze", {"axis": None}),
    ("torch", "Unsqueeze", {"dim": 0}),
    ("tf", "Split", {"num_split": 2, "axis": -1}),
    ("torch", "Chunk", {"chunks": 3, "dim": -1}),
    ("torch", "Unbind", {"dim": -1}),
    ("torch", "Split", {"split_size_or_sections": 2, "dim": -1}),
    ("numpy", "ArraySplit", {"indices_or_sections": 3, "axis": -1}),
    ("onnx", "Split", {"num_outputs": 3, "axis": -1, "opset": 18}),
]
KINDS = len(slices_of(0, 0, 1)) + len(splits_of(0, 0))


def draw_step(rng, kind=None, texts=TEXTS):
    """One with an expression, which its constructor accepts."""
    while True:
        p, q = (rng.choice(texts if rng.random() < 0.75 else NUMBERS) for _ in range(2))
        steps = slices_of(p, q, rng.choice((1, 1, 2, -1, -2))) + splits_of(p, q)
        step = rng.choice(steps) if kind is None else steps[kind]
        try:
            if op_of([step]).to_dict()["version"] == 2:
                return step
        except ps.SliceError:
            continue


def draw_chain(rng, texts=TEXTS):
    while True:
        steps = [draw_step(rng, None, texts) for _ in range(2)]
        steps[1] = rng.choice([steps[1], rng.choice(CONSTANT_STEPS)])
        rng.shuffle(steps)
        if not all(op_of([step])._is_split for step in steps):
            return steps


def drawn(seed, count, *, chains=False, texts=TEXTS):
    """Steps and a shape. Unless they are chains, they go through every kind in turn."""
    rng = random.Random(seed)
    a, n = (ps.Dim(0, None, name=name) for name in "an")
    for number in range(count):
        steps = draw_chain(rng, texts) if chains else [draw_step(rng, number % KINDS, texts)]
        steps = with_a_sign(steps) if (number + number // KINDS) % 2 else steps
        yield steps, (2, rng.choice(["n", "n", "n", a + n, 3]))
