"""This module names the package's types, and tells the kinds of arrays apart."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pyslice._loaded import is_instance

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Order: TypeAlias = Literal["C", "F", "A"]

# The libraries of these objects need not be installed, so a type checker cannot know their classes.
Foreign: TypeAlias = Any  # whatever a caller gave as an array, such as a list or a tensor
DaskArray: TypeAlias = Any
Dataset: TypeAlias = Any  # a Zarr array or an h5py dataset


def is_dask(x: object) -> bool:
    return is_instance(x, "dask.array", "Array")


def is_dataset(x: object) -> bool:
    return is_instance(x, "zarr", "Array") or is_instance(x, "h5py", "Dataset")


def is_masked(x: object) -> bool:
    return is_instance(x, "numpy.ma", "MaskedArray")


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def is_incomplete(dtype: DType) -> bool:
    """Return whether a dtype lacks its size or its unit, as `str` and "M8" do."""
    if dtype.kind in "mM":
        return np.datetime_data(dtype)[0] == "generic"
    return dtype.kind in "SUV" and dtype.itemsize == 0


def depends_on_values(dtype: DType, own: DType) -> bool:
    """Return whether a cast from `own` takes the size or the unit of `dtype` from the values."""
    return is_incomplete(dtype) and (own.kind in "OSUT" if dtype.kind in "mM" else own.hasobject)
