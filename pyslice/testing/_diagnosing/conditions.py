"""Learning, from the cases that passed and failed, the conditions under which a fault shows."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyslice.testing._case import Case
from pyslice.testing._values import Array, dtype_name

Features = dict[str, int]  # 1 for a property that holds, or a measure

_MEASURE = "{}"  # in the name of a measure, where its least value goes
_REPEATED = "the same arguments came before"
_LEAST_GAIN = 3.0  # in bits; less is chance
_PRECISE = 0.98


def features_of(case: Case, is_repeated: bool) -> Features:
    features = dict.fromkeys((f"it is in the class {edge!r}" for edge in case.edges), 1)
    features |= dict.fromkeys(_properties(case, is_repeated), 1)
    features |= {"the rank is {} or more": len(case.shape), "x has {} elements or more": case._size}
    features["there are {} pieces or more"] = len(case._plans)
    plans = case._plans if len(case._plans) <= 8 else (*case._plans[:6], *case._plans[-2:])
    for plan in plans if case.shape else ():
        for name, value in _plan_features(plan.counts, plan.steps, plan.layout()[0], case):
            features[name] = max(features.get(name, 0), value)
    return features


def _properties(case: Case, is_repeated: bool) -> Iterator[str]:
    yield f"the dtype is {dtype_name(case.dtype)}"
    yield f"the item size is {case.dtype.itemsize}"
    yield from [_REPEATED] * is_repeated


def _plan_features(
    counts: tuple[int, ...], steps: tuple[int, ...], offset: int, case: Case
) -> Iterator[tuple[str, int]]:
    size, item = math.prod(counts), case.dtype.itemsize
    if not size:
        return
    long = sorted(counts, reverse=True)
    yield "the result has {} elements or more", size
    yield "the result has {} bytes or more", size * item
    yield "the last count is {} or more", counts[-1]
    yield "a count is {} or more", long[0]
    yield "two counts are {} or more", long[1] if len(long) > 1 else 0
    yield "the offset is {} or more", offset
    yield "the offset plus the size is {} or more", offset + size
    yield f"the last step is {steps[-1]}", 1
    yield "a step is negative", min(steps) < 0
    yield "a step is longer than 1", max(map(abs, steps)) > 1
    yield "every step is 1", set(steps) == {1}
    yield "the offset is no multiple of 16 bytes", offset * item % 16 > 0
    moving = next((count for count in reversed(counts) if count > 1), 1)
    named = {"the last count": counts[-1], "the last count above 1": moving}
    named |= {"the result's size": size, "the count before the last": math.prod(counts[-2:-1])}
    for width in (2, 4, 8, 16, 32, 64):
        yield from (
            (f"{name} is no multiple of {width}", 1) for name, n in named.items() if n % width
        )


class Conditions(NamedTuple):
    least: tuple[tuple[str, int], ...]  # features, and the least value of each
    precision: float  # the share of the cases under them that failed

    def hold(self, features: Features) -> bool:
        return all(features.get(name, 0) >= value for name, value in self.least)

    def __str__(self) -> str:
        return " and ".join(name.replace(_MEASURE, str(value)) for name, value in self.least)


class Learner:
    """The features of the cases of a run, as columns."""

    def __init__(self, passed: Sequence[Case], repeated: Collection[Case]) -> None:
        self._repeated = repeated
        self._features: dict[Case, Features] = {}
        self._passed = [self.features(case) for case in passed]
        self._columns: dict[str, Array] = {}

    def features(self, case: Case) -> Features:
        if case not in self._features:
            self._features[case] = features_of(case, case in self._repeated)
        return self._features[case]

    def learn(self, example: Case, failed: Sequence[Case]) -> Conditions:
        """Features of the example are added, the most telling first, until few passes are left."""
        rows = [self.features(case) for case in failed]
        tests = {}
        for name, value in sorted(self.features(example).items()):
            if name not in self._columns:
                self._columns[name] = _column(self._passed, name)
            if value:
                tests[name, value] = _column(rows, name) >= value, self._columns[name] >= value
        failing, passing = np.ones(len(rows), bool), np.ones(len(self._passed), bool)
        chosen = []
        while (before := _precision(failing, passing)) < _PRECISE:

            def gain(key: tuple[str, int], before: float = before) -> float:
                kept, passes = failing & tests[key][0], passing & tests[key][1]  # noqa: B023
                return np.count_nonzero(kept) * math.log2(
                    max(_precision(kept, passes), 1e-9) / before
                )

            best = max(tests, key=gain)
            if gain(best) < min(_LEAST_GAIN, np.count_nonzero(failing) / 4):
                break
            chosen.append(best)
            failing, passing = failing & tests[best][0], passing & tests[best][1]
        return Conditions(tuple(chosen), before)

    def share_repeated(self) -> float:
        return float(np.mean(_column(self._passed, _REPEATED))) if self._passed else 1.0


def _column(rows: Sequence[Features], name: str) -> Array:
    return np.array([row.get(name, 0) for row in rows], np.int64)


def _precision(failing: Array, passing: Array) -> float:
    failures = np.count_nonzero(failing)
    return float(failures / (failures + np.count_nonzero(passing))) if failures else 0.0
