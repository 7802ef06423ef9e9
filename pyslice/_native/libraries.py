"""The libraries whose tensors `op.native` takes. Each is loaded already when its tensor comes."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from pyslice._arrays.kinds import is_dask
from pyslice._loaded import is_instance
from pyslice._native import xarray
from pyslice._native.recipes import Recipe, Target, by_index
from pyslice._native.running import cached, holds
from pyslice._pyslice import Op, SliceError

Runner = Callable[[Op, Any], Any]


def runner_for(x: object) -> Runner:
    if isinstance(x, np.ndarray) or is_dask(x):
        return Op.__call__  # which keeps their types already
    if is_instance(x, "torch", "Tensor"):
        return _runner_in("torch")
    if is_instance(x, "jax", "Array") or is_instance(x, "jax.core", "Tracer"):
        return _for_jax()
    if is_instance(x, "tensorflow", "Tensor") or is_instance(x, "tensorflow", "Variable"):
        return _runner_in("tensorflow")
    if is_instance(x, "paddle", "Tensor") or is_instance(x, "paddle.pir", "Value"):
        return _for_paddle()
    if is_instance(x, "xarray", "DataArray") or is_instance(x, "xarray", "Variable"):
        return xarray.run
    # The second is how CuPy, among others, says that it is indexed as NumPy is.
    if hasattr(x, "__array_namespace__") or hasattr(x, "__array_function__"):
        return _for_array_api()
    raise TypeError(
        "x must be a tensor of PyTorch, JAX, TensorFlow or Paddle, a DataArray or an array of the "
        f"Array API standard, not {type(x).__name__}; op(x) takes anything that NumPy reads"
    )


def _runner_in(module: str) -> Runner:
    run: Runner = importlib.import_module(f"pyslice._native.{module}").run
    return run


@functools.cache
def _for_jax() -> Runner:
    def check(x: Any, recipe: Recipe) -> Any:
        """JAX raises an error of its own for what the constraints on the dims do not decide."""
        if not holds(recipe.conditions, x.shape):
            raise SliceError(f"x has shape {x.shape}; {recipe.requirement}", "shape_mismatch")
        return x

    jax = sys.modules["jax"]
    # lax cannot slice a symbolic length, and jax.numpy can.
    function_for = cached(Target("jax", indexes=True), {"jax": jax, "np": jax.numpy}, check)

    def run(op: Op, x: Any) -> Any:
        shape = x.shape
        for length in shape:
            if type(length) is not int:
                return function_for(op, tuple(n if type(n) is int else None for n in shape))(x)
        return function_for(op, shape)(x)

    return run


@functools.cache
def _for_paddle() -> Runner:
    def check(x: Any, recipe: Recipe) -> Any:
        shape = paddle.shape(x)
        valid = holds(recipe.conditions, shape)
        paddle.static.nn.control_flow.Assert(valid, [shape])
        # A saved model drops assertions, so the data also passes an op that fails by itself.
        asked = paddle.where(valid, shape, paddle.full_like(shape, -2))
        return paddle.reshape(x, [asked[axis] if n < 0 else n for axis, n in enumerate(x.shape)])

    paddle = sys.modules["paddle"]
    function_for = cached(Target("paddle"), {"paddle": paddle}, check)

    def run(op: Op, x: Any) -> Any:
        shape = tuple(x.shape)
        return function_for(
            op, tuple(None if n < 0 else n for n in shape) if -1 in shape else shape
        )(x)

    return run


@functools.cache
def _for_array_api() -> Runner:
    """The standard has indexing, no splits, and no way to check a length later."""

    def check(x: Any, recipe: Recipe) -> Any:
        raise SliceError(
            f"x has shape {x.shape}, and its library cannot check a length that is not known yet; "
            f"{recipe.requirement}",
            "unknown_value",
        )

    function_for = cached(Target(None, by_index, splits=False, checks=False), {}, check)
    return lambda op, x: function_for(op, tuple(x.shape))(x)
