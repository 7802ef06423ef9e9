"""A small ONNX graph as plain data, which is easy to draw and to shrink, and as a model.

A graph has one input, `x`. Its nodes are spelled as at opset 18, with each constant in the place
where it is used. Its `Form` says how the model spells them.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import numpy as np

from pyslice._chains import Shape
from pyslice._graphs.onnx.protos import import_onnx

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto, TensorProto

INPUT = "x"
DIM_NAMES = "abcdefgh"
INT64_MAX, INT32_MAX = 2**63 - 1, 2**31 - 1
IR_VERSIONS = {9: 4, 11: 6, 13: 7, 17: 8, 18: 8, 21: 10}  # The keys are the opsets that are drawn.

# Before the opset that is given, these ops took their lists as attributes.
_OLD_ATTRIBUTES = {
    "Slice": (10, ("starts", "ends", "axes")),
    "Pad": (11, ("pads",)),
    "Split": (13, ("split",)),
    "Squeeze": (13, ("axes",)),
    "Unsqueeze": (13, ("axes",)),
}
_ATTRIBUTE_OPSETS = {"allowzero": 14, "start": 15, "end": 15, "num_outputs": 18}


class Constant(NamedTuple):
    values: tuple[int, ...]
    shape: Shape
    dtype: str = "int64"


def vector(*values: int) -> Constant:
    return Constant(values, (len(values),))


Operand: TypeAlias = str | Constant  # An input that is left out is "".
Attribute: TypeAlias = int | str | tuple[int, ...]


class Node(NamedTuple):
    op: str
    inputs: tuple[Operand, ...]
    outputs: tuple[str, ...]
    attributes: tuple[tuple[str, Attribute], ...] = ()

    @property
    def reads(self) -> list[str]:
        return [each for each in self.inputs if each and isinstance(each, str)]

    @property
    def steps(self) -> tuple[int, ...]:
        """Return the steps of a Slice that has them, and nothing for any other node."""
        given = self.inputs[4] if self.op == "Slice" and self.inputs[4:] else ""
        return given.values if isinstance(given, Constant) else ()

    @property
    def first_opset(self) -> int:
        """Return an opset from which on the node can be spelled."""
        attributes = dict(self.attributes)
        if self.op == "Pad" and (len(self.inputs) > 3 or attributes.get("mode") == "wrap"):
            return 19 if attributes.get("mode") == "wrap" else 18
        is_old = self.op in ("Relu", "Neg", "Identity", "Transpose")
        if self.op == "Concat":
            is_old = attributes["axis"] in range(len(DIM_NAMES))
        elif self.op == "Slice" and len(self.inputs) < 5 and self.reads == [self.inputs[0]]:
            is_old = all(min(x.values) >= 0 for x in self.inputs[3:] if isinstance(x, Constant))
        return max([9 if is_old else 11, *(_ATTRIBUTE_OPSETS.get(name, 0) for name in attributes)])


class Form(NamedTuple):
    """The choices that do not change what a graph does. The defaults are the plainest."""

    opset: int = 18
    constants: Literal["initializers", "Constant nodes"] = "initializers"
    shares_constants: bool = True  # Equal constants are one tensor.
    bounds: Literal["int64", "int32"] = "int64"
    declares_shapes: bool = True  # The model holds all that ONNX's shape inference finds.
    names_nodes: bool = True
    names_dims: bool = True  # Otherwise a dim that is not static has no name.


class Graph(NamedTuple):
    """The graph runs on an input of `shape`. The model leaves the axes in `dynamic` open."""

    shape: Shape
    dynamic: tuple[int, ...]
    nodes: tuple[Node, ...]
    outputs: tuple[str, ...]
    form: Form = Form()

    def pruned(self) -> Graph:
        """Return the graph without the nodes that no output needs."""
        needed, kept = set(self.outputs), []
        for node in reversed(self.nodes):
            if needed.intersection(node.outputs):
                needed.update(node.reads)
                kept.append(node)
        return self._replace(nodes=tuple(reversed(kept)))

    @property
    def has_twins(self) -> bool:
        """Return whether two nodes do the same to the same tensors."""
        return len({node._replace(outputs=()) for node in self.nodes}) < len(self.nodes)

    def model(self) -> ModelProto:
        """Return a model that passes ONNX's checker. Raise if the graph is not valid."""
        onnx = import_onnx()
        model: ModelProto = onnx.shape_inference.infer_shapes(self.untyped_model(), True, True)
        if not all(item.type.tensor_type.HasField("shape") for item in model.graph.output):
            shapes = self.tensors()
            for item in model.graph.output:
                dims = item.type.tensor_type.shape.dim
                dims.extend(
                    [onnx.TensorShapeProto.Dimension()] * len(shapes[item.name][1][len(dims) :])
                )
                item.type.tensor_type.shape.SetInParent()
        kept = [item for item in model.graph.value_info if item.name not in self.outputs]
        del model.graph.value_info[:]
        model.graph.value_info.extend(kept if self.form.declares_shapes else ())
        if not (self.form.declares_shapes and self.form.names_dims):
            for item in (*model.graph.value_info, *model.graph.output):
                for dim in item.type.tensor_type.shape.dim:
                    if dim.dim_param.startswith("unk__"):  # The inference made this name up.
                        dim.ClearField("dim_param")
        return model

    def tensors(self) -> Mapping[str, tuple[int, Shape]]:
        """Return each tensor's element type and shape. Raise SliceError if a node fails."""
        return _tensors(self._replace(dynamic=(), form=Form(self.form.opset)))

    def has_empty_tensor(self) -> bool:
        return any(0 in shape for _, shape in self.tensors().values())

    def untyped_model(self) -> ModelProto:
        """Return a model that declares only its input."""
        onnx, writer = import_onnx(), _Writer(self.form)
        helper, opset = onnx.helper, self.form.opset
        for node in self.nodes:
            writer.write(node)
        dims: list[int | str | None] = [*self.shape]
        for axis in self.dynamic:
            dims[axis] = DIM_NAMES[axis] if self.form.names_dims else None
        inputs = [helper.make_tensor_value_info(INPUT, onnx.TensorProto.FLOAT, dims)]
        outputs = list(map(helper.make_empty_tensor_value_info, self.outputs))
        graph = helper.make_graph(writer.nodes, "g", inputs, outputs, writer.initializers)
        imports = [helper.make_opsetid("", opset)]
        model: ModelProto = helper.make_model(
            graph, opset_imports=imports, ir_version=IR_VERSIONS[opset]
        )
        return model


