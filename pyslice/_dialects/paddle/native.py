"""`op.native` on Paddle's tensors, and on the values of its static graphs."""

import sys

from pyslice._dialects.common.native import (
    FindRecipe,
    Library,
    Recipe,
    Runner,
    Tensor,
    cached_functions,
    has_valid_shape,
)
from pyslice._pyslice import Op


def make_runner(find_recipe: FindRecipe) -> Runner:
    namespace = {"paddle": sys.modules["paddle"]}
    function_for = cached_functions(find_recipe, Library("paddle"), namespace, _add_check)

    def run(op: Op, x: Tensor) -> Tensor:
        shape = tuple(x.shape)
        if -1 in shape:
            shape = tuple(None if n < 0 else n for n in shape)
        return function_for(op, shape)(x)

    return run


def _add_check(x: Tensor, recipe: Recipe) -> Tensor:
    paddle = sys.modules["paddle"]
    shape = paddle.shape(x)
    is_valid = has_valid_shape(recipe, shape)
    paddle.static.nn.control_flow.Assert(is_valid, [shape])
    # A saved model drops assertions, so the data also passes through an op that fails by itself.
    asked = paddle.where(is_valid, shape, paddle.full_like(shape, -2))
    return paddle.reshape(x, [asked[axis] if n < 0 else n for axis, n in enumerate(x.shape)])
