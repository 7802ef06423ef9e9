"""ONNX's own inference of one node, for the ops that pass lengths on unchanged."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pyslice._graphs import onnx_protos as protos
from pyslice._graphs.onnx_interpreter.facts import Dims, Fact
from pyslice._graphs.onnx_interpreter.folding import DTYPES
from pyslice._graphs.onnx_interpreter.lengths import Lengths
from pyslice._terms.algebra import Term, names_in
from pyslice._terms.rewriting import Substitution

_SAMPLE_LENGTH = 96

Typed = tuple[Fact, Dims | None]  # a fact without a shape, and the dims as far as they are known


def reads(graph: Any) -> Iterator[str]:
    for node in graph.node:
        yield from node.input
        for _, subgraph in protos.subgraphs_of(node):
            yield from reads(subgraph)
    for output in graph.output:
        yield getattr(output, "name", output)


def read_type(kind: Any, read_dim: Any) -> Typed:
    if kind is None or not kind.HasField("tensor_type"):
        return Fact(other_type=kind if kind is not None and kind.ByteSize() else None), None
    tensor = kind.tensor_type
    dims = [read_dim(dim) for dim in tensor.shape.dim]
    return Fact(tensor.elem_type), dims if tensor.HasField("shape") else None


def clash(a: Term | None, b: Term | None) -> bool:
    return isinstance(a, int) and isinstance(b, int) and a != b


class Inference:
    def __init__(self, lengths: Lengths) -> None:
        self._onnx, self._lengths = protos.import_onnx(), lengths

    def outputs(
        self,
        node: Any,
        inputs: list[Fact | None],
        opsets: dict[str, int],
        outer: Mapping[str, Fact],
        *,
        doubts: bool,
    ) -> list[Typed]:
        """With `doubts`, a constant must come out again where the names have values: the inference
        of some ops, such as Attention, reads a named length as 0."""
        found = self._infer(node, inputs, opsets, outer)
        shapes = [each.shape or () for each in inputs if each]
        if not any(0 in shape for shape in shapes):
            found = [(fact, dims and [dim or None for dim in dims]) for fact, dims in found]
        has_constant = any(isinstance(dim, int) for _, dims in found for dim in dims or ())
        if doubts and has_constant and any(not isinstance(n, int) for s in shapes for n in s):
            again = self._infer(node, _sampled(inputs), opsets, outer)
            found = [
                (a, _confirmed(dims, b)) for (a, dims), (_, b) in zip(found, again, strict=True)
            ]
        return found

    def _infer(
        self,
        node: Any,
        inputs: list[Fact | None],
        opsets: dict[str, int],
        outer: Mapping[str, Fact],
    ) -> list[Typed]:
        onnx, types = self._onnx, {}
        facts = {name: fact for name, fact in zip(node.input, inputs, strict=True) if fact}
        domain = "" if node.domain in protos.STANDARD_DOMAINS else node.domain
        if all(fact.element_type or fact.other_type for fact in facts.values()):
            with contextlib.suppress(Exception):  # C++ exceptions arrive as many unrelated classes
                schema = onnx.defs.get_schema(node.op_type, opsets[domain], domain)
                data = {name: self._tensor(fact) for name, fact in facts.items()}
                for _, subgraph in protos.subgraphs_of(node):
                    facts = {name: outer[name] for name in reads(subgraph) if name in outer} | facts
                types = onnx.shape_inference.infer_node_outputs(
                    schema,
                    node,
                    {name: self._type(fact) for name, fact in facts.items()},
                    {name: tensor for name, tensor in data.items() if tensor is not None},
                    opset_imports=[onnx.helper.make_opsetid(*pair) for pair in opsets.items()],
                )
        return [read_type(types.get(name), self._lengths.inferred) for name in node.output]

    def _tensor(self, fact: Fact) -> Any:
        values = fact.values
        if values is None or not all(isinstance(v, int | np.floating) for v in values.flat):
            return None
        return self._onnx.numpy_helper.from_array(values.astype(DTYPES[fact.element_type]))

    def _type(self, fact: Fact) -> Any:
        if fact.other_type is not None:
            return fact.other_type
        dims = fact.shape and [self._lengths.label(n) for n in fact.shape]
        return self._onnx.helper.make_tensor_type_proto(fact.element_type, dims)


def _sampled(inputs: list[Fact | None]) -> list[Fact | None]:
    """With one number for every name, so that lengths which must be equal are."""

    def number(length: Term) -> Term:
        with contextlib.suppress(ArithmeticError):
            value = Substitution(dict.fromkeys(names_in(length), _SAMPLE_LENGTH)).term(length)
            return value if isinstance(value, int) and 0 <= value < 2**31 else length
        return length

    return [f and replace(f, shape=f.shape and tuple(map(number, f.shape))) for f in inputs]


def _confirmed(dims: Dims | None, again: Dims | None) -> Dims | None:
    if dims is None or again is None or len(again) != len(dims):
        return dims
    return [None if clash(a, b) else a for a, b in zip(dims, again, strict=True)]
