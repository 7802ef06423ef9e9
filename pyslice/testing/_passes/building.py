"""Adding nodes to a graph. The builder knows each tensor's shape, so every node is valid."""

import itertools
import math
import random
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from pyslice._chains import Shape
from pyslice.testing._passes.graphs import (
    INPUT,
    INT32_MAX,
    INT64_MAX,
    Attribute,
    Constant,
    Node,
    vector,
)

_Item = TypeVar("_Item")


class Tensor(NamedTuple):
    operand: str | Constant
    shape: Shape


class Span(NamedTuple):
    start: int
    stop: int
    step: int = 1


Input: TypeAlias = Tensor | Constant | str
WHOLE, REVERSED = Span(0, INT64_MAX), Span(-1, -INT64_MAX - 1, -1)


def spans(n: int) -> dict[str, Span]:
    """Return the kinds of slice on an axis of length n.

    None that steps backwards starts before the axis or has INT64_MAX for its end. On those,
    onnxruntime, ONNX's reference evaluator and the specification do not all agree.
    """
    return {
        "whole": WHOLE,
        "whole by length": Span(0, n),
        "whole from the back": Span(-n, INT64_MAX),
        "past both ends": Span(-n - 2, n + 3),
        "up to a large number": Span(0, 4096),
        "up to a billion": Span(0, 10**9),
        "up to INT32_MAX": Span(0, INT32_MAX),
        "first": Span(0, 1),
        "last": Span(-1, INT64_MAX),
        "head": Span(0, -1),
        "tail": Span(1, INT64_MAX),
        "last two": Span(-2, n),
        "middle": Span(1, max(n - 1, 2)),
        "even": Span(0, INT64_MAX, 2),
        "odd": Span(1, INT64_MAX, 2),
        "every third": Span(0, n, 3),
        "reversed": REVERSED,
        "reversed head": Span(max(n - 2, 0), -n - 1, -1),
        "reversed tail": Span(INT64_MAX, 0, -1),
        "every other backwards": Span(-1, -INT64_MAX, -2),
        "none": Span(2, 1),
    }


