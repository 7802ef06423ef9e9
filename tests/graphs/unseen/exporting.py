"""Export an entry, and compare the export with the clean module. This needs the frameworks."""

import functools
import importlib
import io
import warnings
from collections import Counter

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime.capi import onnxruntime_pybind11_state as errors

import pyslice as ps
from tests.graphs.unseen.layers import VOCABULARY


@functools.cache
def build(model, switch=None):
    module, name = model.split(".")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return getattr(importlib.import_module(f"{__package__}.{module}"), name)(switch).eval()


def dims(entry):
    """Return the least and the greatest size of each dim. The twin is right in between."""
    return dict(build(entry.model).ranges)


def witness(entry):
    return build(entry.model).example | (entry.traced_at or {}) | entry.witness


def feeds(module, sizes):
    rng, result = np.random.default_rng(0), {}
    for name, declared in module.inputs.items():
        shape = [sizes.get(dim, dim) for dim in declared]
        if name == "ids":
            result[name] = rng.integers(VOCABULARY, size=shape)
        elif name == "mask":
            result[name] = np.ones(shape, np.int64)
        else:
            result[name] = rng.standard_normal(shape, np.float32)
    return result


def export(entry, *, bug):
    """Return the bytes of an entry's ONNX model, or of its clean twin's."""
    sizes = build(entry.model).example | (entry.traced_at or {})
    return _export(entry.model, entry.switch if bug else None, entry.dynamo, tuple(sizes.items()))


@functools.cache
def _export(model, switch, dynamo, sizes):
    module = build(model, switch)
    example = tuple(map(torch.from_numpy, feeds(module, dict(sizes)).values()))
    dynamic = {
        name: {axis: dim for axis, dim in enumerate(declared) if isinstance(dim, str)}
        for name, declared in module.inputs.items()
    }
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        if dynamo:
            options = {"dynamic_shapes": dynamic, "dynamo": True, "verbose": False}
            return torch.onnx.export(module, example, **options).model_proto.SerializeToString()
        file = io.BytesIO()
        options = {"dynamic_axes": dynamic, "dynamo": False, "opset_version": 17}
        torch.onnx.export(module, example, file, input_names=list(dynamic), **options)
        return file.getvalue()


def outcomes(entry, all_sizes, *, bug):
    """Say at each size whether the export "fails", "differs" from the clean module or "agrees"."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_reuse = False  # Reuse trusts the shapes that the exporter declared.
    session = onnxruntime.InferenceSession(export(entry, bug=bug), options)
    return [_outcome(session, build(entry.model), sizes) for sizes in all_sizes]


def _outcome(session, clean, sizes):
    inputs = feeds(clean, sizes)
    with torch.no_grad():
        expected = clean(*map(torch.from_numpy, inputs.values()))
    try:
        results = session.run(None, inputs)
    except (errors.Fail, errors.InvalidArgument, errors.RuntimeException):
        return "fails"
    pairs = zip(results, expected if isinstance(expected, tuple) else [expected], strict=True)
    same = all(a.shape == b.shape and np.allclose(a, b.numpy(), 1e-3, 1e-3) for a, b in pairs)
    return "agrees" if same else "differs"


def audited(entry):
    """Return whether the bug adds an error or a warning, and the severities of the twin's."""
    bugged, clean = (
        Counter(
            (each.severity, each.kind)
            for each in ps.onnx.audit(onnx.load_from_string(model), dims=dims(entry)).findings
            if each.severity != "note"
        )
        for model in (export(entry, bug=True), export(entry, bug=False))
    )
    return bool(bugged - clean), [severity for severity, _ in clean.elements()]


def check(entry):
    """Assert that the bugged export runs as traced and is wrong at its witness, unlike its twin.

    Return what the bug does at the witness.
    """
    ranges, sizes = dims(entry), witness(entry)
    assert all(low <= sizes[name] <= high for name, (low, high) in ranges.items())
    ends = [{name: both[side] for name, both in ranges.items()} for side in (0, 1)]
    assert outcomes(entry, [sizes, *ends], bug=False) == ["agrees"] * 3
    traced = build(entry.model).example | (entry.traced_at or {})
    hidden, shown = outcomes(entry, [traced, sizes], bug=True)
    assert shown != "agrees"
    assert hidden != "fails"
    return shown
