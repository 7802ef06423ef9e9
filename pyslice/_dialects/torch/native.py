"""`op.native` on PyTorch's tensors: eager, with symbolic lengths, traced and compiled."""

import operator

import torch
from torch.fx.experimental.symbolic_shapes import has_static_value

from pyslice._dialects.common.native import (
    FindRecipe,
    Library,
    Recipe,
    Runner,
    StaticShape,
    Tensor,
    cached_functions,
    function_of,
    has_valid_shape,
    indexing_op,
)
from pyslice._dialects.common.sketch import BasicEntry
from pyslice._index import basic_index, slice_of
from pyslice._pyslice import Chain, Op, Plan, SliceError, constructors

_is_jit_tracing = torch.jit.is_tracing


def _index_and_flip(plan: Plan) -> Op:
    """Return ops that do the plan without negative steps. The flip copies, so it comes last."""
    entries = basic_index(plan)
    ops = [indexing_op(plan, [_ascending(entry) for entry in entries])]
    result_entries = [entry for entry in entries if not isinstance(entry, int)]
    flipped = [
        axis for axis, entry in enumerate(result_entries) if entry is not None and entry.step < 0
    ]
    if flipped:
        ops.append(constructors["torch"]["Flip"](flipped))
    return Chain(ops)


def _ascending(entry: BasicEntry) -> BasicEntry:
    """Return an entry that takes the same elements with a positive step."""
    if not isinstance(entry, slice) or entry.step > 0:
        return entry
    positions = range(entry.start, -1 if entry.stop is None else entry.stop, entry.step)
    return slice_of(positions[-1], len(positions), -entry.step)


_LIBRARY = Library("torch", _index_and_flip)


def make_runner(find_recipe: FindRecipe) -> Runner:
    function_for = cached_functions(find_recipe, _LIBRARY, {})

    def run(op: Op, x: Tensor) -> Tensor:
        if _is_jit_tracing():
            # A trace would keep the example's lengths for good, so all of them count as unknown.
            # Planning only checks that the example itself is valid.
            op.plan([int(length) for length in x.shape])
            return _run_uncached(op, x, (None,) * x.dim(), find_recipe)
        try:
            function = function_for(op, x.shape)
        except TypeError:  # A symbolic length has no hash.
            return run_symbolic(op, x, find_recipe)
        return function(x)

    return run


def run_symbolic(op: Op, x: Tensor, find_recipe: FindRecipe) -> Tensor:
    """Do the op on a tensor whose lengths may be symbolic. torch.compile can trace this."""
    shape = tuple([int(length) if has_static_value(length) else None for length in x.shape])
    return _run_uncached(op, x, shape, find_recipe)


def _run_uncached(op: Op, x: Tensor, shape: StaticShape, find_recipe: FindRecipe) -> Tensor:
    recipe, message, code = _recipe_or_refusal(op, shape, find_recipe)
    if code == "untranslatable" and not (torch.compiler.is_exporting() or _is_jit_tracing()):
        # Use the actual lengths. torch.compile guards on them, and compiles again for others.
        shape = tuple([operator.index(length) for length in x.shape])
        recipe, message, code = _recipe_or_refusal(op, shape, find_recipe)
    if recipe is None:
        raise SliceError(message, code)
    if recipe.valid_shapes:
        x = _add_check(x, recipe)
    return function_of(recipe, {})(x)


def _add_check(x: Tensor, recipe: Recipe) -> Tensor:
    if _is_jit_tracing():
        # Lengths are tensors here. A trace keeps only what leads to its result, so the data passes
        # through a view of the whole, which asks for one row too many if the shape is invalid.
        return x.narrow(0, 0, x.shape[0] + ~has_valid_shape(recipe, x.shape))
    torch._check(has_valid_shape(recipe, x.shape))
    if torch.compiler.is_exporting() or not torch.compiler.is_dynamo_compiling():
        # That check assumes that lengths are at least 2. Only torch.compile compiles again for
        # 0 and 1, so every other graph also gets an assertion.
        lengths = [torch.scalar_tensor(n, dtype=torch.int64, device="cpu") for n in x.shape]
        torch._assert_async(has_valid_shape(recipe, lengths), recipe.requirement)
    return x


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _recipe_or_refusal(
    op: Op, shape: StaticShape, find_recipe: FindRecipe
) -> tuple[Recipe | None, str, str]:
    """Return the recipe, or else None with the message and the code of the refusal.

    torch.compile runs this without tracing it, and guards on which op it was given.
    """
    try:
        return find_recipe(op, _LIBRARY, shape), "", ""
    except SliceError as error:
        return None, str(error), error.code
