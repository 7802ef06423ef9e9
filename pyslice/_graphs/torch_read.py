"""From a node of a `torch.export` or FX graph to an op."""

from __future__ import annotations

import operator
from typing import Any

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
_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "floordiv": "//", "mod": "%"}
_OPERATORS |= {"sym_min": "min", "sym_max": "max", "min": "min", "max": "max"}
_MOST_DEPTH = 64


def _name_of(node: Any) -> str:
    """Without ATen's overload: "slice" for `aten.slice.Tensor`."""
    name = node.target if isinstance(node.target, str) else getattr(node.target, "__name__", "")
    return str(name).split(".")[0]


def _is_size(node: Any) -> bool:
    """Whether a node without a sample's value is a tensor's shape, or one of its lengths."""
    if not is_instance(node, "torch.fx", "Node"):
        return False
    if node.target is operator.getitem:
        return _is_size(node.args[0])
    return node.target == "size" or (node.target is getattr and node.args[1] == "shape")


class _Reader:
    """It follows the graph's arithmetic, since a SymInt's is simplified for lengths from 2 on."""

    def __init__(self) -> None:
        self._done: dict[Any, Any] = {}

    def value(self, given: Any, depth: int = 0) -> Any:
        if isinstance(given, slice):
            step = self.value(given.step)
            step = UNKNOWN if isinstance(step, Polynomial) else step
            return slice(self.value(given.start), self.value(given.stop), step)
        if isinstance(given, list | tuple):
            return tuple([self.value(item) for item in given])
        if is_instance(given, "torch", "SymInt"):
            term = term_of_symbol(given)
            return UNKNOWN if term is None else term
        if not is_instance(given, "torch.fx", "Node"):
            return given
        if given not in self._done:
            self._done[given] = self._of_node(given, depth)
        return self._done[given]

    def _of_node(self, node: Any, depth: int) -> Any:
        name, sample = _name_of(node), _sample_of(node)
        if node.op == "call_function" and name in (*_OPERATORS, "neg") and depth < _MOST_DEPTH:
            terms = [self.value(each, depth + 1) for each in node.args]
            terms[:0] = [0] * (name == "neg")
            if len(terms) == 2 and all(isinstance(each, int | Polynomial) for each in terms):
                try:
                    return OPERATIONS[_OPERATORS.get(name, "-")](*terms)
                except ArithmeticError:
                    return UNKNOWN
        if sample is not None:
            is_integer = isinstance(sample, int) or is_instance(sample, "torch", "SymInt")
            return self.value(sample) if is_integer else UNKNOWN
        return named(node.name) if node.op == "placeholder" or _is_size(node) else UNKNOWN


def _sample_of(node: Any) -> Any:
    return node.meta.get("val", node.meta.get("example_value"))


def _subscript(node: Any) -> Op:
    subject, given = node.args
    entries = given if isinstance(given, tuple) else (given,)
    is_list = isinstance(_sample_of(subject), list | tuple) or _name_of(subject) in _SPLITS
    if is_list or _is_size(subject):
        raise SliceError(f"node {node.name!r} takes an item of a list, and does not slice a tensor")
    for place, entry in enumerate(entries):
        if is_instance(entry, "torch.fx", "Node"):
            sample = _sample_of(entry)
            if is_instance(sample, "torch", "Tensor") or (
                sample is None and entry.op == "placeholder"
            ):
                raise SliceError(
                    f"node {node.name!r}: index[{place}] may be a tensor, which is no basic index"
                )
    return index[_Reader().value(entries)]


_SPLITS = {name for name, op in _OPS.items() if op._is_split}


def from_node(node: Any) -> Op:
    """The op of a node of a `torch.export` or FX graph that slices, splits, squeezes or flips.

    A `SymInt` in a bound becomes an expression in PyTorch's names for the lengths, such as `s0`.
    One that cannot be written so, or may be negative, is `pyslice.UNKNOWN`.
    """
    if not is_instance(node, "torch.fx", "Node"):
        raise TypeError(f"node must be a torch.fx.Node, not {type(node).__name__}")
    if node.target is operator.getitem:
        return _subscript(node)
    name = _name_of(node).removeprefix("unsafe_").removesuffix("_copy")
    is_torch = node.op == "call_method" or str(getattr(node.target, "__module__", "")).startswith(
        "torch"
    )
    if name not in _OPS or not is_torch:
        raise SliceError(f"node {node.name!r} is a {name or node.op}, not one of {', '.join(_OPS)}")
    constructor, reader = _OPS[name], _Reader()
    names = [param.name for param in list_params(constructor)]
    given = list(node.args[1:])
    if name == "flip" and not any(isinstance(each, list | tuple) for each in given) and given:
        given = [given]
    args = dict(zip(names, given, strict=False))
    for key, value in node.kwargs.items():
        if key not in ("input", "tensor"):
            args[names[0] if key in _FIRST_ARGUMENT else key] = value
    values = {key: reader.value(value) for key, value in args.items()}
    return make_op(constructor, values, {})
