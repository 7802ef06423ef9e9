"""Learning the conditions under which a defect shows, from the cases that passed and failed.

Each case has features, such as "item size 2" or "last count". A condition says that one feature is
at least some value. For a lost tail the learner might find "last count >= 9" and "last count % 8 is
not 0".
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pyslice._arrays.kinds import Array
from pyslice._pyslice import Plan
from pyslice.testing._generating.spans import loops_of, spans_of
from pyslice.testing._resolved import ResolvedCase
from pyslice.testing._values import dtype_name

Features = dict[str, int]  # A value is a measure, or 1 for a property that holds.

_LEAST_GAIN = 3.0  # A condition that gains fewer bits than this may fit by chance.
_PRECISE = 0.98  # Learning stops when this share of the cases that are left have failed.


def _item_size(case: ResolvedCase) -> str:
    return f"item size {case.dtype.itemsize}"


def features_of(case: ResolvedCase, is_repeated: bool) -> Features:
    features = dict.fromkeys(case.edges, 1)
    features |= {dtype_name(case.dtype): 1, _item_size(case): 1}
    features |= {"rank": len(case.shape), "size": case.size, "pieces": len(case.plans)}
    features["repeated"] = is_repeated
    plans = case.plans if len(case.plans) <= 4 else (*case.plans[:3], case.plans[-1])
    for plan in plans:
        if case.shape and 0 not in plan.counts:
            for name, value in _plan_features(plan, case.dtype.itemsize).items():
                features[name] = max(features.get(name, 0), value)
    return features


def _plan_features(plan: Plan, item_size: int) -> Features:
    counts, steps, offset = plan.counts, plan.steps, plan.layout()[0]
    *outer, run = loops_of(spans_of(plan))
    lengths = {"last count": counts[-1], "count before the last": math.prod(counts[-2:-1])}
    lengths |= {"result": math.prod(counts), "run": run.count, "run's bytes": run.count * item_size}
    features = lengths | {
        "result's bytes": lengths["result"] * item_size,
        "longest count": max(counts),
        "second longest count": sorted((0, *counts))[-2],
        "rows": math.prod(loop.count for loop in outer),
        "loops": len(outer) + 1,
        "offset": offset,
        "end": offset + lengths["result"],
        "unaligned offset": offset * item_size % 16 > 0,
        f"last step {steps[-1]}": 1,
        f"run's step {run.step}": 1,
        "backward": min(steps) < 0,
        "strided": max(map(abs, steps)) > 1,
        "unit steps": set(steps) == {1},
    }
    for name, length in lengths.items():
        features |= {f"{name} % {width}": 1 for width in (2, 4, 8, 16, 32, 64) if length % width}
    return features


class Conditions(NamedTuple):
    """What a case must have for a defect to show."""

    least: tuple[tuple[str, int], ...]  # Each pair is a feature and its least value.
    precision: float  # This share of the cases that meet the conditions failed.

    def hold(self, features: Features) -> bool:
        return all(features.get(name, 0) >= value for name, value in self.least)


class Learner:
    """A learner of conditions, which remembers the features of a run's cases."""

    def __init__(self, passed: Sequence[ResolvedCase], repeated: Collection[ResolvedCase]) -> None:
        self._repeated = repeated
        self._features: dict[ResolvedCase, Features] = {}
        self._passed = [self.features(case) for case in passed]
        self._columns: dict[str, Array] = {}

    def features(self, case: ResolvedCase) -> Features:
        if case not in self._features:
            self._features[case] = features_of(case, case in self._repeated)
        return self._features[case]

    def learn(
        self, example: ResolvedCase, failed: Sequence[ResolvedCase], needs_item_size: bool
    ) -> Conditions:
        """Return conditions that the example meets, and that separate `failed` from the passes.

        The most telling feature of the example is added first, and so on until few passes are left.
        """
        rows = [self.features(case) for case in failed]
        tests = {}
        for name, value in sorted(self.features(example).items()):
            if name not in self._columns:
                self._columns[name] = _column(self._passed, name)
            if value:
                tests[name, value] = _column(rows, name) >= value, self._columns[name] >= value
        failing, passing = np.ones(len(rows), bool), np.ones(len(self._passed), bool)
        chosen = []
        if needs_item_size:
            chosen.append((_item_size(example), 1))
            failing, passing = tests[chosen[0]]
        while _precision(failing, passing) < _PRECISE:
            gains = {key: _gain(failing, passing, *test) for key, test in tests.items()}
            best = max(gains, key=gains.__getitem__)
            if gains[best] < min(_LEAST_GAIN, np.count_nonzero(failing) / 4):
                break
            chosen.append(best)
            failing, passing = failing & tests[best][0], passing & tests[best][1]
        return Conditions(tuple(chosen), _precision(failing, passing))


def _column(rows: Sequence[Features], name: str) -> Array:
    return np.array([row.get(name, 0) for row in rows], np.int64)


def _gain(failing: Array, passing: Array, kept_failing: Array, kept_passing: Array) -> float:
    """Return how much better a condition predicts the failures that it keeps, in bits."""
    kept = failing & kept_failing
    after = _precision(kept, passing & kept_passing)
    if not after:
        return 0.0
    return int(kept.sum()) * math.log2(after / _precision(failing, passing))


def _precision(failing: Array, passing: Array) -> float:
    failures = np.count_nonzero(failing)
    return float(failures / (failures + np.count_nonzero(passing))) if failures else 0.0
