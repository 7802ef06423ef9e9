"""Numbers restated from other projects' tests and bug reports, and ONNX's own backend tests."""

import json
import warnings

import numpy as np
import pytest

import pyslice as ps
from tests.support import needs
from tests.support.arrays import as_list, positions

pytestmark = pytest.mark.external


def dim(value):
    if not isinstance(value, dict):
        return value
    return value["min"] if value["min"] == value["max"] else ps.Dim(value["min"], value["max"])


def check_case(case):
    constructor = getattr(getattr(ps, case["dialect"]), case["op"])
    shape = tuple(map(dim, case["shape"]))
    concrete = all(isinstance(length, int) for length in shape)
    if case.get("error"):
        with pytest.raises(ps.SliceError):
            op = constructor(**case["args"])
            op.plan(shape) if concrete else op.shape(shape)
        return
    op = constructor(**case["args"])
    listed = (lambda result: result) if isinstance(case["out"], list) else (lambda result: [result])
    expected = listed(case["out"])
    for want, inferred in zip(expected, listed(op.shape(shape)), strict=True):
        assert "shape" not in want or inferred == tuple(map(dim, want["shape"]))
    if not concrete:
        return
    x = positions(shape)
    for want, view, copy in zip(expected, listed(op(x)), listed(op(x, copy=True)), strict=True):
        for y in (view, copy):
            assert "shape" not in want or y.shape == tuple(map(dim, want["shape"]))
            assert "flat" not in want or y.ravel().tolist() == want["flat"]
        for axis, stride in enumerate(want.get("strides", ())):
            assert view.shape[axis] < 2 or view.strides[axis] == stride * x.itemsize


def test_every_outside_case():
    failures, count = [], 0
    for path in sorted(needs.outside_cases().glob("*.jsonl")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            count += 1
            try:
                check_case(json.loads(line))
            except (Exception, pytest.fail.Exception) as error:
                failures.append(f"{path.name}:{number}: {error!r}\n    {line[:300]}")
    assert count > 0
    assert not failures, "\n".join(failures)


ONNX_OPS = ["Slice", "Split", "SplitToSequence", "Squeeze", "Unsqueeze"]


@pytest.fixture(scope="module")
def backend_tests():
    """Importing an op's module makes its tests; collect_testcases would make every op's."""
    registry = needs.module("onnx.backend.test.case.node")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for op in ONNX_OPS:
            needs.module(f"{registry.__name__}.{op.lower()}")
    return registry._NodeTestCases


@pytest.mark.parametrize("dialect", ["onnx", "onnxruntime"])
@pytest.mark.parametrize("name", ONNX_OPS)
def test_onnx_backend_tests(backend_tests, dialect, name):
    onnx = needs.module("onnx")
    tests = [t for t in backend_tests if [n.op_type for n in t.model.graph.node] == [name]]
    assert tests
    for test in tests:
        (node,) = test.model.graph.node
        args = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        opset = test.model.opset_import[0].version
        if name == "Split":
            args["opset"] = opset
            if len(node.input) == 1:
                args.setdefault("num_outputs", len(node.output))
        for (x, *inputs), expected in test.data_sets:
            result = getattr(getattr(ps, dialect), name)(*inputs, **args)(x)
            wanted = expected[0] if name == "SplitToSequence" else expected
            for piece, want in zip(as_list(result), wanted, strict=True):
                np.testing.assert_array_equal(piece, want, err_msg=test.name, strict=True)
