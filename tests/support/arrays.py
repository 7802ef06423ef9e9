"""Arrays of every dtype and layout. Only NumPy is imported, since frameworks' workers use this."""

import math

import numpy as np

RECORD = np.dtype([("a", "u1"), ("b", "<f4"), ("c", "i2", (2,))])
GAPPED = np.dtype({"names": ["a", "b"], "formats": ["u1", "u2"], "offsets": [0, 4], "itemsize": 8})
NUMBERS = [np.dtype(code) for code in [*"bBhHiIqQefdFDgG", ">i2", ">f4", ">f8"]]
OTHERS = [np.dtype(code) for code in ["?", "S3", "U2", "S7", "M8[s]", "m8[ms]", "V5", "O"]]
OTHERS += [RECORD, GAPPED, np.dtype([("a", "O"), ("b", "i4")])]
if hasattr(np.dtypes, "StringDType"):
    OTHERS.append(np.dtypes.StringDType())


def as_list(result):
    """A split's pieces, or a slice as the only piece."""
    return list(result) if isinstance(result, list | tuple) else [result]


def positions(shape):
    """Each element is its own flat position."""
    return np.arange(math.prod(shape)).reshape(shape)


def numbered(shape, dtype="f4", first=1):
    return np.arange(first, first + math.prod(shape)).astype(dtype).reshape(shape)


def filled(shape, dtype, first=1):
    """Elements that differ from their neighbours and from zero, as far as the dtype allows."""
    numbers = (np.arange(math.prod(shape)) + first) % 120 + 1
    dtype = np.dtype(dtype)
    if dtype.names:
        result = np.zeros(numbers.shape, dtype)
        for name in dtype.names:
            result[name].T[...] = numbers
    elif dtype.kind == "V":
        result = np.repeat(numbers.astype("u1"), dtype.itemsize).view(dtype)
    else:
        result = (numbers % 3 if dtype.kind == "b" else numbers).astype(dtype)
    return result.reshape(shape)


def laid_out(values, order=None, steps=None, padding=0):
    """A writable copy whose axes lie in memory in `order`, each with its step.

    `padding` bytes come before each element, which leaves it unaligned. Objects cannot be.
    """
    order = range(values.ndim) if order is None else order
    steps = [1] * values.ndim if steps is None else steps
    outer = [values.shape[axis] * abs(steps[axis]) for axis in order]
    if padding and not values.dtype.hasobject:
        base = np.zeros(outer, [("pad", "u1", (padding,)), ("x", values.dtype)])["x"]
    else:
        base = np.zeros(outer, values.dtype)
    array = base.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]
    array[...] = values
    return array


def broadcast(values):
    """Every second axis repeats its first element, through a stride of 0."""
    kept = [slice(None) if axis % 2 else slice(1) for axis in range(values.ndim)]
    return np.broadcast_to(values[(*kept, ...)].copy(), values.shape)


LAYOUTS = {
    "C": laid_out,
    "Fortran": lambda x: laid_out(x, order=range(x.ndim)[::-1]),
    "transposed": lambda x: laid_out(x, order=np.roll(range(x.ndim), 1)),
    "strided": lambda x: laid_out(x, steps=[2] * x.ndim),
    "reversed": lambda x: laid_out(x, steps=[-1] * x.ndim),
    "broadcast": broadcast,
    "unaligned": lambda x: laid_out(x, padding=1),
}


def root(array):
    """The array that owns the memory, to show that nothing around a view was written."""
    return array if array.base is None else array.base
