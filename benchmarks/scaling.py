"""Time per byte at 64 MiB and at ten times that, and a split's time per piece."""

from functools import partial

import numpy as np

import pyslice as ps
from benchmarks.timing import NO_CACHE, Contender, print_table, race
from benchmarks.workloads import filled

SIZES = (64 << 20, 640 << 20)
PIECES = (2**12, 2**16, 2**20)
# A name, the dtype, the input's inner lengths, and the index.
PATTERNS = [
    ("long rows", "f4", (1024,), np.s_[:, 1:]),
    ("channels reversed", "u1", (3,), np.s_[:, ::-1]),
    ("every other", "f2", (128,), np.s_[:, ::2]),
]


def run(rounds: int) -> None:
    rounds = min(rounds, 3)
    memory = filled((2 * max(SIZES),), np.uint8)
    rows = []
    for name, dtype, inner, index in PATTERNS:
        op = ps.index[index]
        row_bytes = np.empty((1, *inner), dtype)[index].nbytes
        contenders = {}
        for size in SIZES:
            x = np.ndarray((size // row_bytes, *inner), dtype, memory)
            out = np.ones(x[index].shape, dtype)
            contenders[f"new {size}"] = Contender(partial(op, x, copy=True), NO_CACHE)
            contenders[f"out {size}"] = Contender(partial(op, x, out=out))
        times = race(contenders, rounds)
        for way, label in (("new", "new result, no cache"), ("out", "`out=`")):
            small, large = (times[f"{way} {size}"] / size * 1e12 for size in SIZES)
            rows.append([name, label, f"{small:.0f}", f"{large:.0f}", f"{large / small:.2f}"])
    sizes = [f"{size >> 20} MiB" for size in SIZES]
    print_table("Picoseconds for a byte of the result", ["Pattern", "Into", *sizes, "Ratio"], rows)

    contenders = {}
    for count in PIECES:
        x = np.ndarray((4, count), np.float32, memory)
        op = ps.tf.Split(count, axis=1)
        contenders[f"split {count}"] = Contender(partial(op, x, copy=True))
        contenders[f"gradient {count}"] = Contender(partial(op.grad, op(x), x.shape))
    times = race(contenders, 1)
    print_table(
        "Nanoseconds for a piece of a split",
        ["Pieces", *map(str, PIECES)],
        (
            [way, *(f"{times[f'{way} {count}'] / count * 1e9:.0f}" for count in PIECES)]
            for way in ("split", "gradient")
        ),
    )
