"""Holds each claim of an audit against what onnxruntime computes, inside subgraphs too."""

import numpy as np

import pyslice as ps
from pyslice._graphs.onnx.interpret.lengths import dim_spellings, input_axes
from pyslice._graphs.onnx.interpret.walk import walk_model
from pyslice._graphs.onnx.resolver import Model
from pyslice._terms.algebra import all_of, at_least, named
from pyslice._terms.rewriting import Substitution
from tests.support import needs
from tests.support.runtimes import session

_PREMISES = ("nonempty", "tables", "arithmetic")


def refusals():
    """What onnxruntime raises for a model or an input that it does not take."""
    errors = needs.module("onnxruntime.capi.onnxruntime_pybind11_state")
    kinds = ("Fail", "InvalidArgument", "InvalidGraph", "NotImplemented", "RuntimeException")
    return tuple(getattr(errors, kind) for kind in kinds)


def lengths_of_inputs(model, feeds):
    spellings = dim_spellings(model.graph)
    lengths = {
        spellings.get(name, name): int(array)
        for name, array in feeds.items()
        if array.ndim == 0 and array.dtype.kind == "i"
    }
    for name, dims in input_axes(model.graph).items():
        if name in feeds:
            pairs = zip(dims, feeds[name].shape, strict=False)
            lengths |= {dim: length for dim, length in pairs if isinstance(dim, str)}
    return lengths


def value_of(text, lengths):
    return lengths[text] if text in lengths else eval(str(text), dict(lengths))


def assumed(report, *kinds):
    return [
        text for each in report["assumptions"] if each["kind"] in kinds for text in each["names"]
    ]


def applies(report, lengths):
    """Whether the lengths are among those that the report says it speaks of."""
    return all(value_of(text, lengths) for text in assumed(report, *_PREMISES))


def _holds(finding, lengths):
    return finding["where"] is None or all(value_of(each, lengths) for each in finding["where"])


def _same(taken, results):
    pairs = zip(taken, results, strict=False)
    return len(taken) == len(results) and all(
        np.array_equal(a, b, equal_nan=True) for a, b in pairs
    )


def _wrong_results(entry, x, results, lengths):
    for claim, array in zip(entry["output_shapes"] or (), results, strict=False):
        if claim is not None and tuple(value_of(n, lengths) for n in claim) != array.shape:
            yield f"{claim} is not {array.shape}"
    if entry["output_shapes"] is not None and len(entry["output_shapes"]) != len(results):
        yield "its number of pieces"
    if entry["op"] and "?" not in str(entry["op"]):
        taken = ps.from_dict(entry["op"]).bind(**lengths)(x)
        if not _same(taken if isinstance(taken, list) else [taken], results):
            yield "its op"
    text = entry["expression"]
    if text and "?" not in text and "..., x" not in text:
        taken = eval(text, {**lengths, "x": x, "numpy": np})
        if not _same(taken if isinstance(taken, list | tuple) else [np.asarray(taken)], results):
            yield f"its expression {text}"
    kinds = {finding["kind"] for finding in entry["findings"]}
    if "no_op" in kinds and not _same([x], results):
        yield "it is no no-op"
    if "always_empty" in kinds and results and all(result.size for result in results):
        yield "it is not empty"
    if not all(value_of(each, lengths) for each in entry["requires"]):
        yield "it requires too much"


def _wrong_claims(entry, tensors, lengths):
    x, results = tensors[entry["input"]], [tensors[name] for name in entry["outputs"]]
    results = results[0] if isinstance(results[0], list) else results
    claim = entry["input_shape"]
    if claim is not None and tuple(value_of(n, lengths) for n in claim) != x.shape:
        yield f"its input {claim} is not {x.shape}"
    findings = {finding["kind"]: finding for finding in entry["findings"]}
    if "invalid" in findings:
        yield "it is valid"
    if "?" in str(entry["op"]) and not findings.keys() & {"unjudged", "overflow"}:
        yield "its unknown bound is not flagged"
    # The results are the specification's, from which onnxruntime may be said to depart.
    if "runtimes_differ" not in findings or not _holds(findings["runtimes_differ"], lengths):
        yield from _wrong_results(entry, x, results, lengths)


