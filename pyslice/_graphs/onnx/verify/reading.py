"""A pass over a model that makes a `Tensor` of each value.

One `Reader` reads both models, so a node that does what an earlier one did, to the same tensors,
has that one's results at no cost. A node that cannot be read as a map is opaque: its results are
new sources, unless it has a twin whose inputs are proved the same.
"""

from __future__ import annotations

import bisect
import contextlib
import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyslice._errors import SliceError
from pyslice._fusion.proofs.comparing import Difference
from pyslice._fusion.proofs.maps import Applied, Fill, Function, Map, Source
from pyslice._graphs.onnx import protos
from pyslice._graphs.onnx.interpret import folding, rules
from pyslice._graphs.onnx.interpret.facts import Fact, NodeFacts, PartialLengths, integers, is_small
from pyslice._graphs.onnx.interpret.lengths import is_manageable
from pyslice._graphs.onnx.resolver import Graph, Node, Value, constant_of
from pyslice._graphs.onnx.verify import moves, nodes
from pyslice._graphs.onnx.verify.nodes import Label, undecidable
from pyslice._graphs.onnx.verify.prover import Prover
from pyslice._graphs.onnx.verify.tensors import (
    MAX_SIZE,
    Certain,
    Tensor,
    cast_value,
    composed,
    dtype_of,
    evaluate,
    stated,
)
from pyslice._shapes.scope import hidden
from pyslice._terms.algebra import Condition, Polynomial, Ranges, all_of, conjuncts, is_defined

if TYPE_CHECKING:
    from onnx import TensorProto

_MAX_ROOTS = 4
_MAX_TRIES = 3  # of twins for a node that can do without one
_OLDEST_OPSET = 7  # before it, ONNX broadcast in another way
_LAST_PLAIN_TYPE = 16  # bfloat16. A cast to a later type, such as float8, has more attributes.
# The operands that change no element. Adding 0 is not among them, since it turns -0.0 into 0.0.
_NEUTRAL = {"Mul": ((0, 1), (1, 1)), "Div": ((1, 1),), "Sub": ((1, 0),)}
_IDEMPOTENT = ("Abs", "Ceil", "Floor", "Relu", "Round", "Sign")  # Twice is the same as once.
# With these codes, an error does not mean that a node is invalid.
_DOUBTS = ("unknown_value", "undecidable", "limit_exceeded", "unsupported_version")


class Call(NamedTuple):
    """What a node does, and to which tensors. Those that its subgraphs read come last."""

    label: Label
    inputs: tuple[Tensor | None, ...]
    draw: int = 0  # This tells apart the nodes that may be random.


class Need(NamedTuple):
    """A node runs only if `condition` holds. `known` is what holds if it is reached."""

    node: Node
    known: Condition
    condition: Condition


@dataclass
class Reading:
    """What a pass found. `tensors` has the values of the main graph, as far as it got."""

    tensors: dict[Value, Tensor] = field(default_factory=dict)
    needs: list[Need] = field(default_factory=list)
    opaque: list[Node] = field(default_factory=list)  # those without a twin
    suspects: list[Difference] = field(default_factory=list)  # where a near twin's inputs differ
    formulas: dict[Label, Node] = field(default_factory=dict)  # of the nodes that compute
    drawn: set[Call] = field(default_factory=set)  # No two random nodes may share one twin.
    failure: str = ""  # why the model runs on no input


def is_refusal(error: Exception) -> bool:
    return isinstance(error, SliceError) and error.code not in _DOUBTS


