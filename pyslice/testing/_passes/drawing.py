"""The cases of a run: each pattern's combinations, in a plain form and in one that the seed draws.

The plain cases depend on no seed, so what one whole run catches with them, every one does.
"""

import itertools
import random
from collections.abc import Iterator

from pyslice.testing._passes.building import Builder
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
    *("initializers", "Constant nodes", "a shared constant", "int32 indices"),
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


def draw_all(count: int | None, seed: int, has_empty: bool) -> list[GraphCase]:
    """Return the cases. The first few cover every edge class, and then the patterns take turns.

    Past the usual number, there are more rounds of drawn forms.
    """
    found: dict[GraphCase, None] = {}
    for number in itertools.count():
        if number > 1 and len(found) >= (count or 0):
            break
        cases = _round("plain" if number == 0 else f"{seed} {number}", is_plain=number == 0)
        found |= dict.fromkeys(case for case in cases if has_empty or EMPTY not in case.edges)
        if number == 1:
            found = dict.fromkeys(_covering_first(list(found)))
    return list(found)[:count]


def _round(key: str, *, is_plain: bool) -> Iterator[GraphCase]:
    for name, pattern in PATTERNS.items():
        for factors in pattern.combinations:
            builder = Builder(random.Random(f"{key} {name} {factors}"), is_plain=is_plain)
            results = pattern.build(builder, *factors)
            if builder.is_enclosed:  # Some rules leave the node that makes an output alone.
                results = [builder.elementwise("Neg", result) for result in results]
            graph = _finished(builder, [str(result.operand) for result in results])
            yield GraphCase.of(graph, frozenset([name, *_edges(graph, builder)]))


def _finished(builder: Builder, outputs: list[str]) -> Graph:
    rng, shape, nodes = builder.rng, builder.shapes[INPUT], tuple(builder.nodes)
    first = max(node.first_opset for node in nodes)
    opsets = [opset for opset in IR_VERSIONS if opset >= first]
    if builder.is_plain:
        return Graph(shape, (), nodes, tuple(outputs))
    inner = [name for node in nodes for name in node.outputs if name not in outputs]
    if inner and rng.random() < 0.25:
        outputs.insert(rng.randint(0, len(outputs)), rng.choice(inner))
    share = rng.choice((0, 0.5, 0.5, 1, 1, 1))
    dynamic = tuple(axis for axis in range(len(shape)) if rng.random() < share)
    form = Form(
        opset=opsets[0]
        if opsets[0] == min(IR_VERSIONS) and rng.random() < 0.5
        else rng.choice(opsets),
        constants=builder.usually("initializers", "Constant nodes"),
        shares_constants=rng.random() < 0.5,
        bounds="int32" if rng.random() < 0.15 else "int64",
        declares_shapes=rng.random() < 0.7,
        names_dims=rng.random() < 0.75,
    )
    return Graph(shape, dynamic, nodes, tuple(outputs), form)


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
