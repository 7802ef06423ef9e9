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
        onnx.checker.check_model(model, full_check=True)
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
    write(tmp_path, f"onnx.{name}", "--cases", 500 if name == "Slice" else 150, *SMALL)
    failed = failures(tmp_path, reference_evaluator)
    assert bool(failed) == (name == "Slice")
    assert all("start < -D (backward)" in case["edges"] for case in failed)


@pytest.mark.parametrize("op", ["tf.StridedSlice", "numpy.Split", "torch.Unbind"])
def test_other_dialects_are_translated(tmp_path, op):
    write(tmp_path, op, "--cases", 100, *SMALL)
    assert len(list(tmp_path.iterdir())) == 100 and failures(tmp_path, session) == []


@pytest.mark.parametrize("name", OWN_OPS)
def test_a_model_of_onnx_is_the_node_with_the_arguments_of_its_case(tmp_path, name):
    write(tmp_path, f"onnx.{name}", "--cases", 60, "--prefix", "my")
    onnx = needs.module("onnx")
    for case in ps.testing.cases(getattr(ps.onnx, name), cases=60, max_size=2**16):
        test = tmp_path / f"test_my_{case.id.partition('-')[2]}"
        if name == "SplitToSequence" and any(piece.ndim == 0 for piece in case.expected):
            assert not test.exists()
            continue
        model = onnx.load(test / "model.onnx")
        (node,) = model.graph.node
        assert len(list(test.glob("test_data_set_*"))) == len(case.inputs)
        for number, x in enumerate(case.inputs):
            paths = sorted(test.glob(f"test_data_set_{number}/input_*.pb"))
            values = {t.name: onnx.numpy_helper.to_array(t) for t in map(onnx.load_tensor, paths)}
            np.testing.assert_array_equal(values["x"], x, strict=True)
        assert model.opset_import[0].version == case.args.get("opset", 18)
        given = {key: each.tolist() for key, each in values.items() if key != "x"}
        given |= {each.name: each.i for each in node.attribute}
        args = {key: each for key, each in described(test)["args"].items() if each is not None}
        if args.pop("opset", None) == 13:
            assert args.pop("num_outputs", len(node.output)) == len(node.output)
        assert (node.op_type, given) == (name, args)


def test_a_neighbour_in_place_of_an_element_fails(tmp_path):
    """It is within the runner's usual tolerance."""

    def nearly(model):
        session = reference_evaluator(model)
        return SimpleNamespace(run=lambda *words: [y + (y > 2000) for y in session.run(*words)])

    write(tmp_path, "onnx.Unsqueeze", "--dtypes", "int32", "--max-size", 5000, "--cases", 300)
    cases = [described(test) for test in sorted(tmp_path.iterdir())]
    large = [case for case in cases if np.prod(case["shape"]) > 2001]
    assert large and failures(tmp_path, nearly) == large


def test_what_onnx_cannot_hold_is_left_out_and_counted(tmp_path, capsys):
    needs.module("onnx")
    words = ["--format", "onnx", "--cases", 60, "--dtypes", "bool,>i2,U4,S4,complex64,longdouble"]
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
