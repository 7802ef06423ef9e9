"""From a node of a `torch.export` or FX graph to an op."""

from __future__ import annotations

import operator
import sys
from numbers import Integral
from typing import Any

from pyslice._graphs.torch.nodes import (
    aten_name,
    is_length,
    is_node,
    is_tensor,
    sample_of,
)
from pyslice._index import index
from pyslice._loaded import is_instance
from pyslice._pyslice import UNKNOWN, Op, SliceError, constructors, list_params
from pyslice._shapes.reading import make_op
from pyslice._terms.algebra import OPERATIONS, Polynomial, named
from pyslice._terms.symints import term_of_symbol

# By the name of an ATen op, a function or a method.
_OPS = {
    **{name.lower(): op for name, op in constructors["torch"].items()},
    "tensor_split": constructors["torch"]["TensorSplit"],
    "split_with_sizes": constructors["torch"]["Split"],
}
_FIRST_ARGUMENT = ("split_size", "split_sizes", "sections", "indices", "tensor_indices_or_sections")
_SUBJECT = ("input", "tensor", "self", "x", "a", "x1")  # PyTorch also takes NumPy's names
_OPERATORS = {
    operator.add: "+",
    operator.sub: "-",
    operator.neg: "-",
    operator.mul: "*",
    operator.floordiv: "//",
    operator.mod: "%",
    min: "min",
    max: "max",
}
_MOST_DEPTH = 64


class _Reader:
    """It follows the graph's arithmetic, since a SymInt's is simplified for lengths from 2 on."""

    def __init__(self, node: Any) -> None:
        torch = sys.modules["torch"]
        self._operators: dict[Any, str] = _OPERATORS | {torch.sym_min: "min", torch.sym_max: "max"}
        self._node = node
        self._done: dict[Any, Any] = {}

    def value(self, given: Any) -> Any:
        if isinstance(given, slice):
            step = self.value(given.step)
            step = UNKNOWN if isinstance(step, Polynomial) else step
            return slice(self.value(given.start), self.value(given.stop), step)
        if isinstance(given, list | tuple):
            return tuple([self.value(item) for item in given])
        if given is None or given is Ellipsis:
            return given
        if (integer := self.integer(given)) is not None:
            return integer
        if is_node(given):
            return UNKNOWN
        raise SliceError(
            f"node {self._node.name!r} has the argument {given!r}, which is no integer"
        )

    def integer(self, given: Any, depth: int = 0) -> Any:
        """A number, a term or UNKNOWN; or None if `given` may be anything but an integer."""
        if is_instance(given, "torch", "SymInt"):
            term = term_of_symbol(given)
            return UNKNOWN if term is None else term
        if not is_node(given):
            is_integer = isinstance(given, Integral) and not isinstance(given, bool)
            return int(given) if is_integer else None
        if given not in self._done:
            self._done[given] = self._of_node(given, depth)
        return self._done[given]

    def _of_node(self, node: Any, depth: int) -> Any:
        symbol = self._operators.get(node.target)
        if symbol is not None and depth < _MOST_DEPTH:
            operands = (0, *node.args) if node.target is operator.neg else node.args
            terms = [self.integer(each, depth + 1) for each in operands]
            if len(terms) == 2 and all(isinstance(each, int | Polynomial) for each in terms):
                try:
                    return OPERATIONS[symbol](*terms)
                except ArithmeticError:
                    return UNKNOWN
        if (sample := sample_of(node)) is not None:
            return self.integer(sample)
        if is_length(node):
            return named(node.name)
        return UNKNOWN if node.op == "placeholder" and node.type in (int, "int") else None


def _subscript(node: Any) -> Op:
    subject, given = node.args
    entries = given if isinstance(given, tuple) else (given,)
    reader = _Reader(node)
    slices_tensor = is_tensor(subject)
    if slices_tensor is False:
        raise SliceError(f"node {node.name!r} takes an item of a list, and does not slice a tensor")
    if slices_tensor is None and not (isinstance(given, tuple) or given in (None, Ellipsis)):
        raise SliceError(
            f"node {node.name!r} may take an item of a list, since {subject.name!r} has no sample "
            "value; torch.fx.passes.shape_prop.ShapeProp records what it is"
        )
    for place, entry in enumerate(entries):
        if isinstance(entry, list | tuple) or (is_node(entry) and reader.integer(entry) is None):
            raise SliceError(
                f"node {node.name!r}: index[{place}] may be a tensor or a list, which is no basic "
                "index"
            )
    return index[reader.value(entries)]


def _arguments(node: Any, name: str) -> dict[str, Any]:
    """By the names that the dialect has for them."""
    reader = _Reader(node)
    names = [param.name for param in list_params(_OPS[name])]
    given = list(node.args[1:])
    if name in ("flip", "squeeze") and (given[1:] or (given and name == "flip")):
        # A method takes its dims one by one too.
        given = [given] if given[1:] or reader.integer(given[0]) is not None else given
    args = dict(zip(names, given, strict=False))
    for key, value in node.kwargs.items():
        if key not in _SUBJECT:
            args[names[0] if key in _FIRST_ARGUMENT else "dim" if key == "axis" else key] = value
    if len(given) > len(names) or not set(args) <= set(names):
        raise SliceError(f"node {node.name!r} has other arguments than {', '.join(names)}")
    return {key: reader.value(value) for key, value in args.items()}


def from_node(node: Any) -> Op:
    """The op of a node of a `torch.export` or FX graph that slices, splits, squeezes or flips.

    A `SymInt` in a bound becomes an expression in PyTorch's names for the lengths, such as `s0`.
    One that cannot be written so, or may be negative, is `pyslice.UNKNOWN`.
    """
    if not is_node(node):
        raise TypeError(f"node must be a torch.fx.Node, not {type(node).__name__}")
    if node.target is operator.getitem:
        return _subscript(node)
    name = (aten_name(node) or "").removeprefix("unsafe_").removesuffix("_copy")
    if name not in _OPS:
        kind = name or (node.target if node.op == "call_function" else node.op)
        raise SliceError(f"node {node.name!r} is a {kind}, not one of {', '.join(_OPS)}")
    if node.args and is_tensor(node.args[0]) is False:
        raise SliceError(f"node {node.name!r} is a {name} of something that is no tensor")
    return make_op(_OPS[name], _arguments(node, name), {})
