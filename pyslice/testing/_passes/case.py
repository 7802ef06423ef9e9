"""A graph as a case of the kit, so that the kit's run loop and reports can hold it."""

from __future__ import annotations

import functools
import hashlib
import math
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from pyslice._arrays.kinds import Array
from pyslice._chains import Shape
from pyslice._graphs.onnx.protos import import_onnx
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._models import model_text
from pyslice.testing._passes.graphs import INPUT, Graph
from pyslice.testing._resolved import ResolvedCase

if TYPE_CHECKING:
    from onnx import ModelProto

NAME = "onnx.pass"


class GraphCase(ResolvedCase):
    """A case that has a graph in place of an op. It has no arguments and no plans.

    A pickle holds what `stored` returns, in which the source is the model's text.
    """

    def __init__(self, id: str, source: Graph | str, shape: Shape, edges: frozenset[str]) -> None:
        self.id, self.source, self.edges = id, source, edges
        self.shape, self.size = shape, math.prod(shape)
        self.dtype, self.layout = np.dtype("float32"), CONTIGUOUS
        self.dtypes, self.notes, self.form = (self.dtype,), (), None
        self.op, self.error, self.args, self.plans = None, None, {}, []

    @classmethod
    def of(cls, graph: Graph, edges: frozenset[str] = frozenset()) -> GraphCase:
        digest = hashlib.blake2b(repr(graph).encode(), digest_size=6).hexdigest()
        return cls(f"{NAME}-{digest}", graph, graph.shape, edges)

    def __getattr__(self, name: str) -> NoReturn:
        """Explain the lack of what only a case with an op has, such as its `expected` result."""
        raise AttributeError(
            f"a case of check_onnx_pass has no op, and so no {name}; its to_onnx() gives the model"
        )

    @property
    def graph(self) -> Graph:
        assert isinstance(self.source, Graph), "an unpickled case is never run"
        return self.source

    @functools.cached_property
    def text(self) -> str:
        """Return the model in ONNX's own syntax."""
        return self.source if isinstance(self.source, str) else model_text(self.source.model())

    def model(self) -> ModelProto:
        """Return a new model. It is parsed, so a reproducer that holds the text has the same."""
        model: ModelProto = import_onnx().parser.parse_model(self.text)
        return model

    def to_onnx(self) -> tuple[ModelProto, dict[str, Array]]:
        return self.model(), {INPUT: self.make_input(0)}

    @functools.cached_property
    def call_text(self) -> str:
        kinds = (node.op_type for node in self.model().graph.node)
        return ", ".join(kind for kind in kinds if kind != "Constant")

    @property
    def result_size(self) -> int:
        """Return the input's size. The kit asks only whether a case has any elements."""
        return self.size

    def stored(self) -> tuple[str, str, Shape, frozenset[str]]:
        return self.id, self.text, self.shape, self.edges

    def __reduce__(self) -> tuple[object, ...]:
        return GraphCase, self.stored()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GraphCase) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)
