"""Every claim of the audit, against onnxruntime and the results of ONNX's own node tests."""

import random
import warnings

import numpy as np
import pytest

import pyslice as ps
from pyslice._graphs.onnx.interpret.fused_ops import OPS
from tests.graphs import claims
from tests.graphs.random_models import feeds, random_model
from tests.support import needs
from tests.support.effort import EFFORT
from tests.support.runtimes import session

pytestmark = pytest.mark.external

# With more effort, a rare model makes onnxruntime 1.32 abort the process; that of seed 964 does.
MODELS = 50


@pytest.mark.parametrize("batch", range(2 * EFFORT))
def test_random_models(batch):
    exact = runs = 0
    for seed in range(batch * MODELS, (batch + 1) * MODELS):
        rng = random.Random(seed)
        proto = random_model(rng)
        report = ps.onnx.audit(proto).to_dict()
        wrong, count = claims.check(proto, report, feeds(rng, short=10, long=2))
        assert wrong == [], f"seed {seed}"
        exact, runs = exact + report["summary"]["exact"] * bool(count), runs + count
    assert exact > 2 * MODELS and runs > 4 * MODELS


def node_tests():
    """Each as a model, its inputs by name and its expected outputs, if the inputs are tensors."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = needs.module("onnx.backend.test.case.node").collect_testcases(None)
    to_array = needs.module("onnx").numpy_helper.to_array
    for case in cases:
        inputs, outputs = (
            [to_array(each) if hasattr(each, "raw_data") else each for each in arrays]
            for arrays in case.data_sets[0]
        )
        if all(isinstance(each, np.ndarray | np.generic) for each in inputs):
            names = [item.name for item in case.model.graph.input]
            yield case, dict(zip(names, map(np.asarray, inputs), strict=True)), outputs


def variant(proto, inputs, name_of):
    """The model with its short lists as constants and its dims renamed, and its other inputs."""
    onnx = needs.module("onnx")
    copy = onnx.ModelProto()
    copy.CopyFrom(proto)
    del copy.graph.input[:]
    fed = {}
    for place, item in enumerate(proto.graph.input):
        array = inputs[item.name]
        if (place or not array.ndim) and array.ndim < 2 and array.dtype.kind in "if":
            copy.graph.initializer.append(onnx.numpy_helper.from_array(array, item.name))
        else:
            dims = [name_of(place, axis, n) for axis, n in enumerate(array.shape)]
            kind = item.type.tensor_type.elem_type
            copy.graph.input.append(onnx.helper.make_tensor_value_info(item.name, kind, dims))
            fed[item.name] = array
    for item in copy.graph.output:
        if item.type.HasField("tensor_type"):
            item.type.tensor_type.ClearField("shape")
    return copy, fed


def claimed_shapes(proto):
    """The outputs' shapes, with each length that is no integer as Python text."""
    shapes = ps.onnx.shapes(proto)
    claimed = [shapes.get(item.name) for item in proto.graph.output]
    return [shape and [n if isinstance(n, int) else str(n) for n in shape] for shape in claimed]


def other_runs(proto, fed, rng):
    """Inputs in which some lengths are changed, with onnxruntime's results for them."""
    try:
        runtime = session(proto)
    except claims.refusals():
        return
    lengths = sorted({n for array in fed.values() for n in array.shape})
    for changed in lengths:
        new = rng.choice([max(changed - 1, 1), changed + 1, changed + 2, 2 * changed])
        shapes = {k: [new if n == changed else n for n in array.shape] for k, array in fed.items()}
        inputs = {name: np.resize(array, shapes[name]) for name, array in fed.items()}
        try:
            yield inputs, runtime.run(None, inputs)
        except (*claims.refusals(), RuntimeError):  # which it raises for the dtypes of ml_dtypes
            continue


NAMINGS = {
    "static": lambda place, axis, length: length,
    "a name for each axis": lambda place, axis, length: f"d{place}_{axis}",
    "a name for each length": lambda place, axis, length: f"was{length}",
}


def test_the_node_tests_of_onnx():
    rng, wrong, exact = random.Random(0), [], 0
    for case, inputs, outputs in node_tests():
        for naming, name_of in NAMINGS.items():
            proto, fed = variant(case.model, inputs, name_of)
            shapes = claimed_shapes(proto)
            runs = [(fed, outputs)]
            if naming == "a name for each length" and "expanded" not in case.name:
                runs += other_runs(proto, fed, rng)
            for given, results in runs:
                lengths = claims.lengths_of_inputs(proto, given)
                for shape, result in zip(shapes, results, strict=True):
                    if shape is None:
                        continue
                    values = [value_or_none(dim, lengths) for dim in shape]
                    exact += None not in values
                    pairs = zip(values, np.shape(result), strict=False)
                    if len(shape) != np.ndim(result) or any(a not in (None, b) for a, b in pairs):
                        wrong.append((case.name, naming, shape, lengths, np.shape(result)))
    assert wrong == []
    assert exact > 5000


def value_or_none(dim, lengths):
    try:
        return claims.value_of(dim, lengths)
    except NameError:  # a length that the audit does not know
        return None


def test_the_rules_for_fused_ops_know_every_attribute_and_input():
    """If this fails after an upgrade, read what is new before you add it to the table."""
    runtime = needs.module("onnxruntime.capi.onnxruntime_pybind11_state")
    found = {
        f"{schema.domain}:{schema.name}".lstrip(":"): (schema.max_input, set(schema.attributes))
        for schema in runtime.get_all_operator_schema()
        if schema.since_version == 1
    }
    ours = {name: (op.most_inputs, set(op.attributes.split())) for name, op in OPS.items()}
    assert ours == {name: found[name] for name in ours}
