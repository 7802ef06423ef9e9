"""Follows a recipe on a tensor. torch.compile traces this, so it keeps to plain Python."""

import functools
from collections.abc import Callable, Mapping, Sequence
from operator import and_, attrgetter, itemgetter, or_
from typing import Any

from pyslice._dialects.code import Program
from pyslice._dialects.code.calls import SUBSCRIPT, Call
from pyslice._native.recipes import Conditions, Lengths, Recipe, Target, recipe_for
from pyslice._pyslice import Op
from pyslice._terms.algebra import LONGEST

Function = Callable[[Any], Any]
# By the names that calls use: modules, and functions that stand in for one of the library's.
Modules = Mapping[str, Any]
# Gives the tensor back, once it has told its library to check the conditions when it runs.
Check = Callable[[Any, Recipe], Any]

_CACHED = 1024  # pairs of an op and a shape, for each library


def cached(target: Target, modules: Modules, check: Check | None = None) -> Callable[..., Function]:
    @functools.lru_cache(_CACHED)
    def function_for(op: Op, shape: Lengths) -> Function:
        recipe = recipe_for(op, target, shape)
        function = function_of(recipe, modules)
        if check is None or not recipe.conditions:
            return function
        return lambda x: function(check(x, recipe))

    return function_for


def function_of(recipe: Recipe, modules: Modules) -> Function:
    functions = [_of_program(program, modules) for program in recipe.programs]
    return (lambda x: [each(x) for each in functions]) if recipe.by_piece else functions[0]


def _of_program(program: Program, modules: Modules) -> Function:
    before = _in_turn(program.before, modules)
    if program.split is None:
        return before
    split = _of_call(program.split, modules)
    if not program.after:
        return lambda x: list(split(before(x)))
    after = _in_turn(program.after, modules)
    return lambda x: [after(piece) for piece in split(before(x))]


def _in_turn(calls: Sequence[Call], modules: Modules) -> Function:
    functions = [_of_call(call, modules) for call in calls]
    if len(functions) == 1:
        return functions[0]

    def run(x: Any) -> Any:
        for function in functions:
            x = function(x)
        return x

    return run


def _of_call(call: Call, modules: Modules) -> Function:
    args, keywords = call.args, dict(call.keywords)
    if call.function in modules:
        stand_in = modules[call.function]
        return lambda x: stand_in(x, *args, **keywords)
    if call.function == SUBSCRIPT:
        return itemgetter(args)
    module, _, name = call.function.partition(".")
    if not module:
        return lambda x: getattr(x, name)(*args, **keywords)
    function = attrgetter(name)(modules[module])
    if args:
        return lambda x: function(x, *args, **keywords)
    return functools.partial(function, **keywords)


def holds(conditions: Conditions, lengths: Any) -> Any:
    """With `&` and `|`, which every library defines between its symbolic truth values."""
    options = [
        functools.reduce(and_, [_fits(lengths[axis], ranges) for axis, ranges in option])
        for option in conditions
    ]
    return functools.reduce(or_, options)


def _fits(length: Any, ranges: Sequence[Sequence[int]]) -> Any:
    return functools.reduce(or_, [_is_in(length, *each) for each in ranges])


def _is_in(length: Any, first: int, last: int, period: int, phase: int, width: int) -> Any:
    if first == last:
        return length == first
    inside = length >= first
    if last <= LONGEST - period:
        inside = inside & (length <= last)
    if period > 1 and width == 1:
        return inside & (length % period == phase)
    return inside & ((length - phase) % period < width) if period > 1 else inside
