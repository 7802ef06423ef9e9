"""`op.native` on JAX's arrays and tracers, whose lengths may be symbolic."""

import jax

from pyslice._dialects.common.native import (
    FindRecipe,
    Library,
    Recipe,
    Runner,
    Tensor,
    cached_functions,
    has_valid_shape,
)
from pyslice._pyslice import Op, SliceError

_LIBRARY = Library("jax", can_index=True)  # Indexing can slice a symbolic length, and lax cannot.


def make_runner(find_recipe: FindRecipe) -> Runner:
    function_for = cached_functions(find_recipe, _LIBRARY, {"jax": jax, "np": jax.numpy}, _check)

    def run(op: Op, x: Tensor) -> Tensor:
        shape = x.shape
        for length in shape:
            if type(length) is not int:
                return function_for(op, tuple(n if type(n) is int else None for n in shape))(x)
        return function_for(op, shape)(x)

    return run


def _check(x: Tensor, recipe: Recipe) -> Tensor:
    """Check the shape while tracing. If its constraints do not decide that, JAX itself raises."""
    if not has_valid_shape(recipe, x.shape):
        raise SliceError(f"x has shape {x.shape}; {recipe.requirement}", "shape_mismatch")
    return x
