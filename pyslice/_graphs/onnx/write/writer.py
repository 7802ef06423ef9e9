"""A growing list of ONNX nodes, and the writing of slices into it."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Mapping, Sequence, Set
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from pyslice._chains import has_expressions, has_unknown
from pyslice._dialects.common import Limits
from pyslice._dialects.common.target import ANY_STEP
from pyslice._graphs.onnx.protos import Attribute, import_onnx
from pyslice._graphs.onnx.sources import Source
from pyslice._graphs.onnx.write.terms import TermWriter
from pyslice._pyslice import Op, SliceError, constructors
from pyslice._shapes.binding import term_args
from pyslice._shapes.dims import Dims
from pyslice._terms.algebra import Polynomial, Term
from pyslice._translation import translate_to
from pyslice._translation.targets import SplitMaker, Target, target_of

if TYPE_CHECKING:
    from onnx import NodeProto

_Operand: TypeAlias = Sequence[Term] | Term  # a vector or a scalar

# Each of these is the first opset that has the feature.
DYNAMIC_SLICE = 10
SEQUENCES = NEGATIVE_AXES = SCATTER = 11
AXES_AS_INPUTS = SEQUENCE_LOOPS = 13
ALLOW_ZERO = 14
NUM_OUTPUTS = 18

# onnxruntime's SplitToSequence takes only these element types.
_SEQUENCE_ELEMENTS = ("float16", "float", "double", "int32", "int64", "bool", "string")


def _is_computed(values: _Operand) -> bool:
    items = values if isinstance(values, Sequence) else [values]
    return any(isinstance(item, Polynomial) for item in items)


def _from_the_front(axis: int, rank: int) -> int:
    return axis + rank if -rank <= axis < 0 else axis


class Writer:
    """The nodes that have been written so far. Its methods take and return the names of tensors.

    `given` are the names that the caller uses, and every new name starts with the first of them.
    `element` is ONNX's name for the input's dtype, if that is known.
    """

    def __init__(self, opset: int, limits: Limits, given: Sequence[str], element: str = "") -> None:
        self.onnx = import_onnx()
        self.opset = operator.index(opset)
        newest = self.onnx.defs.onnx_opset_version()
        if not 1 <= self.opset <= newest:
            raise SliceError(
                f"opset is {opset}, but it must be in [1, {newest}]", "invalid_argument"
            )
        self.limits = limits
        self._has_sequences = self.opset >= SEQUENCES and element in ("", *_SEQUENCE_ELEMENTS)
        self.prefix, self.given = given[0], frozenset(given)
        self.nodes: list[NodeProto] = []
        self.names = 0
        self.taken: Set[str] = frozenset()  # the names of the model that the nodes go into
        self.terms: TermWriter | None = None

    def read_names_from(
        self, op: Op, dims: Dims | None, source: str, held: Mapping[str, Source]
    ) -> None:
        """Prepare to compute the op's bounds, whose names are read as `TermWriter` says."""
        if has_expressions(op):
            self.require(DYNAMIC_SLICE, "a bound is computed")
            self.terms = TermWriter(self, op, dims or (), source, held)

    def translate(self, op: Op, dims: Dims | None, splits: tuple[SplitMaker, ...] = ()) -> list[Op]:
        """Return ops that do the same and that this opset has. It may split only by `splits`."""

        def target(limits: Limits) -> Target:
            full = target_of("onnxruntime", limits)
            full = dataclasses.replace(
                full,
                splits=splits,
                takes_own_ops=False,
                also="onnx",
                reads_shape=True,
                own_form=self.own_form,
            )
            if self.opset >= DYNAMIC_SLICE:
                return full
            ops = tuple(op._replace(abilities=op.abilities & ~ANY_STEP) for op in full.ops)
            return dataclasses.replace(full, ops=ops, weakness="Slice has no steps before opset 10")

        return translate_to(op, dims, self.limits, target, f"ONNX opset {self.opset}")

    def own_form(self, op: Op, rank: int | None) -> Op | None:
        """Return an op of ONNX as this opset spells it, or None if the op must be translated."""
        if op.dialect not in ("onnx", "onnxruntime") or has_unknown(op):
            return None
        args = dict(op.args)
        if op.name == "SplitToSequence" and not self._has_sequences:
            return None
        if op.name == "Split":
            args["opset"] = self.opset
            if args["split"] is not None:
                args["num_outputs"] = None
        if op.name == "Slice" and self.opset < DYNAMIC_SLICE:
            if any(step != 1 for step in args["steps"] or ()):
                return None
            args["steps"] = None
        if rank is not None and self.opset < NEGATIVE_AXES:
            rank += len(args["axes"]) if op.name == "Unsqueeze" else 0
            if op.name == "Split":
                args["axis"] = _from_the_front(args["axis"], rank)
            elif args["axes"]:
                axes = [_from_the_front(axis, rank) for axis in args["axes"]]
                # ONNX infers the shape of such an old Squeeze only from axes that are in order.
                args["axes"] = sorted(axes) if op.name == "Squeeze" else axes
        own: Op = constructors["onnxruntime"][op.name](**args)
        return own

    def require(self, opset: int, what: str) -> None:
        """Refuse unless the opset is at least this one. `what` says why it is needed."""
        if self.opset < opset:
            raise SliceError(
                f"opset is {self.opset}, but {what}, which takes opset {opset}", "untranslatable"
            )

    def name(self) -> str:
        """Return a name that is not in use."""
        self.names += 1
        while (name := f"{self.prefix}/{self.names}") in self.given or name in self.taken:
            self.names += 1
        return name

    def add(
        self, kind: str, inputs: Sequence[str], outputs: Sequence[str], **given: Attribute
    ) -> None:
        """Add a node with these attributes."""
        helper = self.onnx.helper
        node = helper.make_node(kind, inputs, outputs, self.name())
        for name, value in sorted(given.items()):
            of_type = {"attr_type": self.onnx.AttributeProto.INTS} if value == () else {}
            node.attribute.append(helper.make_attribute(name, value, **of_type))
        self.nodes.append(node)

    def value(self, kind: str, *inputs: str, **attributes: Attribute) -> str:
        """Add a node with one output, and return the name of that."""
        output = self.name()
        self.add(kind, inputs, [output], **attributes)
        return output

    def constant(self, values: _Operand) -> str:
        tensor = self.onnx.numpy_helper.from_array(np.array(values, np.int64))
        return self.value("Constant", value=tensor)

    def operands(
        self, since: int, **lists: _Operand | None
    ) -> tuple[list[str], dict[str, Attribute]]:
        """Return a node's inputs and attributes. The lists are inputs from the opset `since` on."""
        given = {name: values for name, values in lists.items() if values is not None}
        if self.opset < since:
            if any(map(_is_computed, given.values())):
                self.require(since, "a size is computed")
            return [], given
        inputs = ["" if values is None else self._operand(values) for values in lists.values()]
        # An input that is left out needs its empty name only in front of others.
        while inputs and not inputs[-1]:
            inputs.pop()
        return inputs, {}

    def _operand(self, values: _Operand) -> str:
        if self.terms is not None and _is_computed(values):
            return self.terms.tensor(values)
        return self.constant(values)

    def check_axes(self, axes: Sequence[int]) -> None:
        if any(axis < 0 for axis in axes):
            self.require(NEGATIVE_AXES, "the rank is unknown, so an axis counts from the end")

    def slices(self, ops: Sequence[Op], source: str, output: str | None = None) -> str:
        """Write ops that do not split, and return the name of their result."""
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