class Builder:
    """Each method adds nodes, and returns their result.

    A plain builder takes the first of any choices that a pattern leaves to `usually`. An enclosed
    pattern lies between other nodes, since some rules leave a graph's input and outputs alone.
    `last_cut` holds the input and the spans of the latest Slice with constant bounds.
    """

    def __init__(self, rng: random.Random, *, is_plain: bool, is_enclosed: bool) -> None:
        self.rng, self.is_plain, self.is_enclosed = rng, is_plain, is_enclosed
        self.counts_from_back = False  # If this is set, every axis is spelled from the back.
        self.last_cut: tuple[Tensor, dict[int, Span]] | None = None
        self.nodes: list[Node] = []
        self.shapes: dict[str, Shape] = {}
        self._names = (f"t{number}" for number in itertools.count())

    def usually(self, first: _Item, *others: _Item) -> _Item:
        return first if self.is_plain or self.rng.random() < 0.5 else self.rng.choice(others)

    def input(
        self, length: int | None = None, ranks: Sequence[int] = (1, 2, 2, 3, 3, 4)
    ) -> tuple[Tensor, int]:
        """Return the pattern's input, and an axis to work on, of this length if one is given."""
        rank = self.rng.choice(ranks)
        shape = self.rng.sample((2, 3, 4, 5, 6), rank)
        if self.usually(False, True):  # Equal lengths, and those of 1, hide a mix-up of axes.
            shape[self.rng.randrange(rank)] = self.rng.choice([1, *shape])
        axis = self.usually(rank - 1, *range(rank))
        shape[axis] = length or self.rng.choice((4, 5, 6))
        x = Tensor(INPUT, tuple(shape))
        self.shapes[INPUT] = x.shape
        return self.add("Neg", [x], x.shape) if self.is_enclosed else x, axis

    def add_many(
        self,
        op: str,
        inputs: Sequence[Input],
        shapes: Sequence[Sequence[int]],
        **attributes: Attribute,
    ) -> list[Tensor]:
        made = {next(self._names): tuple(shape) for shape in shapes}
        operands = tuple(each.operand if isinstance(each, Tensor) else each for each in inputs)
        self.nodes.append(Node(op, operands, tuple(made), tuple(attributes.items())))
        self.shapes |= made
        return list(itertools.starmap(Tensor, made.items()))

    def add(
        self, op: str, inputs: Sequence[Input], shape: Sequence[int], **attributes: Attribute
    ) -> Tensor:
        return self.add_many(op, inputs, [shape], **attributes)[0]

    def weights(self, shape: Sequence[int], value: int | None = None) -> Tensor:
        """Return a constant of floats, which are distinct unless a value is given."""
        values = tuple(2 + place if value is None else value for place in range(math.prod(shape)))
        return Tensor(Constant(values, tuple(shape), "float32"), tuple(shape))

    def spelled(self, x: Tensor, axis: int) -> int:
        """Return an axis as it is, or counted from the back."""
        back = axis - len(x.shape)
        return back if self.counts_from_back else self.usually(axis, axis, back)

    def other_axis(self, x: Tensor, axis: int) -> int:
        return self.rng.choice([each for each in range(len(x.shape)) if each != axis] or [axis])

    def span(self, x: Tensor, axis: int, kind: str | None = None) -> Span:
        kinds = spans(x.shape[axis])
        return kinds[kind or self.rng.choice(list(kinds))]

    def slice(self, x: Tensor, taken: dict[int, Span], inputs: int | None = None) -> Tensor:
        """Add a Slice that has this number of inputs, or more if it needs its axes or its steps."""
        shape, self.last_cut = list(x.shape), (x, taken)
        for axis, span in taken.items():
            shape[axis] = len(range(shape[axis])[slice(*span)])
        starts, ends, steps = (vector(*column) for column in zip(*taken.values(), strict=True))
        inputs = inputs or self.usually(5, 4, 3)
        axes: Input = vector(*(axis if axis < 0 else self.spelled(x, axis) for axis in taken))
        if inputs == 3 and list(taken) == list(range(len(taken))):
            axes = ""
        if inputs == 5 or set(steps.values) != {1}:
            return self.add("Slice", [x, starts, ends, axes, steps], shape)
        return self.add("Slice", [x, starts, ends, axes] if axes else [x, starts, ends], shape)

    def cut(self, x: Tensor, axis: int | None = None, kind: str | None = None) -> Tensor:
        """Add a Slice on one axis. The axis and the kind of span are drawn unless given."""
        axis = self.rng.randrange(len(x.shape)) if axis is None else axis
        return self.slice(x, {axis: self.span(x, axis, kind)})

    def gather(self, x: Tensor, axis: int, index: int | Sequence[int]) -> Tensor:
        indices = Constant((index,), ()) if isinstance(index, int) else vector(*index)
        shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
        return self.add("Gather", [x, indices], shape, axis=self.spelled(x, axis))

    def concat(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        shape = resized(parts[0], axis, sum(part.shape[axis] for part in parts))
        return self.add("Concat", parts, shape, axis=self.spelled(parts[0], axis))

    def split(
        self, x: Tensor, axis: int, sizes: Sequence[int], *, by_count: bool = False
    ) -> list[Tensor]:
        shapes, spelled = [resized(x, axis, size) for size in sizes], self.spelled(x, axis)
        if by_count:
            return self.add_many("Split", [x], shapes, axis=spelled, num_outputs=len(sizes))
        return self.add_many("Split", [x, vector(*sizes)], shapes, axis=spelled)

    def pad(self, x: Tensor, axis: int, before: int, after: int, mode: str = "constant") -> Tensor:
        shape, rank = resized(x, axis, x.shape[axis] + before + after), len(x.shape)
        pads = [0] * 2 * rank
        pads[axis], pads[rank + axis] = before, after
        value = [self.weights((), 7)] if mode == "constant" else []
        inputs: list[Input] = [x, vector(*pads), *self.usually([], value)]
        if self.usually(False, False, True):
            inputs = [
                x,
                vector(before, after),
                value[0] if value else "",
                vector(self.spelled(x, axis)),
            ]
        return self.add("Pad", inputs, shape, mode=mode)

    def transpose(self, x: Tensor, order: Sequence[int] | None = None) -> Tensor:
        axes = range(len(x.shape))
        order = tuple(self.rng.sample(axes, len(axes)) if order is None else order)
        shape = [x.shape[axis] for axis in order]
        if order == tuple(reversed(axes)) and self.usually(False, True):
            return self.add("Transpose", [x], shape)
        return self.add("Transpose", [x], shape, perm=order)

    def reshape(self, x: Tensor, target: Sequence[int]) -> Tensor:
        """Add a Reshape, in whose target a 0 keeps a length and a -1 is the rest."""
        lengths = [n or x.shape[axis] for axis, n in enumerate(target)]
        rest = math.prod(x.shape) // -math.prod(lengths) if -1 in lengths else 0
        return self.add("Reshape", [x, vector(*target)], [rest if n == -1 else n for n in lengths])

    def flatten(self, x: Tensor, axis: int) -> Tensor:
        shape = math.prod(x.shape[:axis]), math.prod(x.shape[axis:])
        return self.add("Flatten", [x], shape, axis=axis)

    def squeeze(self, x: Tensor, axis: int) -> Tensor:
        shape = x.shape[:axis] + x.shape[axis + 1 :]
        return self.add("Squeeze", [x, vector(self.spelled(x, axis))], shape)

    def unsqueeze(self, x: Tensor, axis: int) -> Tensor:
        shape = (*x.shape[:axis], 1, *x.shape[axis:])
        return self.add(
            "Unsqueeze", [x, vector(self.spelled(x._replace(shape=shape), axis))], shape
        )

    def expand(self, x: Tensor, target: Sequence[int]) -> Tensor:
        return self.add("Expand", [x, vector(*target)], np.broadcast_shapes(x.shape, tuple(target)))

    def tile(self, x: Tensor, axis: int, count: int) -> Tensor:
        repeats = [count if each == axis else 1 for each in range(len(x.shape))]
        return self.add("Tile", [x, vector(*repeats)], resized(x, axis, count * x.shape[axis]))

    def elementwise(self, op: str, *operands: Tensor) -> Tensor:
        return self.add(op, operands, np.broadcast_shapes(*(each.shape for each in operands)))

    def shape(self, x: Tensor, start: int | None = None, end: int | None = None) -> Tensor:
        given = {name: n for name, n in (("start", start), ("end", end)) if n is not None}
        return self.add("Shape", [x], [len(x.shape[start:end])], **given)

    def length(self, x: Tensor, axis: int) -> Tensor:
        """Return a list of one length, in one of the ways in which exporters compute it."""
        way = self.rng.choice(("Slice", "Gather", "Shape"))
        if way == "Shape":
            return self.shape(x, axis, axis + 1)
        if way == "Gather":
            return self.unsqueeze(self.gather(self.shape(x), 0, self.spelled(x, axis)), 0)
        return self.slice(self.shape(x), {0: Span(axis, axis + 1)})


def resized(x: Tensor, axis: int, length: int) -> Shape:
    return (*x.shape[:axis], length, *x.shape[axis + 1 :])
