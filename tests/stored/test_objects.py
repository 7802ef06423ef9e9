"""Pickles of version 1, which every release must open. Add files beside it; never rewrite it."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pyslice as ps
from tests.stored.record import FOLDER

X = np.arange(12).reshape(3, 4)


@pytest.fixture(scope="module")
def stored():
    return pickle.loads((FOLDER / "objects.pickle").read_bytes())


def test_ops_and_plans(stored):
    assert_array_equal(stored["op"](X), X[1:2, 0::-1], strict=True)
    assert [piece.tolist() for piece in stored["chain"](np.arange(4))] == [[1, 0], [3, 2]]
    assert_array_equal(stored["plan"](X[0]), X[0, 1:], strict=True)


def test_answers(stored):
    assert [stored["dim"].at(seq=n) for n in range(9)] == [len(range(n)[5:]) for n in range(9)]
    assert stored["verdict"].counterexample == (3,)
    assert stored["explanation"].expression == "x[5:]"
    assert stored["error"].code == "out_of_bounds"


def test_cases_and_reports(stored):
    case, report = stored["case"], stored["report"]
    assert case.id == "tf.StridedSlice-46107c99b62c"
    assert case.args["shrink_axis_mask"] == 4
    assert_array_equal(case.expected, X.astype("int32")[0:3, 1:4], strict=True)
    assert report.smallest.case.op == ps.tf.Slice([0], [0])
    assert "1 of 2 cases failed" in repr(report)


def test_the_tasks_of_a_dask_array():
    """The rest of such a pickle is Dask's own, and ops."""
    block = pickle.loads(b"cpyslice._interop.dask_grad\n_block\n.")
    placed = block([(ps.index[...], ps.index[1:])], (3,), X.dtype, X[1, :2])
    assert_array_equal(placed, np.pad(X[1, :2], (1, 0)), strict=True)
    boxed = pickle.loads(b"cpyslice._interop.dask_graph\n_boxed\n.")
    assert_array_equal(boxed(7, dtype=np.dtype("int8")), np.array(7, "int8"), strict=True)
