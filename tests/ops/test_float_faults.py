"""A sum that overflows is reported as NumPy's `+=` reports it."""

import numpy as np
import pytest

import pyslice as ps
from tests.support.numbers import reported


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(("size", "step"), [(5, 1), (99, 2), (99, -3), (2**21, 1)])
@pytest.mark.parametrize("fault", ["overflow", "invalid", "none"])
def test_it_warns_wherever_the_element_lies(dtype, size, step, fault):
    most = np.finfo(dtype).max
    old, added = {"overflow": (most, most), "invalid": (np.inf, -np.inf), "none": (np.inf, most)}[
        fault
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


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_it_raises_once_that_piece_is_written(dtype):
    out = np.full(3, np.finfo(dtype).max, dtype)
    dys = [-out[:1], out[:1].copy(), -out[:1]]
    with np.errstate(over="raise"), pytest.raises(FloatingPointError, match="overflow"):
        ps.tf.Split(3).grad(dys, (3,), out=out, accumulate=True)
    assert out.tolist() == [0, np.inf, np.finfo(dtype).max]
