"""What a dialect's `native.py` is built from.

`op.native` works in two steps. `pyslice._native` finds a `Recipe`, which lists the calls that a
`Library` must make to do an op on a shape. The functions here then follow that recipe on a tensor.
Finding a recipe needs the translator, which lies above the dialects, so each dialect is handed that
step as a `FindRecipe` function.

torch.compile traces `function_of` and `has_valid_shape`, so they keep to plain Python.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from operator import and_, attrgetter, itemgetter, or_
from typing import Any, NamedTuple, TypeAlias

from pyslice._dialects.common.calls import SUBSCRIPT, Call, Program
from pyslice._dialects.common.sketch import BasicEntry
from pyslice._index import WHOLE, emptied_axes, index, with_one_ellipsis
from pyslice._pyslice import Chain, Op, Plan
from pyslice._terms.algebra import LONGEST

# A value of another library: a tensor, a list of them, or a symbolic length or truth value.
Tensor: TypeAlias = Any
# A tensor's shape while a graph is built. None is a length, or a rank, that is not known yet.
StaticShape: TypeAlias = tuple[int | None, ...] | None

# The lengths from `first` to `last` for which `(length - phase) % period < width`, as the tuple
# (first, last, period, phase, width).
LengthSet: TypeAlias = tuple[int, ...]
# An axis, and sets of which one must hold its length. The axis RANK stands for the rank.
AxisTest: TypeAlias = tuple[int, tuple[LengthSet, ...]]
# A shape is valid if it passes all the tests of any one of these alternatives.
ValidShapes: TypeAlias = tuple[tuple[AxisTest, ...], ...]

RANK = -1
MOST_CHECKED_RANK = 8  # Only TensorFlow has unknown ranks, and its slices take no higher rank.
CACHE_SIZE = 1024  # Each library remembers this many pairs of an op and a shape.


class Library(NamedTuple):
    """What a library of tensors can do, which decides the recipes that it gets."""

    dialect: str | None  # It has this dialect's ops. With None, it only has NumPy's indexing.
    op_of_plan: Callable[[Plan], Op] | None = None  # On a known shape, this replaces translation.
    can_split: bool = True
    can_index: bool = False  # It has NumPy's indexing as well as its dialect's ops.
    can_check: bool = True  # It can check a shape when its graph runs.


class Recipe(NamedTuple):
    """The calls that do an op on a shape, and what must be checked first."""

    programs: tuple[Program, ...]  # There is one for the whole op, or one for each piece.
    by_piece: bool = False
    valid_shapes: ValidShapes = ()  # This is empty if nothing needs a check.
    requirement: str = ""  # This says in words which shapes are valid.


FindRecipe: TypeAlias = Callable[[Op, Library, StaticShape], Recipe]
Runner: TypeAlias = Callable[[Op, Tensor], Tensor]
TensorFunction: TypeAlias = Callable[[Tensor], Tensor]
# What the names in calls mean. A key is a module's name, such as "tf", or a call's whole function,
# such as "tf.slice", for which the value is then called instead.
Namespace: TypeAlias = Mapping[str, Any]
# It makes the library check the recipe's valid shapes at run time, and returns the tensor.
AddCheck: TypeAlias = Callable[[Tensor, Recipe], Tensor]


def cached_functions(
    find_recipe: FindRecipe,
    library: Library,
    namespace: Namespace,
    add_check: AddCheck | None = None,
) -> Callable[[Op, StaticShape], TensorFunction]:
    """Return a cached `function_for(op, shape)`, whose result does the op on such a tensor."""

    @functools.lru_cache(CACHE_SIZE)
    def function_for(op: Op, shape: StaticShape) -> TensorFunction:
        recipe = find_recipe(op, library, shape)
        function = function_of(recipe, namespace)
        if add_check is None or not recipe.valid_shapes:
            return function
        return lambda x: function(add_check(x, recipe))

    return function_for


def function_of(recipe: Recipe, namespace: Namespace) -> TensorFunction:
    """Return a function that makes the recipe's calls. It does not check the shape."""
    functions = [_function_of_program(program, namespace) for program in recipe.programs]
    if recipe.by_piece:
        return lambda x: [each(x) for each in functions]
    return functions[0]


def _function_of_program(program: Program, namespace: Namespace) -> TensorFunction:
    before = _function_of_calls(program.before, namespace)
    if program.split is None:
        return before
    split = _function_of_call(program.split, namespace)
    if not program.after:
        return lambda x: list(split(before(x)))
    after = _function_of_calls(program.after, namespace)
    return lambda x: [after(piece) for piece in split(before(x))]


def _function_of_calls(calls: Sequence[Call], namespace: Namespace) -> TensorFunction:
    functions = [_function_of_call(call, namespace) for call in calls]
    if len(functions) == 1:
        return functions[0]

    def run(x: Tensor) -> Tensor:
        for function in functions:
            x = function(x)
        return x

    return run


def _function_of_call(call: Call, namespace: Namespace) -> TensorFunction:
    args, keywords = call.args, dict(call.keywords)
    if call.function in namespace:
        replacement = namespace[call.function]
        return lambda x: replacement(x, *args, **keywords)
    if call.function == SUBSCRIPT:
        return itemgetter(args)
    module, _, name = call.function.partition(".")
    if not module:
        return lambda x: getattr(x, name)(*args, **keywords)
    function = attrgetter(name)(namespace[module])
    if args:
        return lambda x: function(x, *args, **keywords)
    return functools.partial(function, **keywords)


def has_valid_shape(recipe: Recipe, lengths: Tensor) -> Tensor:
    """Return whether the recipe is valid on these lengths, as their library's own truth value.

    The lengths may be symbolic. So this uses `&` and `|`, which every library defines on such
    truth values, and never `and` or `or`.
    """
    alternatives = [
        functools.reduce(and_, [_is_in_any(lengths[axis], sets) for axis, sets in tests])
        for tests in recipe.valid_shapes
    ]
    return functools.reduce(or_, alternatives)


def _is_in_any(length: Tensor, sets: Sequence[LengthSet]) -> Tensor:
    return functools.reduce(or_, [_is_in(length, *each) for each in sets])


def _is_in(length: Tensor, first: int, last: int, period: int, phase: int, width: int) -> Tensor:
    if first == last:
        return length == first
    inside = length >= first
    if last <= LONGEST - period:
        inside = inside & (length <= last)
    if period <= 1:
        return inside
    if width == 1:
        return inside & (length % period == phase)
    return inside & ((length - phase) % period < width)


def indexing_op(plan: Plan, entries: Sequence[BasicEntry]) -> Op:
    """Return NumPy indexing by `entries`, which is `basic_index(plan)` or a variant of it.

    The index gets an ellipsis, as the Array API standard asks. One index cannot make a new axis of
    length 0, so a second one follows if the plan has such an axis.
    """
    lengths = iter(plan.input_shape)
    first: list[BasicEntry] = []
    for entry in entries:
        is_whole = entry is not None and entry == slice(0, next(lengths), 1)
        first.append(WHOLE if is_whole else entry)
    ops = [index[with_one_ellipsis(first)]]
    if emptied := emptied_axes(plan):
        second = [slice(0) if axis in emptied else WHOLE for axis in range(len(plan.shape))]
        ops.append(index[with_one_ellipsis(second)])
    return Chain(ops)
