"""The arguments that each function gets on a case, and the answer that it must give.

`recipes` lists the calls of a case, `make` turns a recipe into arguments, and `predict` gives the
right answer for them.
"""

import math
from collections.abc import Iterator, Sequence
from types import EllipsisType
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from pyslice._answers import ask
from pyslice._arrays.kinds import Array, DType
from pyslice._chains import Shape, shapes_of
from pyslice._dialects.common.sketch import spliced
from pyslice._index import slice_of
from pyslice._pyslice import Plan
from pyslice.testing._limits import HUGE_POWERS, USUAL_SIZE, has_too_many_pieces
from pyslice.testing._resolved import GIVEN, NO_DIM_PAST, READ_ONLY, ResolvedCase
from pyslice.testing._running.comparing import AnswerPiece, ClaimedShape
from pyslice.testing._running.options import SHAPE_ASPECTS, Aspect, Options
from pyslice.testing._values import (
    SMALL_SIZE,
    Sparse,
    base_of,
    count_digits,
    count_extremes,
    counting,
    extremes,
    gradient_base,
    has_gradient,
    has_noise,
    marked_pieces,
    noise,
    scattered,
    sparse_input,
)

# These are the sources of a recipe's values.
DIGIT = "digit"  # Each element holds one digit of its position.
EXTREMES = "extremes"  # The elements are the dtype's extreme values.
NOISE = "noise"  # The elements are random bits.
MISSING = "missing"  # Some of a split's dy are None.
BROADCAST_VALUE = "broadcast value"  # An update's value has a smaller shape than the slice.
VIEW_OF_X = "view of x"  # An update's value is another part of x.
OTHER_DTYPE = "other dtype"  # An update's value holds integers of another dtype than x has.
LONG_SUM = "long sum"  # An update's gradient must add up more terms than a half float can count.
HUGE_DIM = "huge dim"  # A shape function gets the case's shape with one axis stretched.

_ASPECTS: tuple[Aspect, ...] = (
    "result",
    "gradient",
    "shape",
    "unknown dims",
    "extreme values",
    "update",
    "update gradient",
)
# One case in this many gets extreme values, since a call may be slow and any shape will do.
_EXTREME_SHARE = 8
_INFINITY_PERIOD = 13
# Noise needs enough elements to fill a vector. Larger cases would run no other instructions.
_NOISY_SIZES = range(16, 2**15)
# This many elements may lie beside a dim that is stretched past each power of two.
_MOST_BESIDE_HUGE = dict(zip(HUGE_POWERS, (3, SMALL_SIZE, 32), strict=True))
_LONG_SUM_TERM = 2**-6  # A million of these add up to less than the largest float16.
# The dy that are left out are all but the first, the first alone, or every other one.
_MISSING_PIECES = (slice(1, None), slice(1), slice(1, None, 2))

Operand: TypeAlias = Array | Sparse | None  # None is a missing dy.


class InputRecipe(NamedTuple):
    """The way to make the values for one call. `number` picks among a source's several inputs."""

    aspect: Aspect
    source: str = DIGIT
    number: int = 0


class Given(NamedTuple):
    """The positional arguments of one call, before they are laid out in memory."""

    tensors: Sequence[Operand] = ()
    shape: ClaimedShape = ()  # A shape function gets the input's, and `update_grad` the value's.
    view: tuple[slice, ...] | None = None  # An update's value is this part of x.


def recipes(
    case: ResolvedCase, options: Options, only: Aspect | None = None
) -> Iterator[InputRecipe]:
    """Yield a recipe for each call of the case.

    Only a share of a run's cases get noise and extreme values. With `only`, yield all the recipes
    of that aspect, so that a shrunk case gets whatever made the first one fail.
    """
    if case.error is not None:
        yield InputRecipe("refusal")
        return
    has_all = only is not None or GIVEN in case.notes
    is_chosen = has_all or case.digest // len(case.dtypes) % _EXTREME_SHARE == 0
    is_noisy = not case.is_sparse and (has_all or case.size in _NOISY_SIZES)
    for aspect in _ASPECTS if only is None else [only]:
        if options.function(aspect) is None:
            continue
        if aspect in SHAPE_ASPECTS:
            count = 1 if aspect == "shape" else len(_unknown_shapes(case.shape))
            yield from (InputRecipe(aspect, DIGIT, number) for number in range(count))
            if aspect == "shape":
                yield from _huge_recipes(case, options, is_chosen)
        elif aspect == "result":
            yield from (InputRecipe(aspect, DIGIT, digit) for digit in range(case.digits))
        elif aspect == "extreme values" and case.form is not None and not has_all:
            # Each call costs a compiler a whole model, so one has to do.
            if is_chosen and (several := list(recipes(case, options, aspect))):
                yield several[(case.digest >> 41) % len(several)]
        elif aspect == "extreme values":
            if is_chosen and not case.is_sparse:
                count = count_extremes(case.size, case.dtype)
                yield from (InputRecipe(aspect, EXTREMES, number) for number in range(count))
            if is_noisy and has_noise(case.dtype):
                yield InputRecipe(aspect, NOISE)
        elif not case.is_sparse or _writes_sparse(case, aspect):
            yield from _writing_recipes(case, options, aspect, is_noisy and is_chosen)


