"""Checks `keras.ops` on the back end that KERAS_BACKEND names. Needs `pip install keras`."""

import checks
from keras import ops

import pyslice as ps


def kernel(x, begin, size):
    return ops.convert_to_numpy(ops.slice(x, list(begin), list(size)))


CHECKS = {"slice": (kernel, ps.tf.Slice, {})}

if __name__ == "__main__":
    checks.run(CHECKS, dtypes=["float32"], min_rank=1, budget=60)
