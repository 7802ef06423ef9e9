"""A split as ONNX nodes: into outputs of their own, or into a sequence."""

from collections.abc import Sequence

from pyslice._answers import NoAnswer, answer_of, ask
from pyslice._chains import around_split, has_expressions, shapes_of
from pyslice._dialects import spelling_of
from pyslice._enums import SplitKind
from pyslice._graphs.onnx.write.writer import (
    AXES_AS_INPUTS,
    DYNAMIC_SLICE,
    NUM_OUTPUTS,
    SEQUENCE_LOOPS,
    SEQUENCES,
    Writer,
)
from pyslice._pyslice import ANY_RANK, Chain, Op, constructors, trace_split
from pyslice._shapes.binding import term_args
from pyslice._shapes.dims import Dims
from pyslice._translation.targets import SplitMaker


def _splits(opset: int) -> tuple[SplitMaker, ...]:
    """Return the splits that are one Split node."""
    split = constructors["onnxruntime"]["Split"]
    return (
        SplitMaker(SplitKind.SIZES, lambda sizes, axis: split(sizes, axis=axis, opset=opset)),
        SplitMaker(SplitKind.EQUAL, lambda n, axis: split(num_outputs=n, axis=axis, opset=opset)),
    )


def _sequence_splits() -> tuple[SplitMaker, ...]:
    """Return the splits that are one SplitToSequence node. The second one drops the axis."""
    split = constructors["onnxruntime"]["SplitToSequence"]
    return (
        SplitMaker(SplitKind.EVERY, lambda size, axis: split(size, axis=axis)),
        SplitMaker(SplitKind.EVERY, lambda _, axis: split(axis=axis, keepdims=0), True),
    )


def _built_splits(opset: int) -> tuple[SplitMaker, ...]:
    """Return the splits that are written as a Slice node for each piece."""
    numpy, torch, onnx = constructors["numpy"], constructors["torch"], constructors["onnx"]
    computed: tuple[SplitMaker, ...] = (
        SplitMaker(SplitKind.CEILING, lambda n, axis: onnx["Split"](num_outputs=n, axis=axis)),
        SplitMaker(SplitKind.CHUNKS, torch["Chunk"]),
        SplitMaker(SplitKind.BALANCED, numpy["ArraySplit"]),
    )
    return (
        SplitMaker(SplitKind.INDICES, numpy["Split"]),
        *(computed if opset >= DYNAMIC_SLICE else ()),
    )