def _huge_recipes(case: ResolvedCase, options: Options, is_chosen: bool) -> Iterator[InputRecipe]:
    """Yield a recipe for each stretched shape that the op and the limits allow.

    A shape function may work by making an array. So a shape is either small enough for that to do
    no harm, or so large that it fails at once.
    """
    assert case.op is not None
    powers = HUGE_POWERS if options.thorough else HUGE_POWERS[:-1]
    for level, power in enumerate(powers if 0 < case.size <= SMALL_SIZE else ()):
        if NO_DIM_PAST.format(power) in case.notes:
            return
        for axis, length in enumerate(case.shape):
            others = case.size // length
            if others > _MOST_BESIDE_HUGE[power] or (level == 0 and not is_chosen):
                continue
            number = level * len(case.shape) + axis
            shape = _huge_shape(case, number)
            if has_too_many_pieces(case.sketch._replace(shape=shape), SMALL_SIZE):
                continue
            shapes = ask(shapes_of, case.op, shape)
            if isinstance(shapes, list) and all(0 not in (each or ()) for each in shapes):
                yield InputRecipe("shape", HUGE_DIM, number)


def _huge_shape(case: ResolvedCase, number: int) -> Shape:
    """Return the case's shape with one axis multiplied by an odd number, to be past a power of two.

    Whatever divided the length still does.
    """
    level, axis = divmod(number, len(case.shape))
    length = case.shape[axis]
    factor = 2 ** HUGE_POWERS[level] * 7 // 4 // length + case.digest % 64
    return spliced(case.shape, axis, length * (factor | 1))


def _writes_sparse(case: ResolvedCase, aspect: Aspect) -> bool:
    """Return whether a function may be asked to write an array as large as this sparse input.

    A gradient is left out if it needs a wider dtype than the case's, since it would then take
    several times the memory that the user agreed to.
    """
    return READ_ONLY not in case.notes and (aspect == "update" or has_gradient(case.dtype))


def _writing_recipes(
    case: ResolvedCase, options: Options, aspect: Aspect, is_noisy: bool
) -> Iterator[InputRecipe]:
    dtype = case.dtype if aspect == "update" else case.gradient_dtype
    if dtype is None or not case.plans:  # With no dy, a gradient cannot know its dtype.
        return
    size = case.result_size if aspect == "gradient" else case.size
    base = base_of(dtype) if aspect == "update" else _dy_base(case)
    digits = 1 if case.is_sparse else count_digits(size, base)
    yield from (InputRecipe(aspect, DIGIT, digit) for digit in range(digits))
    if is_noisy and has_noise(dtype) and not _overlaps(case):
        yield InputRecipe(aspect, NOISE)
    if aspect == "gradient" and options.missing_grads and len(case.plans) > 1:
        yield from (
            InputRecipe(aspect, MISSING, number) for number in range(min(len(case.plans), 3))
        )
    if aspect == "gradient" or not options.thorough or case.is_sparse:
        return
    plan = case.plans[0]
    for number, shape in enumerate(_value_shapes(plan)):
        terms = _size(plan) // max(math.prod(shape), 1)
        if aspect == "update" or gradient_base(dtype, terms) > 1:
            yield InputRecipe(aspect, BROADCAST_VALUE, number)
        elif dtype.itemsize == 2 and _size(plan) <= USUAL_SIZE:
            yield InputRecipe(aspect, LONG_SUM, number)
    if aspect == "update" and _size(plan):
        yield from (InputRecipe(aspect, OTHER_DTYPE, n) for n in range(len(_value_dtypes(dtype))))
        yield from (InputRecipe(aspect, VIEW_OF_X, number) for number in range(len(_views(plan))))


def _size(plan: Plan) -> int:
    return math.prod(plan.shape)


def _overlaps(case: ResolvedCase) -> bool:
    return len(case.plans) > 1 and case.result_size > case.size


def _dy_base(case: ResolvedCase) -> int:
    """Return how high a dy may count, if the sums of overlapping pieces are to be exact."""
    assert case.gradient_dtype is not None
    terms = len(case.plans) if _overlaps(case) else 1
    return max(gradient_base(case.gradient_dtype, terms), 2)


