"""How a Loop or a Scan passes tensors to its body, and gathers what the body gives back."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from pyslice._graphs.onnx.interpret.facts import Fact, NodeFacts, OutputShapes, PartialLengths
from pyslice._graphs.onnx.interpret.rules import RULE_FAILURES
from pyslice._graphs.onnx.resolver import Graph, Value
from pyslice._terms.algebra import Term, names_in

_INT64, _BOOL = 7, 9


@dataclass(frozen=True)
class Loop:
    """A Loop or a Scan node, in one form."""

    body: Graph
    initial: Sequence[Fact]  # the carried tensors, before the first round
    leading: Sequence[Fact]  # the body's inputs before the carried ones: a counter and a condition
    trailing: Sequence[Fact]  # those after them: one element of each scanned input
    rounds: Term | None  # how often the body runs, if that is known
    always_runs: bool  # the body runs at least once
    output_axes: Sequence[int] = ()  # the other results are stacked on these, or else on axis 0

    @property
    def carried(self) -> list[Value]:
        """These are the inputs of the body that one round passes to the next."""
        return self.body.inputs[len(self.leading) :][: len(self.initial)]

    def body_inputs(self, carried: Sequence[Fact]) -> list[Fact]:
        return [*self.leading, *carried, *self.trailing]

    def split_results(self, results: Sequence[Fact]) -> tuple[Sequence[Fact], Sequence[Fact]]:
        """Return the carried tensors and the others. A Loop's first result is its condition."""
        rest = results[1:] if self.leading else results
        return rest[: len(self.initial)], rest[len(self.initial) :]

    def stacked(self, results: Sequence[Fact], varying: Set[str]) -> OutputShapes:
        """Return the dims of the gathered results. The names in `varying` last for one round.

        If the body never runs, onnxruntime makes these shapes up from what the file declares.
        """
        shapes: list[PartialLengths | None] = []
        for place, fact in enumerate(results):
            axis = self.output_axes[place] if place < len(self.output_axes) else 0
            if fact.shape is None or not self.always_runs:
                shapes.append(None)
                continue
            dims = [None if names_in(n) & varying else n for n in fact.shape]
            dims.insert(axis % (len(dims) + 1), self.rounds)
            shapes.append(dims)
        return shapes


def _is_at_least_one(call: NodeFacts, index: int) -> bool:
    """Return whether a Loop's count or condition lets the first round run."""
    if not call.has(index):
        return True
    values = call.fact(index).values
    (value,) = [None] if values is None else call.lengths(index)
    return value is not None and call.known.at_least(value, 1)


def _read_loop_node(call: NodeFacts, body: Graph) -> Loop:
    # onnxruntime gives the counter the rank that the body declares for it.
    counter = Fact(_INT64, (1,) if body.proto.input[0].type.tensor_type.shape.dim else ())
    initial = [fact or Fact() for fact in call.inputs[2:]]
    always_runs = _is_at_least_one(call, 0) and _is_at_least_one(call, 1)
    return Loop(body, initial, [counter, Fact(_BOOL)], [], None, always_runs)


def _read_scan_node(call: NodeFacts, body: Graph) -> Loop:
    count, get = call.attributes["num_scan_inputs"], call.attributes.get
    facts = [fact or Fact() for fact in call.inputs]
    if call.opset < 9 or not 1 <= count <= len(facts):  # opset 8 had a batch axis
        raise LookupError
    elements, rounds = [], None
    for fact, axis in zip(facts[-count:], get("scan_input_axes") or [0] * count, strict=True):
        if fact.shape is None:
            elements.append(Fact(fact.element_type))
            continue
        dims = list(fact.shape)
        rounds = dims.pop(axis)
        elements.append(Fact(fact.element_type, tuple(dims)))
    always_runs = rounds is not None and call.known.is_filled(rounds)
    return Loop(
        body, facts[:-count], [], elements, rounds, always_runs, get("scan_output_axes", ())
    )


def read_loop(call: NodeFacts, body: Graph) -> Loop | None:
    """Return the node as a Loop, or None unless it is a Loop or a Scan that fits this body."""
    try:
        read = {"Loop": _read_loop_node, "Scan": _read_scan_node}[call.op_type]
        loop = read(call, body)
    except RULE_FAILURES:
        return None
    takes_all = len(body.inputs) == len(loop.body_inputs(loop.initial))
    returns_all = len(body.outputs) >= len(loop.initial) + (1 if loop.leading else 0)
    return loop if takes_all and returns_all else None
