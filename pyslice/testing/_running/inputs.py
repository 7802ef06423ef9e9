"""What each function is given on a case, and what it must give back."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyslice._pyslice import Plan
from pyslice.testing import _values
from pyslice.testing._case import GIVEN, READ_ONLY, Case
from pyslice.testing._running.options import SHAPE_ASPECTS, Aspect, Options
from pyslice.testing._sparse import Sparse, marked_pieces, scattered, sparse_input
from pyslice.testing._values import Array, count_digits, counting, gradient_base

# How the values are made. Each but NOISE comes with a number.
DIGIT, EXTREMES, NOISE, MISSING = "digit", "extremes", "noise", "missing"
BROADCAST_VALUE, VIEW_OF_X = "broadcast value", "view of x"

_EXTREME_SHARE = 8  # one case in this many, since a call may be slow and any shape will do
_INFINITY_PERIOD = 13
_NOISY_SIZES = range(16, 2**15)  # enough for a vector; a larger case has no other instructions


class Recipe(NamedTuple):
    aspect: Aspect
    source: str = DIGIT
    number: int = 0


class Given(NamedTuple):
    arrays: list[Any]  # each an array, a `Sparse`, or None for a missing dy
    detail: Any = None  # a shape, or the index at which the value is a view of x


def recipes(case: Case, options: Options, only: Aspect | None = None) -> Iterator[Recipe]:
    """With `only`, all of that aspect's, where a run gives some to a share of the cases."""
    if case.error is not None:
        yield Recipe("refusal")
        return
    has_all = only is not None or GIVEN in case._notes
    is_chosen = has_all or case._hash // len(case._dtypes) % _EXTREME_SHARE == 0
    is_noisy = not case._is_sparse and (has_all or case._size in _NOISY_SIZES)
    for aspect in _ASPECTS if only is None else [only]:
        if options.function(aspect) is None:
            continue
        if aspect in SHAPE_ASPECTS:
            count = 1 if aspect == "shape" else len(_unknown_shapes(case.shape))
            yield from (Recipe(aspect, DIGIT, number) for number in range(count))
        elif aspect == "result":
            yield from (Recipe(aspect, DIGIT, digit) for digit in range(case._digits))
        elif aspect == "extreme values":
            if is_chosen and not case._is_sparse:
                count = _values.count_extremes(case._size, case.dtype)
                yield from (Recipe(aspect, EXTREMES, number) for number in range(count))
            if is_noisy and _values.has_noise(case.dtype):
                yield Recipe(aspect, NOISE)
        elif not case._is_sparse or _writes_sparse(case, aspect):
            yield from _writing_recipes(case, options, aspect, is_noisy and is_chosen)


_ASPECTS: list[Aspect] = ["result", "gradient", "shape", "unknown dims", "extreme values"]
_ASPECTS += ["update", "update gradient"]


def _writes_sparse(case: Case, aspect: Aspect) -> bool:
    """A gradient in a wider dtype than the case's would multiply what was asked for."""
    return READ_ONLY not in case._notes and (aspect == "update" or _values.has_gradient(case.dtype))


