"""From an op to ONNX nodes that mean the same under the specification and in onnxruntime."""

import dataclasses
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyslice._chains import around_split
from pyslice._dialects import spelling_of
from pyslice._dialects.common import Limits
from pyslice._dialects.common.target import ANY_STEP
from pyslice._enums import SplitKind
from pyslice._graphs.onnx_protos import import_onnx, subgraphs_of
from pyslice._pyslice import ANY_RANK, Chain, Op, SliceError, constructors, trace_split
from pyslice._shapes.dims import name_in, read_shape
from pyslice._translation import read_limits, translate_to
from pyslice._translation.targets import SplitMaker, Target, target_of

# The first opset with each feature.
_DYNAMIC_SLICE = 10
_SEQUENCES = _NEGATIVE_AXES = 11
_AXES_AS_INPUTS = _SEQUENCE_LOOPS = 13
_NUM_OUTPUTS = 18


def _splits(opset: int, *, as_sequence: bool) -> tuple[SplitMaker, ...]:
    """ONNX's own splits, and after them those of other dialects that Slice nodes can build."""
    onnx: Any = constructors["onnxruntime"]
    if as_sequence:
        return (
            SplitMaker(
                SplitKind.EVERY, lambda size, axis: onnx["SplitToSequence"](size, axis=axis)
            ),
            SplitMaker(
                SplitKind.EVERY,
                lambda _, axis: onnx["SplitToSequence"](axis=axis, keepdims=0),
                True,
            ),
        )
    splits: list[SplitMaker] = [
        SplitMaker(
            SplitKind.SIZES, lambda sizes, axis: onnx["Split"](sizes, axis=axis, opset=opset)
        ),
        SplitMaker(
            SplitKind.EQUAL, lambda n, axis: onnx["Split"](num_outputs=n, axis=axis, opset=opset)
        ),
    ]
    return tuple(splits)


def _built_splits(opset: int) -> tuple[SplitMaker, ...]:
    numpy, torch, onnx = constructors["numpy"], constructors["torch"], constructors["onnx"]
    computed: tuple[SplitMaker, ...] = (
        SplitMaker(SplitKind.CEILING, lambda n, axis: onnx["Split"](num_outputs=n, axis=axis)),
        SplitMaker(SplitKind.CHUNKS, torch["Chunk"]),
        SplitMaker(SplitKind.BALANCED, numpy["ArraySplit"]),
    )
    return (
        SplitMaker(SplitKind.INDICES, numpy["Split"]),
        *(computed if opset >= _DYNAMIC_SLICE else ()),
    )


def _piece_count(op: Op, shape: Any) -> int | None:
    try:
        return len(op.shape(shape) or ())
    except SliceError as error:
        if error.code != "unknown_value":
            raise
    return None


