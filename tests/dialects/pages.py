"""Writes docs/disagreements.md, and the tables that docs/dialects.md takes from the code.

Run `python -m tests.dialects.pages` after changing a dialect or a known difference.
"""

import inspect
import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import pyslice as ps
from pyslice._pyslice import constructors
from tests.support.known import KNOWN, VERSIONS
from tests.support.needs import ROOT

MAX32, MAX, MIN = 2**31 - 1, 2**63 - 1, -(2**63)
NUMBERS = {MAX32: "2**31-1", MAX: "2**63-1", MIN: "-2**63", 2**31: "2**31", -(2**31): "-2**31"}


def code(text):
    return f"`{re.sub(r'-?[0-9]+', lambda m: NUMBERS.get(int(m[0]), m[0]), text)}`"


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def elements(y):
    return " ".join(map(str, y.ravel())) or "empty"


def sizes(pieces):
    return " ".join(str(len(piece)) for piece in pieces) or "no pieces"


def shape(y):
    return str(y.shape)


class Section(NamedTuple):
    title: str
    text: str
    label: str  # a row's name, formatted with its values and `shape`
    show: Callable
    rows: list  # each is a shape, and then the values that every op is given
    ops: dict  # the arguments that each op makes of those values; None if it cannot say that

    def answer(self, name, input_shape, values):
        args = self.ops[name](*values)
        if args is None:
            return "n/a"
        dialect, op = name.split(".")
        positional, keywords = args
        x = np.arange(math.prod(input_shape)).reshape(input_shape)
        try:
            return self.show(constructors[dialect][op](*positional, **keywords)(x))
        except ps.SliceError:
            return "refused"

    def answers(self):
        return [[self.answer(name, x, values) for name in self.ops] for x, *values in self.rows]

    def markdown(self):
        labels = [code(self.label.format(*values, shape=x)) for x, *values in self.rows]
        rows = [[label, *row] for label, row in zip(labels, self.answers(), strict=True)]
        header = ["Input", *(name.replace(".", " ") for name in self.ops)]
        return f"## {self.title}\n\n{self.text}\n\n{table(header, rows)}\n"


def call(*args, **keywords):
    return args, keywords


def as_given(*values):
    return call(*values)


def as_lists(*values):
    return call(*([value] for value in values))


def onnx_range(start, stop, step):
    return as_lists(start, stop, 0, step)


def shrink(index, stride, masked):
    return call([index], [0], [stride], begin_mask=masked, shrink_axis_mask=1)


def of_each(names, arguments):
    return dict.fromkeys(names.split(), arguments)


