"""These are the calls that join arrays, each written in terms of the primitives.

Any operand of a join may be a real array. So where NumPy's call takes several, the function here
first takes the tape on which to record them.
"""

import copy
from collections import deque
from collections.abc import Callable, Iterable
from typing import SupportsIndex, cast

import numpy as np
from numpy.typing import DTypeLike

from pyslice._arrays.arguments import OpOrPlan, plans_on
from pyslice._arrays.convert import is_array_like
from pyslice._arrays.kinds import is_incomplete
from pyslice._arrays.values import naming_value, to_value
from pyslice._chains import Shape
from pyslice._fusion.calls import Casting, astype
from pyslice._fusion.operands import (
    Integers,
    along,
    cast_like,
    integers,
    is_number,
    join,
    known_dtype,
    larger,
    length_of,
    lift,
    made_like,
    merge,
    read_axis,
)
from pyslice._fusion.refusals import Unsupported
from pyslice._pyslice import Plan, Primitives, SliceError
from pyslice._traced import Recording, Traced

_SEQUENCES = (list, tuple, Traced, deque, np.ndarray)


def _lift_all(tape: Recording, arrays: Iterable[object]) -> tuple[Traced, ...]:
    if not isinstance(arrays, _SEQUENCES):
        raise Unsupported("the arrays must be in a list or a tuple")
    operands = tuple(arrays)
    for x in operands:
        if not isinstance(x, Traced):
            return tuple([lift(tape, each) for each in operands])
    return operands


