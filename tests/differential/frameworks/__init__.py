"""An adapter for each framework, run by worker.py, and the data that both sides agree on.

An adapter has `VERSION` and `answers(cases)`, which yields (case number, aspect, answer). An
answer is {"refused": message}, {"crashed": True}, or {"result": ...} with one item a piece.
"""

import math

import numpy as np

from tests.support.arrays import as_list, numbered

CRASHED = {"crashed": True}
MOST_ELEMENTS = 10_000  # only an overflow gives a larger result


def output_gradient(shape, piece=0):
    if math.prod(shape) > MOST_ELEMENTS:
        raise OverflowError(f"a result of shape {shape}")
    return numbered(shape, first=1 + 1000 * piece)


def assigned_value(shape):
    return output_gradient(shape, piece=-9)


def describe(result):
    arrays = [np.asarray(piece) for piece in as_list(result)]
    return [[list(a.shape), a.ravel()[:MOST_ELEMENTS].tolist()] for a in arrays]


def attempt(function, *args):
    """None if the function has no answer for such a case."""
    try:
        result = function(*args)
    except Exception as error:
        return {"refused": f"{type(error).__name__}: {error}"[:400]}
    return None if result is None else {"result": result}


def one_by_one(**aspects):
    """An adapter's `answers`. The first aspect is the value, which the others wait on."""

    def answers(cases):
        for number, case in enumerate(cases):
            for aspect, function in aspects.items():
                if aspect == "static" and "blur" not in case:
                    continue
                yield number, aspect, CRASHED  # stands if the process dies
                answer = attempt(function, case)
                yield number, aspect, answer
                if aspect == "value" and answer and "refused" in answer:
                    break

    return answers