def _reads(graph):
    """The tensors that a subgraph takes from the graphs around it."""
    own = {item.name for item in (*graph.input, *graph.initializer)}
    own |= {name for node in graph.node for name in node.output}
    names = {name for node in graph.node for name in node.input if name}
    bodies = (item.g for node in graph.node for item in node.attribute if item.HasField("g"))
    return names.union(*map(_reads, bodies)) - own


class _Runner:
    """Runs each graph as a model of its own, so that its tensors can be seen."""

    def __init__(self, model, wanted):
        self._model, self._wanted, self._sessions = model, wanted, {}

    def _session(self, graph, path, feeds):
        onnx = needs.module("onnx")
        opened = onnx.ModelProto()
        opened.CopyFrom(self._model)
        opened.graph.CopyFrom(graph)
        has_bodies = any(item.HasField("g") for node in graph.node for item in node.attribute)
        made = {name for node in graph.node for name in node.output if name}
        # The model's own outputs stay, since what it assumes rests on all of its nodes.
        names = (made if has_bodies or self._wanted is None else made & self._wanted) | {
            o.name for o in graph.output
        }
        del opened.graph.value_info[:], opened.graph.output[:]
        opened.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, sorted(names)))
        if path:
            del opened.graph.input[:]
            for name, array in feeds.items():
                if isinstance(array, list):  # every sequence in the tests holds floats
                    item = onnx.helper.make_tensor_sequence_value_info(name, 1, None)
                else:
                    kind = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
                    item = onnx.helper.make_tensor_value_info(name, kind, None)
                opened.graph.input.append(item)
        return session(opened)

    def run(self, graph, path, inputs, outer):
        """Yields the path and the tensors of each run of a graph, and returns its outputs."""
        feeds = {name: outer[name] for name in _reads(graph) if name in outer} | inputs
        if path not in self._sessions:
            self._sessions[path] = self._session(graph, path, feeds)
        runtime = self._sessions[path]
        names = [item.name for item in runtime.get_outputs()]
        taken = {item.name for item in graph.input} | _reads(graph)
        arrays = runtime.run(names, {k: array for k, array in feeds.items() if k in taken})
        to_array = needs.module("onnx").numpy_helper.to_array
        tensors = outer | {item.name: to_array(item) for item in graph.initializer}
        tensors |= inputs | dict(zip(names, arrays, strict=True))
        for node in graph.node:
            if node.op_type in ("If", "Loop", "Scan"):
                yield from self._run_bodies(node, path, tensors)
        yield path, tensors
        return [tensors[item.name] for item in graph.output]

    def _run_bodies(self, node, path, tensors):
        get = {item.name: item for item in node.attribute}.get
        given = [tensors.get(name) for name in node.input]

        def run(name, *inputs):
            body = get(name).g
            arrays = [each if isinstance(each, list) else np.asarray(each) for each in inputs]
            fed = {item.name: array for item, array in zip(body.input, arrays, strict=True)}
            return self.run(body, (*path, f"{node.name or node.op_type}:{name}"), fed, tensors)

        if node.op_type == "If":
            runs = list(run("then_branch" if given[0] else "else_branch"))
            tensors |= runs[-1][1]  # a result's length may be named after a tensor of the branch
            yield from runs
        elif node.op_type == "Loop":
            count, goes_on, *carried = given
            # onnxruntime gives the counter and the first condition their declared ranks.
            ranks = [[1] * len(i.type.tensor_type.shape.dim) for i in get("body").g.input[:2]]
            goes_on, done = np.full(ranks[1], goes_on is None or goes_on.item()), 0
            while goes_on and (count is None or done < count):
                goes_on, *results = yield from run(
                    "body", np.full(ranks[0], done), goes_on, *carried
                )
                carried, done = results[: len(carried)], done + 1
        else:
            count = get("num_scan_inputs").i
            carried, axes = given[:-count], get("scan_input_axes")
            scanned = map(
                np.moveaxis, given[-count:], axes.ints if axes else [0] * count, [0] * count
            )
            for elements in zip(*scanned, strict=True):
                carried = (yield from run("body", *carried, *elements))[: len(carried)]


