"""Pairs of graphs for the prover, and onnxruntime's view of a pair.

The first of a pair is one of `check_onnx_pass`'s graphs. The second is the same but for one node or
one number, which may or may not change what it does.
"""

import itertools

import numpy as np

import pyslice as ps
from pyslice.testing._passes import shrinking
from pyslice.testing._passes.case import GraphCase
from pyslice.testing._passes.graphs import Constant
from tests.support import needs
from tests.support.runtimes import session


def _nudged(rng, graph):
    """The graph with each of its integer constants in turn changed in one place."""
    for place, node in enumerate(graph.nodes):
        for index, each in enumerate(node.inputs):
            if isinstance(each, Constant) and each.dtype == "int64":
                values = list(each.values)
                entry = rng.randrange(len(values))
                values[entry] = min(values[entry], 9) + rng.choice([-1, 1, 2])
                if values[entry] > -99:
                    yield shrinking.with_values(graph, place, index, tuple(values))


def neighbour(rng, graph):
    """A valid graph with the same input and outputs, or else the graph itself."""
    others = [*shrinking.smaller(graph), *_nudged(rng, graph)]
    rng.shuffle(others)
    for other in others:
        if not {node.op for node in other.nodes} <= {node.op for node in graph.nodes}:
            continue  # A node without a twin is undecided at once.
        is_alike = (other.shape, other.dynamic, other.outputs) == (
            graph.shape,
            graph.dynamic,
            graph.outputs,
        )
        if is_alike and other.nodes != graph.nodes and shrinking.is_valid(GraphCase.of(other)):
            return other
    return graph


def runner(proto):
    """A function from feeds to the outputs by name, or to None where onnxruntime fails."""
    try:
        loaded = session(proto)
    except Exception:
        return lambda feeds: None

    inputs = [*loaded.get_inputs(), *loaded.get_overridable_initializers()]

    def run(feeds):
        try:
            found = loaded.run(None, {item.name: feeds[item.name] for item in inputs})
        except Exception:
            return None
        return {item.name: x for item, x in zip(loaded.get_outputs(), found, strict=True)}

    return run


def differs(before, after, feeds):
    """Whether two runners differ on these feeds; None if the first fails."""
    if (first := before(feeds)) is None:
        return None
    second = after(feeds)
    if second is None or list(first) != list(second):
        return True
    pairs = zip(first.values(), second.values(), strict=True)
    return not all(a.dtype == b.dtype and np.array_equal(a, b) for a, b in pairs)


def data(shape, seed=0):
    return np.random.default_rng(seed).uniform(-9, 9, shape).astype("f4")


def feeds_of(proto, shapes):
    dtype_of = needs.module("onnx").helper.tensor_dtype_to_np_dtype
    return {
        item.name: data(shape, seed).astype(dtype_of(item.type.tensor_type.elem_type))
        for seed, (item, shape) in enumerate(zip(proto.graph.input, shapes, strict=False))
    }


def _is_valid(graph, shape):
    """onnxruntime also joins empty tensors that do not fit, and leaves the result unwritten."""
    try:
        graph._replace(shape=shape, dynamic=()).model()
    except needs.module("onnx").shape_inference.InferenceError:
        return False
    return True


def outcome(first, second):
    """What pyslice says of two graphs, which is "wrong" if onnxruntime contradicts it."""
    before, after = first.model(), second.model()
    runners = runner(before), runner(after)
    lengths = [(0, 1, 2, 7, n) if i in first.dynamic else (n,) for i, n in enumerate(first.shape)]
    shapes = itertools.product(*lengths)
    seen = (differs(*runners, {"x": data(each)}) and _is_valid(first, each) for each in shapes)
    try:
        verdict = ps.onnx.equivalent(before, after)
    except ps.SliceError as error:
        return {"undecidable": "undecided", "no_valid_length": "invalid"}[error.code]
    if verdict:
        return "wrong" if any(seen) else "proved"
    runs = (differs(*runners, {"x": data(verdict.counterexample, seed)}) for seed in range(20))
    return "refuted" if any(runs) else "wrong"
