"""Arrays that are not exact ndarrays. The binding calls these, and they call back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyslice._pyslice import Op, Plan


def call(target: Op | Plan, x: Any, *, copy: bool | None, out: Any, dtype: Any, order: Any) -> Any:
    if out is not None and type(x) is np.ndarray:
        raise TypeError(f"out must be an array, or a list of them, not {type(out).__name__}")
    return target(np.asarray(x), copy=copy, out=out, dtype=dtype, order=order)


def grad(target: Op | Plan, dy: Any, shape: Any, *, out: Any, accumulate: bool, dtype: Any) -> Any:
    """`shape` is None for a plan."""
    if out is not None and type(out) is not np.ndarray:
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    if isinstance(target, Plan):
        return target.grad(np.asarray(dy), out=out, accumulate=accumulate, dtype=dtype)
    if target._is_split:
        dy = [None if piece is None else np.asarray(piece) for piece in dy]
    else:
        dy = np.asarray(dy)
    return target.grad(dy, shape, out=out, accumulate=accumulate, dtype=dtype)


def assign(target: Op | Plan, x: Any, value: Any) -> None:
    if type(x) is not np.ndarray:
        raise TypeError(f"x must be an array to be written in place, not {type(x).__name__}")
    target.assign(x, np.asarray(value, x.dtype))


def index_array(tensor: Any, name: str) -> NDArray[Any]:
    """A framework's tensor that was given as the index argument `name`."""
    return np.asarray(tensor)
