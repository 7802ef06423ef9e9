"""The least and the greatest element of a tensor of indices, such as the positions of tokens.

The walk follows elements only in small tensors of a fixed size. A Range of `seq` positions is not
one, yet its last element decides whether a Gather from a table fails.
"""

from __future__ import annotations

import enum
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from pyslice._graphs.onnx.audit.needs.stating import certain
from pyslice._graphs.onnx.interpret.facts import Element, Fact, NodeFacts, as_length, integers
from pyslice._graphs.onnx.interpret.precision import DTYPES
from pyslice._graphs.onnx.protos import array_of
from pyslice._graphs.onnx.resolver import Node, Value
from pyslice._graphs.onnx.widths import whole_numbers
from pyslice._terms.algebra import Term, at_least, floor_divide, maximum, minimum

_DEEPEST = 40  # nodes between the indices and their source
_MOST_TERMS = 16  # that are compared with each other


class Extent(NamedTuple):
    """Two terms between which the elements of a tensor lie, unless it is empty."""

    low: Term
    high: Term
    is_tight: bool = True  # both are among the elements
    columns: tuple[Indices, ...] = ()  # the same of each place on the last axis, for GatherND
    is_run: bool = False  # they rise one by one along an axis, and are alike along the others


class Source(enum.Enum):
    """Where elements come from whose extent is not known."""

    DATA = enum.auto()  # they are the caller's, as token ids are, or were found in a tensor
    UNKNOWN = enum.auto()  # they may grow with the dims


Indices: TypeAlias = Extent | Source

_REARRANGING = frozenset(
    {"Expand", "Flatten", "Identity", "Reshape", "Squeeze", "Tile", "Transpose", "Unsqueeze"}
)
_SELECTING = frozenset({"Compress", "Gather", "GatherElements", "GatherND", "Slice", "Split"})
_FINDING = frozenset({"ArgMax", "ArgMin", "Multinomial", "NonMaxSuppression", "NonZero", "TopK"})
_COUNTING = frozenset({"CumSum", "Range", "ReduceSum", "Shape", "Size"})


class Positions:
    """The nodes that the walk has met, from which an extent is worked out when it is wanted.

    With `is_unpadded` the extents are those on an input without padding, whose mask is all ones.
    """

    def __init__(self, *, is_unpadded: bool = False) -> None:
        self._is_unpadded = is_unpadded
        self._makers: dict[Value, tuple[Node, NodeFacts]] = {}
        self._found: dict[Value, Indices] = {}

    def meet(self, node: Node, call: NodeFacts) -> None:
        for value in node.outputs:
            self._makers[value] = node, call
            self._found.pop(value, None)  # a loop's body is walked several times

    def of(self, value: Value | None, fact: Fact | None, depth: int = 0) -> Indices:
        if value is None or fact is None or depth > _DEEPEST:
            return Source.UNKNOWN
        if value not in self._makers:
            return self._work_out(value, fact, depth)
        if value not in self._found:
            self._found[value] = self._work_out(value, fact, depth)
        return self._found[value]

    def _work_out(self, value: Value, fact: Fact, depth: int) -> Indices:
        if (stated := _of_elements(value, fact)) is not None:
            return stated
        if value not in self._makers:
            if self._is_unpadded and value.model_input is not None and "mask" in value.name.lower():
                return Extent(1, 1)
            is_given = value.model_input is not None or value.initializer is not None
            return Source.DATA if is_given else Source.UNKNOWN
        node, call = self._makers[value]

        def operand(index: int) -> Indices:
            return self.of(node.inputs[index], call.inputs[index], depth + 1)

        found = self._is_unpadded and _without_padding(call, operand)
        found = found or _of_result(call, operand)
        if isinstance(found, Source) or fact.element_type not in DTYPES:
            return found if found is Source.DATA else Source.UNKNOWN
        if DTYPES[fact.element_type].kind == "b":
            return found if found[:2] in ((0, 0), (1, 1)) else Extent(0, 1, is_tight=False)
        numbers = whole_numbers(DTYPES[fact.element_type])
        is_exact = all(call.known.confines(end, numbers) for end in found[:2])
        return found if is_exact else Source.UNKNOWN


