"""Checks sparse, whose arrays are indexed as NumPy's are. Needs `pip install sparse`."""

import checks
import numpy as np
import sparse

import pyslice as ps


def indexing(array_type):
    def kernel(x, index):
        y = array_type.from_numpy(x)[ps.testing.parse_index(index)]
        return y.todense() if isinstance(y, sparse.SparseArray) else np.asarray(y)

    return kernel


def assign(x, value, index):
    array = sparse.DOK.from_numpy(x)
    array[ps.testing.parse_index(index)] = value
    return array.todense()


def flip(x, axis):
    return sparse.flip(sparse.COO.from_numpy(x), axis=axis).todense()


CHECKS = {
    "coo": (indexing(sparse.COO), ps.numpy.Index, {}),
    "gcxs": (indexing(sparse.GCXS), ps.numpy.Index, {}),
    # DOK holds each element in a dict.
    "dok_update": (None, ps.numpy.Index, {"update": assign, "max_size": 4096}),
    "flip": (flip, ps.numpy.Flip, {}),
}

if __name__ == "__main__":
    checks.run(CHECKS, dtypes=["float32"])