@functools.lru_cache(maxsize=16)
def _tensors(graph: Graph) -> Mapping[str, tuple[int, Shape]]:
    from pyslice._graphs.onnx.verify import static_tensors  # Importing the kit needs no prover.

    return static_tensors(graph.untyped_model())


class _Writer:
    """The nodes and the initializers of a model so far."""

    def __init__(self, form: Form) -> None:
        self.nodes: list[NodeProto] = []
        self.initializers: list[TensorProto] = []
        self._form, self._helper = form, import_onnx().helper
        self._names: dict[Constant, str] = {}
        self._numbers = itertools.count()

    def write(self, node: Node) -> None:
        inputs, attributes = list(node.inputs), dict(node.attributes)
        since, names = _OLD_ATTRIBUTES.get(node.op, (0, ()))
        if self._form.opset < since:
            pairs = zip(names, inputs[1:], strict=False)
            attributes |= {name: x.values for name, x in pairs if isinstance(x, Constant)}
            del inputs[1:]
        elif self._form.bounds == "int32" and has_int32_form(node):
            inputs[1:] = _narrowed(inputs[1:])
        read = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._add(node.op, read, node.outputs, attributes)

    def _add(
        self,
        op: str,
        inputs: Sequence[str],
        outputs: Sequence[str],
        attributes: Mapping[str, object],
    ) -> None:
        name = f"n{len(self.nodes)}" if self._form.names_nodes else None
        self.nodes.append(self._helper.make_node(op, inputs, outputs, name, **attributes))

    def _constant(self, constant: Constant) -> str:
        if constant in self._names and self._form.shares_constants:
            return self._names[constant]
        name = self._names[constant] = f"c{next(self._numbers)}"
        kind = self._helper.np_dtype_to_tensor_dtype(np.dtype(constant.dtype))
        tensor = self._helper.make_tensor(name, kind, constant.shape, constant.values)
        if self._form.constants == "initializers":
            self.initializers.append(tensor)
        else:
            self._add("Constant", [], [name], {"value": tensor})
        return name


def has_int32_form(node: Node) -> bool:
    """Return whether the node's indices are all constants, which may have either integer type."""
    return node.op in ("Slice", "Gather") and not any(
        x and isinstance(x, str) for x in node.inputs[1:]
    )


def _narrowed(operands: list[Operand]) -> Iterator[Operand]:
    for each in operands:
        if isinstance(each, Constant):
            values = tuple(max(-INT32_MAX - 1, min(value, INT32_MAX)) for value in each.values)
            yield Constant(values, each.shape, "int32")
        else:
            yield each
