"""The main tables: a workload, a fused job or a gradient of either, against every peer."""

import statistics
import sys
import tracemalloc
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import pyslice as ps
from benchmarks.floor import fastest_copy
from benchmarks.jobs import Job
from benchmarks.peers import Peer
from benchmarks.timing import (
    NO_CACHE,
    Call,
    Contender,
    Settings,
    fastest,
    milliseconds,
    print_table,
    race,
    spread,
)
from benchmarks.workloads import Array, Slice, Split, workloads
from pyslice import _pyslice

VARIANTS = {
    "pyslice": Settings(),
    "no cache": NO_CACHE,
    "1 thread": Settings(threads=1),
    **{isa: Settings(isa=isa) for isa in reversed(_pyslice.list_isas()[:-1])},
}
READ = " + read"


@dataclass
class Result:
    name: str
    group: str
    times: dict[str, float]
    peers: list[str]
    floor_bytes: int
    extra_bytes: int

    @property
    def fastest(self) -> str:
        return min(self.peers, key=self.times.__getitem__)

    def speedup(self, over: str, variant: str = "pyslice") -> float:
        return self.times[over] / self.times[variant]


def pyslice_call(row: Slice | Split | Job, gradient: bool) -> Call:
    if isinstance(row, Job):
        fused = ps.fuse(row.function)
        return partial(fused.grad, row.dy, *row.shapes) if gradient else partial(fused, *row.xs)
    op = ps.index[row.index] if isinstance(row, Slice) else ps.tf.SplitV(row.sizes, -1)
    x = row.x
    if isinstance(row, Slice) and row.cast_to:
        backward = partial(op.grad, row.dy, row.shape, dtype=x.dtype)
        return backward if gradient else partial(op, x, dtype=row.dy.dtype)
    if gradient:
        return partial(op.grad, row.dy if isinstance(row, Slice) else row.dys, row.shape)
    return lambda: op(x, copy=True)


def check(who: str, results: Sequence[Array], expected: Sequence[Array]) -> None:
    for result, right in zip(results, expected, strict=True):
        bits = f"u{right.itemsize}"
        if not result.flags.c_contiguous or not np.array_equal(
            result.reshape(right.shape).view(bits), right.view(bits)
        ):
            raise AssertionError(f"{who} differs from NumPy")


def read_once(peer: Peer, call: Call) -> Any:
    return peer.arrays(call())[0].reshape(-1).view(np.uint8).max()


def extra_memory(call: Call, expected: Sequence[Array]) -> int:
    """The peak of all that Python and NumPy allocate during a call, less the result's data."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak - sum(array.nbytes for array in expected)


def group_of(row: Slice | Split | Job, gradient: bool) -> str:
    if isinstance(row, Job):
        return "Gradients of fused jobs" if gradient else "Fused jobs"
    return "Casts" if row.cast_to else "Slices and splits"


def measure(row: Slice | Split | Job, gradient: bool, peers: Sequence[Peer], rounds: int) -> Result:
    name = row.name + " grad" * gradient
    expected = [np.ascontiguousarray(array) for array in row.expected(gradient)]
    ours = pyslice_call(row, gradient)
    contenders = {variant: Contender(ours, settings) for variant, settings in VARIANTS.items()}
    for variant, settings in VARIANTS.items():
        with settings.applied():
            check(f"{name}: {variant}", peers[0].arrays(ours()), expected)

    trials: dict[Peer, float] = {}
    for peer in peers:
        idioms = list(peer.idioms(row, gradient))
        for idiom in idioms:
            check(f"{name}: {peer.name}", peer.arrays(idiom()), expected)
        if idioms:
            trials[peer], contenders[peer.name] = fastest(map(Contender, idioms))

    floor_bytes = row.floor_bytes(gradient)
    contenders["floor"] = fastest_copy(floor_bytes)
    if gradient and not isinstance(row, Split) and not row.takes_all:
        best = min(trials, key=trials.__getitem__)
        for label, peer, who in (
            ("pyslice", peers[0], "pyslice"),
            ("NumPy", peers[0], "NumPy"),
            ("peer", best, best.name),
        ):
            if who in contenders:
                contenders[label + READ] = Contender(partial(read_once, peer, contenders[who].call))
    times = race(contenders, rounds, peers=len(peers) > 1)
    names = [peer.name for peer in trials]
    extra_bytes = extra_memory(ours, expected)
    return Result(name, group_of(row, gradient), times, names, floor_bytes, extra_bytes)


def measure_all(names: Sequence[str], peers: Sequence[Peer], rounds: int) -> list[Result]:
    results = []
    for row in workloads():
        if not names or row.name in names:
            if sys.stderr.isatty():
                print(f"\r{row.name:20}\r", end="", file=sys.stderr)
            results += [measure(row, gradient, peers, rounds) for gradient in (False, True)]
    return results


def summarize(title: str, results: Sequence[Result]) -> None:
    large = [r for r in results if r.floor_bytes > 2**20]

    def floors(variant: str) -> str:
        return spread((1 / r.speedup("floor", variant) for r in large), max)

    print_table(
        title,
        ["Settings", "x NumPy", "x fastest peer", "Time / floor, over 1 MiB"],
        (
            [
                variant,
                spread(r.speedup("NumPy", variant) for r in results if "NumPy" in r.times),
                spread(r.speedup(r.fastest, variant) for r in results),
                floors(variant),
            ]
            for variant in VARIANTS
        ),
    )


def report(results: Sequence[Result]) -> None:
    if not results:
        return
    print_table(
        "Times in ms, and pyslice's speed as a multiple of others'",
        ["Row", "pyslice", "NumPy", "Fastest peer", "x NumPy", "x that peer", "Time / floor"],
        (
            [
                r.name,
                *(milliseconds(r.times.get(who)) for who in ("pyslice", "NumPy")),
                f"{milliseconds(r.times[r.fastest])} {r.fastest}",
                *(
                    f"{r.speedup(who):.2f}" if who in r.times else "-"
                    for who in ("NumPy", r.fastest)
                ),
                f"{1 / r.speedup('floor'):.2f}",
            ]
            for r in results
        ),
    )
    others = list(VARIANTS)[1:]
    print_table(
        "Times with other settings, as multiples of the default's",
        ["Row", *others],
        ([r.name, *(f"{r.speedup(variant):.2f}" for variant in others)] for r in results),
    )
    readers = ("pyslice", "NumPy", "peer")
    print_table(
        "Gradients with one read of the result, in ms",
        ["Row", "pyslice", "NumPy", "fastest peer"],
        (
            [r.name, *(milliseconds(r.times.get(who + READ)) for who in readers)]
            for r in results
            if "pyslice" + READ in r.times
        ),
    )
    for title in dict.fromkeys(r.group for r in results):
        group = [r for r in results if r.group == title]
        summarize(f"{title}: geometric mean and worst row", group)
    extras = [r.extra_bytes for r in results]
    print(
        f"\nMemory beyond the result: median {statistics.median(extras):.0f} bytes, "
        f"most {max(extras)} bytes."
    )
