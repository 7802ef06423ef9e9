"""Seeded random slices against NumPy, so that speed is not only that of the chosen rows."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import pyslice as ps
from benchmarks.timing import Call, Contender, print_table, race
from benchmarks.workloads import Array, filled

NUMBERS = {1: "u1", 2: "u2", 4: "f4", 8: "f8", 16: "c16"}
CAST_TYPES = ["u1", "i1", "i2", "i4", "i8", "f2", "f2", "f4", "f4", "f4", "f8"]
LARGEST_INPUT = 2**30
QUANTILES = {"Least": 0, "5%": 0.05, "25%": 0.25, "Median": 0.5, "75%": 0.75, "Most": 1}


@dataclass(frozen=True)
class Case:
    kind: str
    dtype: str
    shape: tuple[int, ...]
    index: tuple[slice, ...]
    order: tuple[int, ...]  # the axes in memory, outermost first
    offset: int
    cast_to: str | None

    def __str__(self) -> str:
        index = ", ".join(f"{s.start or ''}:{s.stop or ''}:{s.step}" for s in self.index)
        transposed = f", axes {self.order}" if list(self.order) != sorted(self.order) else ""
        dtypes = self.dtype + (f" to {self.cast_to}" if self.cast_to else "")
        return f"{self.kind}, {dtypes} {self.shape} `[{index}]`{transposed}" + (
            ", unaligned" if self.offset else ""
        )

    def lay_out(self, memory: Array, shape: tuple[int, ...]) -> Array:
        dtype = np.dtype(self.dtype)
        flat = memory[self.offset : self.offset + math.prod(shape) * dtype.itemsize].view(dtype)
        if self.cast_to:  # these bytes would be numbers that overflow
            flat = np.empty(self.offset + flat.nbytes, np.uint8)[self.offset :].view(dtype)
            flat[...] = memory[: flat.size]
        return flat.reshape([shape[axis] for axis in self.order]).transpose(np.argsort(self.order))

    def calls(self, memory: Array) -> tuple[Call, Call]:
        """pyslice's and NumPy's."""
        op, index, shape = ps.index[self.index], self.index, self.shape
        dtype = np.dtype(self.cast_to or self.dtype)
        if self.kind == "copy":
            x = self.lay_out(memory, shape)
            if self.cast_to:
                return lambda: op(x, dtype=dtype), lambda: x[index].astype(dtype, "C")
            return lambda: op(x, copy=True), lambda: x[index].copy()
        dy = self.lay_out(memory, np.broadcast_to(0, shape)[index].shape)

        def scatter() -> Array:
            whole = np.zeros(shape, dtype)
            whole[index] = dy
            return whole

        if self.cast_to:
            return lambda: op.grad(dy, shape, dtype=dtype), scatter
        return lambda: op.grad(dy, shape), scatter


def draw_case(rng: random.Random) -> Case:
    kind = rng.choice(["copy", "copy", "grad"])
    itemsize = rng.choice([1, 2, 4, 8, 16, rng.randint(1, 16), rng.randint(1, 16)])
    dtype, cast_to = NUMBERS.get(itemsize, f"V{itemsize}"), None
    if rng.random() < 1 / 3:
        dtype = rng.choice(CAST_TYPES)
        cast_to = rng.choice([other for other in CAST_TYPES if other != dtype])
        itemsize = max(np.dtype(each).itemsize for each in (dtype, cast_to))
    elements = 2 ** rng.uniform(10, 28) / itemsize
    lengths = [rng.choice([rng.randint(1, 8), rng.randint(1, 100)])]
    if rng.random() < 0.6:
        lengths.insert(0, max(1, round((elements / lengths[0]) ** rng.uniform(0.1, 0.7))))
    lengths.insert(0, math.ceil(elements / math.prod(lengths)))
    shape, index = [], []
    for axis, length in enumerate(lengths):
        is_inner = axis == len(lengths) - 1
        step = rng.choice([1, 1, -1, 2, -2, 3, -3, 5] if is_inner else [1, 1, 1, 1, -1, 2])
        margin = rng.choice([0, 0, 1, 3]) if length > 3 or kind == "copy" else 0
        shape.append(length * abs(step) + margin if kind == "copy" else length)
        index.append(slice(margin, None, step) if step > 0 else slice(-1 - margin, None, step))
    order = list(range(len(shape)))
    if rng.random() < 0.25:
        rng.shuffle(order)
    offset = rng.choice([0, 0, 0, rng.randint(1, 7)])
    return Case(kind, dtype, tuple(shape), tuple(index), tuple(order), offset, cast_to)


def draw_cases(count: int, seed: int) -> Iterator[Case]:
    rng = random.Random(seed)
    while count > 0:
        case = draw_case(rng)
        if math.prod(case.shape) * np.dtype(case.dtype).itemsize <= LARGEST_INPUT:
            count -= 1
            yield case


@dataclass(frozen=True)
class Timed:
    case: str
    nbytes: int
    ours: float
    theirs: float

    @property
    def speed(self) -> float:
        return self.theirs / self.ours


def measure(case: str, ours: Call, theirs: Call, rounds: int) -> Timed:
    results: list[Any] = [call().reshape(-1).view(np.uint8) for call in (ours, theirs)]
    if not np.array_equal(*results):
        raise AssertionError(f"{case} differs from NumPy")
    nbytes = results[0].nbytes
    del results
    contenders = {"pyslice": Contender(ours), "NumPy": Contender(theirs)}
    times = race(contenders, 1 if nbytes > 2**24 else rounds, seconds=0.001)
    return Timed(case, nbytes, times["pyslice"], times["NumPy"])


def report(what: str, timed: Sequence[Timed]) -> None:
    if not timed:
        return
    ratios = [each.speed for each in timed]
    figures = [np.exp(np.log(ratios).mean()), *np.quantile(ratios, list(QUANTILES.values()))]
    print_table(
        f"{len(timed)} random {what}, as multiples of NumPy's speed",
        ["Geometric mean", *QUANTILES, "Slower than NumPy"],
        [[*(f"{figure:.2f}" for figure in figures), sum(ratio < 1 for ratio in ratios)]],
    )
    print_table(
        "The ten worst of them",
        ["Speed", "pyslice, µs", "NumPy, µs", "Case"],
        (
            [f"{each.speed:.2f}", f"{each.ours * 1e6:.1f}", f"{each.theirs * 1e6:.1f}", each.case]
            for each in sorted(timed, key=lambda each: each.speed)[:10]
        ),
    )


def run(count: int, seed: int, rounds: int) -> None:
    memory = filled((LARGEST_INPUT + 8,), np.uint8)
    cases = draw_cases(count, seed)
    report("cases", [measure(str(case), *case.calls(memory), rounds) for case in cases])
