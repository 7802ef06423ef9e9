"""Any object that speaks DLPack."""

from typing import Any

import numpy as np

from pyslice._arrays.kinds import Converted, ml_dtype, refuse_device, refuse_dtype
from pyslice._pyslice import read_dlpack

_HOST_DEVICES = (1, 3, 11)  # the CPU, and its memory as CUDA and ROCm pin it
_DEVICE_NAMES = {2: "cuda", 4: "opencl", 7: "vulkan", 8: "metal", 10: "rocm", 13: "cuda_managed"}
_IS_COPIED = 2
_IS_PADDED = 4

# By (type code, bits).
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


def from_dlpack(x: Any, name: str) -> Converted:
    """Raises BufferError if `x` declines to export itself."""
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


def _capsule(x: Any) -> object:
    try:
        return x.__dlpack__(max_version=(1, 1))
    except TypeError:  # a producer from before DLPack 1.0
        return x.__dlpack__()


def _export(step: Any, name: str) -> Any:
    try:
        return step()
    except (BufferError, TypeError) as error:  # Arrow declines with a TypeError
        raise BufferError(f"{name} cannot be read through DLPack: {error}") from error
