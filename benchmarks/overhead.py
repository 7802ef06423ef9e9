"""What a call costs apart from its bytes, and what the import costs."""

import importlib
import importlib.util
import statistics
import subprocess
import sys
import timeit
from collections.abc import Sequence
from typing import Any

import numpy as np

import pyslice as ps
from benchmarks.timing import print_table

IMPORT = """
import time
start = time.perf_counter()
import numpy
middle = time.perf_counter()
import pyslice
print(middle - start, time.perf_counter() - middle)
"""

# Ours, and what it is held against.
PAIRS = [
    ("op(x)", "x[index]"),
    ("ps.index[1:7, ..., ::2](x)", "x[1:7, ..., ::2]"),
    ("ps.index[2:5, ..., ::3](x)", "x[2:5, ..., ::3]"),
    ("ps.strided_slice(x, [1, 0, 0], [7, 16, 32], [1, 1, 2])", "x[1:7, 0:16, 0:32:2]"),
    (
        "ps.strided_slice(x, [1, 0, 0], [7, 0, 0], [1, 1, 2], begin_mask=4, end_mask=4, "
        "ellipsis_mask=2)",
        "x[1:7, ..., ::2]",
    ),
    (
        "ps.strided_slice(x, (1, 0, 0), (7, 0, 0), (1, 1, 2), begin_mask=4, end_mask=4, "
        "ellipsis_mask=2)",
        "x[1:7, ..., ::2]",
    ),
    ("op(x, copy=True)", "x[index].copy()"),
    ("op(x, dtype=np.float64)", "x[index].astype(np.float64)"),
    ("ps.split_v(x, [4, 8, 20], -1)", "np.split(x, [4, 12], -1)"),
]


def time_statements(statements: Sequence[str], names: dict[str, Any], rounds: int) -> list[float]:
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    # The least of several, as a first call may import a module.
    numbers = [max(1, int(0.004 / (min(timer.repeat(3, 50)) / 50))) for timer in timers]
    samples = [
        [timer.timeit(number) / number for timer, number in zip(timers, numbers, strict=True)]
        for _ in range(5 * rounds)
    ]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def time_imports(rounds: int) -> list[float]:
    runs = [
        subprocess.check_output([sys.executable, "-c", IMPORT], text=True).split()
        for _ in range(rounds)
    ]
    return [statistics.median(map(float, column)) for column in zip(*runs, strict=True)]


def run(rounds: int, with_torch: bool) -> None:
    shape, index = (8, 16, 32), np.s_[1:7, ..., ::2]
    names: dict[str, Any] = {
        "np": np,
        "ps": ps,
        "x": np.ones(shape, np.float32),
        "shape": shape,
        "index": index,
        "op": ps.index[index],
    }
    pairs = list(PAIRS)
    if with_torch:
        names["tensor"] = importlib.import_module("torch").ones(shape)
        pairs.append(("op(tensor)", "tensor[1:7, ..., ::2]"))
    if importlib.util.find_spec("ndindex"):
        names["nd"] = importlib.import_module("ndindex").ndindex(index)
        pairs.append(("op.shape(shape)", "nd.newshape(shape)"))
    rows = []
    for pair in pairs:
        ours, theirs = time_statements(pair, names, rounds)
        cells = [f"`{pair[0]}`", f"{ours * 1e9:.0f} ns", f"`{pair[1]}`", f"{theirs * 1e9:.0f} ns"]
        rows.append([*cells, f"{theirs / ours:.2f}"])
    theirs, ours = time_imports(rounds)
    cells = ["`import pyslice`", f"{ours * 1e3:.1f} ms", "`import numpy`", f"{theirs * 1e3:.1f} ms"]
    rows.append([*cells, f"{theirs / ours:.2f}"])
    print_table("Call overhead", ["pyslice", "Time", "Against", "Time", "Speed"], rows)
