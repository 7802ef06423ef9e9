"""A slicing node in its place in a model: its op, its input and what comes out."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from pyslice._chains import unknown_args
from pyslice._enums import OpKind, Role
from pyslice._graphs import onnx_read
from pyslice._graphs.onnx_interpreter.facts import MAX_ELEMENTS, Fact, as_length
from pyslice._notation.shapes import shape_text
from pyslice._pyslice import UNKNOWN, Op, SliceError, constructors, list_params
from pyslice._shapes.dims import Dim
from pyslice._shapes.polynomials import Length, Symbolic, TooComplexError
from pyslice._shapes.several_names import Shape, as_dims, count_taken, result_shapes

# Refusals that say what cannot be worked out, not that the node is wrong.
_OPEN_QUESTIONS = frozenset({"unknown_value", "undecidable", "limit_exceeded", "untranslatable"})


class Entry(NamedTuple):
    """What a slice takes of one axis. A bound is an integer, a Symbolic or UNKNOWN."""

    axis: int
    start: Any
    stop: Any
    step: Any


_CONSTRUCTORS = constructors["onnx"]
_ENTRY_ROLES = (Role.AXIS, Role.START, Role.STOP, Role.STEP)


@cache
def _names_by_role(op_type: str) -> dict[Role, str]:
    params = list_params(_CONSTRUCTORS[op_type])
    return {role: p.name for p in params for role in Role if p.roles & role}


@dataclass
class Site:
    node: Any
    path: tuple[str, ...]  # the nodes and attributes that lead to its graph
    shape: Shape | None
    arguments: dict[str, Any] = field(default_factory=dict)  # bounds may be Symbolic
    op: Op | None = None
    unreadable: Exception | None = None  # why there is no op
    refusal: str | None = None
    results: list[Shape | None] | None = None  # None if not even their number is known
    feeder: "Site | None" = None  # the Slice whose result only this node reads
    dispute: str = ""  # why onnxruntime gives its input another shape

    @property
    def is_slice(self) -> bool:
        return bool(_CONSTRUCTORS[self.node.op_type]._kind == OpKind.RANGE)

    @property
    def is_split(self) -> bool:
        return bool(_CONSTRUCTORS[self.node.op_type]._kind == OpKind.SPLIT)

    @property
    def label(self) -> str:
        return str(self.node.name or next(iter(self.node.output), ""))

    def argument(self, role: Role, default: Any = None) -> Any:
        name = _names_by_role(self.node.op_type).get(role)
        return default if name is None else self.arguments.get(name, default)

    def has_unknown(self) -> bool:
        """Whether the op lacks a value, as it does where an argument here is Symbolic."""
        return self.op is not None and bool(unknown_args(self.op))

    def has_many_pieces(self) -> bool:
        """Whether it makes too long a sequence to list, as a model of a few bytes can."""
        size, axis = self.argument(Role.PIECE_SIZES) or 1, self.argument(Role.AXIS, 0)
        if self.node.op_type != "SplitToSequence" or not isinstance(size, int):
            return False
        rank = len(shape := self.shape or ())
        length = shape[axis] if isinstance(axis, int) and -rank <= axis < rank else 0
        return isinstance(length, int) and length > size * MAX_ELEMENTS > 0

    def dims(self) -> tuple[int | Dim, ...] | None:
        """The input's shape as an op takes it."""
        return None if self.shape is None else as_dims(self.shape)

    def entries(self) -> list[Entry] | None:
        """Those of a slice, if its axes are known."""
        lists = [self.argument(role) for role in _ENTRY_ROLES]
        count = next((len(values) for values in lists if isinstance(values, list)), None)
        if count is None:
            return None
        defaults = (list(range(count)), None, None, [1] * count)
        axes, starts, stops, steps = (
            values
            if isinstance(values, list)
            else (values is None and default) or [UNKNOWN] * count
            for values, default in zip(lists, defaults, strict=True)
        )
        if not all(isinstance(axis, int) for axis in axes):
            return None
        return [Entry(*entry) for entry in zip(axes, starts, stops, steps, strict=True)]

    def alone(self, entry: Entry) -> "Site":
        """The slice with no other entry than this constant one."""
        names = _names_by_role(self.node.op_type)
        arguments = {names[role]: [value] for role, value in zip(_ENTRY_ROLES, entry, strict=True)}
        op = _CONSTRUCTORS[self.node.op_type](**arguments)
        return Site(self.node, self.path, self.shape, arguments, op)

    def new_dispute(self) -> str:
        """For a node that the audit does not list, and whose effect so shows only later."""
        if self.op is None or self.shape is None or self.is_slice or self.is_split:
            return ""
        readings = (self.op, constructors["onnxruntime"][self.op.name](**self.op.args))
        with suppress(SliceError):
            right, theirs = (result_shapes(each, self.shape)[0] for each in readings)
            if right != theirs:
                return (
                    f"{self.node.op_type} {self.label} gives {shape_text(right)} by the spec, but "
                    f"{shape_text(theirs)} in onnxruntime"
                )
        return ""

    def infer(self) -> list[list[Length | None] | None] | None:
        """The results' shapes. Sets `refusal` if the node is invalid."""
        if self.op is None or self.has_many_pieces():
            return None
        try:
            shapes = result_shapes(self.op, self.shape)
        except SliceError as error:
            self.refusal = None if error.code in _OPEN_QUESTIONS else str(error)
            return None
        with suppress(TooComplexError):
            self._apply_symbolic_bounds(shapes)
        return shapes

    def _apply_symbolic_bounds(self, shapes: list[list[Length | None] | None]) -> None:
        """To the op such a bound is UNKNOWN, but here it is known how it follows the lengths."""
        sizes, axis = self.argument(Role.PIECE_SIZES), self.argument(Role.AXIS, 0)
        if isinstance(sizes, list) and isinstance(axis, int):
            for shape, size in zip(shapes, sizes, strict=True):
                if shape is not None and isinstance(size, Symbolic):
                    shape[axis] = size
        elif self.is_slice and self.shape is not None and shapes[0] is not None:
            for axis, start, stop, step in self.entries() or ():
                if UNKNOWN in (start, stop, step) or isinstance(step, Symbolic):
                    continue
                if isinstance(start, Symbolic) or isinstance(stop, Symbolic):
                    length = self.shape[axis]
                    shapes[0][axis] = count_taken(start, stop, step, length) if step > 0 else None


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
    site.dispute = "" if data is None else data.dispute
    facts = dict(zip(node.input, inputs, strict=True))
    try:
        if data is None or not node.output:
            raise ValueError(f"onnx.{node.op_type}: the node lacks its input or its output")
        site.arguments = onnx_read.node_arguments(node, opset, lambda name: _operand(facts[name]))
        arguments = {name: _for_op(value) for name, value in site.arguments.items()}
        site.op = _CONSTRUCTORS[node.op_type](**arguments)
    except (TypeError, ValueError) as error:
        site.unreadable = error
        if getattr(error, "code", None) not in _OPEN_QUESTIONS:
            site.refusal = str(error)
    return site