SECTIONS = [
    Section(
        "A start, a stop and a step",
        "The same three numbers go to each framework's general slice, with no masks; to nd4j in "
        "its tensor form.\nThe input is `0 1 2 3 4`.",
        "{}, {}, {}",
        elements,
        [
            ((5,), *row)
            for row in [
                (1, -1, 1),
                (1, 9, 1),
                (-2, 5, 1),
                (3, 1, 1),
                (3, 0, -1),
                (-9, -20, -1),
                (3, MIN, -1),
                (3, MAX, -1),
                (3, MAX32, -2),
            ]
        ],
        {
            "numpy.Index": lambda *bounds: call(slice(*bounds)),
            "tf.StridedSlice": as_lists,
            "nd4j.StridedSlice": lambda a, b, step: call([0] * 5, [a], [b], [step]),
            "migraphx.Slice": lambda a, b, step: as_lists(0, a, b) if step == 1 else None,
            "paddle.StridedSlice": lambda *bounds: as_lists(0, *bounds),
            "onnx.Slice": onnx_range,
            "onnxruntime.Slice": onnx_range,
            "torch.Slice": lambda *bounds: call(0, *bounds),
            "jax.Slice": as_lists,
            "tflite.StridedSlice": as_lists,
            "openvino.Slice": as_lists,
        },
    ),
    Section(
        "A start and a size",
        "The input is `0 1 2 3 4`. TFLite's strided slice has `offset=True`.",
        "{}, {}",
        elements,
        [((5,), *row) for row in [(1, -1), (-2, 2), (4, 2), (-9, 2), (9, 0)]],
        of_each("tf.Slice nd4j.Slice tflite.Slice jax.DynamicSlice", as_lists)
        | {
            "torch.Narrow": lambda *window: call(0, *window),
            "tflite.StridedSlice": lambda a, size: call([a], [size], offset=True),
        },
    ),
    Section(
        "A shrunk axis",
        "One entry of a strided slice, with its bit set in `shrink_axis_mask`. The input is "
        "`0 1 2 3 4`.",
        "begin={}, stride={}, begin_mask={}",
        elements,
        [((5,), *row) for row in [(2, 1, 1), (-9, 1, 0), (9, 1, 1), (2, -1, 0)]],
        of_each("tf.StridedSlice tflite.StridedSlice openvino.StridedSlice", shrink)
        | {"nd4j.StridedSlice": lambda i, stride, bit: call([bit, 0, 0, 0, 1, i, 0, stride])},
    ),
    Section(
        "A split by one number",
        "Each answer lists the lengths of the pieces. `torch.split` reads the number as a size, "
        "and the others\nas a count. TFLite, nd4j, Paddle and OpenVINO answer as TensorFlow "
        "does, and onnxruntime as ONNX.",
        "{} on {shape}",
        sizes,
        [((6,), 2), ((7,), 3), ((4,), 3), ((5,), 4), ((2,), 4), ((0,), 3)],
        of_each("numpy.Split numpy.ArraySplit tf.Split", as_given)
        | {"onnx.Split": lambda count: call(num_outputs=count)}
        | of_each("torch.Split torch.Chunk torch.TensorSplit", as_given),
    ),
    Section(
        "A split by a list",
        "Each answer lists the lengths of the pieces. NumPy reads the list as positions, and the "
        "others as sizes.",
        "{} on {shape}",
        sizes,
        [((5,), [2, 3]), ((5,), [2, -1]), ((5,), [5, -1]), ((5,), [1, 2]), ((0,), [])],
        of_each(
            "numpy.Split tf.SplitV nd4j.SplitV paddle.Split onnx.Split torch.Split jax.Split",
            as_given,
        )
        | {"openvino.VariadicSplit": lambda lengths: call(0, lengths)},
    ),
    Section(
        "Squeezing",
        "Each answer is the result's shape.",
        "{} on {shape}",
        shape,
        [((1, 3), [1]), ((1, 3), []), ((1, 3), [0, 0]), ((), [0])],
        of_each(" ".join(f"{dialect}.Squeeze" for dialect in constructors), as_given),
    ),
    Section(
        "Adding axes",
        "Each answer is the result's shape.",
        "{} on {shape}",
        shape,
        [((2, 3), [1, 0]), ((2, 3), [0, 0]), ((2, 3), [3, 0]), ((2, 3), [])],
        of_each(
            "numpy.ExpandDims migraphx.Unsqueeze paddle.Unsqueeze onnx.Unsqueeze jax.ExpandDims "
            "openvino.Unsqueeze",
            as_given,
        ),
    ),
    Section(
        "Flipping",
        "The input counts from 0.",
        "{} on {shape}",
        elements,
        [((3,), [-1]), ((3,), [0, 0]), ((), [0])],
        of_each(
            "numpy.Flip tf.ReverseV2 migraphx.Reverse paddle.Flip torch.Flip jax.Rev "
            "openvino.Reverse",
            as_given,
        ),
    ),
]
INTRODUCTION = """\
# Where frameworks disagree

Each row gives the same numbers to several frameworks. The answers come from running pyslice's
[dialects](dialects.md), so they show what each framework means; where a kernel does something else,
it is among the [known differences](dialects.md#known-differences).

`python -m tests.dialects.pages` writes this page.
"""


def disagreements_page():
    return "\n".join([INTRODUCTION, *(section.markdown() for section in SECTIONS)])


def ops_table(dialect):
    return table(
        ["Op", "Meaning"],
        [
            [f"`{name}{inspect.signature(op)}`", summary(op)]
            for name, op in constructors[dialect].items()
        ],
    )


def summary(op):
    text = " ".join(inspect.getdoc(op).split())
    return re.sub(r"\S*(\*\*|\[i\])\S*?(?=[,.;)]*( |$))", lambda match: f"`{match[0]}`", text)


def known_table():
    def case(entry):
        args = ", ".join(f"{name}={value}" for name, value in entry.args.items())
        text = f"{code(f'{entry.op}({args})')} on {tuple(entry.shape)}"
        if entry.blur:
            unknown = "".join(f", `{name}` unknown" for name in entry.blur["unknown"])
            text += f", inferred for {tuple(entry.blur['shape'])}{unknown}"
        return text

    entries = sorted(KNOWN, key=lambda entry: list(VERSIONS).index(entry.dialect))
    return table(
        ["Framework", "Smallest case", "What the framework does"],
        [
            [f"{e.dialect} {VERSIONS[e.dialect]}", case(e), e.title.replace("**", r"\*\*")]
            for e in entries
        ],
    )


def dialects_page():
    """The page as it is, with what lies between its markers written anew."""

    def fill(match):
        content = known_table() if match[2] == "known" else ops_table(match[2])
        return f"{match[1]}\n{content}\n<!-- end -->"

    text = (ROOT / "docs" / "dialects.md").read_text()
    return re.sub(r"(<!-- generated: (\w+) -->).*?<!-- end -->", fill, text, flags=re.DOTALL)


PAGES = {"disagreements.md": disagreements_page, "dialects.md": dialects_page}

if __name__ == "__main__":
    for file_name, make in PAGES.items():
        (ROOT / "docs" / file_name).write_text(make())
