"""Checks the value and type inference of Core ML's MIL. Needs `pip install coremltools`.

Running a model needs macOS, but these fold constants and shape a converted model anywhere.
"""

import checks
import numpy as np
from coremltools import target
from coremltools.converters.mil import Builder as mb
from coremltools.converters.mil.mil import Function

import pyslice as ps


def by_index(x, index):
    """slice_by_index is documented as NumPy's indexing, with an entry for every axis."""
    entries = list(ps.testing.parse_index(index))
    at = entries.index(...) if ... in entries else len(entries)
    entries[at : at + 1] = [slice(None)] * (x.rank - len(entries) + (... in entries))
    ranges = [slice(entry, 0) if isinstance(entry, int) else entry for entry in entries]
    return mb.slice_by_index(
        x=x,
        begin=[each.start or 0 for each in ranges],
        end=[each.stop or 0 for each in ranges],
        stride=[each.step or 1 for each in ranges],
        begin_mask=[each.start is None for each in ranges],
        end_mask=[each.stop is None for each in ranges],
        squeeze_mask=[isinstance(entry, int) for entry in entries],
    )


def by_size(x, begin, size):
    return mb.slice_by_size(x=x, begin=list(begin), size=list(size))


def split(x, sizes, axis):
    pieces = mb.split(x=x, split_sizes=list(sizes), axis=axis)
    return pieces if isinstance(pieces, (list, tuple)) else [pieces]


def each(function, y):
    return [function(piece) for piece in y] if isinstance(y, (list, tuple)) else function(y)


def values(build):
    def kernel(x, **args):
        with Function({}, opset_version=target.iOS18):
            return each(lambda y: np.asarray(y.val), build(mb.const(val=x), **args))

    return kernel


def shapes(build):
    def shape(input_shape, **args):
        with Function({"x": mb.placeholder(input_shape)}, opset_version=target.iOS18) as function:
            return each(lambda y: tuple(map(int, y.shape)), build(function.inputs["x"], **args))

    return shape


def no_new_axis(case):
    return None not in ps.testing.parse_index(case.args["index"])


def some_size(case):
    return len(case.args["sizes"]) > 0


CHECKS = {
    "by_index": (values(by_index), ps.numpy.Index, {"where": no_new_axis}),
    "by_index_shape": (None, ps.numpy.Index, {"shape": shapes(by_index), "where": no_new_axis}),
    "by_size": (values(by_size), ps.tf.Slice, {"shape": shapes(by_size)}),
    "split": (values(split), ps.jax.Split, {"shape": shapes(split), "where": some_size}),
}

if __name__ == "__main__":
    checks.run(
        CHECKS, dtypes=["float32", "float16", "int32"], index_bits=32, min_rank=1, max_rank=5
    )