class SplitWriter(Writer):
    """A writer of splits, and of the slices before and after them."""

    def pieces(self, op: Op, dims: Dims | None, source: str, outputs: Sequence[str]) -> None:
        """Write a split with a fixed number of pieces, each into an output of its own."""
        ops = ask(self.translate, op, dims, _splits(self.opset))
        if isinstance(ops, NoAnswer) and ops.code == "untranslatable":
            if not has_expressions(op):
                ops = self.translate(op, dims, _built_splits(self.opset))
            elif trace_split(around_split(op)[1], ANY_RANK).kind == SplitKind.INDICES:
                self._piece_by_piece(op, dims, source, outputs)
                return
        front, split, after = around_split(Chain(answer_of(ops)))
        source = self.slices(front.ops, source)
        names = [self.name() for _ in outputs] if after.ops else outputs
        axis = split.args[spelling_of(split).axis_name]
        self.check_axes([axis])
        if split.name == "SplitToSequence":
            sequence = self._to_sequence(split, source, self.name())
            for index, name in enumerate(names):
                self.add("SequenceAt", [sequence, self.constant(index)], [name])
        elif split.dialect == "onnxruntime":
            inputs, attributes = self.operands(AXES_AS_INPUTS, split=term_args(split)["split"])
            if self.opset >= NUM_OUTPUTS and not inputs:
                attributes["num_outputs"] = len(names)
            self.add("Split", [source, *inputs], names, axis=axis, **attributes)
        elif trace_split(split, ANY_RANK).kind == SplitKind.INDICES:
            edges = [None, *split.args["indices_or_sections"], None]
            (whole,) = shapes_of(front, dims)
            for index, name in enumerate(names):
                piece = constructors["torch"]["Slice"](axis, edges[index], edges[index + 1])
                self.slices(self.translate(piece, whole), source, name)
        else:
            bounds = self._edges(split, axis, source, len(names))
            axes = self.constant([axis])
            for index, name in enumerate(names):
                self.add("Slice", [source, bounds[index], bounds[index + 1], axes], [name])
        if after.ops:
            for name, output in zip(names, outputs, strict=True):
                self.slices(after.ops, name, output)

    def _piece_by_piece(
        self, op: Op, dims: Dims | None, source: str, outputs: Sequence[str]
    ) -> None:
        """Write a split at computed positions as slices, since its pieces may overlap."""
        front, split, after = around_split(op)
        spec = trace_split(split, ANY_RANK)
        edges = [None, *split.args[spec.name], None]
        for index, name in enumerate(outputs):
            piece = constructors["torch"]["Slice"](spec.axis, edges[index], edges[index + 1])
            self.slices(self.translate(Chain([front, piece, after]), dims), source, name)

    def _edges(self, split: Op, axis: int, source: str, count: int) -> list[str]:
        """Write nodes that compute where each piece starts, and where the last one ends."""
        spec = trace_split(split, ANY_RANK)
        parts = self.constant([spec.number])
        places = self.constant(range(count + 1))
        length = self.value("Gather", self.value("Shape", source), self.constant([axis]))
        if spec.kind == SplitKind.BALANCED:
            # Piece i starts at i * (length // n) + min(i, length % n). Early opsets have no Min of
            # integers, so min(a, b) is written as (a + b - |a - b|) / 2.
            longer = self.value("Mod", length, parts)
            apart = self.value("Abs", self.value("Sub", places, longer))
            twice = self.value("Sub", self.value("Add", places, longer), apart)
            even = self.value("Mul", places, self.value("Div", length, parts))
            edges = self.value("Add", even, self.value("Div", twice, self.constant([2])))
        else:
            # Piece i starts at i * ceil(length / n). Slice clamps what lies past the end.
            rounded_up = self.value("Add", length, self.constant([spec.number - 1]))
            edges = self.value("Mul", places, self.value("Div", rounded_up, parts))
        names = [self.name() for _ in range(count + 1)]
        counted = {"num_outputs": len(names)} if self.opset >= NUM_OUTPUTS else {}
        self.add("Split", [edges], names, **counted)
        return names

    def sequence(self, op: Op, dims: Dims | None, source: str, output: str) -> None:
        """Write a split whose pieces form one ONNX sequence."""
        self.require(SEQUENCES, "the number of pieces is 0 or not fixed, so they form a sequence")
        ops = self.translate(op, dims, _sequence_splits())
        front, split, after = around_split(Chain(ops))
        source = self.slices(front.ops, source)
        pieces = self._to_sequence(split, source, self.name() if after.ops else output)
        if after.ops:
            self.require(SEQUENCE_LOOPS, "each piece of a sequence is sliced further")
            self._each_piece(after.ops, pieces, output)

    def _to_sequence(self, split: Op, source: str, output: str) -> str:
        inputs, _ = self.operands(0, split=term_args(split)["split"])
        settings = {name: split.args[name] for name in ("axis", "keepdims")}
        self.add("SplitToSequence", [source, *inputs], [output], **settings)
        return output

    def _each_piece(self, ops: Sequence[Op], sequence: str, output: str) -> None:
        """Write a loop that slices every piece of a sequence.

        Each round takes the first piece, slices it, and puts it at the end. SequenceMap would be
        simpler, but its body must declare the dtype, which `to_nodes` does not know.
        """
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
