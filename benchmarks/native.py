"""What `op.native` adds to the call that it makes, for each library that is installed."""

import importlib
import importlib.util

import numpy as np

import pyslice as ps
from benchmarks.overhead import time_pair
from benchmarks.timing import print_table

# The module, how it makes a tensor of `a`, and its own call.
LIBRARIES = [
    ("torch", "torch.from_numpy(a)", "x[1:7, ..., ::2]"),
    ("jax", "jax.numpy.asarray(a)", "jax.lax.slice(x, (1, 0, 0), (7, 16, 32), (1, 1, 2))"),
    (
        "tensorflow",
        "tensorflow.constant(a)",
        "tensorflow.strided_slice(x, [1, 0, 0], [7, 0, 0], [1, 1, 2], 6, 6)",
    ),
    ("paddle", "paddle.to_tensor(a)", "paddle.strided_slice(x, [0, 2], [1, 0], [7, 32], [1, 2])"),
    ("xarray", "xarray.DataArray(a)", "x[1:7, :, ::2]"),
    ("array_api_strict", "array_api_strict.asarray(a)", "x[1:7, ..., ::2]"),
]


def run(rounds: int) -> None:
    rows = []
    for module, make, own in LIBRARIES:
        if importlib.util.find_spec(module) is None:
            continue
        names = {module: importlib.import_module(module), "a": np.ones((8, 16, 32), np.float32)}
        names |= {"x": eval(make, names), "op": ps.onnx.Slice([1, 0], [7, 99], [0, -1], [1, 2])}
        ours, theirs = time_pair(("op.native(x)", own), names, 4 * rounds)
        rows.append([module, *(f"{time * 1e6:.2f}" for time in (theirs, ours, ours - theirs))])
    print_table("Native calls, in µs", ["Library", "Its own call", "`op.native`", "Added"], rows)
