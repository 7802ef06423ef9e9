"""An adapter for each framework, run by worker.py, and the data that both sides agree on.

An adapter has `VERSION` and `answers(cases)`, which yields (case number, aspect, answer). An
answer is {"refused": message}, {"crashed": True}, or {"result": ...} with one item a piece.
`chain_answers(jobs)` is the same for translated chains, whose results have one item an input.
"""

import math

import numpy as np

from tests.support.arrays import as_list, numbered

CRASHED = {"crashed": True}
MOST_ELEMENTS = 10_000  # Only an overflow gives a larger result.
DRIVER_FOLDER = "PYSLICE_TEST_MIGRAPHX"


class Crash(Exception):
    """A process that an adapter started has crashed."""


def output_gradient(shape, piece=0):
    if math.prod(shape) > MOST_ELEMENTS:
        raise OverflowError(f"a result of shape {shape}")
    return numbered(shape, first=1 + 1000 * piece)


def assigned_value(shape):
    return output_gradient(shape, piece=-9)


def narrowed(shape):
    """Return a shape that must be broadcast. It lacks axis 0, and every second length is 1."""
    return [1 if axis % 2 else length for axis, length in enumerate(shape[1:])]


def pasted(case, x, **modules):
    """Evaluate the code from `op.source()`, with only `x` and these modules in scope."""
    return eval(case["source"], {"__builtins__": {}, **modules, "x": x})


def as_source(tensor=np.asarray, array=np.asarray, **modules):
    """Return the aspect that runs the source of a case, or of a chain on each of its inputs."""

    def on_shape(case, shape):
        pieces = as_list(pasted(case, tensor(numbered(shape)), **modules))
        return describe([array(piece) for piece in pieces])

    def aspect(case):
        if "source" not in case:
            return None
        if "steps" in case:
            return [on_shape(case, shape) for shape in case["shapes"]]
        return on_shape(case, case["shape"])

    return aspect


def describe(result):
    arrays = [np.asarray(piece) for piece in as_list(result)]
    return [[list(a.shape), a.ravel()[:MOST_ELEMENTS].tolist()] for a in arrays]


def attempt(function, *args):
    """Return the function's answer, or None if it has none for such a case."""
    try:
        result = function(*args)
    except Crash:
        return CRASHED
    except Exception as error:
        return {"refused": f"{type(error).__name__}: {error}"[:400]}
    return None if result is None else {"result": result}


def one_by_one(**aspects):
    """Return an adapter's `answers`. If the first aspect, the value, is refused, none follows."""

    def answers(cases):
        for number, case in enumerate(cases):
            for aspect, function in aspects.items():
                if aspect == "static" and "blur" not in case:
                    continue
                yield number, aspect, CRASHED  # This answer stands if the process dies.
                answer = attempt(function, case)
                yield number, aspect, answer
                if aspect == "value" and answer and "refused" in answer:
                    break

    return answers


def through(steps, x, run):
    """Return the pieces that are left once `run(step, x)` has done each step in turn."""
    pieces = [x]
    for step in steps:
        pieces = [y for piece in pieces for y in as_list(run(step, piece))]
    return pieces


def eagerly(run, tensor=np.asarray, array=np.asarray):
    """Return the aspect that runs a chain one op at a time."""

    def aspect(job):
        results = (through(job["steps"], tensor(numbered(s)), run) for s in job["shapes"])
        return [describe([array(piece) for piece in pieces]) for pieces in results]

    return aspect


def declared_lengths(job, unknown=None):
    """Return the declared shape for a framework that has no ranges: each becomes `unknown`."""
    return job["declared"] and [dim if isinstance(dim, int) else unknown for dim in job["declared"]]
