"""Vectors of strided and huge inputs, and of gradients."""

import math
import subprocess
import tracemalloc

import numpy as np
import pytest

import pyslice as ps
from pyslice._cli import vectors as command
from pyslice.testing._objects import resolved
from pyslice.testing._vectors.records import record as record_of
from tests.support import needs
from tests.support.arrays import positions
from tests.testing import kernels
from tests.testing.test_vectors import HERE, STRICT, places, records, vectors

LAYOUTS = ["contiguous", "transposed", "strided", "reversed", "broadcast", "unaligned"]
EVERY_LAYOUT = ("--layouts", ",".join(LAYOUTS))


def numpy_split(x, indices_or_sections, axis):
    return np.split(x, indices_or_sections, axis)


@pytest.mark.parametrize(
    ("op", "kernel"),
    [
        ("numpy.Split", numpy_split),
        ("numpy.Index", lambda x, index: [kernels.numpy_index(x, index)]),
    ],
)
def test_offsets_and_strides_lead_to_what_numpy_gives(capsys, op, kernel):
    found = records(capsys, op, "--cases", 300, "--max-size", 5000, "--grad", *EVERY_LAYOUT)
    assert {record["input"]["layout"] for record in found} == set(LAYOUTS)
    for record in found:
        logical = positions(record["shape"])
        stored = places(record["shape"], record["input"], "storage")
        assert np.all((stored >= 0) & (stored < record["input"]["storage_size"]))
        for where, x in (("logical", logical), ("storage", stored)):
            for piece, output in zip(kernel(x, **record["args"]), record["outputs"], strict=True):
                np.testing.assert_array_equal(
                    places(output["shape"], output, where), np.int64(piece), strict=True
                )
        taken = np.concatenate([piece.ravel() for piece in kernel(logical, **record["args"])])
        assert record["grad"]["most_terms"] == np.bincount(taken).max(initial=0)
        assert record["grad"]["dtype"] in ("float16", "float32")
    assert any(record["grad"]["most_terms"] > 1 for record in found) == (op == "numpy.Split")


def test_the_input_lies_as_the_case_has_it():
    for case in ps.testing.cases(ps.numpy.Split, cases=300, max_size=5000, layouts=LAYOUTS):
        x, described = case.x, record_of(resolved(case), grad=False)["input"]
        for length, stride, said in zip(
            x.shape, x.strides, described["storage_strides"], strict=True
        ):
            assert length == 1 or x.size == 0 or stride == said * x.itemsize
        assert x.size == 0 or x.ctypes.data % x.itemsize == described["misalignment"] % x.itemsize


@pytest.mark.parametrize(
    ("words", "options"),
    [
        (["--format-version", 2], {}),
        (
            ["--cases", 50, "--seed", 3, "--refusals", "--in-bounds", "--layouts", "strided"],
            {"cases": 50, "seed": 3, "refusals": True, "in_bounds": True, "layouts": ["strided"]},
        ),
        (
            ["--cases", 50, "--multiple-of", "2,4", "--max-size", "2**10"],
            {"cases": 50, "multiple_of": (2, 4), "max_size": 1024},
        ),
    ],
)
def test_the_ids_are_those_of_cases(capsys, words, options):
    found = records(capsys, "tf.Split", *words)
    drawn = ps.testing.cases(ps.tf.Split, **options)
    assert [record["id"] for record in found] == [case.id for case in drawn]
    for record, case in zip(found, drawn, strict=True):
        assert (record["version"], record["grad"]) == (2, None)
        assert (
            (record["outputs"] is None) == (record["error"] is not None) == (case.error is not None)
        )


@pytest.mark.external
def test_an_input_past_2_to_the_31_takes_no_memory(capsys):
    found = records(capsys, "tf.Slice", "--thorough", "--grad", "--max-rank", 2, "--dtypes", "f4")
    drawn = ps.testing.cases(ps.tf.Slice, thorough=True, max_rank=2, dtypes="f4")
    assert [record["id"] for record in found] == [case.id for case in drawn]
    huge = [record for record in found if math.prod(record["shape"]) > 2**31]
    assert huge and all(record["input"]["is_sparse"] for record in huge)
    for record in huge:
        (output,) = record["outputs"]
        if 0 not in output["shape"]:
            first = np.ravel_multi_index(record["args"]["begin"], record["shape"])
            assert output["logical_offset"] == first
    large = [case for case in drawn if math.prod(case.shape) > 2**19]
    tracemalloc.start()
    try:
        for case in large:
            record_of(resolved(case), grad=True)
        assert tracemalloc.get_traced_memory()[1] < 2**19
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("words", [[], ["--format-version", 2], ["--grad"], ["--max-size", 9]])
def test_the_version_is_2(capsys, tmp_path, words):
    path = tmp_path / "cases.h"
    (summary,) = records(capsys, "tf.Split", "--cases", 3, "-o", path, "--json", *words)
    assert summary == {"version": 2, "output": str(path), "format": "c", "count": 3}
    assert "#define PYSLICE_VECTORS_VERSION 2\n" in path.read_text()