class Reader(Prover):
    """Reads `before` and then `after`. What the first needs to run is known of the second."""

    def __init__(self, ranges: Ranges) -> None:
        super().__init__(ranges)
        self.known = Certain(ranges, self.trace)
        self._numbers = itertools.count()
        self._results: dict[Call, list[Tensor]] = {}
        self._places: dict[Call, int] = {}  # of the calls that compute, which may be twins
        self._index: defaultdict[Hashable, list[Call]] = defaultdict(list)  # by label and root
        self._last_twin, self._first_new = -1, 0  # places; the new ones are the second model's
        self._same: dict[Tensor, Tensor] = {}
        self._reading, self._is_second = Reading(), False

    def source(self, key: Hashable, element_type: int, dims: PartialLengths | None) -> Tensor:
        """Return a tensor of which only the type and some lengths are known."""
        number, shape = next(self._numbers), None
        if dims is not None:
            known = [n if n is not None and is_manageable(n) else None for n in dims]
            shape = tuple(
                [hidden(f"{number}.{i}") if n is None else n for i, n in enumerate(known)]
            )
            self.known.note_lengths(shape)
        array = self.trace.make(Source(shape or (), number if key is None else key))
        return Tensor(array, element_type, Fact(element_type, shape), roots=(number,))

    def constant(self, tensor: TensorProto) -> Tensor:
        try:
            array = protos.array_of(tensor)
        except (LookupError, TypeError, ValueError):
            raise SliceError(f"the data of the tensor {tensor.name!r} is damaged") from None
        if array is None:
            raise undecidable(
                f"the tensor {tensor.name!r} lies in another file; pass the model's path"
            )
        return stated(self.trace, tensor.data_type, array)

    def read(self, graph: Graph, inputs: Mapping[str, Tensor]) -> Reading:
        """Read a model's main graph. An input that is not given has its default."""
        reading = self._reading = Reading()
        try:
            defaults = {tensor.name: tensor for tensor in graph.proto.initializer}
            for value in graph.inputs:
                if value.name not in inputs and value.name not in defaults:
                    raise SliceError(f"it needs the new input {value.name!r}")
                given = inputs.get(value.name) or self.constant(defaults[value.name])
                reading.tensors[value] = given
            self._graph(graph, reading.tensors)
        except SliceError as error:
            if not is_refusal(error):
                raise
            reading.failure = str(error)
        self._is_second, self._first_new = True, len(self._places)
        return reading

    def _graph(self, graph: Graph, tensors: dict[Value, Tensor]) -> list[Tensor]:
        for value in graph.values.values():
            if value.initializer is not None:
                tensors[value] = self.constant(value.initializer)
            elif (sparse := value.sparse_initializer) is not None:
                form = Label("", sparse.SerializeToString(), frozenset(), False)
                made = [self.source(None, sparse.values.data_type, sparse.dims)]
                (tensors[value],) = self._results.setdefault(Call(form, ()), made)
        for node in nodes.in_order(graph):
            try:
                results = self._node(node, tensors)
            except SliceError as error:
                if not is_refusal(error):
                    raise
                raise SliceError(f"node {node.label!r} ({node.op_type}) fails: {error}") from None
            if len(results) < len(node.outputs):
                raise SliceError(f"node {node.label!r} ({node.op_type}) has too many outputs")
            tensors.update(zip(node.outputs, results, strict=False))
        return [tensors[value] for value in graph.outputs]

    def _node(self, node: Node, tensors: dict[Value, Tensor]) -> list[Tensor]:
        found = [tensors[value] if value else None for value in node.inputs]
        inputs = [tensor and self._same.get(tensor, tensor) for tensor in found]
        if (body := node.called_body()) is not None:
            pairs = zip(body.inputs, inputs, strict=False)
            return self._graph(body, {value: tensor for value, tensor in pairs if tensor})
        if flaw := next(nodes.flaws(node, [x.element_type if x else 0 for x in inputs]), None):
            raise SliceError(flaw)
        if (constant := constant_of(node.proto)) is not None:
            return [self.constant(constant)]
        facts = rules.facts_of_node(node, [x.fact if x else None for x in inputs], self.known)
        if facts.op_type == "Identity" and inputs[0]:
            return [inputs[0]]
        if facts.op_type == "If":
            with contextlib.suppress(LookupError):
                (choice,) = integers(facts.lengths(0))
                branch = dict(node.subgraphs)["then_branch" if choice else "else_branch"]
                return self._graph(branch, tensors)
        while inputs and inputs[-1] is None:
            inputs.pop()
        call = Call(nodes.label_of(node), (*inputs, *[tensors[v] for v in nodes.captured(node)]))
        if call not in self._results:
            call = self._new_call(node, call, facts)
        if call in self._places:
            self._reading.formulas.setdefault(call.label, node)
            if self._places[call] < self._first_new:
                self._last_twin = self._places[call]
        if call.draw:
            self._reading.drawn.add(call)
        return self._results[call]

    def _new_call(self, node: Node, call: Call, facts: NodeFacts) -> Call:
        """Work out a node's results, and return the call under which they are kept."""
        trace, known, valid = self.trace, self.trace.known, self.valid
        trace.valid = True
        results = None
        try:
            results = self._as_maps(node, call, facts)
        except rules.RULE_FAILURES as error:
            if is_refusal(error):
                raise
            trace.known, trace.valid = known, True
        new = [c for c in conjuncts(trace.valid) if c not in self._long_facts]
        needs = Need(node, valid, all_of(*new))
        is_applied = facts.op_type in nodes.ELEMENTWISE and any(
            isinstance(x.map, Applied) and x not in call.inputs for x in results or ()
        )
        if results is None or (is_applied and self._is_second):
            trace.known, assumed = known, trace.known
            self.is_hasty = not self._is_second or bool(results or self._reading.opaque)
            twin, self.is_hasty = self._twin(call), False
            if twin is not None:
                return twin
            trace.known = assumed
        if call.label.may_be_random:
            call = call._replace(draw=len(self._places) + 1)
        if results is None or is_applied:
            self._places[call] = len(self._places)
            for root in _roots(call.inputs) or (None,):
                self._index[call.label, root].append(call)
        self._results[call] = results or self.opaque(node, call, facts)
        self.set_long_facts_aside(known)
        if needs.condition is not True:
            self._reading.needs.append(needs)
        return call

    def opaque(self, node: Node, call: Call, facts: NodeFacts) -> list[Tensor]:
        """Return the results of a node that is no map, and has no twin."""
        self._reading.opaque.append(node)
        count, known = len(node.outputs), self.trace.known
        pairs = zip(rules.types_of(facts, count), rules.output_shapes(facts, count), strict=True)
        if self._is_second:
            self.trace.known = known
        return [self.source(None, kind, dims) for kind, dims in pairs]

    def _candidates(self, call: Call) -> Iterator[Call]:
        """Yield the calls that may be twins, starting from the last one that was."""
        for root in _roots(call.inputs) or (None,):
            found = self._index.get((call.label, root), [])
            start = bisect.bisect(found, self._last_twin, key=self._places.__getitem__)
            yield from (found[(start + step) % len(found)] for step in range(len(found)))

    def _twin(self, call: Call) -> Call | None:
        """Return an earlier call with the same label, whose inputs are proved to be the same."""
        reading, given = self._reading, list(map(bool, call.inputs))
        others = (x for x in self._candidates(call) if not x.draw or x not in reading.drawn)
        for other in itertools.islice(others, _MAX_TRIES if self.is_hasty else None):
            if list(map(bool, other.inputs)) != given:
                continue
            pairs = [(a, b) for a, b in zip(other.inputs, call.inputs, strict=True) if a and b]
            for a, b in sorted(pairs, key=lambda pair: not pair[0].is_stated):
                if (found := self.differences(a, b)) is not None:
                    reading.suspects += [] if self.is_hasty else found
                    break
                self._same[b] = a
            else:
                return other
        return None

    def _as_maps(self, node: Node, call: Call, facts: NodeFacts) -> list[Tensor]:
        """Return a node's results as maps or as values, or else raise one of RULE_FAILURES."""
        kind, trace = facts.op_type, self.trace
        if facts.opset < _OLDEST_OPSET:
            raise LookupError
        maps = [x.map if x else None for x in call.inputs]
        move = moves.Move(trace, node, facts, maps, is_before=not self._is_second)
        types = rules.types_of(facts, len(node.outputs))
        if kind in moves.RULES:
            found = moves.RULES[kind](move)
            arrays = found if isinstance(found, list) else [found]
            return [self._moved(array, types[0], call) for array in arrays]
        result = None
        if kind in nodes.ELEMENTWISE:
            result = self._applied(move, call, types[0])
            fact = result.fact
        elif _may_fold(call, kind) and (dims := rules.output_shapes(facts, 1)[0]) is not None:
            fact = Fact(types[0], tuple(integers(dims)))
        else:
            raise LookupError
        with contextlib.suppress(*rules.RULE_FAILURES):
            fact = replace(folding.folded(facts, fact), has_no_zero=False)
        if fact.values is not None:
            is_float = dtype_of(fact.element_type).kind == "f"
            exact = int | np.floating if is_float else int | Polynomial
            if all(isinstance(item, exact) for item in fact.values.flat):
                trace.require(is_float or is_defined(*fact.values.flat))
                return [stated(trace, fact.element_type, fact.values)]
        if result is None or (kind in ("Div", "Mod") and not _can_always_divide(facts)):
            raise LookupError
        return [replace(result, fact=fact)]

    def _tensor(self, array: Map, element_type: int, call: Call) -> Tensor:
        array = composed(self.trace, array)
        if not all(map(is_manageable, array.shape)):
            raise LookupError
        self.known.note_lengths(array.shape)
        self.depth(array)
        fact = Fact(element_type, array.shape)
        return Tensor(array, element_type, fact, roots=_roots(call.inputs))

    def _moved(self, array: Map, element_type: int, call: Call) -> Tensor:
        """Return the tensor of a map. One that moves only stated tensors is folded."""
        inputs = [x for x in call.inputs if x]
        if all(x.is_stated for x in inputs):
            with contextlib.suppress(LookupError):
                sizes = [math.prod(integers(x.map.shape)) for x in inputs]
                if math.prod(integers(array.shape)) <= max(MAX_SIZE, sum(sizes)):
                    values = evaluate(array, dtype_of(element_type))
                    if values.dtype != object or is_small(values.shape):
                        return stated(self.trace, element_type, values)
        return self._tensor(array, element_type, call)

    def _applied(self, move: moves.Move, call: Call, element_type: int) -> Tensor:
        kind, types = move.call.op_type, tuple([x and x.element_type for x in call.inputs])
        places = [place for place, x in enumerate(call.inputs) if x]
        function = Function((call.label, types))
        if kind in ("Cast", "CastLike"):
            places, cast = [0], (move.call.fact(0).element_type, element_type)
            if all(cast) and cast[0] == cast[1]:
                return self._tensor(move.input(), element_type, call)
            if all(cast) and element_type <= _LAST_PLAIN_TYPE:
                function = Function(cast, functools.partial(cast_value, cast))
            elif kind == "CastLike":
                raise LookupError
        if kind == "Clip" and any(move.rank(place) for place in places[1:]):
            raise LookupError
        operands = moves.broadcast(move, list(map(move.input, places)))
        if kind in _IDEMPOTENT and isinstance(x := operands[0], Applied) and x.function == function:
            return self._tensor(x, element_type, call)
        for place, value in _NEUTRAL.get(kind, ()):
            if isinstance(other := operands[place], Fill) and other.value == value:
                return self._tensor(operands[1 - place], element_type, call)
        return self._tensor(self.trace.apply(function, operands), element_type, call)


def _roots(inputs: Sequence[Tensor | None]) -> tuple[int, ...]:
    roots = {root for x in inputs if x for root in x.roots}
    return tuple(sorted(roots, reverse=True)[:_MAX_ROOTS])


def _may_fold(call: Call, kind: str) -> bool:
    return kind in ("Shape", "Size") or (
        folding.has_fold(kind) and all(x.is_stated for x in call.inputs if x)
    )


def _can_always_divide(facts: NodeFacts) -> bool:
    """Return whether a division runs on any dividend, so that it may be done on other elements."""
    if dtype_of(facts.fact(0).element_type).kind not in "iu":
        return True
    return all(n is not None and facts.known.at_least(n, 1) for n in facts.lengths(1))