def _unknown_shapes(shape: Shape) -> list[ClaimedShape]:
    """Return the shape with each length unknown in turn, and then with all of them unknown."""
    rank = len(shape)
    shapes: list[ClaimedShape] = [(*shape[:axis], None, *shape[axis + 1 :]) for axis in range(rank)]
    if rank > 1:
        shapes.append((None,) * rank)
    return shapes


def _value_shapes(plan: Plan) -> list[Shape]:
    """Return some other shapes that broadcast to the slice's."""
    shape = plan.shape
    shapes = [(), shape[1:], (*shape[:-1], 1), (1, *shape[1:])] if shape else []
    if len(shape) > 2:
        shapes.append((shape[0], *[1] * (len(shape) - 2), shape[-1]))
    return [each for each in dict.fromkeys(shapes) if each != shape]


def _value_dtypes(dtype: DType) -> list[type[np.integer]]:
    """Return other dtypes that any framework which casts at all will cast to this one."""
    if has_gradient(dtype) or dtype.kind == "c":
        return [np.int64, np.int32]
    return [np.uint8] if dtype.kind in "iu" and dtype.itemsize > 1 else []


def _views(plan: Plan) -> list[tuple[slice, ...]]:
    """Return other parts of x that are as large as the slice.

    They are the last part, the first part, the slice moved by 1 each way, and the slice reversed.
    """
    axes = list(zip(plan.starts, plan.counts, plan.steps, plan.input_shape, strict=True))

    def moved(by: int) -> Iterator[slice]:
        for start, count, step, length in axes:
            fits = all(0 <= end + by < length for end in (start, start + (count - 1) * step))
            yield slice_of(start + by if fits else start, count, step)

    views = [
        [slice_of(length - count, count, 1) for _, count, _, length in axes],
        [slice_of(0, count, 1) for _, count, _, _ in axes],
        *(list(moved(by)) for by in (1, -1)),
        [slice_of(start + (count - 1) * step, count, -step) for start, count, step, _ in axes],
    ]
    return [tuple(view) for place, view in enumerate(views) if view not in views[:place]]


def make(case: ResolvedCase, recipe: InputRecipe) -> Given:
    aspect, source, number = recipe
    if aspect == "shape":
        return Given(shape=_huge_shape(case, number) if source == HUGE_DIM else case.shape)
    if aspect == "unknown dims":
        return Given(shape=_unknown_shapes(case.shape)[number])
    if aspect == "gradient":
        pieces = list[Operand](_dy(case, recipe))
        if source == MISSING:
            for place in range(len(pieces))[_MISSING_PIECES[number]]:
                pieces[place] = None
        return Given(pieces)
    if aspect == "update":
        return _update(case, recipe)
    if aspect == "update gradient":
        return _update_gradient(case, recipe)
    return Given([_x(case, source, number)])


def _x(case: ResolvedCase, source: str, number: int) -> Array | Sparse:
    if case.is_sparse:
        return sparse_input(case.shape, case.dtype, case.plans)
    if source == EXTREMES:
        return extremes(case.size, case.dtype, number).reshape(case.shape)
    if source == NOISE:
        return noise(case.size, case.dtype).reshape(case.shape)
    return counting(case.size, case.dtype, number).reshape(case.shape)


