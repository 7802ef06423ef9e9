"""`out=`, `assign` and `accumulate` against NumPy, on the slices of the main table."""

import statistics
from collections.abc import Sequence
from functools import partial

import numpy as np

import pyslice as ps
from benchmarks.timing import Call, Contender, print_table, race
from benchmarks.workloads import Array, Slice, workloads

WAYS = ("`out=`", "`assign`", "`assign` a scalar", "`accumulate` float32", "`accumulate` float64")


def calls_for(way: str, row: Slice) -> tuple[Array, Call, Call]:
    """The array that is written, pyslice's call and NumPy's."""
    op, x, dy = ps.index[row.index], row.x, row.dy
    if way == "`out=`":
        out = dy.copy()
        return out, partial(op, x, out=out), partial(np.copyto, out, x[row.index])
    if way.startswith("`assign`"):
        value = np.array(7, x.dtype) if way.endswith("scalar") else dy
        x = x.copy("K")
        return x, partial(op.assign, x, value), partial(x.__setitem__, row.index, value)
    x, dy = np.ones_like(x, way.split()[-1]), np.ones_like(dy, way.split()[-1])
    part = x[row.index]
    return x, partial(op.grad, dy, x.shape, out=x, accumulate=True), partial(np.add, part, dy, part)


def speedup(way: str, row: Slice, rounds: int) -> float:
    written, ours, theirs = calls_for(way, row)
    before = written.copy("K")
    theirs()
    expected = written.copy("K")
    written[...] = before
    ours()
    bits = f"u{written.itemsize}"
    if not np.array_equal(written.view(bits), expected.view(bits)):
        raise AssertionError(f"{row.name}: {way} differs from NumPy")
    times = race({"pyslice": Contender(ours), "NumPy": Contender(theirs)}, min(rounds, 3), 0.005)
    return times["NumPy"] / times["pyslice"]


def run(names: Sequence[str], rounds: int) -> None:
    ratios = {
        row.name: [speedup(way, row, rounds) for way in WAYS]
        for row in workloads()
        if isinstance(row, Slice) and not row.cast_to and (not names or row.name in names)
    }
    if not ratios:
        return
    columns = zip(*ratios.values(), strict=True)
    ratios["geometric mean"] = [statistics.geometric_mean(column) for column in columns]
    print_table(
        "Writing in place, as multiples of NumPy's speed",
        ["Row", *WAYS],
        ([name, *(f"{ratio:.2f}" for ratio in row)] for name, row in ratios.items()),
    )