def _writing_recipes(
    case: Case, options: Options, aspect: Aspect, is_noisy: bool
) -> Iterator[Recipe]:
    dtype = case.dtype if aspect == "update" else case._gradient_dtype
    if dtype is None or not case._plans:  # with no pieces there is no dtype to go by
        return
    size = sum(map(_size, case._plans)) if aspect == "gradient" else case._size
    base = _values.base_of(dtype) if aspect == "update" else _dy_base(case)
    digits = 1 if case._is_sparse else count_digits(size, base)
    yield from (Recipe(aspect, DIGIT, digit) for digit in range(digits))
    if is_noisy and _values.has_noise(dtype) and not _overlaps(case):
        yield Recipe(aspect, NOISE)
    if aspect == "gradient" and options.missing_grads and len(case._plans) > 1:
        yield from (Recipe(aspect, MISSING, number) for number in range(min(len(case._plans), 3)))
    if aspect == "gradient" or not options.thorough or case._is_sparse:
        return
    plan = case._plans[0]
    for number, shape in enumerate(_value_shapes(plan)):
        if aspect == "update" or gradient_base(dtype, _size(plan) // max(math.prod(shape), 1)) > 1:
            yield Recipe(aspect, BROADCAST_VALUE, number)
    if aspect == "update" and _size(plan):
        yield from (Recipe(aspect, VIEW_OF_X, number) for number in range(len(_views(plan))))


def _size(plan: Plan) -> int:
    return math.prod(plan.shape)


def _overlaps(case: Case) -> bool:
    return len(case._plans) > 1 and sum(map(_size, case._plans)) > case._size


def _dy_base(case: Case) -> int:
    assert case._gradient_dtype is not None
    return max(gradient_base(case._gradient_dtype, len(case._plans) * _overlaps(case)), 2)


def _unknown_shapes(shape: tuple[int, ...]) -> list[tuple[int | None, ...]]:
    rank = len(shape)
    singly = [(*shape[:axis], None, *shape[axis + 1 :]) for axis in range(rank)]
    return [*singly, *[(None,) * rank] * (rank > 1)]


def _value_shapes(plan: Plan) -> list[tuple[int, ...]]:
    """Those that broadcast to the slice's, and are not the same."""
    shape = plan.shape
    shapes = [(), shape[1:], (*shape[:-1], 1), (1, *shape[1:])] if shape else []
    return [each for each in dict.fromkeys(shapes) if each != shape]


def _views(plan: Plan) -> list[tuple[Any, ...]]:
    """Other parts of x as large as the slice: the last, the first, its neighbours, its mirror."""
    axes = list(zip(plan.starts, plan.counts, plan.steps, plan.input_shape, strict=True))

    def part(start: int, count: int, step: int) -> slice:
        stop = start + (count - 1) * step + (1 if step > 0 else -1)
        return slice(start, stop if stop >= 0 else None, step)

    def moved(by: int) -> Iterator[slice]:
        for start, count, step, length in axes:
            fits = all(0 <= end + by < length for end in (start, start + (count - 1) * step))
            yield part(start + by * fits, count, step)

    views = [
        [part(length - count, count, 1) for _, count, _, length in axes],
        [part(0, count, 1) for _, count, _, _ in axes],
        *(list(moved(by)) for by in (1, -1)),
        [part(start + (count - 1) * step, count, -step) for start, count, step, _ in axes],
    ]
    return [(*view, ...) for place, view in enumerate(views) if view not in views[:place]]


def make(case: Case, recipe: Recipe) -> Given:
    aspect, source, number = recipe
    if aspect in SHAPE_ASPECTS:
        return Given([], case.shape if aspect == "shape" else _unknown_shapes(case.shape)[number])
    if aspect == "gradient":
        pieces: list[Any] = _dy(case, recipe)
        if source == MISSING:  # all but the first, the first alone, every other
            for place in range(len(pieces))[[np.s_[1:], np.s_[:1], np.s_[1::2]][number]]:
                pieces[place] = None
        return Given(pieces)
    if aspect == "update":
        return _update(case, recipe)
    if aspect == "update gradient":
        return _update_gradient(case, recipe)
    return Given([_x(case, source, number)])


def _x(case: Case, source: str, number: int) -> Array | Sparse:
    if case._is_sparse:
        return sparse_input(case.shape, case.dtype, case._plans)
    if source == EXTREMES:
        return _values.extremes(case._size, case.dtype, number).reshape(case.shape)
    if source == NOISE:
        return _values.noise(case._size, case.dtype).reshape(case.shape)
    return counting(case._size, case.dtype, number).reshape(case.shape)


def _gradient_values(case: Case, size: int, recipe: Recipe, base: int) -> Array:
    """None is 0, which is what lies outside the slice, and none is changed by adding 0.
    An infinity shows a zero that was made by multiplying or subtracting."""
    dtype = case._gradient_dtype
    assert dtype is not None
    if recipe.source != NOISE:
        return counting(size, dtype, recipe.number * (recipe.source == DIGIT), base, first=1)
    values = _values.noise(size, dtype).copy()
    magnitudes = np.abs(values.astype(np.float64))
    values[(magnitudes < 2**-14) | (magnitudes > 2**15)] = -1.5
    values[_INFINITY_PERIOD // 2 :: _INFINITY_PERIOD] = np.inf
    return values


def _dy(case: Case, recipe: Recipe) -> list[Array] | list[Sparse]:
    if case._is_sparse:
        return marked_pieces(case._plans, case.dtype)
    values = _gradient_values(case, sum(map(_size, case._plans)), recipe, _dy_base(case))
    pieces, start = [], 0
    for plan in case._plans:
        pieces.append(values[start : start + _size(plan)].reshape(plan.shape))
        start += _size(plan)
    return pieces


def _update(case: Case, recipe: Recipe) -> Given:
    """Each element of the value differs from the one that it replaces."""
    (plan,), dtype, (_, source, number) = case._plans, case.dtype, recipe
    x = _x(case, DIGIT, number * (source == DIGIT))
    first = min(case._size, _values.base_of(dtype) // 2)
    if case._is_sparse:
        return Given([x, *marked_pieces([plan], dtype, first=64)])
    if source == VIEW_OF_X:
        return Given([x], _views(plan)[number])
    if source == DIGIT:
        others = counting(case._size, dtype, number, first=first).reshape(case.shape)
        return Given([x, plan(others, copy=True)])
    if source == NOISE:
        return Given([x, _values.noise(_size(plan), dtype).reshape(plan.shape)])
    shape = _value_shapes(plan)[number]
    return Given([x, counting(math.prod(shape), dtype, first=first).reshape(shape)])


def _update_gradient(case: Case, recipe: Recipe) -> Given:
    (plan,), dtype = case._plans, case._gradient_dtype
    assert dtype is not None
    if case._is_sparse:
        return Given([_x(case, DIGIT, 0)], plan.shape)
    shape = _value_shapes(plan)[recipe.number] if recipe.source == BROADCAST_VALUE else plan.shape
    base = gradient_base(dtype, _size(plan) // max(math.prod(shape), 1))
    return Given([_gradient_values(case, case._size, recipe, base).reshape(case.shape)], shape)


def value_of(arrays: Sequence[Array], given: Given, plan: Plan) -> Array:
    """An update's second argument."""
    value: Array = (
        arrays[1] if given.detail is None else arrays[0][given.detail].reshape(plan.shape)
    )
    return value


def predict(plans: Sequence[Plan], case: Case, aspect: Aspect, given: Given) -> list[Any]:
    """What a function that follows these plans gives."""
    if aspect in SHAPE_ASPECTS:
        return [plan.shape for plan in plans]
    if case._is_sparse:
        return _predict_sparse(plans, aspect, given)
    first = given.arrays[0]
    if aspect == "gradient":
        total = np.zeros(case.shape, case._gradient_dtype)
        for plan, dy in zip(plans, given.arrays, strict=True):
            if dy is not None:
                plan.grad(dy, out=total, accumulate=len(plans) > 1)
        return [total]
    if aspect not in ("update", "update gradient"):
        return [plan(first, copy=True) for plan in plans]
    (plan,), changed = plans, first.copy()
    plan.assign(changed, value_of(given.arrays, given, plan) if aspect == "update" else 0)
    return [changed] if aspect == "update" else [changed, _summed(plan(first), given.detail)]


def _summed(dy: Array, shape: tuple[int, ...]) -> Array:
    if dy.shape == shape:
        return dy
    padded = (1,) * (dy.ndim - len(shape)) + shape
    axes = tuple(axis for axis, length in enumerate(padded) if length == 1)
    return np.reshape(dy.astype(np.float64).sum(axes, keepdims=True).astype(dy.dtype), shape)


def _predict_sparse(plans: Sequence[Plan], aspect: Aspect, given: Given) -> list[Array]:
    if aspect in ("gradient", "update"):  # an update's x is marked only where its value is
        pieces = given.arrays[aspect == "update" :]
        pairs = [pair for pair in zip(plans, pieces, strict=True) if pair[1] is not None]
        return [scattered(*zip(*pairs, strict=True)).build()]
    x = given.arrays[0]
    blank = [Sparse(x.shape, x.positions[:0], x.values[:0]).build()] * (aspect == "update gradient")
    whole = x.build()
    return [*blank, *(plan(whole) for plan in plans)]