def _gradient_values(case: ResolvedCase, size: int, recipe: InputRecipe, base: int) -> Array:
    """Return values for a dy.

    No value is 0, since that is what lies outside the slice, and adding 0 changes none of them.
    Noise includes infinities, which show a zero that was made by multiplying or subtracting.
    """
    dtype = case.gradient_dtype
    assert dtype is not None
    if recipe.source != NOISE:
        digit = recipe.number if recipe.source == DIGIT else 0
        return counting(size, dtype, digit, base, first=1)
    values = noise(size, dtype).copy()
    magnitudes = np.abs(values.astype(np.float64))
    values[(magnitudes < 2**-14) | (magnitudes > 2**15)] = -1.5
    values[_INFINITY_PERIOD // 2 :: _INFINITY_PERIOD] = np.inf
    return values


def _dy(case: ResolvedCase, recipe: InputRecipe) -> list[Array] | list[Sparse]:
    if case.is_sparse:
        return marked_pieces(case.plans, case.dtype)
    values = _gradient_values(case, case.result_size, recipe, _dy_base(case))
    pieces, start = [], 0
    for plan in case.plans:
        pieces.append(values[start : start + _size(plan)].reshape(plan.shape))
        start += _size(plan)
    return pieces


def _update(case: ResolvedCase, recipe: InputRecipe) -> Given:
    """Return x and a value, each of whose elements differs from the one that it replaces."""
    plan, dtype = case.plans[0], case.dtype
    _, source, number = recipe
    x = _x(case, DIGIT, number if source == DIGIT else 0)
    first = min(case.size, base_of(dtype) // 2)
    if case.is_sparse:
        return Given([x, *marked_pieces([plan], dtype, first=64)])
    if source == VIEW_OF_X:
        return Given([x], view=_views(plan)[number])
    if source == DIGIT:
        others = counting(case.size, dtype, number, first=first).reshape(case.shape)
        return Given([x, plan(others, copy=True)])
    if source == NOISE:
        return Given([x, noise(_size(plan), dtype).reshape(plan.shape)])
    if source == OTHER_DTYPE:
        value = counting(_size(plan), np.dtype(_value_dtypes(dtype)[number]), base=100, first=101)
        return Given([x, value.reshape(plan.shape)])
    shape = _value_shapes(plan)[number]
    return Given([x, counting(math.prod(shape), dtype, first=first).reshape(shape)])


def _update_gradient(case: ResolvedCase, recipe: InputRecipe) -> Given:
    (plan,), dtype = case.plans, case.gradient_dtype
    assert dtype is not None
    if case.is_sparse:
        return Given([_x(case, DIGIT, 0)], plan.shape)
    is_summed = recipe.source in (BROADCAST_VALUE, LONG_SUM)
    shape = _value_shapes(plan)[recipe.number] if is_summed else plan.shape
    if recipe.source == LONG_SUM:
        return Given([np.full(case.shape, _LONG_SUM_TERM, dtype)], shape)
    base = gradient_base(dtype, _size(plan) // max(math.prod(shape), 1))
    return Given([_gradient_values(case, case.size, recipe, base).reshape(case.shape)], shape)


def filled(tensors: Sequence[Operand]) -> list[Array]:
    """Return the tensors that are real arrays, leaving out sparse and missing ones."""
    return [each for each in tensors if each is not None and not isinstance(each, Sparse)]


def value_of(arrays: Sequence[Array], given: Given, plan: Plan) -> Array:
    """Return an update's second argument, which may be a view of its first."""
    if given.view is None:
        return arrays[1]
    index: tuple[slice | EllipsisType, ...] = (*given.view, ...)  # A scalar gives a view too.
    return arrays[0][index].reshape(plan.shape)


def predict(
    plans: Sequence[Plan], case: ResolvedCase, aspect: Aspect, given: Given
) -> Sequence[AnswerPiece]:
    """Return the answer of a function that follows these plans."""
    if aspect == "shape" and given.shape != case.shape:  # The plans do not fit a stretched shape.
        assert case.op is not None
        return cast("list[Shape]", shapes_of(case.op, given.shape))
    if aspect in SHAPE_ASPECTS:
        return [plan.shape for plan in plans]
    if case.is_sparse:
        return _predict_sparse(plans, aspect, given)
    if aspect == "gradient":
        total = np.zeros(case.shape, case.gradient_dtype)
        for plan, dy in zip(plans, given.tensors, strict=True):
            if isinstance(dy, np.ndarray):
                plan.grad(dy, out=total, accumulate=len(plans) > 1)
        return [total]
    arrays = filled(given.tensors)
    if aspect not in ("update", "update gradient"):
        return [plan(arrays[0], copy=True) for plan in plans]
    (plan,) = plans
    changed = arrays[0].copy()
    if aspect == "update":
        plan.assign(changed, value_of(arrays, given, plan).astype(changed.dtype, copy=False))
        return [changed]
    plan.assign(changed, 0)
    return [changed, _summed(plan(arrays[0]), cast("Shape", given.shape))]


def _summed(dy: Array, shape: Shape) -> Array:
    """Sum dy over the axes along which a value of this shape was broadcast."""
    if dy.shape == shape:
        return dy
    padded = (1,) * (dy.ndim - len(shape)) + shape
    axes = tuple(axis for axis, length in enumerate(padded) if length == 1)
    return np.reshape(dy.astype(np.float64).sum(axes, keepdims=True).astype(dy.dtype), shape)


def _predict_sparse(plans: Sequence[Plan], aspect: Aspect, given: Given) -> list[Array]:
    if aspect in ("gradient", "update"):
        # An update's x is marked only where the value goes, so the value alone gives the result.
        written = given.tensors[1:] if aspect == "update" else given.tensors
        pairs = zip(plans, written, strict=True)
        present = [(plan, piece) for plan, piece in pairs if isinstance(piece, Sparse)]
        return [scattered(*zip(*present, strict=True)).build()]
    x = given.tensors[0]
    assert isinstance(x, Sparse)
    whole = x.build()
    taken = [plan(whole) for plan in plans]
    if aspect == "update gradient":  # All the marks of dy lie in the slice, so dx has none.
        return [Sparse(x.shape, x.positions[:0], x.values[:0]).build(), *taken]
    return taken
