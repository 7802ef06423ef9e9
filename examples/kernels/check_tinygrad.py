"""Checks tinygrad, whose tensors are indexed as NumPy's are. Needs `pip install tinygrad`."""

import checks
from tinygrad import Tensor

import pyslice as ps


def kernel(x, index):
    return Tensor(x)[ps.testing.parse_index(index)].numpy()


def assign(x, value, index):
    tensor = Tensor(x.copy()).contiguous().realize()
    tensor[ps.testing.parse_index(index)] = Tensor(value)
    return tensor.numpy()


CHECKS = {
    "index": (kernel, ps.numpy.Index, {}),
    "update": (None, ps.numpy.Index, {"update": assign}),
}

if __name__ == "__main__":
    checks.run(CHECKS, dtypes=["float32"], max_size=4096, budget=60)
