"""The cases of a run. Each combination of a pattern's factors comes in three rounds.

The first two have the plainest form, on static and on named dims. They depend on no seed, so what
one whole run catches with them, every one does. In the third, the seed draws all that is left open.
A rule that moves a Slice past its neighbour often overlooks one of its arguments, so the graphs of
the first round that end in such a pair also come with each argument changed.
"""

import functools
import itertools
import random
from collections.abc import Iterator, Sequence

from pyslice.testing._passes.building import Builder, Span, Tensor
from pyslice.testing._passes.case import GraphCase
from pyslice.testing._passes.graphs import (
    INPUT,
    INT64_MAX,
    IR_VERSIONS,
    Constant,
    Form,
    Graph,
    Node,
    has_int32_form,
)
from pyslice.testing._passes.patterns import PATTERNS

EMPTY = "an empty tensor"
_OTHER_CLASSES = (
    *("static dims", "named dims", "unknown dims", "declared shapes", "undeclared shapes"),
    *(
        "initializers",
        "Constant nodes",
        "a shared constant",
        "int32 indices",
        "nodes without names",
    ),
    *(
        "omitted axes",
        "omitted steps",
        "a negative axis",
        "a negative bound",
        "a bound of INT64_MAX",
    ),
    *(
        "a step over 1",
        "a negative step",
        "an output that a node reads",
        "nodes around the pattern",
    ),
)
CLASSES = frozenset(
    [*PATTERNS, *_OTHER_CLASSES, *(f"opset {opset}" for opset in IR_VERSIONS), EMPTY]
)
_CHANGES = ("step", "axis", "more axes", "signs")


def draw_all(count: int | None, seed: int, has_empty: bool) -> list[GraphCase]:
    """Return the cases. The first few cover every edge class, and then the patterns take turns.

    Past the usual number, there are more rounds like the third.
    """
    rounds = (
        [case for case in _round(number, seed) if has_empty or EMPTY not in case.edges]
        for number in itertools.count()
    )
    usual = [case for cases in itertools.islice(rounds, 3) for case in cases]
    found = dict.fromkeys(_covering_first(usual))
    while len(found) < (count or 0):
        found |= dict.fromkeys(next(rounds))
    return list(found)[:count]


def _round(number: int, seed: int) -> Iterator[GraphCase]:
    for name, pattern in PATTERNS.items():
        changes = _CHANGES if number == 0 and pattern.has_neighbour else ()
        for factors, change in itertools.product(pattern.combinations, ("", *changes)):
            yield _case(number, seed, name, factors, change)


@functools.lru_cache(maxsize=2048)  # A suite that checks several passes draws each graph once.
def _case(number: int, seed: int, name: str, factors: Sequence[object], change: str) -> GraphCase:
    is_plain = number < 2
    rng = random.Random(f"{number} {'' if is_plain else seed} {name} {factors}")
    builder = Builder(rng, is_plain=is_plain, is_enclosed=number > 0 and rng.random() < 0.5)
    builder.counts_from_back = change == "signs"
    results = PATTERNS[name].build(builder, *factors)
    if change and builder.nodes[-1].op == "Slice":
        results = [_recut(builder, change)]
    if builder.is_enclosed:
        results = [builder.elementwise("Neg", result) for result in results]
    shape, outputs = builder.shapes[INPUT], tuple(str(each.operand) for each in results)
    named = tuple(range(len(shape))) if number == 1 else ()
    graph = Graph(shape, named, tuple(builder.nodes), outputs)
    graph = graph if is_plain else _varied(graph, rng)
    return GraphCase.of(graph, frozenset([name, *_edges(graph, builder)]))


def _recut(builder: Builder, change: str) -> Tensor:
    """Replace the last node, a Slice on one axis, by one that has the change."""
    assert builder.last_cut is not None
    x, taken = builder.last_cut
    ((axis, span),) = taken.items()
    other, length = builder.other_axis(x, axis), x.shape[axis]
    changed = {
        "step": {axis: span._replace(step=2 * span.step)},
        "axis": {other: span},
        "more axes": {axis: span, other: Span(0, 1)},
        "signs": {axis: span._replace(start=span.start - length)}
        if 0 <= span.start < length
        else taken,
    }
    del builder.shapes[builder.nodes.pop().outputs[0]]
    return builder.slice(x, changed[change])


