"""A growing list of ONNX nodes, and slices among them."""

import dataclasses
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyslice._chains import has_expressions
from pyslice._dialects.common import Limits
from pyslice._dialects.common.target import ANY_STEP
from pyslice._graphs.onnx_protos import import_onnx
from pyslice._graphs.onnx_terms import TermWriter
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import term_args
from pyslice._shapes.dims import read_shape
from pyslice._terms.algebra import Polynomial
from pyslice._translation import translate_to
from pyslice._translation.targets import SplitMaker, Target, target_of

# The first opset with each feature.
DYNAMIC_SLICE = 10
SEQUENCES = NEGATIVE_AXES = SCATTER = 11
AXES_AS_INPUTS = SEQUENCE_LOOPS = 13
ALLOW_ZERO = 14
NUM_OUTPUTS = 18


def _is_computed(values: Any) -> bool:
    items = values if isinstance(values, Sequence) else [values]
    return any(isinstance(item, Polynomial) for item in items)


class Writer:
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
        self.terms: TermWriter | None = None

    def read_names_from(self, op: Op, shape: Any, source: str) -> None:
        """The names in the op's bounds are axes of `source`, or else tensors."""
        if has_expressions(op):
            self.require(DYNAMIC_SLICE, "a bound is computed")
            self.terms = TermWriter(self, op, read_shape(shape).dims or (), source)

    def translate(self, op: Op, shape: Any, splits: tuple[SplitMaker, ...] = ()) -> list[Op]:
        def target(limits: Limits) -> Target:
            full = target_of("onnxruntime", limits)
            full = dataclasses.replace(
                full, splits=splits, takes_own_ops=False, also="onnx", reads_shape=True
            )
            if self.opset >= DYNAMIC_SLICE:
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
            if any(map(_is_computed, given.values())):
                self.require(since, "a size is computed")
            return [], given
        return [self._operand(values) for values in given.values()], {}

    def _operand(self, values: Any) -> str:
        if self.terms is not None and _is_computed(values):
            return self.terms.tensor(values)
        return self.constant(values)

    def check_axes(self, axes: Sequence[int]) -> None:
        if any(axis < 0 for axis in axes):
            self.require(NEGATIVE_AXES, "the rank is unknown, so an axis counts from the end")

    def slices(self, ops: Sequence[Op], source: str, output: str | None = None) -> str:
        """Writes ops that do not split, and returns the name of their result."""
        if not ops and output is not None:
            self.add("Identity", [source], [output])
        for index, op in enumerate(ops):
            self.check_axes(op.args["axes"] or ())
            since = DYNAMIC_SLICE if op.name == "Slice" else AXES_AS_INPUTS
            inputs, attributes = self.operands(since, **term_args(op))
            result = output if output is not None and index == len(ops) - 1 else self.name()
            self.add(op.name, [source, *inputs], [result], **attributes)
            source = result
        return source if output is None else output
