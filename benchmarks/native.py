"""What `op.native` adds to the call that it makes, for each library that is installed."""

import importlib
import importlib.util
import statistics
import timeit
from typing import Any

import numpy as np

import pyslice as ps
from benchmarks.timing import print_table

SHAPE = (8, 16, 32)
OP = ps.onnx.Slice([1, 0], [7, 99], [0, -1], [1, 2])
# The module, its name in code, its maker of tensors, and its dialect if it is not just indexed.
LIBRARIES = [
    ("torch", "torch", "from_numpy", None),
    ("jax", "jax", "device_put", "jax"),
    ("tensorflow", "tf", "constant", "tf"),
    ("paddle", "paddle", "to_tensor", "paddle"),
    ("xarray", "xarray", "DataArray", None),
    ("array_api_strict", "xp", "asarray", None),
]
INDEXED = "x[1:7, :, 0:31:2]"


def time_calls(statements: list[str], names: dict[str, Any], turns: int) -> list[list[float]]:
    """In many short turns, since the difference is a small part of a library's call."""
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    for timer in timers:
        timer.timeit(50)
    return [[timer.timeit(10) / 10 for timer in timers] for _ in range(turns)]


def run(rounds: int) -> None:
    rows = []
    for module, name, maker, dialect in LIBRARIES:
        if importlib.util.find_spec(module) is None:
            continue
        library = importlib.import_module(module)
        names = {name: library, "x": getattr(library, maker)(np.ones(SHAPE, np.float32)), "op": OP}
        own = ps.index[1:7, :, 0:31:2].to(dialect, SHAPE).source() if dialect else INDEXED
        turns = time_calls([INDEXED, own, "op.native(x)"], names, 100 * rounds)
        columns = [*zip(*turns, strict=True), [ours - theirs for _, theirs, ours in turns]]
        rows.append([module, *(f"{statistics.median(each) * 1e6:.1f}" for each in columns)])
    header = ["Library", "Its indexing", "The call that is made", "`op.native`", "Added"]
    print_table("Native calls, in µs", header, rows)
