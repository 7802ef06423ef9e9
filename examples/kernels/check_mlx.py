"""Checks MLX, whose arrays are indexed as NumPy's are. Needs `pip install "mlx[cpu]"`."""

import checks
import mlx.core as mx
import numpy as np

import pyslice as ps


def getitem(x, index):
    return x[ps.testing.parse_index(index)]


def assign(x, value, index):
    array = mx.array(x)
    array[ps.testing.parse_index(index)] = mx.array(value)
    return to_numpy(array)


def to_numpy(y):
    if isinstance(y, list):
        return [to_numpy(piece) for piece in y]
    # A view would be copied by NumPy, and not by MLX's own kernel.
    return np.array(mx.contiguous(y))


def forward(function):
    return lambda x, **args: to_numpy(function(mx.array(x), **args))


def backward(function):
    def grad(dy, shape, **args):
        dys = [mx.array(piece) for piece in (dy if isinstance(dy, list) else [dy])]
        x = mx.zeros(shape, dys[0].dtype)
        _, (dx,) = mx.vjp(lambda x: function(x, **args), [x], dys)
        return to_numpy(dx)

    return grad


CHECKS = {
    "index": (forward(getitem), ps.numpy.Index, {"grad": backward(getitem)}),
    "update": (None, ps.numpy.Index, {"update": assign}),
    "split": (forward(mx.split), ps.numpy.Split, {"grad": backward(mx.split)}),
    "flip": (forward(mx.flip), ps.numpy.Flip, {"grad": backward(mx.flip)}),
}

if __name__ == "__main__":
    checks.run(CHECKS, index_bits=32, isolate=True)
