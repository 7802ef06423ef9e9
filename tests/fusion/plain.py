"""These helpers hold a fused function against the plain one, in results, errors and warnings."""

import warnings
from typing import NamedTuple

import numpy as np

import pyslice as ps
from tests.support.arrays import as_list
from tests.support.compare import assert_same
from tests.support.functions import NAMES

# The narrowest come first. NumPy's private subclasses count as the class that they extend.
ERRORS = (np.exceptions.AxisError, FloatingPointError, OverflowError, ZeroDivisionError, Warning)
ERRORS += (TypeError, ValueError, IndexError, MemoryError, Exception)


class Outcome(NamedTuple):
    result: object
    error: Exception | None
    warned: set


def outcome(function, /, *arrays, action="always", **keywords):
    with warnings.catch_warnings(record=True, action=action) as caught:
        try:
            result, error = function(*arrays, **keywords), None
        except Exception as raised:
            result, error = None, raised
    # An older NumPy calls some arguments deprecated, and a fused function need not.
    kept = [each for each in caught if each.category is not DeprecationWarning]
    return Outcome(result, error, {(each.category, str(each.message)) for each in kept})


def assert_alike(found, expected, note=""):
    """Two outcomes. The fused one must also be made of new arrays in C order."""
    if expected.error is not None:
        kind = next(kind for kind in ERRORS if isinstance(expected.error, kind))
        assert isinstance(found.error, kind), (note, found, expected.error)
        return
    if found.error is not None:
        raise AssertionError(note) from found.error
    if isinstance(expected.result, list | tuple):
        assert type(found.result) is type(expected.result), note
    assert_same(as_list(found.result), list(map(np.asarray, as_list(expected.result))), note)
    assert found.warned == expected.warned, note
    for result in as_list(found.result):
        assert result.flags.c_contiguous, note
        assert result.flags.writeable, note
        assert result.flags.owndata, note


def by_plan(fused):
    """The same call through a new plan, so that an error of either step is the call's."""
    return lambda *arrays, out=None, **integers: fused.plan(*[x.shape for x in arrays], **integers)(
        *arrays, out=out
    )


def assert_fuses(function, *arrays, action="always", note="", **integers):
    """The call and a plan must both do what the plain function does, which is returned."""
    expected = outcome(function, *arrays, action=action, **integers)
    fused = ps.fuse(function)
    for way, call in [("call", fused), ("plan", by_plan(fused))]:
        assert_alike(outcome(call, *arrays, action=action, **integers), expected, (way, note))
    return expected


def function_of(text):
    """A function of `x`, and perhaps of `y`, from its one expression."""
    return eval(f"lambda x, y=None: {text}", dict(NAMES))
