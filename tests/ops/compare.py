"""NumPy's answers, and the comparison with them."""

import contextlib

import numpy as np
import pytest

import pyslice as ps


def take(x, index):
    """x[index], as an array even where NumPy gives a scalar."""
    return x[index if any(entry is ... for entry in index) else (*index, ...)]


def assert_same(found, expected):
    assert type(found) is np.ndarray
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.names:
        for name in expected.dtype.names:
            assert_same(found[name], expected[name])
    else:
        assert found.tolist() == expected.tolist()


def root(array):
    """The array that owns the memory, to show that nothing around a view was written."""
    return array if array.base is None else array.base


def masked_arguments(index):
    """A basic index as strided_slice's arguments, with junk wherever a mask hides it."""
    kinds = ["begin", "end", "ellipsis", "new_axis", "shrink_axis"]
    masks = dict.fromkeys(kinds, 0)
    rows = []
    for bit, entry in enumerate(index):
        if isinstance(entry, slice):
            masks["begin"] |= (entry.start is None) << bit
            masks["end"] |= (entry.stop is None) << bit
            bounds = [99 if bound is None else bound for bound in (entry.start, entry.stop)]
            rows.append((*bounds, entry.step or 1))
        elif isinstance(entry, int):
            masks["shrink_axis"] |= 1 << bit
            rows.append((entry, -99, 1))
        else:
            masks["new_axis" if entry is None else "ellipsis"] |= 1 << bit
            rows.append((99, -99, 0))
    lists = {name: [row[i] for row in rows] for i, name in enumerate(["begin", "end", "strides"])}
    return lists | {f"{kind}_mask": mask for kind, mask in masks.items()}


def sizes_of(length, positions):
    return np.diff([0, *positions, length]).tolist()


@contextlib.contextmanager
def refused(code, *words):
    with pytest.raises(ps.SliceError) as caught:
        yield
    assert caught.value.code == code
    for word in words:
        assert word in str(caught.value)