class _Writer:
    def __init__(self, opset: int, limits: Limits, given: Sequence[str]) -> None:
        self.onnx = import_onnx()
        self.opset = operator.index(opset)
        newest = self.onnx.defs.onnx_opset_version()
        if not 1 <= self.opset <= newest:
            raise SliceError(
                f"opset is {opset}, but it must be in [1, {newest}]", "invalid_argument"
            )
        self.limits = limits
        self.prefix, self.given = given[0], frozenset(given)
        self.nodes: list[Any] = []
        self.names = 0

    def translate(self, op: Op, shape: Any, splits: tuple[SplitMaker, ...] = ()) -> list[Op]:
        def target(limits: Limits) -> Target:
            full = target_of("onnxruntime", limits)
            full = dataclasses.replace(full, splits=splits, takes_own_ops=False, also="onnx")
            if self.opset >= _DYNAMIC_SLICE:
                return full
            ops = tuple(op._replace(abilities=op.abilities & ~ANY_STEP) for op in full.ops)
            return dataclasses.replace(full, ops=ops, weakness="Slice has no steps before opset 10")

        return translate_to(op, shape, self.limits, target, f"ONNX opset {self.opset}")

    def require(self, opset: int, what: str) -> None:
        if self.opset < opset:
            raise SliceError(
                f"opset is {self.opset}, but {what}, which takes opset {opset}", "untranslatable"
            )

    def name(self) -> str:
        self.names += 1
        while (name := f"{self.prefix}/{self.names}") in self.given:
            self.names += 1
        return name

    def add(self, kind: str, inputs: Sequence[str], outputs: Sequence[str], **given: Any) -> None:
        self.nodes.append(self.onnx.helper.make_node(kind, inputs, outputs, self.name(), **given))

    def value(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = self.name()
        self.add(kind, inputs, [output], **attributes)
        return output

    def constant(self, values: Any) -> str:
        tensor = self.onnx.numpy_helper.from_array(np.array(values, np.int64))
        return self.value("Constant", value=tensor)

    def operands(self, since: int, **lists: Any) -> tuple[list[str], dict[str, Any]]:
        """The lists as inputs, or before that opset as attributes."""
        given = {name: values for name, values in lists.items() if values is not None}
        if self.opset < since:
            return [], given
        return [self.constant(values) for values in given.values()], {}

    def check_axes(self, axes: Sequence[int]) -> None:
        if any(axis < 0 for axis in axes):
            self.require(_NEGATIVE_AXES, "the rank is unknown, so an axis counts from the end")

    def slices(self, ops: Sequence[Op], source: str, output: str | None = None) -> str:
        """Writes ops that do not split, and returns the name of their result."""
        if not ops and output is not None:
            self.add("Identity", [source], [output])
        for index, op in enumerate(ops):
            self.check_axes(op.args["axes"] or ())
            since = _DYNAMIC_SLICE if op.name == "Slice" else _AXES_AS_INPUTS
            inputs, attributes = self.operands(since, **op.args)
            result = output if output is not None and index == len(ops) - 1 else self.name()
            self.add(op.name, [source, *inputs], [result], **attributes)
            source = result
        return source if output is None else output

    def pieces(self, op: Op, shape: Any, source: str, outputs: Sequence[str]) -> None:
        try:
            ops = self.translate(op, shape, _splits(self.opset, as_sequence=False))
        except SliceError as error:
            if error.code != "untranslatable":
                raise
            ops = self.translate(op, shape, _built_splits(self.opset))
        front, split, after = around_split(Chain(ops))
        source = self.slices(front.ops, source)
        names = [self.name() for _ in outputs] if after.ops else outputs
        axis = split.args[spelling_of(split).axis_name]
        self.check_axes([axis])
        if split.dialect == "onnxruntime":
            inputs, attributes = self.operands(_AXES_AS_INPUTS, split=split.args["split"])
            if self.opset >= _NUM_OUTPUTS and not inputs:
                attributes["num_outputs"] = len(names)
            self.add("Split", [source, *inputs], names, axis=axis, **attributes)
        elif trace_split(split, ANY_RANK).kind == SplitKind.INDICES:
            edges = [None, *split.args["indices_or_sections"], None]
            whole = front.shape(shape)
            for index, name in enumerate(names):
                piece = constructors["torch"]["Slice"](axis, edges[index], edges[index + 1])
                self.slices(self.translate(piece, whole), source, name)
        else:
            edges = self.edges(split, axis, source, len(names))
            axes = self.constant([axis])
            for index, name in enumerate(names):
                self.add("Slice", [source, edges[index], edges[index + 1], axes], [name])
        for name, output in zip(names, outputs, strict=True) if after.ops else ():
            self.slices(after.ops, name, output)

    def edges(self, split: Op, axis: int, source: str, count: int) -> list[Any]:
        """Computes, at run time, where each piece starts and where the last one ends."""
        spec = trace_split(split, ANY_RANK)
        parts = self.constant([spec.number])
        places = self.constant(range(count + 1))
        length = self.value("Gather", self.value("Shape", source), self.constant([axis]))
        if spec.kind == SplitKind.BALANCED:
            # i * (length // n) + min(i, length % n), where 2 * min(a, b) is a + b - |a - b|.
            longer = self.value("Mod", length, parts)
            apart = self.value("Abs", self.value("Sub", places, longer))
            twice = self.value("Sub", self.value("Add", places, longer), apart)
            even = self.value("Mul", places, self.value("Div", length, parts))
            edges = self.value("Add", even, self.value("Div", twice, self.constant([2])))
        else:
            # i * ceil(length / n). Slice clamps what lies past the end.
            rounded_up = self.value("Add", length, self.constant([spec.number - 1]))
            edges = self.value("Mul", places, self.value("Div", rounded_up, parts))
        names = [self.name() for _ in range(count + 1)]
        counted = {"num_outputs": len(names)} if self.opset >= _NUM_OUTPUTS else {}
        self.add("Split", [edges], names, **counted)
        return names

    def sequence(self, op: Op, shape: Any, source: str, output: str) -> None:
        self.require(_SEQUENCES, "the number of pieces is 0 or not fixed, so they form a sequence")
        ops = self.translate(op, shape, _splits(self.opset, as_sequence=True))
        front, split, after = around_split(Chain(ops))
        inputs = [self.slices(front.ops, source), *self.operands(0, split=split.args["split"])[0]]
        pieces = self.name() if after.ops else output
        settings = {name: split.args[name] for name in ("axis", "keepdims")}
        self.add("SplitToSequence", inputs, [pieces], **settings)
        if after.ops:
            self.require(_SEQUENCE_LOOPS, "each piece of a sequence is sliced further")
            self.each_piece(after.ops, pieces, output)

    def each_piece(self, ops: Sequence[Op], sequence: str, output: str) -> None:
        """A loop that moves the first piece, sliced, to the end. SequenceMap would need a dtype."""
        outer, self.nodes = self.nodes, []
        turn, go_on, queue = self.name(), self.name(), self.name()
        first = self.constant(0)
        piece = self.slices(ops, self.value("SequenceAt", queue, first))
        moved = self.value("SequenceInsert", self.value("SequenceErase", queue, first), piece)
        helper, types = self.onnx.helper, self.onnx.TensorProto
        inputs = [
            helper.make_tensor_value_info(turn, types.INT64, []),
            helper.make_tensor_value_info(go_on, types.BOOL, []),
            helper.make_empty_tensor_value_info(queue),
        ]
        outputs = map(helper.make_empty_tensor_value_info, (self.value("Identity", go_on), moved))
        body = helper.make_graph(self.nodes, self.name(), inputs, list(outputs))
        self.nodes = outer
        self.add(
            "Loop", [self.value("SequenceLength", sequence), "", sequence], [output], body=body
        )


def _check_op(op: object) -> None:
    if not isinstance(op, Op):
        raise TypeError(f"op must be a pyslice op or chain, not {type(op).__name__}")


def to_nodes(
    op: Op,
    shape: Any,
    input: str = "x",
    output: str | Sequence[str] = "y",
    *,
    opset: int = 18,
    **options: Any,
) -> list[Any]:
    """NodeProtos that read the tensor `input` and write `output`, as `op` does on `shape`.

    The list holds its own Constant nodes, and its other names start with the first output's.
    A split has an output for each piece: `output` lists their names, or else they are `y_0`, `y_1`
    and so on. If it makes no fixed number of pieces, or none, `output` is one ONNX sequence.
    The options are those of `op.to`.
    """
    _check_op(op)
    count = _piece_count(op, shape) if op._is_split else None
    if isinstance(output, str):
        outputs = [f"{output}_{index}" for index in range(count)] if count else [output]
    else:
        outputs = list(output)
    if not all(isinstance(name, str) for name in (input, *outputs)):
        raise TypeError("input and output must be names of tensors, as strings")
    if len({input, *outputs} - {""}) != len(outputs) + 1 or len(outputs) != (count or 1):
        raise SliceError(
            f"input is {input!r} and output is {output!r}, but the op needs one name for its input "
            f"and {count or 1} for its output, all different and none empty",
            "invalid_argument",
        )
    writer = _Writer(opset, read_limits(options), [*outputs, input])
    if not op._is_split:
        writer.slices(writer.translate(op, shape), input, outputs[0])
    elif count:
        writer.pieces(op, shape, input, outputs)
    else:
        writer.sequence(op, shape, input, outputs[0])
    return writer.nodes


def _declared(shape: Any, tensor: str) -> list[int | str | None]:
    if shape is None:
        raise SliceError(
            f"the rank of the {tensor} is not known, but an ONNX model must declare it; "
            "to_nodes needs no rank",
            "untranslatable",
        )
    return [dim if isinstance(dim, int) else name_in(dim) and str(dim) for dim in shape]


def _element_type(onnx: Any, dtype: Any, nodes: list[Any], opset: int) -> int:
    if isinstance(dtype, int) and dtype in onnx.TensorProto.DataType.values():
        number = dtype
    else:
        dtype = np.dtype(dtype)
        try:
            number = onnx.helper.np_dtype_to_tensor_dtype(dtype.newbyteorder("="))
        except (KeyError, TypeError, ValueError):
            raise TypeError(f"dtype is {dtype}, which ONNX does not have") from None
    name = onnx.TensorProto.DataType.Name(number).lower()
    moves = {"Identity", "Slice", "Split", "SplitToSequence", "Squeeze", "Unsqueeze"}
    moves |= {"SequenceAt", "SequenceErase", "SequenceInsert", "SequenceLength"}
    inner = (each for node in nodes for _, body in subgraphs_of(node) for each in body.node)
    for kind in sorted(moves & {node.op_type for node in (*nodes, *inner)}):
        wanted = f"seq(tensor({name}))" if kind.startswith("Sequence") else f"tensor({name})"
        if wanted not in onnx.defs.get_schema(kind, opset).inputs[0].types:
            raise TypeError(f"dtype is {name}, which {kind} does not take in opset {opset}")
    return number


def to_model(op: Op, shape: Any, dtype: Any = "float32", opset: int = 18, **options: Any) -> Any:
    """A ModelProto with the input "x" of this shape and dtype, and the outputs of `to_nodes`.

    `dtype` is NumPy's, or an element type of `onnx.TensorProto`. The options are those of `op.to`.
    """
    nodes = to_nodes(op, shape, opset=opset, **options)
    onnx = import_onnx()
    helper = onnx.helper
    element = _element_type(onnx, dtype, nodes, opset)

    def tensor(name: str, dims: Any) -> Any:
        role = "input" if name == "x" else "result"
        return helper.make_tensor_value_info(name, element, _declared(dims, role))

    dims = read_shape(shape).dims
    if opset == _DYNAMIC_SLICE and dims and sum(node.op_type == "Slice" for node in nodes) > 1:
        # ONNX infers that this version of Slice keeps a named length, and onnxruntime then reuses
        # a buffer of the wrong size.
        dims = tuple(dim if isinstance(dim, int) else None for dim in dims)
    source = tensor("x", dims)
    if not op._is_split:
        results = [tensor("y", op.shape(shape))]
    elif _piece_count(op, shape):
        results = [tensor(f"y_{i}", dims) for i, dims in enumerate(op.shape(shape) or ())]
    else:
        results = [helper.make_tensor_sequence_value_info("y", element, None)]
    imports = [helper.make_opsetid("", opset)]
    # The oldest IR version that will do, since a runtime refuses any newer than itself.
    ir_version = helper.find_min_ir_version_for(imports) if opset >= 9 else 3
    graph = helper.make_graph(nodes, "pyslice", [source], results)
    return helper.make_model(
        graph, opset_imports=imports, ir_version=ir_version, producer_name="pyslice"
    )
