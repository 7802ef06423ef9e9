"""`op.update` on the slices of the main table, against NumPy, PyTorch and JAX."""

from collections.abc import Sequence
from functools import partial

import numpy as np

import pyslice as ps
from benchmarks.peers import Peer
from benchmarks.timing import NO_CACHE, Contender, fastest, milliseconds, print_table, race, spread
from benchmarks.workloads import Array, Slice, workloads


def check(who: str, result: Array, expected: Array) -> None:
    bits = f"u{expected.itemsize}"
    if not np.array_equal(result.view(bits), expected.view(bits)):
        raise AssertionError(f"{who} differs from NumPy")


def measure(row: Slice, peers: Sequence[Peer], rounds: int) -> dict[str, float]:
    expected = row.x.copy()
    expected[row.index] = row.dy
    ours = partial(ps.index[row.index].update, row.x, row.dy)
    check(f"{row.name}: pyslice", ours(), expected)
    contenders = {"pyslice": Contender(ours), "no cache": Contender(ours, NO_CACHE)}
    for peer in peers:
        idioms = list(peer.update(row))
        for idiom in idioms:
            check(f"{row.name}: {peer.name}", peer.to_numpy(idiom()), expected)
        if idioms:
            contenders[peer.name] = fastest(map(Contender, idioms))[1]
    return race(contenders, rounds, peers=len(peers) > 1)


def run(names: Sequence[str], peers: Sequence[Peer], rounds: int) -> None:
    cells, ratios = [], []
    for row in workloads():
        if not isinstance(row, Slice) or row.cast_to or (names and row.name not in names):
            continue
        times = measure(row, peers, rounds)
        ours, uncached = times.pop("pyslice"), times.pop("no cache")
        best = min(times, key=times.__getitem__)
        ratios.append((times["NumPy"] / ours, times[best] / ours, times[best] / uncached))
        peer = f"{milliseconds(times[best])} {best}"
        cells.append([row.name, milliseconds(ours), peer, *(f"{r:.2f}" for r in ratios[-1])])
    if cells:
        cells.append(["all", "", "", *map(spread, zip(*ratios, strict=True))])
    header = ["Row", "pyslice", "Fastest peer", "x NumPy", "x that peer", "x that peer, no cache"]
    print_table("Updates, in ms", header, cells)
