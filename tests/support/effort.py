"""How many cases a test takes. PYSLICE_TEST_EFFORT=10 takes ten times as many, for a long run."""

import math
import os
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings

EFFORT = int(os.environ.get("PYSLICE_TEST_EFFORT", 1))


class Tier(NamedTuple):
    divisor: int

    def count(self, in_a_sweep):
        return math.ceil(EFFORT * in_a_sweep / self.divisor)


PLAIN, SWEEP = Tier(5), Tier(1)


def for_all(*strategies, examples=100):
    """Hypothesis's `given`, in both tiers."""

    def decorate(test):
        def run(tier):
            settings(max_examples=tier.count(examples))(given(*strategies)(test))()

        return run

    return decorate


def mostly_sweep(values):
    """Parameters of a slow test, of which a plain run takes a share and the sweep the rest."""
    rows = [value if isinstance(value, tuple) else (value,) for value in values]
    return [
        pytest.param(*row, marks=pytest.mark.sweep if place % PLAIN.divisor else ())
        for place, row in enumerate(rows)
    ]


def share(cases, count, seed):
    """A sample of a space that is too large to take whole, unless the effort is great."""
    count *= EFFORT
    if len(cases) <= count:
        return cases
    picks = np.random.default_rng(list(seed.encode())).choice(len(cases), count, replace=False)
    return [cases[index] for index in picks]
