import json
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import pyslice as ps
from pyslice._cli import main
from pyslice.testing import _progress
from tests.support import needs
from tests.support.arrays import positions
from tests.support.ops import CONSTRUCTORS, name_of
from tests.testing import kernels

HERE = Path(__file__).parent
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]


def vectors(*words):
    return main(["vectors", *map(str, words)])


def records(capsys, *words):
    assert vectors(*words) == 0
    printed = capsys.readouterr()
    return [json.loads(line) for line in printed.out.splitlines()]


def places(shape, tensor, where):
    found = np.full(shape, tensor[f"{where}_offset"])
    for index, stride in zip(
        np.indices(shape, sparse=True), tensor[f"{where}_strides"], strict=True
    ):
        found += index * stride
    return found


@pytest.mark.parametrize(
    ("op", "kernel"),
    [
        ("tf.SplitV", kernels.tf_split_v),
        ("ps.numpy.Index", lambda x, index: [kernels.numpy_index(x, index)]),
    ],
)
def test_json_lines_hold_what_numpy_gives(capsys, op, kernel):
    found = records(capsys, op, "--cases", 100, "--refusals")
    assert len(found) == 100 and sum(record["error"] is not None for record in found) == 20
    for record in found:
        x = positions(record["shape"])
        if record["error"] is not None:
            with pytest.raises((ValueError, IndexError)):
                kernel(x, **record["args"])
            continue
        pieces = kernel(x, **record["args"])
        for piece, output in zip(pieces, record["outputs"], strict=True):
            taken = places(output["shape"], output, "logical")
            np.testing.assert_array_equal(taken, np.int64(piece), strict=True)


def test_the_options_are_those_of_check(capsys):
    found = records(
        capsys,
        *("tf.StridedSlice", "--cases", 60, "--seed", 3, "--min-rank", 1, "--max-rank", 3),
        *("--dtypes", "int8, float32", "--index-bits", 32),
        *("--no-negative-steps", "--no-masks", "--no-empty"),
    )
    limits = {"min_rank": 1, "max_rank": 3, "dtypes": ["int8", "float32"], "index_bits": 32}
    limits |= {"negative_steps": False, "masks": False, "empty": False}
    drawn = ps.testing.cases(ps.tf.StridedSlice, cases=60, seed=3, **limits)
    assert [record["id"] for record in found] == [case.id for case in drawn]


def test_a_stored_vector_of_version_1_names_the_same_case():
    drawn = {case.id: case for case in ps.testing.cases(ps.onnx.Split, refusals=True)}
    for line in (HERE / "version_1.jsonl").read_text().splitlines():
        stored = json.loads(line)
        case = drawn[stored["id"]]  # These are systematic cases, which no seed chooses.
        assert json.loads(json.dumps(dict(case.args))) == stored["args"]
        assert set(stored["edges"]) <= case.edges
        assert (case.error and case.error.code) == stored["error"]
        if case.error is None:
            pieces = case.op(positions(case.shape))
            flats = [output["flat"] for output in stored["outputs"]]
            assert [piece.ravel().tolist() for piece in pieces] == flats


def test_a_file_gets_its_format_from_its_name_and_a_summary_on_request(tmp_path, capsys):
    path = tmp_path / "cases.h"
    (summary,) = records(capsys, "tf.SplitV", "--cases", 5, "-o", path, "--prefix", "my", "--json")
    assert summary == {"version": 2, "output": str(path), "format": "c", "count": 5}
    assert "my_vector my_vectors[MY_COUNT]" in path.read_text()
    assert list(tmp_path.iterdir()) == [path]


def test_only_a_long_run_shows_progress(capsys, monkeypatch):
    monkeypatch.setattr(_progress, "_FIRST_PROGRESS", 1e9)
    assert vectors("tf.SplitV", "--cases", 5) == 0
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(_progress, "_FIRST_PROGRESS", 0)
    monkeypatch.setattr(_progress, "_LOG_INTERVAL", 1e9)
    assert vectors("tf.SplitV", "--cases", 5) == 0
    assert capsys.readouterr().err == "tf.SplitV: cases, 1 of 5\n"
    assert vectors("tf.SplitV", "--cases", 5, "--quiet") == 0
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["Slice"], "with one of the dialects numpy, tf"),
        (["onnx.slice"], "onnx has Slice, Split"),
        (["tf.SplitV", "--cases", 0], "cases is 0"),
        (["tf.SplitV", "--dtypes", "f33"], "dtypes holds 'f33'"),
        (["tf.SplitV", "--prefix", "a-b"], "must be a C name"),
        (["tf.SplitV", "--format", "c", "--json"], "needs --output"),
        (["tf.SplitV", "--cases", 1, "-o", "missing/v.h"], "missing/v.h: No such file"),
    ],
)
def test_an_error_is_one_line(capsys, monkeypatch, tmp_path, words, message):
    monkeypatch.chdir(tmp_path)
    assert vectors(*words) != 0
    printed = capsys.readouterr()
    assert printed.out == "" and message in printed.err and printed.err.count("\n") == 1


@pytest.mark.external
def test_a_c_program_uses_the_headers(tmp_path):
    compiler = needs.program("cc")
    assert vectors("onnx.Slice", "-o", tmp_path / "slice.h") == 0
    assert vectors("tf.SplitV", "--refusals", "-o", tmp_path / "split.h") == 0

    def outcomes(*flags):
        program = tmp_path / "suite"
        source = HERE / "vectors_test.c"
        flags = ["-std=c99", "-O1", *STRICT, *flags, f"-I{tmp_path}"]
        subprocess.run([compiler, *flags, source, "-o", program], check=True)
        return dict(map(str.split, subprocess.check_output([program], text=True).splitlines()))

    right = outcomes()
    drawn = ps.testing.cases(ps.onnx.Slice) + ps.testing.cases(ps.tf.SplitV, refusals=True)
    assert list(right) == [case.id for case in drawn] and set(right.values()) == {"passed"}
    with pytest.raises(ps.testing.CheckError) as caught:
        ps.testing.check(
            partial(kernels.onnx_slice, positions=kernels.numpy_positions), ps.onnx.Slice
        )
    failed = [name for name, outcome in outcomes("-DAS_NUMPY").items() if outcome == "failed"]
    assert failed == [failure.case.id for failure in caught.value.report.failures]


@pytest.mark.external
def test_the_headers_of_all_ops_compile_together_as_c_and_cpp(tmp_path):
    names = [name_of(constructor) for constructor in CONSTRUCTORS]
    for name in names:
        assert vectors(name, "--cases", 25, "--refusals", "-o", tmp_path / f"{name}.h") == 0
    source = tmp_path / "all.c"
    source.write_text("".join(f'#include "{name}.h"\n' for name in names * 2))
    for compiler, *flags in (["cc", "-std=c99"], ["c++", "-xc++", "-std=c++11"]):
        subprocess.run(
            [needs.program(compiler), *flags, *STRICT, "-fsyntax-only", source], check=True
        )
