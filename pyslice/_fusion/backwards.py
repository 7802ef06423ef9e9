"""This module takes a gradient back through the steps of a tape, one at a time.

That serves Dask arrays, which stay lazy, and the dtypes that only NumPy can copy or add.
"""

import operator
from collections.abc import Iterator, Sequence

import numpy as np

from pyslice._arrays import dask_moves
from pyslice._arrays.arguments import IDENTITY
from pyslice._arrays.arithmetic import sum_to_shape, type_of_sums
from pyslice._arrays.dask_blocks import as_dask
from pyslice._arrays.kinds import DType, Foreign, is_dask
from pyslice._chains import Shape
from pyslice._fusion.replay import slices_of
from pyslice._fusion.steps import Step
from pyslice._index import WHOLE, index
from pyslice._pyslice import SliceError


def without_casts(steps: list[Step]) -> list[Step]:
    """Return the steps that a gradient passes through, with nothing that depends on a dtype."""
    kept: list[Step] = []
    places: list[int] = []  # of each step among those that are kept
    for step in steps:
        operands = tuple([places[each] for each in step.operands])
        if step.primitive in ("cast", "convert"):
            places.append(operands[0])
            continue
        places.append(len(kept))
        is_single = step.primitive == "return" and step.extra is None
        numbers = step.numbers[:1] if step.primitive == "concatenate" else step.numbers
        kept.append(Step(step.primitive, operands, step.shape, None, numbers, is_single))
    return kept


def go_backwards(steps: list[Step], dys: Sequence[Foreign], dtype: DType) -> list[Foreign]:
    """Return the gradient of each input, from steps that have no casts."""
    like = next(filter(is_dask, dys), None)
    sums: dict[int, Foreign] = {}

    def give(place: int, term: Foreign) -> None:
        if steps[place].primitive != "constant":
            sums[place] = _add(sums[place], term) if place in sums else term

    for place, dy in zip(steps[-1].operands, dys, strict=True):
        if dy is not None and dy.size:
            give(place, IDENTITY(dy if like is None else as_dask(dy, "dy"), dtype=dtype))
    for place, step in reversed(list(enumerate(steps))):
        if place in sums and step.operands:
            shapes = [steps[each].shape for each in step.operands]
            for operand, term in _terms(step, shapes, IDENTITY(sums.pop(place), dtype=dtype)):
                give(step.operands[operand], term)
    nothing = np.empty(0, dtype) if like is None else as_dask(np.empty(0, dtype), "dy")
    return [
        IDENTITY(sums[place], dtype=dtype, copy=like is None or None)
        if place in sums
        else _zeros(nothing, step.shape)
        for place, step in enumerate(steps)
        if step.primitive == "input"
    ]


def _zeros(nothing: Foreign, shape: Shape) -> Foreign:
    """Return zeros, which are the gradient of a slice that takes nothing."""
    return index[None].then(index[:0]).grad(_reshape(nothing, (0, *shape)), shape)


def _reshape(x: Foreign, shape: Shape) -> Foreign:
    if not is_dask(x):
        return x.reshape(shape)
    return dask_moves.reshape(x, shape) if x.size else dask_moves.empty(x, shape)


def _require_sums(dtype: DType) -> None:
    try:
        sum_to_shape(np.zeros(2, dtype), ())
    except SliceError as error:
        raise SliceError(
            f"dy has dtype {dtype}, which cannot be summed, but the function reuses an array",
            "invalid_dtype",
        ) from error


def _add(total: Foreign, term: Foreign) -> Foreign:
    """Add floats in double precision. The new axis keeps NumPy from giving a scalar."""
    _require_sums(term.dtype)
    wide = index[None](total, dtype=type_of_sums(total.dtype))
    return index[0](operator.add(wide, index[None](term, dtype=wide.dtype)))


def _terms(step: Step, shapes: list[Shape], dy: Foreign) -> Iterator[tuple[int, Foreign]]:
    """Yield the place of an operand, and a term of its gradient. `shapes` are the operands'."""
    shape = shapes[0]
    match step.primitive:
        case "slice":
            yield 0, index[slices_of(step)].grad(_reshape(dy, step.numbers[1::3]), shape)
        case "permute":
            axes = tuple(map(step.numbers.index, range(len(shape))))
            yield 0, dask_moves.transpose(dy, axes) if is_dask(dy) else dy.transpose(axes)
        case "broadcast" if dy.size > np.prod(shape):
            _require_sums(dy.dtype)
            yield 0, sum_to_shape(dy, shape)
        case "reshape" | "broadcast":
            yield 0, _reshape(dy, shape)
        case "concatenate":
            axis, stop = step.numbers[0], 0
            for place, own in enumerate(shapes):
                start, stop = stop, stop + own[axis]
                if start < stop:
                    yield place, index[(*(WHOLE,) * axis, slice(start, stop))](dy)
        case _:  # Element j of window i is element i + j, so either may be the one that is fixed.
            axis = step.numbers[0]
            if step.shape[axis] < step.shape[-1]:
                dy = dy.swapaxes(axis, -1)
            for start in range(dy.shape[-1]):
                run = index[(*(WHOLE,) * axis, slice(start, start + dy.shape[axis]))]
                yield 0, run.grad(index[..., start](dy), shape)
