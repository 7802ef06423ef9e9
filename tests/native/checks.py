"""Checks of `op.native` that all libraries share. Paddle's Python runs them too, so no other
framework is imported.
"""

import itertools

import numpy as np
import pytest

import pyslice as ps
from tests.support import chains, reference
from tests.support.arrays import as_list, numbered
from tests.support.effort import EFFORT
from tests.support.ops import chain_of


def drawn(seed, count, *, dynamic=False):
    sources = chains.valid_chains(seed, count * EFFORT * (2 if dynamic else 1))
    return [(chain_of(each), each) for each in sources if not dynamic or is_dynamic(each)]


def is_dynamic(source):
    return source["declared"] != source["shapes"][0]


def check_result(result, source, shape, array=np.asarray):
    expected = chains.result_of(source["steps"], shape)
    assert isinstance(result, list) == isinstance(expected, list), source
    for found, right in zip(as_list(result), as_list(expected), strict=True):
        assert np.shape(array(found)) == np.shape(right), source
        assert np.array_equal(array(found), right), source


def expected_gradient(source, shape):
    """Return the gradient of half the sum of the squares of the result."""
    pieces = [np.asarray(each) for each in as_list(chains.result_of(source["steps"], shape))]
    return reference.gradient([each.astype(np.intp) - 1 for each in pieces], pieces, shape, "f4")


def check_eager(seed, count, tensor, array=np.asarray):
    for op, source in drawn(seed, count):
        for shape in source["shapes"]:
            x = tensor(numbered(shape))
            result = op.native(x)
            assert all(type(piece) is type(x) for piece in as_list(result)), source
            check_result(result, source, shape, array)


def invalid_shapes(source):
    """Return a few invalid shapes that have the declared rank and the declared fixed lengths."""
    declared = source["declared"] or [None] * len(source["shapes"][0])
    lengths = [[dim] if isinstance(dim, int) else range(4) for dim in declared]
    shapes = itertools.islice(itertools.product(*lengths), 64)
    return [shape for shape in shapes if chains.result_of(source["steps"], shape) is None][-3:]


def check_dynamic(seed, count, traced, array=np.asarray, errors=(), share=0.75):
    """Check the function that `traced(op, source)` returns for a dynamic shape.

    More than a `share` of the ops must have one. If `errors` are given, it must raise one of them
    wherever the op is invalid.
    """
    tried, done = drawn(seed, count, dynamic=True), 0
    for op, source in tried:
        try:
            function = traced(op, source)
        except ps.SliceError as error:
            assert error.code in ("untranslatable", "unknown_value"), source
            continue
        done += 1
        for shape in source["shapes"]:
            check_result(function(numbered(shape)), source, shape, array)
        for shape in invalid_shapes(source) if errors else ():
            with pytest.raises(errors):
                function(numbered(shape))
    assert done > share * len(tried)
