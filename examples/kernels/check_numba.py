"""Checks the indexing that numba compiles. Needs `pip install numba`."""

import checks
import numba

import pyslice as ps


@numba.njit
def getitem(x, index):
    return x[index]


@numba.njit
def setitem(x, value, index):
    x[index] = value


def kernel(x, index):
    return getitem(x, ps.testing.parse_index(index))


def assign(x, value, index):
    setitem(x, value, ps.testing.parse_index(index))


def has_only_ranges(case):
    """Numba compiles once for each type of index, so these few types keep the run short."""
    return all(isinstance(each, slice) for each in ps.testing.parse_index(case.args["index"]))


CHECKS = {
    "index": (kernel, ps.numpy.Index, {}),
    "update": (None, ps.numpy.Index, {"update": assign}),
}

if __name__ == "__main__":
    limits = {"dtypes": ["float32"], "min_rank": 1, "max_rank": 2, "where": has_only_ranges}
    checks.run(CHECKS, **limits, min_passed=100, isolate=True, budget=120)
