"""`pyslice vectors --format onnx`, as ONNX's own loader and runner read it."""

import json
import unittest
from types import SimpleNamespace

import numpy as np
import pytest

import pyslice as ps
from tests.support import needs
from tests.support.runtimes import reference_evaluator, session
from tests.testing.test_vectors import records, vectors

pytestmark = pytest.mark.external
OWN_OPS = ["Slice", "Split", "SplitToSequence", "Squeeze", "Unsqueeze"]
SMALL = ("--max-size", 2000, "--dtypes", "float32,float16,int64")
NEW = ("--opset", "13,18")  # The reference evaluator gets some older nodes wrong.


def write(folder, op, *words):
    needs.module("onnx")
    assert vectors(op, "--format", "onnx", "-o", folder, "--quiet", *words) == 0


def described(test):
    return json.loads((test / "data.json").read_text())["pyslice"]


def failures(folder, load):
    """Return the cases that fail when ONNX's runner takes them for its own."""
    onnx, runner = needs.module("onnx"), needs.module("onnx.backend.test.runner")
    tests = runner.load_model_tests(str(folder.parent), folder.name)
    ran = []

    def prepare(model, device):
        ran.append(model.graph.name)
        # ONNX's shape inference follows the specification where onnxruntime does not.
        onnx.checker.check_model(model, full_check="onnxruntime" not in model.graph.name)
        session, names = load(model), [each.name for each in model.graph.input]
        return SimpleNamespace(run=lambda xs: session.run(None, dict(zip(names, xs, strict=True))))

    backend = SimpleNamespace(prepare=prepare, supports_device=lambda device: device == "CPU")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "load_model_tests", lambda kind: tests * (kind == "simple"))
        suite = runner.Runner(backend).test_suite
    result = suite.run(unittest.TestResult())
    assert sorted(ran) == sorted(test.name for test in folder.iterdir())
    names = [test._testMethodName for test, _ in result.failures + result.errors]
    return [described(folder / name.removesuffix("_cpu")) for name in sorted(names)]


@pytest.mark.parametrize("name", OWN_OPS)
def test_onnxruntime_passes_its_own_dialect(tmp_path, name):
    write(tmp_path, f"onnxruntime.{name}", "--cases", 150, *SMALL)
    failed = [case["args"] for case in failures(tmp_path, session)]
    # Its SplitToSequence is known to differ on these.
    assert all(isinstance(args["split"], int) and args["keepdims"] == 0 for args in failed)


@pytest.mark.parametrize("name", OWN_OPS)
def test_the_reference_evaluator_passes_but_for_its_departure(tmp_path, name):
    write(tmp_path, f"onnx.{name}", "--cases", 300 if name == "Slice" else 100, *SMALL, *NEW)
    failed = failures(tmp_path, reference_evaluator)
    assert bool(failed) == (name == "Slice")
    assert all("start < -D (backward)" in case["edges"] for case in failed)


@pytest.mark.parametrize("op", ["tf.StridedSlice", "numpy.Split", "torch.Unbind"])
def test_other_dialects_are_translated(tmp_path, op):
    write(tmp_path, op, "--cases", 100, *SMALL)
    assert len(list(tmp_path.iterdir())) == 100 and failures(tmp_path, session) == []


def stored(test):
    """Return a test's model, and the feed of each of its data sets."""
    onnx = needs.module("onnx")
    sets = [sorted(each.glob("input_*.pb")) for each in sorted(test.glob("test_data_set_*"))]
    tensors = [list(map(onnx.load_tensor, paths)) for paths in sets]
    feeds = [{t.name: onnx.numpy_helper.to_array(t) for t in each} for each in tensors]
    return onnx.load(test / "model.onnx"), feeds


@pytest.mark.parametrize("name", ["Slice", "Split"])
def test_the_models_are_those_that_check_onnx_runs(tmp_path, name):
    write(tmp_path, f"onnxruntime.{name}", "--cases", 40, "--prefix", "my")

    def run(model, feed):
        return session(model).run(None, feed)

    constructor = getattr(ps.onnxruntime, name)
    cases = ps.testing.check_onnx(run, constructor, cases=40, max_size=2**16).passed
    assert len(list(tmp_path.iterdir())) == len(cases)
    for case in cases:
        test = tmp_path / f"test_my_{case.id.partition('-')[2]}"
        model, feeds = stored(test)
        for feed, x in zip(feeds, case.inputs, strict=True):
            np.testing.assert_array_equal(feed["x"], x, strict=True)
        model.graph.name = "pyslice"
        assert model == case.to_onnx()[0]
        assert (
            model
            == ps.testing.case(case.op, case.shape, case.dtype).to_onnx(**described(test)["form"])[
                0
            ]
        )


def test_a_case_that_comes_again_has_its_form_in_its_name(tmp_path):
    write(tmp_path, "onnx.Squeeze", "--max-size", 1, "--max-rank", 1, "--opset", 13)
    tests = list(tmp_path.iterdir())
    assert len(tests) > len({described(test)["id"] for test in tests})
    assert any(test.name.endswith("_input_named_int64_13") for test in tests)


@pytest.mark.parametrize("op", ["onnx.Slice", "tf.Slice"])
def test_32_index_bits_are_written_as_int32(tmp_path, op):
    write(tmp_path, op, "--cases", 40, "--index-bits", 32, "--bounds", "input", "--dims", "named")
    nodes = [(model.graph.node[0], feeds[0]) for model, feeds in map(stored, tmp_path.iterdir())]
    slices = [(node, feed) for node, feed in nodes if node.op_type == "Slice"]
    assert {feed[name].dtype.name for node, feed in slices for name in node.input[1:] if name} == {
        "int32"
    }


def test_a_form_needs_the_format(capsys):
    assert vectors("onnx.Slice", "--dims", "named") == 1
    assert "--dims describes a model, so it needs --format onnx" in capsys.readouterr().err


def test_a_neighbour_in_place_of_an_element_fails(tmp_path):
    """It is within the runner's usual tolerance."""

    def nearly(model):
        session = reference_evaluator(model)
        return SimpleNamespace(run=lambda *words: [y + (y > 2000) for y in session.run(*words)])

    write(tmp_path, "onnx.Unsqueeze", "--dtypes", "int32", "--max-size", 5000, "--cases", 300, *NEW)
    cases = [described(test) for test in sorted(tmp_path.iterdir())]
    large = [case for case in cases if np.prod(case["shape"]) > 2001]
    assert large and failures(tmp_path, nearly) == large


def test_what_onnx_cannot_hold_is_left_out_and_counted(tmp_path, capsys):
    needs.module("onnx")
    words = ["--format", "onnx", "--cases", 60, "--dtypes", "bool,>i2,U4,S4,complex64,longdouble"]
    words[:0] = NEW
    folder = tmp_path / "tests"
    (summary,) = records(capsys, "onnx.Unsqueeze", *words, "-o", folder, "--json")
    ((reason, count),) = summary["left_out"].items()
    assert reason == f"ONNX has no {np.dtype('longdouble')}"
    assert len(list(folder.iterdir())) == summary["count"] == 60 - count
    assert failures(folder, reference_evaluator) == []
    assert vectors("onnx.Unsqueeze", *words, "-o", tmp_path / "again") == 0
    assert f"left out {count} of 60 cases: {reason}" in capsys.readouterr().err
    assert vectors("onnx.Unsqueeze", *words[:-1], "longdouble", "-o", tmp_path / "none") == 1
    assert reason in capsys.readouterr().err and not (tmp_path / "none").exists()