def _of_elements(value: Value, fact: Fact) -> Extent | None:
    """Return the extent of a tensor whose elements are known, or of a large constant."""
    if fact.values is not None:
        array = fact.values
    elif (tensor := value.constant()) is not None and tensor.data_type in (6, 7):  # int32, int64
        if (stored := array_of(tensor)) is None:
            return None
        array = stored
    else:
        return None

    def extent(items: Sequence[Element]) -> Extent | None:
        terms = [term for item in set(items) if (term := as_length(item)) is not None]
        numbers = [term for term in terms if isinstance(term, int)]
        others = [term for term in terms if not isinstance(term, int)]
        if not terms or len(terms) < len(set(items)) or len(others) > _MOST_TERMS:
            return None
        ends: list[Term] = [*others, *([min(numbers), max(numbers)] if numbers else [])]
        return Extent(minimum(*ends), maximum(*ends))

    whole = extent(items := array.ravel().tolist())
    if whole and array.size in array.shape and items == [whole.low + k for k in range(array.size)]:
        whole = whole._replace(is_run=True)
    if whole is None or not array.ndim or array.shape[-1] > _MOST_TERMS:
        return whole
    columns = [extent(array[..., k].ravel().tolist()) for k in range(array.shape[-1])]
    return whole._replace(columns=tuple([each or Source.UNKNOWN for each in columns]))


def _sole_value(indices: Indices) -> int | None:
    """Return the number that all the elements are, if there is one."""
    if isinstance(indices, Extent) and isinstance(indices.low, int) and indices.low == indices.high:
        return indices.low
    return None


def _without_padding(call: NodeFacts, operand: Callable[[int], Indices]) -> Indices | None:
    """Follow the ops with which a mask is made and used. No token is taken to be the padding."""
    if call.op_type not in ("Equal", "Not", "Where"):
        return None
    first = _sole_value(operand(0))
    if call.op_type == "Where":
        return None if first is None else operand(1 if first else 2)
    second = _sole_value(operand(1)) if call.op_type == "Equal" else 0
    if second is None or (first is None and operand(0) is not Source.DATA):
        return None
    return Extent(int(first == second), int(first == second))


def _of_result(call: NodeFacts, operand: Callable[[int], Indices]) -> Indices:
    kind = call.op_type
    if kind in _FINDING:
        return Source.DATA
    if kind in _REARRANGING or kind in _SELECTING or kind == "Cast":
        first = operand(0)
        if isinstance(first, Source) or kind in ("Cast", "Identity"):
            return first
        if kind == "Slice" and first.is_run and (part := _part_of_run(call, first)):
            return part
        is_tight = first.is_tight and (kind not in _SELECTING or first.low == first.high)
        is_run = first.is_run and kind in ("Expand", "Squeeze", "Unsqueeze")
        return Extent(first.low, first.high, is_tight, is_run=is_run)
    if kind == "CumSum" and _sole_value(operand(0)) == 1 and not any(call.attributes.values()):
        return Extent(1, call.shape(0)[integers(call.lengths(1))[0]], is_run=True)
    if kind == "ConstantOfShape":
        tensor = call.attributes.get("value")
        fill = None if tensor is None else array_of(tensor)
        number = 0 if fill is None else int(fill.flat[0])
        return Extent(number, number) if fill is None or fill.flat[0] == number else Source.DATA
    if kind == "Range":
        return _of_range(call)
    if not kind or kind in _COUNTING:
        return Source.UNKNOWN
    places = [index for index in range(len(call.inputs)) if call.has(index)]
    operands = [operand(index) for index in (places[1:] if kind == "Where" else places)]
    extents = [each for each in operands if isinstance(each, Extent)]
    if kind == "Clip" and len(places) == 3 and extents[-2:] == operands[1:]:
        limits = Extent(extents[-2].low, extents[-1].high, is_tight=False)
        if len(extents) == 2:
            return limits
        floored = _combined(call, "Max", extents[0], extents[1]) or limits
        return _combined(call, "Min", floored, extents[2]) or limits
    if kind == "Concat" and _is_stack(call):
        whole = _union(extents) if extents == operands else Extent(0, 0)
        return whole._replace(is_tight=False, columns=tuple(operands))
    if extents and extents == operands:
        if kind in ("Concat", "Where"):
            return _union(extents)
        if kind == "Neg":
            return Extent(-extents[0].high, -extents[0].low, extents[0].is_tight)
        if len(extents) == 2 and (found := _combined(call, kind, *extents)):
            return found
        return Source.UNKNOWN
    is_fixed = all(isinstance(end, int) for each in extents for end in each[:2])
    return Source.DATA if is_fixed and Source.UNKNOWN not in operands else Source.UNKNOWN


