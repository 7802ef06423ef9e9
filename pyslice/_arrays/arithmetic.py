"""This module does the sums that the binding leaves to NumPy.

It also tells the binding which floating-point exceptions NumPy would turn into Python exceptions.
"""

import operator
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from pyslice._arrays.kinds import Array, DaskArray, DType
from pyslice._chains import Shape
from pyslice._errors import SliceError

# The three flags stand for an invalid value, an overflow and an underflow.
FloatExceptions: TypeAlias = tuple[bool, bool, bool]
# NumPy raises the first under `np.errstate`, and the second under a warnings filter.
FLOAT_ERRORS = (FloatingPointError, RuntimeWarning)

# NumPy 2 keeps its error state in a context variable, which is much quicker to read than geterr.
_variable = getattr(sys.modules.get("numpy._core.umath"), "_extobj_contextvar", None)
error_state: Callable[[], object] = np.geterr if _variable is None else _variable.get
_last_answer: tuple[object, FloatExceptions] = (None, (True, True, True))


def exceptions_that_raise() -> FloatExceptions:
    """Return which floating-point exceptions may raise under the present settings.

    Even small casts ask this, so the answer is kept for as long as the settings stay the same.
    """
    global _last_answer
    settings, answer = _last_answer
    if settings != (error_state(), warnings.showwarning, warnings.filters):
        settings = (error_state(), warnings.showwarning, list(warnings.filters))
        modes = np.geterr()
        harmless = ("ignore", "print") if _warning_may_raise() else ("ignore", "print", "warn")
        invalid, over, under = (modes[key] not in harmless for key in ("invalid", "over", "under"))
        answer = (invalid, over, under)
        _last_answer = (settings, answer)
    return answer


def _warning_may_raise() -> bool:
    if getattr(sys.flags, "context_aware_warnings", False):  # The filters are then private.
        return True
    return getattr(warnings.showwarning, "__module__", None) != "warnings" or any(
        action == "error" and issubclass(RuntimeWarning, category)
        for action, _, category, _, _ in warnings.filters
    )


def cast_and_add(target: Array, source: Array) -> None:
    """Do `target += source.astype(target.dtype)` with no temporary."""
    np.add(target, source, out=target, dtype=target.dtype.type, casting="unsafe")


def add_pieces(
    targets: Sequence[Array], sources: Sequence[Array | None], casts: bool
) -> FloatExceptions:
    """Add each source to its target. Return the floating-point exceptions, and report none."""
    add = cast_and_add if casts else operator.iadd
    found: set[str] = set()
    with np.errstate(all="call", call=lambda kind, _: found.add(kind)):
        for target, source in zip(targets, sources, strict=True):
            if source is not None:
                add(target, source)
    return "invalid value" in found, "overflow" in found, "underflow" in found


def type_of_sums(dtype: DType) -> type[np.generic] | None:
    """Return the type in which floats of this dtype are added, or None for any other dtype."""
    is_float = dtype.kind in "fc" or dtype.name.startswith(("float", "bfloat"))
    return np.promote_types(dtype, np.float64).type if is_float else None


def sum_to_shape(part: Array | DaskArray, shape: Shape) -> Array | DaskArray:
    """Return a new array of `shape`, by summing `part` over the axes on which it is broadcast.

    Floats are added in double precision and rounded once. In float16, for example, 4,096 ones would
    add up to 2,048.
    """
    padded = ((1,) * part.ndim + shape)[len(shape) :]  # This has the rank of `part`.
    axes = tuple(axis for axis, length in enumerate(part.shape) if padded[axis] != length)
    if not axes:
        return part.copy().reshape(shape)
    try:
        sums = part.sum(axes, dtype=type_of_sums(part.dtype), keepdims=True)
    except TypeError as error:
        raise SliceError(
            f"dy has dtype {part.dtype}, which cannot be summed to value_shape {shape}",
            "invalid_dtype",
        ) from error
    return sums.astype(part.dtype, copy=False).reshape(shape)
