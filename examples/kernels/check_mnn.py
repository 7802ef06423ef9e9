"""Checks MNN's expressions, which run TensorFlow's ops. Needs `pip install MNN`."""

# Only the compiled module: importing MNN.tools installs a logger that reports to its makers.
import _mnncengine._expr as expr
import checks
import numpy as np

import pyslice as ps

TYPES = {"float32": expr.float, "int32": expr.int, "uint8": expr.uint8}


def variable(x):
    return expr.const(x, list(x.shape), expr.NCHW, TYPES[x.dtype.name])


def integers(*lists):
    return [variable(np.array(numbers, np.int32)) for numbers in lists]


def read(y):
    # What `read` returns lives only as long as the variable.
    return np.array(y.read())


def strided_slice(x, begin, end, strides, **masks):
    bounds = integers(begin, end, strides or [1] * len(begin))
    order = ["begin", "end", "ellipsis", "new_axis", "shrink_axis"]
    return read(expr.strided_slice(variable(x), *bounds, *(masks[f"{n}_mask"] for n in order)))


def slice_by_size(x, begin, size):
    return read(expr.slice(variable(x), *integers(begin, size)))


def split(x, size_splits, axis):
    return [read(y) for y in expr.split(variable(x), list(size_splits), axis)]


def unstack(x, num, axis):
    return [read(y) for y in expr.unstack(variable(x), axis)]


def several_sizes(case):
    """MNN reads a lone size as a number of pieces."""
    return len(case.args["size_splits"]) > 1


CHECKS = {
    "strided_slice": (strided_slice, ps.tf.StridedSlice, {}),
    "slice": (slice_by_size, ps.tf.Slice, {}),
    "split": (split, ps.tf.SplitV, {"where": several_sizes}),
    "unstack": (unstack, ps.tf.Unpack, {}),
}

if __name__ == "__main__":
    checks.run(CHECKS, dtypes=list(TYPES), index_bits=32, empty=False, min_rank=1, timeout=10)
