"""Interleaved medians, and tables of them in Markdown."""

import gc
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pyslice as ps
from pyslice import _pyslice

Call = Callable[[], Any]


@dataclass(frozen=True)
class Settings:
    """Of pyslice. None leaves one as it is."""

    isa: str | None = None
    threads: int | None = None
    cache: int | None = None
    streams: bool | None = None

    @contextmanager
    def applied(self) -> Iterator[None]:
        isa, threads, cache = _pyslice.get_isa(), ps.get_num_threads(), _pyslice.get_cache_limit()
        _pyslice.set_isa(self.isa or isa)
        ps.set_num_threads(self.threads or threads)
        _pyslice.set_cache_limit(cache if self.cache is None else self.cache)
        if self.streams is not None:
            _pyslice.force_large_paths(sys.maxsize, self.streams)
        try:
            yield
        finally:
            _pyslice.force_large_paths(0)
            _pyslice.set_isa(isa)
            ps.set_num_threads(threads)
            _pyslice.set_cache_limit(cache)


NO_CACHE = Settings(cache=0)


@dataclass(frozen=True)
class Contender:
    call: Call
    settings: Settings = field(default_factory=Settings)


def settle() -> None:
    """Waits until the last contender's threads have stopped spinning."""
    for _ in range(500):
        used = time.process_time()
        time.sleep(0.005)  # over a scheduler tick, at which a running thread's time is booked
        if time.process_time() - used < 0.0005:
            return


def repeat_for(call: Call, seconds: float) -> list[float]:
    """The times of at least one call. Each also frees its result."""
    repeats = 1
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        times.append((time.perf_counter() - start) / repeats)
        repeats = max(1, int(20e-6 / max(times[-1], 1e-7)))  # hides the clock's own cost
    return times


def burst(call: Call, seconds: float) -> list[float]:
    """Warms up for as long as it times: the caches take several passes to forget a rival."""
    repeat_for(call, seconds)
    return repeat_for(call, seconds)


def race(
    contenders: Mapping[str, Contender], rounds: int, seconds: float = 0.008, peers: bool = False
) -> dict[str, float]:
    """Each contender's time in seconds: the median, over the rounds, of a burst's median."""
    medians: dict[str, list[float]] = {name: [] for name in contenders}
    gc.disable()
    try:
        for _ in range(rounds):
            for name, contender in contenders.items():
                if peers:
                    settle()
                with contender.settings.applied():
                    medians[name].append(statistics.median(burst(contender.call, seconds)))
    finally:
        gc.enable()
    return {name: statistics.median(times) for name, times in medians.items()}


def fastest(contenders: Iterable[Contender]) -> tuple[float, Contender]:
    """By a short trial, whose time it gives too."""
    entered = {str(place): contender for place, contender in enumerate(contenders)}
    times = race(entered, 3 if len(entered) > 1 else 1, 0.004, peers=True)
    winner = min(times, key=times.__getitem__)
    return times[winner], entered[winner]


def milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1e3:.{3 if seconds < 1e-3 else 2 if seconds < 1e-2 else 1}f}"


def spread(ratios: Iterable[float], worst: Callable[[list[float]], float] = min) -> str:
    values = list(ratios)
    if not values:
        return "-"
    return f"mean {statistics.geometric_mean(values):.2f}, worst {worst(values):.2f}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    if len(cells) == 1:
        return
    widths = [max(len(row[i]) for row in cells) for i in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n## {title}\n")
    for row in cells:
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |", flush=True)
