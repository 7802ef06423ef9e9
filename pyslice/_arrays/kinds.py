"""Telling arrays apart."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pyslice._loaded import is_instance

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]


class Converted(NamedTuple):
    array: Array
    is_view: bool


def is_dask(x: object) -> bool:
    return is_instance(x, "dask.array", "Array")


def is_stored(x: object) -> bool:
    return is_instance(x, "zarr", "Array") or is_instance(x, "h5py", "Dataset")


def is_masked(x: object) -> bool:
    return is_instance(x, "numpy.ma", "MaskedArray")


def plain(x: Array) -> Array:
    """The memory of an ndarray of any class, as an exact ndarray."""
    return np.asarray(x)


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def ml_dtype(dtype_name: str, name: str) -> np.dtype[Any]:
    try:
        import ml_dtypes
    except ImportError as error:
        raise ImportError(
            f"{name} has dtype {dtype_name}, for which NumPy needs ml_dtypes: pip install ml_dtypes"
        ) from error
    if not hasattr(ml_dtypes, dtype_name):
        raise refuse_dtype(name, f"{dtype_name}, which ml_dtypes {ml_dtypes.__version__} lacks")
    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, dtype_name))
    return dtype


def refuse_dtype(name: str, dtype: str) -> TypeError:
    return TypeError(f"{name} has dtype {dtype}; cast it, or view it as integers of the same size")


def refuse_device(name: str, device: object, remedy: str) -> TypeError:
    return TypeError(
        f"{name} is on the device {device}, but pyslice runs on the CPU; {remedy}{or_native(name)}"
    )


def refuse_tracked(name: str, state: str, untracked: str) -> TypeError:
    return TypeError(
        f"{name} {state}, but a NumPy result would drop its gradient; pass {untracked} if none is "
        "wanted. To keep it, slice with op.native(x), and write with the framework's own indexing"
    )


def or_native(name: str) -> str:
    """The way out for a tensor that only its own library can slice."""
    return ". op.native(x) slices it with its own library" if name == "x" else ""
