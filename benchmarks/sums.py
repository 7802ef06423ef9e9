"""`accumulate=True` in each dtype, against NumPy's `+=` and PyTorch's `add_`."""

from functools import partial

import numpy as np

import pyslice as ps
from benchmarks.peers import Torch
from benchmarks.rows import check
from benchmarks.timing import Contender, milliseconds, print_table, race
from benchmarks.workloads import filled, has_dtype

SHAPE, INDEX = (8, 1024, 1024), np.s_[:, 1:, :768]
DTYPES = ("float16", "bfloat16", "float32", "int32", "complex64")


def measure(dtype: str, rounds: int, torch: Torch | None) -> list[str]:
    out = filled(SHAPE, dtype)
    part = out[INDEX]
    dy = filled(part.shape, dtype, seed=1)
    calls = {"pyslice": partial(ps.index[INDEX].grad, dy, SHAPE, out=out, accumulate=True)}
    calls["NumPy"] = partial(np.add, part, dy, part)
    if torch:
        calls["PyTorch"] = partial(torch.tensor(out)[INDEX].add_, torch.tensor(dy))
    for who, call in calls.items():
        expected = part + dy
        call()
        check(f"{dtype}: {who}", [part.copy()], [expected])
    dy[...] = 0  # or a half would soon overflow
    times = race({who: Contender(call) for who, call in calls.items()}, rounds, peers=True)
    ratios = [f"{times[who] / times['pyslice']:.2f}" for who in list(calls)[1:]]
    return [dtype, milliseconds(times["pyslice"]), *ratios]


def run(rounds: int, with_torch: bool) -> None:
    torch = Torch() if with_torch else None
    print_table(
        "Sums",
        ["dtype", "pyslice, ms", "x NumPy", *["x PyTorch"] * with_torch],
        [measure(dtype, rounds, torch) for dtype in DTYPES if has_dtype(dtype)],
    )
