"""This module reads any tensor through DLPack, and words the refusals that all frameworks share."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from pyslice._arrays.kinds import Array, DType, Foreign
from pyslice._pyslice import read_dlpack

_Result = TypeVar("_Result")

_HOST_DEVICES = (1, 3, 11)  # the CPU, and its memory as CUDA and ROCm pin it
_DEVICE_NAMES = {2: "cuda", 4: "opencl", 7: "vulkan", 8: "metal", 10: "rocm", 13: "cuda_managed"}
# These are bits of a DLPack tensor's flags.
_IS_COPIED = 2
_IS_PADDED = 4

# These tables map DLPack's type code and number of bits to the name of a dtype.
NUMPY_TYPES = {
    **{(0, bits): f"int{bits}" for bits in (8, 16, 32, 64)},
    **{(1, bits): f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{(2, bits): f"float{bits}" for bits in (16, 32, 64)},
    **{(5, bits): f"complex{bits}" for bits in (64, 128)},
    (6, 8): "bool",
}
_ML_TYPES = {
    **{(0, bits): f"int{bits}" for bits in (2, 4)},
    **{(1, bits): f"uint{bits}" for bits in (2, 4)},
    (4, 16): "bfloat16",
    (5, 32): "complex32",
    (7, 8): "float8_e3m4",
    (8, 8): "float8_e4m3",
    (9, 8): "float8_e4m3b11fnuz",
    (10, 8): "float8_e4m3fn",
    (11, 8): "float8_e4m3fnuz",
    (12, 8): "float8_e5m2",
    (13, 8): "float8_e5m2fnuz",
    (14, 8): "float8_e8m0fnu",
    (15, 6): "float6_e2m3fn",
    (16, 6): "float6_e3m2fn",
    (17, 4): "float4_e2m1fn",
}


class Converted(NamedTuple):
    """An ndarray with the values of some other object."""

    array: Array
    is_view: bool  # whether it lies on that object's own memory


def from_dlpack(x: Foreign, name: str) -> Converted:
    """Return the values of `x`, or raise BufferError if it declines to export itself."""
    if hasattr(x, "__dlpack_device__"):
        kind, number = _export(x.__dlpack_device__, name)
        if kind not in _HOST_DEVICES:
            device = f"{_DEVICE_NAMES.get(kind, f'of DLPack type {int(kind)}')}:{number}"
            raise refuse_device(name, device, "copy it to the CPU first, as by .get() or .cpu()")
    items, code, bits, lanes, flags = _export(lambda: read_dlpack(_capsule(x)), name)
    unpacked = lanes == 1 and (bits % 8 == 0 or flags & _IS_PADDED)
    if unpacked and (code, bits) in NUMPY_TYPES:
        dtype = np.dtype(NUMPY_TYPES[code, bits])
    elif unpacked and (code, bits) in _ML_TYPES:
        dtype = ml_dtype(_ML_TYPES[code, bits], name)
    else:
        raise refuse_dtype(name, f"code {code} with {lanes} x {bits} bits, which NumPy lacks")
    return Converted(items.view(dtype), not flags & _IS_COPIED)


def _capsule(x: Foreign) -> object:
    try:
        return x.__dlpack__(max_version=(1, 1))
    except TypeError:  # a producer from before DLPack 1.0
        return x.__dlpack__()


def _export(step: Callable[[], _Result], name: str) -> _Result:
    """Run one step of an export, and report any refusal as a BufferError."""
    try:
        return step()
    except (BufferError, TypeError) as error:  # Arrow declines with a TypeError
        raise BufferError(f"{name} cannot be read through DLPack: {error}") from error


def ml_dtype(dtype_name: str, name: str) -> DType:
    """Return a dtype of ml_dtypes, for the argument called `name`."""
    try:
        import ml_dtypes
    except ImportError as error:
        raise ImportError(
            f"{name} has dtype {dtype_name}, for which NumPy needs ml_dtypes: pip install ml_dtypes"
        ) from error
    if not hasattr(ml_dtypes, dtype_name):
        raise refuse_dtype(name, f"{dtype_name}, which ml_dtypes {ml_dtypes.__version__} lacks")
    dtype: DType = np.dtype(getattr(ml_dtypes, dtype_name))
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
    """Return the advice that ends a refusal of `x`. No other argument has that way out."""
    return ". op.native(x) slices it with its own library" if name == "x" else ""
