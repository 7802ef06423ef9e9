"""Holds each claim of an audit against what onnxruntime computes."""

import copy
from typing import NamedTuple

import numpy as np

import pyslice as ps
from tests.graphs.zoo.models import ARCHITECTURES, export, optimized
from tests.support import needs
from tests.support.runtimes import session


def _lengths_of_inputs(model, feeds):
    lengths = {name: int(array) for name, array in feeds.items() if array.ndim == 0}
    for item in model.graph.input:
        dims = item.type.tensor_type.shape.dim
        lengths |= {d.dim_param: n for d, n in zip(dims, feeds[item.name].shape, strict=True)}
    return lengths


def _wrong_claims(entry, tensors, lengths):
    def value(text):
        return lengths[text] if text in lengths else eval(str(text), dict(lengths))

    x, results = tensors[entry["input"]], [tensors[name] for name in entry["outputs"]]
    results = results[0] if isinstance(results[0], list) else results
    claims = [entry["input_shape"], *(entry["output_shapes"] or [None] * len(results))]
    for claim, array in zip(claims, (x, *results), strict=True):
        if claim is not None and tuple(map(value, claim)) != array.shape:
            yield f"{claim} is not {array.shape}"
    if "?" not in str(entry["op"]):
        taken = ps.from_dict(entry["op"]).bind(**lengths)(x)
        if not all(map(np.array_equal, taken if isinstance(taken, list) else [taken], results)):
            yield "its op"
    if (
        entry["expression"]
        and "?" not in entry["expression"]
        and "..., x" not in entry["expression"]
    ):
        taken = eval(f"[{entry['expression']}]", {**lengths, "x": x, "numpy": np})
        if not all(
            map(
                np.array_equal,
                taken if entry["op_type"] != "SplitToSequence" or len(taken) > 1 else taken[0],
                results,
            )
        ):
            yield "its expression"
    kinds = {finding["kind"] for finding in entry["findings"]}
    if "invalid" in kinds or not all(map(value, entry["requires"])):
        yield "it is valid"
    if "no_op" in kinds and not np.array_equal(x, results[0]):
        yield "it is no no-op"
    if "always_empty" in kinds and all(result.size for result in results):
        yield "it is not empty"


def check(model, report, all_feeds):
    """The wrong claims outside subgraphs, and the number of feeds that the model runs on."""
    entries = [entry for entry in report["nodes"] if not entry["path"]]
    made = {name for node in model.graph.node for name in node.output}
    origins = {k: v for k, v in report["lengths"].items() if v["tensor"] in made}
    names = {name for entry in entries for name in (entry["input"], *entry["outputs"])}
    names |= {origin["tensor"] for origin in origins.values()}
    opened = copy.deepcopy(model)
    del opened.graph.value_info[:]
    # The model's own outputs stay, since what it assumes rests on all of its nodes.
    added = sorted(names - {item.name for item in model.graph.output})
    opened.graph.output.extend(map(needs.module("onnx").helper.make_empty_tensor_value_info, added))
    runtime, wrong, runs = session(opened), [], 0
    refusals = needs.module("onnxruntime.capi.onnxruntime_pybind11_state")
    for feeds in all_feeds:
        try:
            arrays = runtime.run(
                None, {item.name: feeds[item.name] for item in runtime.get_inputs()}
            )
        except (refusals.Fail, refusals.InvalidArgument, refusals.RuntimeException):
            continue  # an export may hold only for lengths like its sample's
        runs += 1
        tensors = dict(zip([item.name for item in opened.graph.output], arrays, strict=True))
        lengths = _lengths_of_inputs(model, feeds)
        lengths |= {k: tensors[v["tensor"]].shape[v["axis"]] for k, v in origins.items()}
        for assumption in report["assumptions"]:
            if assumption["kind"] == "conditions":
                wrong += [f"assumed {c}" for c in assumption["names"] if not eval(c, dict(lengths))]
        for entry in entries:
            wrong += [f"{entry['name']}: {why}" for why in _wrong_claims(entry, tensors, lengths)]
    return wrong, runs


class Measured(NamedTuple):
    nodes: int
    exact: int
    wrong: list
    runs: int


def measure(name, exporter, folder):
    """Before and after onnxruntime's optimizer. The shapes that a file declares are taken out."""
    architecture = ARCHITECTURES[name]
    exported = export(architecture, exporter)
    for model in (exported, optimized(exported, folder)):
        del model.graph.value_info[:]
        report = ps.onnx.audit(model).to_dict()
        found = check(model, report, map(architecture.feeds, architecture.samples))
        yield Measured(report["summary"]["nodes"], report["summary"]["exact"], *found)
