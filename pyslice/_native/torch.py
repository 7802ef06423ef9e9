"""PyTorch's tensors: eager, with symbolic lengths, and under torch.compile."""

import operator
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import has_static_value

from pyslice._native.recipes import Lengths, Recipe, Target, by_index_and_flip, recipe_for
from pyslice._native.running import cached, function_of, holds
from pyslice._pyslice import Op, SliceError

_TARGET = Target("torch", by_index_and_flip)
_function_for = cached(_TARGET, {})
_is_jit_tracing = torch.jit.is_tracing


def run(op: Op, x: Any) -> Any:
    if _is_jit_tracing():  # which would keep the example's lengths for good
        op.plan([int(length) for length in x.shape])
        return _follow(op, x, (None,) * x.dim())
    try:
        function = _function_for(op, x.shape)
    except TypeError:  # a symbolic length has no hash
        return run_traced(op, x)
    return function(x)


def run_traced(op: Op, x: Any) -> Any:
    lengths = tuple([int(length) if has_static_value(length) else None for length in x.shape])
    return _follow(op, x, lengths)


def _follow(op: Op, x: Any, lengths: Lengths) -> Any:
    recipe, message, code = _recipe_or_refusal(op, lengths)
    if code == "untranslatable" and not (torch.compiler.is_exporting() or _is_jit_tracing()):
        # torch.compile then guards on these lengths, and compiles again for others.
        lengths = tuple([operator.index(length) for length in x.shape])
        recipe, message, code = _recipe_or_refusal(op, lengths)
    if recipe is None:
        raise SliceError(message, code)
    return function_of(recipe, {})(_check(x, recipe) if recipe.conditions else x)


def _check(x: Any, recipe: Recipe) -> Any:
    if _is_jit_tracing():
        # Lengths are tensors here. A trace keeps only what leads to its result, so the data passes
        # through a view of the whole, which asks for one row too many if the shape is invalid.
        return x.narrow(0, 0, x.shape[0] + ~holds(recipe.conditions, x.shape))
    torch._check(holds(recipe.conditions, x.shape))
    if torch.compiler.is_exporting() or not torch.compiler.is_dynamo_compiling():
        # That check assumes lengths from 2 on. Only torch.compile compiles again for 0 and 1.
        lengths = [torch.scalar_tensor(n, dtype=torch.int64, device="cpu") for n in x.shape]
        torch._assert_async(holds(recipe.conditions, lengths), recipe.requirement)
    return x


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _recipe_or_refusal(op: Op, lengths: Lengths) -> tuple[Recipe | None, str, str]:
    """torch.compile runs this as it is, and guards on which op it was given."""
    try:
        return recipe_for(op, _TARGET, lengths), "", ""
    except SliceError as error:
        return None, str(error), error.code
