"""The graphs that are a little smaller than a given one. Not all of them are valid."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from pyslice._chains import Shape
from pyslice._errors import SliceError
from pyslice._graphs.onnx.protos import import_onnx
from pyslice.testing._passes.case import GraphCase
from pyslice.testing._passes.graphs import (
    INPUT,
    INT32_MAX,
    Constant,
    Form,
    Graph,
    Node,
    Operand,
    vector,
)

_Item = TypeVar("_Item")

_PLACES_OF_BOUNDS = {"Slice": (1, 2, 4), "Split": (1,), "Pad": (1,), "Gather": (1,), "Expand": (1,)}
_FLOAT = 1  # This is the number of float32 among ONNX's element types.
_OTHER_LENGTHS = (1, 2, 3, 8)  # A dynamic dim is tried as each of these, and as its own length.


def simpler(graph: Graph) -> Iterator[Graph]:
    """Yield the graph in its plainest form, and then with fewer nodes or without its steps."""
    yield graph._replace(dynamic=(), form=Form())
    yield graph._replace(form=Form())
    yield from _fewer_nodes(graph)
    for place, node in enumerate(graph.nodes):
        if set(node.steps) - {1}:
            zeros, ones = (0,) * len(node.steps), (1,) * len(node.steps)
            yield (unit := with_values(graph, place, 4, ones))
            yield with_values(with_values(unit, place, 1, zeros), place, 2, ones)


def smaller(graph: Graph) -> Iterator[Graph]:
    """Yield the graph with one thing less, of any kind: nodes, form, axes, lengths or bounds."""
    yield from _fewer_nodes(graph)
    yield from _plainer(graph)
    yield from _fewer_axes(graph)
    yield from _smaller_numbers(graph)


def is_valid(case: GraphCase) -> bool:
    """Return whether a graph runs on its shape, and means the same in every runtime."""
    graph, onnx = case.graph, import_onnx()
    if INPUT in graph.outputs or len(set(graph.outputs)) < len(graph.outputs):
        return False
    try:
        tensors = graph.tensors()
        onnx.checker.check_model(case.model())
    except (
        SliceError,
        LookupError,
        onnx.checker.ValidationError,
        onnx.shape_inference.InferenceError,
    ):
        return False
    return not any(_is_disputed(node, tensors) for node in graph.nodes)


def _is_disputed(node: Node, tensors: Mapping[str, tuple[int, Shape]]) -> bool:
    """Return whether a Slice steps backwards from before its axis, where runtimes disagree."""
    if not node.steps:
        return False
    x, *lists = node.inputs
    shape = tensors[x][1] if isinstance(x, str) else x.shape
    starts, _, axes, steps = (each.values if isinstance(each, Constant) else () for each in lists)
    taken = zip(starts, axes or range(len(starts)), steps, strict=False)
    return any(step < 0 and start < -max(shape[axis], 1) for start, axis, step in taken)


def _with_node(graph: Graph, place: int, node: Node) -> Graph:
    return graph._replace(nodes=_changed(graph.nodes, place, node)).pruned()


def _with_inputs(graph: Graph, place: int, inputs: Iterable[Operand]) -> Graph:
    return _with_node(graph, place, graph.nodes[place]._replace(inputs=tuple(inputs)))


def _replaced(graph: Graph, old: str, new: str) -> Graph:
    """Return the graph in which whatever read one tensor reads another."""
    nodes = (
        node._replace(inputs=tuple(new if each == old else each for each in node.inputs))
        for node in graph.nodes
    )
    outputs = dict.fromkeys(new if name == old else name for name in graph.outputs)
    return graph._replace(nodes=tuple(nodes), outputs=tuple(outputs)).pruned()


def _fewer_nodes(graph: Graph) -> Iterator[Graph]:
    """Yield the graph without an output, without a node, or without all before a node."""
    for name in graph.outputs if graph.outputs[1:] else ():
        yield graph._replace(outputs=tuple(each for each in graph.outputs if each != name)).pruned()
    for node in reversed(graph.nodes):
        for name in node.outputs:
            yield from (_replaced(graph, name, read) for read in node.reads)
            if name in graph.outputs and node.reads[1:]:
                others = [each for each in graph.outputs if each != name]
                yield graph._replace(outputs=(*others, *node.reads)).pruned()
    for name, (kind, shape) in graph.tensors().items():
        if kind == _FLOAT and name != INPUT and any(name in node.reads for node in graph.nodes):
            dynamic = tuple(range(len(shape))) if graph.dynamic else ()
            yield _replaced(graph, name, INPUT)._replace(shape=shape, dynamic=dynamic)
    for place, node in enumerate(graph.nodes):
        for left_out in range(len(node.inputs)) if node.op == "Concat" and node.inputs[2:] else ():
            yield _with_inputs(graph, place, _without(node.inputs, left_out))
        # A rule may need a neighbour, whatever that is.
        if node.op != "Neg" and node.reads and len(node.outputs) == 1 and graph.nodes[1:]:
            yield _with_node(graph, place, Node("Neg", (node.reads[0],), node.outputs))


def _without(items: tuple[_Item, ...], place: int) -> tuple[_Item, ...]:
    return items[:place] + items[place + 1 :]


def _changed(items: tuple[_Item, ...], place: int, item: _Item) -> tuple[_Item, ...]:
    return (*items[:place], item, *items[place + 1 :])


def _plainer(graph: Graph) -> Iterator[Graph]:
    """Yield the graph with one dim made static, or with one choice of its form made plainer."""
    for axis in graph.dynamic:
        dynamic = tuple(each for each in graph.dynamic if each != axis)
        for length in (graph.shape[axis], *_OTHER_LENGTHS):
            yield graph._replace(dynamic=dynamic, shape=_changed(graph.shape, axis, length))
    shortest = Form(declares_shapes=False)._asdict()
    for name, value in shortest.items():
        yield graph._replace(form=graph.form._replace(**{name: value}))


def _fewer_axes(graph: Graph) -> Iterator[Graph]:
    """Yield the graph without one axis of its input, or of one of its slices."""
    rank = len(graph.shape)
    for axis in range(rank) if rank > 1 else ():
        dynamic = tuple(each - (each > axis) for each in graph.dynamic if each != axis)
        nodes = tuple(_renumbered(node, axis, rank) for node in graph.nodes)
        yield graph._replace(shape=_without(graph.shape, axis), dynamic=dynamic, nodes=nodes)
    for place, node in enumerate(graph.nodes):
        lists = [each for each in node.inputs[1:] if isinstance(each, Constant)]
        if node.op == "Slice" and len(lists) > 2 and lists[0].values[1:] and all(node.inputs):
            for entry in range(len(lists[0].values)):
                shorter = (vector(*_without(each.values, entry)) for each in lists)
                yield _with_inputs(graph, place, [node.inputs[0], *shorter])


def _renumbered(node: Node, dropped: int, rank: int) -> Node:
    """Return a node for a tensor that lacks an axis. The guess is right for most graphs."""

    def moved(axis: int) -> int:
        return axis - (axis > dropped) if axis >= 0 else axis + (axis + rank < dropped)

    inputs, attributes = list(node.inputs), dict(node.attributes)
    place = {"Slice": 3, "Squeeze": 1, "Unsqueeze": 1}.get(node.op, len(inputs))
    if inputs[place:] and isinstance(axes := inputs[place], Constant):
        inputs[place] = vector(*map(moved, axes.values))
    elif node.op in ("Pad", "Tile", "Expand") and isinstance(listed := inputs[1], Constant):
        inputs[1] = vector(*(n for i, n in enumerate(listed.values) if i % rank != dropped))
    if isinstance(axis := attributes.get("axis"), int):
        attributes["axis"] = moved(axis)
    if isinstance(order := attributes.get("perm"), tuple):
        attributes["perm"] = tuple(moved(each) for each in order if each != dropped)
    return node._replace(inputs=tuple(inputs), attributes=tuple(attributes.items()))


def _smaller_numbers(graph: Graph) -> Iterator[Graph]:
    """Yield the graph with all its lengths and bounds halved, and then with one made smaller."""

    def halved(numbers: Iterable[int]) -> tuple[int, ...]:
        return tuple((n + 1) // 2 if 0 < n < INT32_MAX else n for n in numbers)

    half = graph._replace(shape=halved(graph.shape))
    bounds = list(_bounds(graph))
    for place, index, constant in bounds:
        half = with_values(half, place, index, halved(constant.values))
    yield half
    for place, node in enumerate(graph.nodes):
        if node.op == "Shape" and node.attributes:
            yield _with_node(graph, place, node._replace(attributes=()))
            yield _with_node(graph, place, node._replace(attributes=(("start", 1),)))
    for axis, length in enumerate(graph.shape):
        for less in range(1, length) if axis not in graph.dynamic else ():
            yield graph._replace(shape=_changed(graph.shape, axis, less))
    for place, index, constant in bounds:
        for entry, value in enumerate(constant.values):
            for less in (
                n for n in (0, 1, -1, 2, value // 2) if abs(n) < abs(value) < INT32_MAX - 1
            ):
                yield with_values(graph, place, index, _changed(constant.values, entry, less))


def _bounds(graph: Graph) -> Iterator[tuple[int, int, Constant]]:
    """Yield each list of bounds, steps or sizes, after its node's place and its place in that."""
    for place, node in enumerate(graph.nodes):
        for index, each in enumerate(node.inputs):
            if index in _PLACES_OF_BOUNDS.get(node.op, ()) and isinstance(each, Constant):
                yield place, index, each


def with_values(graph: Graph, place: int, index: int, values: tuple[int, ...]) -> Graph:
    inputs = graph.nodes[place].inputs
    old = inputs[index]
    assert isinstance(old, Constant)
    return _with_inputs(graph, place, _changed(inputs, index, old._replace(values=values)))
