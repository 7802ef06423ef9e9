"""The binding's checks, for arrays that it never sees. Those on dtypes are put to the binding
itself, on empty arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pyslice._arrays.kinds import Array, Shape
from pyslice._arrays.overlap import refuse_self_overlap
from pyslice._errors import SliceError
from pyslice._index import index

# The op through which the binding checks, copies or casts a whole array.
IDENTITY = index[...]


def refuse_copy(what: str) -> SliceError:
    return SliceError(f"copy = False, but {what} needs a copy", "copy_required")


def needs_cast(own: np.dtype[Any], dtype: np.dtype[Any] | None, copy: bool | None) -> bool:
    """Refuses a cast if `copy` is False."""
    if dtype is None:
        return False
    try:
        IDENTITY(np.empty(0, own), copy=False, dtype=dtype)
    except SliceError as error:
        if copy is False or error.code != "copy_required":
            raise
        return True
    return False


def require_shape(name: str, found: Iterable[Any], wanted: Shape) -> None:
    if tuple(found) != wanted:
        raise SliceError(
            f"{name} has shape {tuple(found)}; it must have exactly {wanted}", "shape_mismatch"
        )


def require_count(name: str, found: int, pieces: int) -> None:
    if found != pieces:
        raise SliceError(
            f"{name} has {found} arrays; the split has {pieces} pieces", "length_mismatch"
        )


def require_writable(array: Array, name: str) -> None:
    if not array.flags.writeable:
        raise SliceError(f"{name} is read-only; only a writable array is allowed", "not_writable")
    if not array.flags.forc:
        refuse_self_overlap(array, name)
