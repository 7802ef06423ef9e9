"""Bounds that are expressions, as ONNX nodes on int64 tensors of one element."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np

from pyslice._graphs.onnx.protos import Attribute
from pyslice._graphs.onnx.sources import Source
from pyslice._graphs.onnx.widths import fits, ordinary_ranges, whole_numbers
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import ranges_of
from pyslice._shapes.by_terms import conditions_of
from pyslice._shapes.dims import Dims
from pyslice._shapes.scope import hidden, read_scope, spelling
from pyslice._terms.algebra import (
    LONGEST,
    Atom,
    Term,
    all_of,
    between,
    negate,
    sole_name,
    span_of,
    within,
)
from pyslice._terms.printing import text_of
from pyslice._terms.rewriting import Substitution
from pyslice._terms.solver import Budget, is_possible

# Each of these is the first opset that has the feature.
_MOD = 10
_INTEGER_EXTREMES = 12

_TO_INT64 = 7  # as in TensorProto
_INT64 = whole_numbers(np.dtype(np.int64))


class _Nodes(Protocol):
    """What a TermWriter needs of the `Writer` that owns it."""

    def value(self, kind: str, *inputs: str, **attributes: Attribute) -> str: ...
    def constant(self, values: Sequence[int] | int) -> str: ...
    def require(self, opset: int, what: str) -> None: ...


def _axes_by_name(op: Op, dims: Dims) -> dict[str | None, int]:
    """Return, for each name that is a length of the input, the first axis that has it."""
    axes = {}
    for axis, length in reversed(list(enumerate(read_scope(dims, op).lengths))):
        axes[sole_name(length)] = axes[sole_name(hidden(f"shape[{axis}]"))] = axis
    return axes


def input_names(op: Op, dims: Dims | None) -> list[str]:
    """Return the names in an op's bounds that are not lengths of its input."""
    if not (names := ranges_of(op)):
        return []
    return sorted(names.keys() - _axes_by_name(op, dims or ()).keys())


class TermWriter:
    """A writer of the terms in an op's bounds. It writes a part that terms share only once.

    A name is read from an axis of the tensor `source`, or else from where `held` says that the
    model has it. Any other name is that of a scalar.
    """

    def __init__(
        self, nodes: _Nodes, op: Op, dims: Dims, source: str, held: Mapping[str, Source]
    ) -> None:
        self._nodes, self._source, self._held = nodes, source, held
        self._axes = _axes_by_name(op, dims)
        self._op, self._scope = op, read_scope(dims, op)
        lengths = self._scope.lengths
        self._in_scope = Substitution({k: lengths[axis] for k, axis in self._axes.items() if k})
        limited = {name for name, (_, high) in self._scope.ranges.items() if high < LONGEST}
        self._ordinary = ordinary_ranges(self._scope.ranges, limited)
        self._written: dict[Atom, str] = {}
        self._shapes: dict[str, str] = {}  # by tensor

    def tensor(self, values: Sequence[Term] | Term) -> str:
        """Write a list of terms as a vector, or a single term as a scalar."""
        if not isinstance(values, Sequence):
            return self._nodes.value("Gather", self._term(values), self._nodes.constant(0))
        items = [self._term(each) for each in values]
        return items[0] if len(items) == 1 else self._nodes.value("Concat", *items, axis=0)

    def _fold(self, kind: str, tensors: Sequence[str]) -> str:
        combine: Callable[[str, str], str] = functools.partial(self._nodes.value, kind)
        return functools.reduce(combine, tensors)

    def _check_width(self, term: Term) -> None:
        """Refuse a term that may not fit in int64.

        Only the whole must fit, since sums and products that wrap on the way come out right.
        """
        term = self._in_scope.term(term)
        if fits(term, self._ordinary, _INT64):
            return
        valid = all_of(
            self._scope.given, within(self._ordinary), conditions_of(self._op, self._scope)
        )
        if is_possible(all_of(valid, negate(between(_INT64[0], term, _INT64[1]))), Budget()):
            raise SliceError(
                f"a bound computes {text_of(term, spelling)}, which does not always fit in ONNX's "
                "64-bit integers; give its names ranges, or use a smaller constant",
                "overflow",
            )

    def _term(self, term: Term) -> str:
        self._check_width(term)
        if isinstance(term, int):
            return self._nodes.constant([term])
        added: list[str] = []
        subtracted: list[str] = []
        for monomial, weight in (*term.parts, ((), term.constant)):
            if weight:
                scale = [self._term(abs(weight))] if abs(weight) != 1 or not monomial else []
                side = added if weight > 0 else subtracted
                side.append(self._fold("Mul", [*scale, *map(self._atom, monomial)]))
        return self._fold("Sub", [self._fold("Add", added or [self._term(0)]), *subtracted])

    def _atom(self, atom: Atom) -> str:
        if atom not in self._written:
            is_name = atom.operator == "name"
            self._written[atom] = self._name(atom.name) if is_name else self._operation(atom)
        return self._written[atom]

    def _name(self, name: str) -> str:
        if name in self._axes:
            return self._read(Source(self._source, self._axes[name], is_length=True))
        if name in self._held:
            return self._read(self._held[name])
        return self._nodes.value("Reshape", name, self._term(1))

    def _read(self, source: Source) -> str:
        nodes, tensor = self._nodes, source.tensor
        if not source.is_length:
            vector = nodes.value(
                "Reshape", nodes.value("Cast", tensor, to=_TO_INT64), self._term(-1)
            )
        elif (vector := self._shapes.get(tensor, "")) == "":
            vector = self._shapes[tensor] = nodes.value("Shape", tensor)
        return nodes.value("Gather", vector, self._term(source.position))

    def _operation(self, atom: Atom) -> str:
        nodes, operands = self._nodes, [self._term(each) for each in atom.operands]
        if atom.operator in ("min", "max"):
            nodes.require(_INTEGER_EXTREMES, f"a bound needs the {atom.operator} of integers")
            return nodes.value(atom.operator.title(), *operands)
        nodes.require(_MOD, "a bound needs a division")
        a, b = operands
        if atom.operator == "%":
            return nodes.value("Mod", a, b)  # which has the divisor's sign, as in Python
        if any(span_of(each, self._scope.ranges)[0] < 0 for each in atom.operands):
            a = nodes.value("Sub", a, nodes.value("Mod", a, b))  # Div rounds towards 0
        return nodes.value("Div", a, b)
