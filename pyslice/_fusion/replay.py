"""This module does the steps of a tape again, by NumPy's calls, on arrays of any kind.

On stand-ins that gives a plan's tape for new dtypes. On ndarrays it serves the dtypes and values
for which only NumPy's own loops have the right answer.
"""

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pyslice._arrays.kinds import Array, Foreign
from pyslice._arrays.ranges import as_slice
from pyslice._fusion.operands import lift
from pyslice._fusion.steps import Step, steps_of
from pyslice._pyslice import Tape
from pyslice._traced import Traced

Lift = Callable[[Array], Foreign]  # It makes a real array one of the kind that is replayed on.


def slices_of(step: Step) -> tuple[slice, ...]:
    """Return what a slice step takes on each axis of its operand."""
    axes = zip(step.numbers[::3], step.numbers[1::3], step.numbers[2::3], strict=True)
    return tuple([as_slice(range(start, start + count * by, by)) for start, count, by in axes])


def _slice(x: Foreign, step: Step) -> Foreign:
    if 0 in step.shape:  # A chain can empty a new axis, which no range shows.
        return x[None][:0].reshape(step.shape)
    return x[(*slices_of(step), ...)].reshape(step.shape)


def read_errstate() -> dict[str, object]:
    """Return the keywords with which np.errstate restores the present settings."""
    return {**np.geterr(), "call": np.geterrcall()}


def replay_step(step: Step, operands: list[Foreign], lift: Lift) -> Foreign:
    if step.primitive == "constant":
        return lift(step.extra)
    x = operands[0]
    match step.primitive:
        case "slice":
            return _slice(x, step)
        case "permute":
            return x.transpose(step.numbers)
        case "reshape":
            return x.reshape(step.shape)
        case "broadcast":
            return np.broadcast_to(x, step.shape)
        case "windows":
            return sliding_window_view(x, step.shape[-1], step.numbers[0])
        case "concatenate":
            joined = np.concatenate(operands, step.numbers[0])
            return joined if step.numbers[1] else joined.astype(x.dtype, copy=False)
        case "convert" if callable(step.extra):
            return lift(step.extra(operands[1].dtype))
        case _:
            with np.errstate(**step.extra) if step.extra else contextlib.nullcontext():
                return x.astype(step.dtype if step.primitive == "cast" else operands[1].dtype)


def replay(steps: list[Step], inputs: Sequence[Foreign], lift: Lift) -> list[Foreign]:
    """Return the results of the steps, on arrays that take NumPy's calls."""
    return replay_by(functools.partial(replay_step, lift=lift), steps, inputs)


def replay_by(
    do: Callable[[Step, list[Foreign]], Foreign], steps: list[Step], inputs: Sequence[Foreign]
) -> list[Foreign]:
    """Have `do` make each step from its operands. An array is let go after its last use."""
    arrays = dict(enumerate(inputs))
    uses = Counter(place for step in steps for place in step.operands)
    for place, step in enumerate(steps[len(inputs) : -1], len(inputs)):
        arrays[place] = do(step, [arrays[each] for each in step.operands])
        uses.subtract(step.operands)
        for each in {place, *step.operands}:
            if uses[each] == 0:
                del arrays[each]
    return [arrays[place] for place in steps[-1].operands]


def as_function(steps: list[Step]) -> Callable[..., object]:
    """Return a function that does these steps on stand-ins, which may have other dtypes."""

    def again(*arrays: Traced) -> object:
        tape = next(x._tape for x in arrays if isinstance(x, Traced))
        return as_returned(steps, replay(steps, arrays, functools.partial(lift, tape)))

    return again


def as_returned(steps: list[Step], results: list[Foreign]) -> object:
    """Return the results as the function did: one array, or a list or a tuple of them."""
    holder = steps[-1].extra
    return results[0] if holder is None else holder(results)


def run_by_numpy(tape: Tape, inputs: tuple[Array, ...]) -> object:
    """Return a tape's results as new arrays in C order, without the core."""
    steps = steps_of(tape)
    results = replay(steps, inputs, np.asarray)
    return as_returned(steps, [np.array(result, order="C") for result in results])