def concatenate(
    tape: Recording,
    arrays: Iterable[object],
    /,
    axis: SupportsIndex | None = 0,
    out: object = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Traced:
    if out is not None:
        raise Unsupported("out cannot be used inside a fused function; pass it to the function")
    operands = _lift_all(tape, arrays)
    if dtype is not None or casting != "same_kind" or axis is None:
        operands = _in_one_dtype(operands, arrays, axis is None, dtype, casting)
    first = operands[0]
    return first._concatenate(
        operands, 0 if axis is None else read_axis(axis, first.ndim), dtype is None
    )


def _in_one_dtype(
    operands: tuple[Traced, ...],
    given: Iterable[object],
    flattens: bool,
    dtype: DTypeLike | None,
    casting: Casting,
) -> tuple[Traced, ...]:
    """Return the operands of a concatenation with options, once NumPy has chosen their dtype."""
    if flattens:
        operands = tuple([x.reshape(-1) for x in operands])
    has_scalars = any(not isinstance(x, Traced) and np.ndim(cast(int, x)) == 0 for x in given)
    if dtype is None and casting == "same_kind" and not has_scalars:
        return operands
    if has_scalars and flattens:
        raise Unsupported("a scalar cannot be joined with axis=None; put it in an array")
    if dtype is None:
        dtype = np.result_type(*map(known_dtype, operands))
    elif is_incomplete(np.dtype(dtype)):
        raise Unsupported(f"dtype={dtype} cannot be fused in a join; use astype on its result")
    return tuple([astype(x, dtype, casting=casting) for x in operands])


def stack(
    tape: Recording,
    arrays: Iterable[object],
    axis: SupportsIndex = 0,
    out: object = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Traced:
    operands = _lift_all(tape, arrays)
    place = read_axis(axis, operands[0].ndim + 1)
    lifted = [along(x, place, None) for x in operands]
    return concatenate(tape, lifted, place, out, dtype=dtype, casting=casting)


def at_least_1d(x: Traced) -> Traced:
    return x[None] if x.ndim == 0 else x


def at_least_2d(x: Traced) -> Traced:
    return x[(None,) * (2 - x.ndim)]


def at_least_3d(x: Traced) -> Traced:
    return at_least_2d(x)[:, :, None] if x.ndim < 3 else x


def as_column(x: Traced) -> Traced:
    return at_least_2d(x).T if x.ndim < 2 else x


def widener(widen: Callable[[Traced], Traced]) -> Callable[..., object]:
    """Return a call such as `np.atleast_2d`, which gives one array or several."""

    def call(tape: Recording, *arys: object) -> Traced | tuple[Traced, ...]:
        results = tuple(map(widen, _lift_all(tape, arys)))
        return results[0] if len(results) == 1 else results

    return call


def stacker(widen: Callable[[Traced], Traced], axis: int) -> Callable[..., Traced]:
    """Return a call such as `np.vstack`, which joins on `axis`, or on the last if there is none."""

    def call(
        tape: Recording,
        tup: Iterable[object],
        *,
        dtype: DTypeLike | None = None,
        casting: Casting = "same_kind",
    ) -> Traced:
        operands = [widen(x) for x in _lift_all(tape, tup)]
        place = min(axis, operands[0].ndim - 1)
        return concatenate(tape, operands, place, dtype=dtype, casting=casting)

    return call


def roll(a: Traced, shift: Integers, axis: Integers | None = None) -> Traced:
    if axis is None:
        return roll(a.reshape(-1), shift, 0).reshape(a.shape)
    if a.ndim == 0:
        raise SliceError("an array without axes cannot be rolled along one", "axis_out_of_range")
    shifts, axes = integers(shift, length_of), [read_axis(each, a.ndim) for each in integers(axis)]
    if len(shifts) == 1:
        shifts *= len(axes)
    elif len(axes) == 1:
        axes *= len(shifts)
    for each, place in zip(shifts, axes, strict=True):
        cut = -each % larger(a.shape[place], 1)
        if not is_number(cut, 0):
            a = join([along(a, place, slice(cut, None)), along(a, place, slice(cut))], place)
    return a


def update_value(x: Traced, value: object, shape: Shape) -> Traced:
    """Return the value of `op.update` in the dtype of `x`. The slice has this shape."""
    if isinstance(value, Traced) or is_array_like(value):
        values = lift(x._tape, value, "value")
        if 0 not in shape or not {known_dtype(values).kind, known_dtype(x).kind} <= set("biufc"):
            return cast_like(values, x)
        cast_like(
            values[None][:0], x
        )  # No number is cast, but the dtypes may still cause a warning.
        return values
    if isinstance(x, Primitives) and np.iterable(value) and not isinstance(value, str | bytes):
        known_dtype(x)  # Among objects or records, a sequence may be an axis or one element.
    is_open = x._dtype is None  # `make` goes on the tape, so it must not hold a stand-in.
    if is_open and isinstance(value, list):
        value = copy.deepcopy(value)  # The function may change it later.

    def make(dtype: np.dtype) -> np.ndarray:
        if dtype.hasobject and is_open:
            return np.array(value, object)  # `to_value` would make one of the slice's size.
        with naming_value(dtype):
            return to_value(value, dtype, shape)

    return made_like(make, x)


def update(x: Traced, op: OpOrPlan, value: object) -> Traced:
    """Do `op.update(x, value)` on lengths that are numbers, by joining slices."""
    (plan,) = plans_on(op, x.shape)
    values = update_value(x, value, plan.shape)
    plan._require_broadcast("value", values.shape)
    if 0 in plan.shape:
        return x
    spare = max(values.ndim - len(plan.shape), 0)  # These axes have length 1.
    values = values.reshape(values.shape[spare:])._broadcast(plan.shape)
    return _put(x, values.reshape(plan.counts), plan, 0)


def _put(x: Traced, values: Traced, plan: Plan, axis: int) -> Traced:
    """Return `x` with `values` in the plan's slice. The axes before `axis` are sliced already."""
    if axis == x.ndim:
        return values
    first, count, step = plan.starts[axis], plan.counts[axis], plan.steps[axis]
    if step < 0:
        first, step = first + (count - 1) * step, -step
        values = along(values, axis, slice(None, None, -1))
    last = first + (count - 1) * step
    taken = _put(along(x, axis, slice(first, last + 1, step)), values, plan, axis + 1)
    if step == 1:
        return join(
            [along(x, axis, slice(first)), taken, along(x, axis, slice(last + 1, None))], axis
        )
    # The axis is seen as periods of `step`, each with one element that is taken, `lead` from its
    # start. If the last period cannot be made to fit, its element is joined on by itself.
    length = x.shape[axis]
    lead = min(max(last + step - length, 0), first)
    start = first - lead
    periods = min(count, (length - start) // step)
    stop = start + periods * step
    shape = (*x.shape[:axis], periods, step, *x.shape[axis + 1 :])
    old = along(x, axis, slice(start, stop)).reshape(shape)
    new = along(along(taken, axis, slice(periods)), axis + 1, None)
    parts = [along(old, axis + 1, slice(lead)), new, along(old, axis + 1, slice(lead + 1, None))]
    pieces = [along(x, axis, slice(start)), merge(join(parts, axis + 1), axis)]
    if periods < count:
        pieces += [along(x, axis, slice(stop, last)), along(taken, axis, slice(periods, None))]
    return join([*pieces, along(x, axis, slice(max(stop, last + 1), None))], axis)