def test_a_size_is_read_as_people_type_it():
    for text in ("1048576", "1_048_576", "2**20", " 2 ** 20", "2^20", "1<<20", "2**19 + 524288"):
        assert command._size(text) == 2**20
    assert (command._size("3e6"), command._size("2**31-1")) == (3_000_000, 2**31 - 1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--format-version", 1], "only version 2 is written; leave the option out, and read"),
        (["--format-version", 1, "-o", "cases.h"], "in place of version 1's flat"),
        (["--format-version", 3], "--format-version is 3, but only version 2"),
        (["--max-size", "9**9**9"], "--max-size: '9**9**9' is not a size"),
        (["--max-size", "len('a')"], "is not a size"),
        (["--max-size", "1 2"], "is not a size"),
        (["--max-size", "0"], "max_size is 0"),
        (["--multiple-of", "4x"], "--multiple-of: '4x' is not like 4"),
        (["--multiple-of", "0"], "multiple_of"),
        (["--layouts", "tiled"], "'tiled'"),
        (["--grad", "--dtypes", "int8"], "--dtypes is int8, but --grad needs a floating one"),
        (["--format", "onnx"], "needs --output"),
        (["--format", "onnx", "-o", "-"], "needs --output"),
        (["--format", "onnx", "-o", "tests", "--refusals"], "does not take --refusals"),
        (["--format", "onnx", "-o", "tests", "--grad"], "does not take --grad"),
        (["--format", "onnx", "-o", "tests", "--layouts", "strided"], "take --layouts strided"),
    ],
)
def test_an_error_is_one_line(capsys, monkeypatch, tmp_path, words, message):
    monkeypatch.chdir(tmp_path)
    assert vectors("tf.Split", *words) != 0
    printed = capsys.readouterr()
    assert printed.out == "" and message in printed.err and printed.err.count("\n") == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.external
def test_c_kernels_pass_and_each_defect_fails_where_it_should(tmp_path, capsys):
    flags = ["--grad", "--dtypes", "float32,uint8,int64", "--max-size", "2**17", *EVERY_LAYOUT]
    found = {}
    for op, header in (("onnx.Slice", "slice_grad.h"), ("numpy.Split", "split_grad.h")):
        assert vectors(op, *flags, "-o", tmp_path / header) == 0
        found |= {record["id"]: record for record in records(capsys, op, *flags)}
    program, source = tmp_path / "suite", HERE / "vectors_grad_test.c"
    options = ["-std=c99", "-O1", *STRICT, f"-I{tmp_path}"]
    subprocess.run([needs.program("cc"), *options, source, "-o", program], check=True)

    def failures(*defect):
        """Return the records whose result failed, and those whose gradient failed."""
        lines = subprocess.check_output([program, *defect], text=True).splitlines()
        rows = [line.split() for line in lines]
        assert [row[0] for row in rows] == list(found)
        return [[found[row[0]] for row in rows if row[i] == "failed"] for i in (1, 2)]

    assert failures() == [[], []]
    results, gradients = failures("narrows_offsets")
    assert min(record["input"]["storage_size"] for record in results) > 2**16
    assert min(math.prod(record["shape"]) for record in gradients) > 2**16
    results, gradients = failures("assumes_contiguous_rows")
    layouts = {record["input"]["layout"] for record in results}
    assert layouts == {"transposed", "strided", "reversed", "broadcast"} and gradients == []
    overlapping = [record for record in found.values() if record["grad"]["most_terms"] > 1]
    assert overlapping and failures("overwrites_gradients") == [[], overlapping]


@pytest.mark.external
@pytest.mark.parametrize("prefix", ["sample", "other"])  # The stored header's is "sample".
@pytest.mark.parametrize("versions", [(1, 2), (2, 1)])
def test_headers_of_both_versions_stop_the_compiler(tmp_path, prefix, versions):
    (tmp_path / "1.h").write_text((HERE / "version_1.h.txt").read_text())
    assert vectors("onnx.Split", "--cases", 2, "--prefix", prefix, "-o", tmp_path / "2.h") == 0
    source = tmp_path / "both.c"
    source.write_text("".join(f'#include "{version}.h"\n' for version in versions))
    words = [needs.program("cc"), "-fsyntax-only", source]
    ran = subprocess.run(words, capture_output=True, text=True, check=False)
    first_error = next(line for line in ran.stderr.splitlines() if "error" in line)
    assert ran.returncode != 0 and "different versions of pyslice's vectors" in first_error