def _varied(graph: Graph, rng: random.Random) -> Graph:
    """Return the graph in a drawn form, perhaps with dynamic dims and with one more output."""
    outputs, first = list(graph.outputs), max(node.first_opset for node in graph.nodes)
    inner = [name for node in graph.nodes for name in node.outputs if name not in outputs]
    if inner and rng.random() < 0.3:
        outputs.insert(rng.randint(0, len(outputs)), rng.choice(inner))
    share = rng.choice((0, 0, 0.5, 0.5, 1))
    dynamic = tuple(axis for axis in range(len(graph.shape)) if rng.random() < share)
    is_oldest = (
        first in IR_VERSIONS and rng.random() < 0.3
    )  # Few graphs can have the oldest of all.
    form = Form(
        opset=first if is_oldest else rng.choice([each for each in IR_VERSIONS if each >= first]),
        constants="initializers" if rng.random() < 0.5 else "Constant nodes",
        shares_constants=rng.random() < 0.5,
        bounds="int32" if rng.random() < 0.2 else "int64",
        declares_shapes=rng.random() < 0.6,
        names_nodes=rng.random() < 0.7,
        names_dims=rng.random() < 0.5,
    )
    return graph._replace(dynamic=dynamic, outputs=tuple(outputs), form=form)


def _edges(graph: Graph, builder: Builder) -> Iterator[str]:
    form, nodes = graph.form, graph.nodes
    yield f"opset {form.opset}"
    yield "declared shapes" if form.declares_shapes else "undeclared shapes"
    if not graph.dynamic:
        yield "static dims"
    else:
        yield "named dims" if form.names_dims else "unknown dims"
    constants = [x for node in nodes for x in node.inputs if isinstance(x, Constant)]
    if constants and form.opset > min(IR_VERSIONS):
        yield form.constants
        if form.shares_constants and len(set(constants)) < len(constants):
            yield "a shared constant"
        if form.bounds == "int32" and any(map(has_int32_form, nodes)):
            yield "int32 indices"
    if any(name in graph.outputs for node in nodes for name in node.reads):
        yield "an output that a node reads"
    if not form.names_nodes:
        yield "nodes without names"
    if builder.is_enclosed:
        yield "nodes around the pattern"
    if any(0 in shape for shape in builder.shapes.values()):
        yield EMPTY
    for node in nodes:
        yield from _slice_edges(node, form) if node.op == "Slice" else ()


def _slice_edges(node: Node, form: Form) -> Iterator[str]:
    lists = [x.values if isinstance(x, Constant) else () for x in node.inputs[1:]]
    starts, ends, axes, steps = *lists[:2], lists[2] if lists[2:] else (), node.steps
    holds = {
        "omitted axes": not axes,
        "omitted steps": not steps,
        "a negative axis": any(axis < 0 for axis in axes),
        "a negative bound": any(bound < 0 for bound in starts + ends),
        "a bound of INT64_MAX": INT64_MAX in starts + ends and form.bounds == "int64",
        "a step over 1": any(step > 1 for step in steps),
        "a negative step": any(step < 0 for step in steps),
    }
    return (name for name in holds if holds[name])


def _covering_first(cases: list[GraphCase]) -> Iterator[GraphCase]:
    """Yield cases that cover the edge classes, and then all, with each pattern's spread evenly."""
    rng = random.Random(0)
    queues = [[case for case in cases if name in case.edges] for name in PATTERNS]
    places: dict[GraphCase, float] = {}
    for queue in queues:
        rng.shuffle(queue)
        places |= {case: (place + 0.5) / len(queue) for place, case in enumerate(queue)}
    ordered, missing = sorted(places, key=places.__getitem__), set(CLASSES)
    while missing & (best := max(ordered, key=lambda case: len(missing & case.edges))).edges:
        missing -= best.edges
        yield best
    yield from ordered
