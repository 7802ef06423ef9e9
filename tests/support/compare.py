"""The comparison of a result, or a refusal, with what is expected."""

import contextlib

import numpy as np
import pytest

import pyslice as ps


def assert_same(found, expected, note=""):
    """Two arrays, or two lists of them, in class, shape, dtype, mask and every bit of a value."""
    assert type(found) is type(expected), note
    if isinstance(expected, list):
        for each, wanted in zip(found, expected, strict=True):
            assert_same(each, wanted, note)
        return
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype), note
    dtype = expected.dtype
    if dtype.names:
        for name in dtype.names:
            assert_same(found[name], expected[name], note)
    elif np.ma.isMaskedArray(expected) or dtype.hasobject or dtype.char in "gG":
        # Their bytes hold more than their values: hidden elements, addresses or padding.
        assert found.tolist() == expected.tolist(), note
    else:
        is_same = np.ascontiguousarray(found).tobytes() == np.ascontiguousarray(expected).tobytes()
        assert is_same, (note, found, expected)


@contextlib.contextmanager
def refused(code, *words, match=None):
    with pytest.raises(ps.SliceError, match=match) as caught:
        yield
    assert caught.value.code == code
    for word in words:
        assert word in str(caught.value)
