"""A sum that overflows is reported as NumPy's `+=` reports it."""

import warnings

import numpy as np
import pytest

import pyslice as ps
from tests.support.numbers import reported


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(("size", "step"), [(5, 1), (99, 2), (99, -3), (2**21, 1)])
@pytest.mark.parametrize("exception", ["overflow", "invalid", "none"])
def test_it_warns_wherever_the_element_lies(dtype, size, step, exception):
    most = np.finfo(dtype).max
    old, added = {"overflow": (most, most), "invalid": (np.inf, -np.inf), "none": (np.inf, most)}[
        exception
    ]
    op = ps.index[::step]
    for place in (0, -1):
        out = np.full(size, most, dtype)  # what lies between the elements must raise nothing
        out[::step] = 1
        out[::step][place] = old
        dy = np.ones_like(out[::step])
        dy[place] = added
        expected = out.copy()
        ours = reported(lambda: op.grad(dy, out.shape, out=out, accumulate=True))[1]  # noqa: B023
        assert ours == reported(lambda: expected[::step].__iadd__(dy))[1]  # noqa: B023
        np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("kind", [np.array, np.ma.array])
@pytest.mark.parametrize("how", ["errstate", "filter"])
@pytest.mark.parametrize(
    ("own", "added", "dtype"),
    [
        ("f2", "f2", None),
        ("f4", "f4", None),
        ("f4", "f8", None),
        ("f4", "f8", "f4"),
        (">f4", "f4", None),
        ("c8", "f4", "c8"),
        ("g", "g", None),
    ],
)
def test_a_split_adds_every_piece_before_it_raises(own, added, dtype, how, kind):
    most = np.finfo(own).max
    out = kind(np.full(4, most, own))
    dys = [np.array([-most], added), np.array([most], added), None, np.array([-most], added)]
    with (
        warnings.catch_warnings(action="error"),
        np.errstate(over="raise" if how == "errstate" else "warn"),
        pytest.raises((FloatingPointError, RuntimeWarning), match="overflow encountered in add"),
    ):
        ps.tf.Split(4).grad(dys, (4,), out=out, accumulate=True, dtype=dtype)
    assert out.tolist() == [0, np.inf, most, 0]


@pytest.mark.parametrize(
    ("old", "term", "exception"), [(np.inf, -np.inf, "invalid"), (0, 1e-300, "underflow")]
)
def test_a_split_reports_what_numpy_does_once(old, term, exception):
    out, expected, dy = np.full(2, old, "f4"), np.full(2, old, "f4"), np.full(2, term)
    ours = reported(lambda: ps.tf.Split(2).grad(np.split(dy, 2), (2,), out=out, accumulate=True))[1]
    assert ours == reported(lambda: expected.__iadd__(dy))[1]
    assert exception in ours[0]
    np.testing.assert_array_equal(out, expected)
