"""This module runs a fused function where the binding cannot simply borrow its arrays.

The function is always traced first, so every kind of array meets the same refusals. Then:

- With a Dask array among the inputs, `lazy` builds Dask arrays for the results.
- A subclass of ndarray has its own rules, which a tape does not record. For example, np.roll keeps
  a mask and np.concatenate drops it. So the plain function is called on it.
- Of a Zarr array or an h5py dataset, `selections` reads the parts that the function takes.
- Any other input is an ndarray on the same memory, or a new one, and the core moves it.
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from pyslice._arrays import subclasses
from pyslice._arrays.arguments import IDENTITY
from pyslice._arrays.convert import shape_of, to_array
from pyslice._arrays.dask_blocks import dask_module, require_known_chunks, scalar_block
from pyslice._arrays.kinds import Array, DType, Foreign, is_dask, is_dataset, is_masked
from pyslice._fusion import lazy, selections
from pyslice._fusion.refusals import without_memory
from pyslice._fusion.replay import as_returned
from pyslice._fusion.results import run_into, write_results
from pyslice._fusion.steps import Step, steps_of
from pyslice._pyslice import SliceError, Tape, require_unmoved


class Parameters:
    """The positional parameters of a function, by which errors name its inputs."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function

    @functools.cached_property
    def _known(self) -> tuple[list[str], str | None]:
        """The names of the single parameters, and that of any `*arrays`."""
        try:
            parameters = inspect.signature(self._function).parameters.values()
        except (TypeError, ValueError):  # Some built-in functions have no signature.
            return [], None
        rest = next((each.name for each in parameters if each.kind is each.VAR_POSITIONAL), None)
        return [each.name for each in parameters if each.kind < each.VAR_POSITIONAL], rest

    def names(self, count: int) -> list[str]:
        single, rest = self._known
        return single[:count] + [
            f"{rest}[{place - len(single)}]" if rest else f"input {place}"
            for place in range(len(single), count)
        ]


def call(
    plain: Callable[..., object],
    tape_for: Callable[[Sequence[Array]], Tape],
    given: Sequence[Foreign],
    names: Sequence[str],
    out: Foreign,
) -> object:
    """Do `plain(*given)`. `tape_for` gives its tape for arrays of some shapes and dtypes."""
    read = list(map(_read, given, names))
    arrays = tuple(map(_for_tracing, read, names))
    tape = tape_for(arrays)
    if all(type(x) is np.ndarray for x in read):
        return run_into(tape, arrays, names, out)
    for array, name in zip(arrays, names, strict=True):
        require_unmoved(array, name)
    if any(map(is_dask, read)):
        return _call_lazily(tape, read, names, out)
    if any(map(subclasses.is_subclass, read)):
        return _call_plainly(plain, steps_of(tape), list(map(_to_keep, given, read)), out)
    return run_into(selections.with_datasets_read(tape, read, arrays), arrays, names, out)


def refuse_resized(fused: Foreign, arrays: Sequence[Array]) -> NoReturn:
    """Name the input that the binding has found to be resized since it was borrowed."""
    for array, name in zip(arrays, fused._parameters.names(len(arrays)), strict=True):
        require_unmoved(array, name)
    raise SliceError("an input was resized during the call", "shape_mismatch")


def _read(x: Foreign, name: str) -> Foreign:
    """Return an exact ndarray, unless `x` is lazy, is stored, or has rules of its own."""
    if isinstance(x, np.ndarray):
        return np.asarray(x) if type(x) is np.memmap else x
    if is_dask(x):
        require_known_chunks(x, name)
    elif not is_dataset(x):
        return to_array(x, name)
    return x


def _for_tracing(x: Foreign, name: str) -> Array:
    if isinstance(x, np.ndarray):
        return np.asarray(x)
    return without_memory(shape_of(x, name) if is_dataset(x) else x.shape, x.dtype)


def _call_lazily(tape: Tape, read: list[Foreign], names: Sequence[str], out: Foreign) -> object:
    for x, name in zip(read, names, strict=True):
        block = x._meta if is_dask(x) else x
        if subclasses.is_subclass(block) and type(block) is not np.memmap:
            advice = ", or pass its data and its mask as two arrays" if is_masked(block) else ""
            raise TypeError(
                f"{name} has the rules of a {type(block).__name__}, which a fused function cannot "
                f"follow on Dask's blocks; compute the Dask arrays first{advice}"
            )
    steps = steps_of(tape)
    results = lazy.results(tape, steps, read, names)
    if out is None:
        return as_returned(steps, results)
    values = dask_module().compute(*results)  # Together, so that each block is computed once.
    return write_results(as_returned(steps, list(map(np.asarray, values))), out)


def _to_keep(given: Foreign, read: Foreign) -> Array:
    """Return an array for the plain function, which may keep it or resize the tensor behind it."""
    array: Array = read if isinstance(given, np.ndarray) else IDENTITY(read, copy=True)
    return array


def _call_plainly(
    plain: Callable[..., object], steps: list[Step], arrays: list[Array], out: Foreign
) -> object:
    returned: Foreign = plain(*arrays)
    # The rows of a matrix have two axes, so it may give more or fewer results than the tape has.
    dtypes = dict(enumerate(steps[place].dtype for place in steps[-1].operands))
    pieces = enumerate([returned] if steps[-1].extra is None else returned)
    results = as_returned(steps, [_new_array(each, dtypes.get(place)) for place, each in pieces])
    return results if out is None else write_results(results, out)


def _new_array(result: Foreign, dtype: DType | None) -> Array:
    """Return a copy in C order. NumPy gives one element as a scalar, which becomes a 0-d array."""
    if is_masked(result) and result is np.ma.masked:
        return np.ma.MaskedArray(np.zeros((), dtype), True)
    if not isinstance(result, np.ndarray):
        return scalar_block(result, np.dtype(dtype))
    if isinstance(result, np.matrix) and result.ndim != 2:  # np.dstack makes one, but no copy can.
        result = np.asarray(result)
    copy: Array = IDENTITY(result, copy=True)
    return copy