def _of_range(call: NodeFacts) -> Indices:
    (start,), (limit,), (step,) = map(call.lengths, range(3))
    if start is None or limit is None or not isinstance(step, int):
        return Source.UNKNOWN
    last = start + step * floor_divide(limit - start - (1 if step > 0 else -1), step)
    return Extent(start, last, is_run=step == 1) if step > 0 else Extent(last, start)


def _part_of_run(call: NodeFacts, run: Extent) -> Extent | None:
    """Return the extent of a Slice of rising positions, if it cuts only their axis."""
    shape, count = call.shape(0), run.high - run.low + 1
    axes = integers(call.lengths(3)) if call.has(3) else [0]
    is_plain = len(call.lengths(1)) == 1 and (not call.has(4) or call.lengths(4) == [1])
    if not is_plain or shape.count(count) != 1 or shape[axes[0]] != count:
        return None
    first, end = (
        call.known.choose(at_least(bound, 0), minimum(bound, count), maximum(bound + count, 0))
        for bound in certain([*call.lengths(1), *call.lengths(2)])
    )
    return Extent(run.low + first, run.low + end - 1, is_run=True)


def _is_stack(call: NodeFacts) -> bool:
    """Return whether a Concat puts one element of each input on the last axis."""
    shapes = [call.shape(index) for index in range(len(call.inputs))]
    is_last = call.attributes["axis"] in (-1, len(shapes[0]) - 1)
    return is_last and all(shape[-1] == 1 for shape in shapes)


def _union(extents: Sequence[Extent]) -> Extent:
    lows, highs = [each.low for each in extents], [each.high for each in extents]
    return Extent(minimum(*lows), maximum(*highs), is_tight=False)


def _combined(call: NodeFacts, kind: str, a: Extent, b: Extent) -> Extent | None:
    """Return the extent of an elementwise op. It is tight if every pair of elements meets."""
    known = call.known
    axes = zip(call.shape(0)[::-1], call.shape(1)[::-1], strict=False)
    all_meet = a.low == a.high or b.low == b.high or all(1 in pair for pair in axes)
    is_tight = a.is_tight and b.is_tight and all_meet
    if kind == "Add":
        low, high = a.low + b.low, a.high + b.high
    elif kind == "Sub":
        low, high = a.low - b.high, a.high - b.low
    elif kind in ("Min", "Max"):
        pick = minimum if kind == "Min" else maximum
        low, high = pick(a.low, b.low), pick(a.high, b.high)
    elif kind == "Mul":
        corners = [x * y for x, y in itertools.product(a[:2], b[:2])]
        is_positive = known.at_least(a.low, 0) and known.at_least(b.low, 0)
        low, high = corners[::3] if is_positive else (minimum(*corners), maximum(*corners))
    elif kind == "Mod" and known.at_least(b.low, 1) and not call.attributes.get("fmod"):
        return Extent(0, b.high - 1, is_tight=False)
    elif kind == "Div" and DTYPES[call.fact(0).element_type].kind != "f":
        if not (known.at_least(a.low, 0) and known.at_least(b.low, 1)):
            return None
        low, high = floor_divide(a.low, b.high), floor_divide(a.high, b.low)
    else:
        return None
    is_shift = kind in ("Add", "Sub") or (kind == "Mul" and b.low == 1)
    is_run = is_shift and a.is_run and b.low == b.high
    return Extent(known.short(low), known.short(high), is_tight, is_run=is_run)
