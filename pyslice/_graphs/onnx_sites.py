"""A slicing node in its place in a model: its op, its input and what comes out."""

from dataclasses import dataclass, field
from typing import Any

from pyslice._graphs import onnx_read
from pyslice._graphs.onnx_facts import Fact, Shape, as_length
from pyslice._pyslice import UNKNOWN, Op, SliceError, constructors
from pyslice._shapes import several_names
from pyslice._shapes.dims import Dim
from pyslice._shapes.polynomials import Length, Symbolic, TooComplexError

# Refusals that say what cannot be worked out, not that the node is wrong.
OPEN_QUESTIONS = frozenset({"unknown_value", "undecidable", "limit_exceeded", "untranslatable"})


@dataclass
class Site:
    node: Any
    path: tuple[str, ...]  # the nodes and attributes that lead to its graph
    shape: Shape | None
    arguments: dict[str, Any] = field(default_factory=dict)  # bounds may be Symbolic
    op: Op | None = None
    refusal: str | None = None
    results: list[Shape | None] | None = None  # None if not even their number is known
    feeder: "Site | None" = None  # the Slice whose result only this node reads

    def dims(self) -> tuple[int | Dim, ...] | None:
        """The input's shape as an op takes it."""
        return None if self.shape is None else several_names.as_dims(self.shape)

    def entries(self) -> list[tuple[Any, Any, Any, Any]] | None:
        """A Slice's axis, start, end and step for each entry, if the axes are known."""
        lists = [self.arguments.get(name) for name in ("axes", "starts", "ends", "steps")]
        count = next((len(values) for values in lists if isinstance(values, list)), None)
        if count is None:
            return None
        defaults = (list(range(count)), None, None, [1] * count)
        axes, starts, ends, steps = (
            values
            if isinstance(values, list)
            else (values is None and default) or [UNKNOWN] * count
            for values, default in zip(lists, defaults, strict=True)
        )
        if not all(isinstance(axis, int) for axis in axes):
            return None
        return list(zip(axes, starts, ends, steps, strict=True))

    def infer(self) -> list[list[Length | None] | None] | None:
        """The results' shapes. Sets `refusal` if the node is invalid."""
        if self.op is None:
            return None
        try:
            shapes = several_names.result_shapes(self.op, self.shape)
        except SliceError as error:
            self.refusal = None if error.code in OPEN_QUESTIONS else str(error)
            return None
        try:
            self._apply_symbolic_bounds(shapes)
        except TooComplexError:
            return shapes
        return shapes

    def _apply_symbolic_bounds(self, shapes: list[list[Length | None] | None]) -> None:
        """To the op such a bound is UNKNOWN, but here it is known how it follows the lengths."""
        sizes, axis = self.arguments.get("split"), self.arguments.get("axis", 0)
        if isinstance(sizes, list) and isinstance(axis, int):
            for shape, size in zip(shapes, sizes, strict=True):
                if shape is not None and isinstance(size, Symbolic):
                    shape[axis] = size
        elif self.node.op_type == "Slice" and self.shape is not None and shapes[0] is not None:
            for axis, start, end, step in self.entries() or ():
                if UNKNOWN in (start, end, step) or isinstance(step, Symbolic):
                    continue
                if isinstance(start, Symbolic) or isinstance(end, Symbolic):
                    shapes[0][axis] = (
                        None
                        if step < 0
                        else several_names.count_taken(start, end, step, self.shape[axis])
                    )


def _operand(fact: Fact | None) -> Any:
    values = None if fact is None else fact.elements()
    if values is None:
        return UNKNOWN

    def convert(item: Any) -> Any:
        if isinstance(item, list):
            return [convert(inner) for inner in item]
        length = as_length(item)
        return length if length is not None else UNKNOWN if item is None else float(item)

    return convert(values.tolist())


def _for_op(value: Any) -> Any:
    if isinstance(value, list):
        return [_for_op(item) for item in value]
    return UNKNOWN if isinstance(value, Symbolic) else value


def open_site(node: Any, path: tuple[str, ...], opset: int, inputs: list[Fact | None]) -> Site:
    data = inputs[0] if inputs else None
    site = Site(node, path, None if data is None else data.shape)
    facts = dict(zip(node.input, inputs, strict=True))
    try:
        if data is None or not node.output:
            raise ValueError(f"onnx.{node.op_type}: the node lacks its input or its output")
        site.arguments = onnx_read.node_arguments(node, opset, lambda name: _operand(facts[name]))
        arguments = {name: _for_op(value) for name, value in site.arguments.items()}
        site.op = constructors["onnx"][node.op_type](**arguments)
    except (TypeError, ValueError) as error:
        if getattr(error, "code", None) not in OPEN_QUESTIONS:
            site.refusal = str(error)
    return site
