"""Arrays past 2**32 elements. These tests need about 9 GiB of memory."""

import numpy as np
import pytest

import pyslice as ps
from tests.support import needs
from tests.support.compare import assert_same

pytestmark = pytest.mark.external

ROWS = 2**32 // 3 + 1000
CHUNK = 2**22


@pytest.fixture(scope="module")
def x():
    if not needs.REQUIRED:
        pytest.skip("set PYSLICE_TEST_EXTERNAL to use 9 GiB of memory")
    # The period is prime, so an offset that lost its high bits finds another value.
    period = np.arange(1, 252, dtype=np.uint8)
    return np.tile(period, 3 * ROWS // len(period) + 1)[: 3 * ROWS]


def assert_same_in_parts(result, expected):
    """Compare in chunks and column by column, which takes no memory and is fast in NumPy."""
    assert result.shape == expected.shape
    if result.ndim == 1:
        result, expected = result[:, None], expected[:, None]
    for start in range(0, len(result), CHUNK):
        for column in range(result.shape[1]):
            part = np.s_[start : start + CHUNK, column]
            assert_same(result[part], expected[part], part)


@pytest.mark.parametrize("index", [np.s_[1:], np.s_[::-1], np.s_[-1 :: -(2**31) - 1]], ids=repr)
def test_copy(x, index):
    assert_same_in_parts(ps.index[index](x, copy=True), x[index])


def test_copy_of_short_rows(x):
    pixels = x.reshape(ROWS, 3)
    assert_same_in_parts(ps.index[:, ::-1](pixels, copy=True), pixels[:, ::-1])


@pytest.mark.parametrize(("shape", "size"), [((-1,), 2**32 + 1), ((ROWS, 3), 1)])
def test_split(x, shape, size):
    whole = x.reshape(shape)
    pieces = ps.split_v(whole, [size, -1], -1, copy=True)
    for piece, expected in zip(pieces, np.split(whole, [size], -1), strict=True):
        assert_same_in_parts(piece, expected)


def test_join(x):
    joined = ps.split_v_grad([x[: 2**32 + 1], None, x[:9]], x.shape, [2**32 + 1, -1, 9])
    assert_same_in_parts(joined[: 2**32 + 1], x[: 2**32 + 1])
    assert not joined[2**32 + 1 : -9].any()
    assert_same_in_parts(joined[-9:], x[:9])


@pytest.mark.parametrize("index", [np.s_[:0:-1], np.s_[1::3], np.s_[5 :: 2**31]], ids=repr)
def test_scatter(x, index):
    dy = x[: len(x[index])]
    gradient = ps.index[index].grad(dy, x.shape)
    assert_same_in_parts(gradient[index], dy)
    assert np.count_nonzero(gradient) == dy.size