def _named(origins, tensors):
    """The lengths that the audit could not work out. One of a branch that was not taken is 0."""
    lengths = dict.fromkeys(origins, 0)
    for name, origin in origins.items():
        array = tensors.get(origin["tensor"])
        if isinstance(array, np.ndarray) and origin["axis"] is None:  # a loop's counter
            lengths[name] = int(array.item())
        elif isinstance(array, np.ndarray) and origin["axis"] < array.ndim:
            lengths[name] = array.shape[origin["axis"]]
    return lengths


def check(model, report, all_feeds):
    """The wrong claims outside functions, and the number of feeds that they were held against."""
    entries, origins = report["nodes"], report["lengths"]
    wanted = {name for entry in entries for name in (entry["input"], *entry["outputs"])}
    runner = _Runner(model, wanted | {origin["tensor"] for origin in origins.values()})
    wrong, runs = [], 0
    for feeds in all_feeds:
        try:
            graphs = list(runner.run(model.graph, (), feeds, {}))
        except refusals():
            continue  # an export may hold only for lengths like its sample's
        given = lengths_of_inputs(model, feeds)
        found = [(path, tensors, given | _named(origins, tensors)) for path, tensors in graphs]
        lengths = found[-1][2]  # those of the main graph
        if not all(applies(report, own) for *_, own in found):
            continue
        runs += 1
        conditions = assumed(report, "conditions")
        wrong += [f"assumed {text}" for text in conditions if not value_of(text, lengths)]
        for path, tensors, own in found:
            for entry in entries:
                if [step.removesuffix(" (never taken)") for step in entry["path"]] != list(path):
                    continue
                if entry["path"] != list(path):
                    wrong.append(f"{entry['name']}: its branch is taken")
                claims = _wrong_claims(entry, tensors, own)
                wrong += [f"{entry['name']}: {why}" for why in claims]
    return wrong, runs


def runs_of(model, all_feeds):
    """Yields the inputs' dims and the tensors of each run of each graph, unless it fails."""
    runner = _Runner(model, None)
    for feeds in all_feeds:
        try:
            graphs = list(runner.run(model.graph, (), feeds, {}))
        except refusals():
            continue
        yield lengths_of_inputs(model, feeds), [tensors for _, tensors in graphs]


def wrong_shapes(model, all_feeds):
    """The tensors of which `shapes` is wrong, and the number of feeds that it was held against."""
    shapes, wrong, runs = ps.onnx.shapes(model), {}, 0
    walk = walk_model(Model(model), {}, every_result=True)
    origins = {name: origin._asdict() for name, origin in walk.lengths.origins.items()}
    most = walk.known.exact_up_to
    premises = [*walk.known.assumed, *[at_least(most[name], named(name)) for name in most]]
    for given, graphs in runs_of(model, all_feeds):
        found = [(tensors, given | _named(origins, tensors)) for tensors in graphs]
        if not all(Substitution(own).condition(all_of(*premises)) is True for _, own in found):
            continue
        runs += 1
        for tensors, own in found:
            for name, array in tensors.items():
                claim = shapes[name] if isinstance(array, np.ndarray) else None
                if claim is not None and tuple(value_of(str(n), own) for n in claim) != array.shape:
                    wrong[name] = f"{claim} is not {array.shape} at {own}"
    return wrong, runs
