"""This module reads PyTorch's tensors as arrays.

It borrows their memory directly, because `numpy()` would forbid `resize_` for good, and DLPack
ignores the negative bit. A borrowed array must not outlive the call, unless `lock` has been called.
"""

import functools
import sys
from types import ModuleType

import numpy as np

from pyslice._arrays.kinds import Array, DType, Foreign, read_only
from pyslice._arrays.tensors import (
    NUMPY_TYPES,
    Converted,
    ml_dtype,
    or_native,
    refuse_device,
    refuse_dtype,
    refuse_tracked,
)
from pyslice._pyslice import SliceError, view_memory

_ML_TYPES = ("bfloat", "float8", "complex32")  # how the names of ml_dtypes' types begin


class _Loan(tuple[Foreign, int, int]):
    """The base of a borrowed array: a storage, with the address and the size that it had."""

    __slots__ = ()


def borrow_if_ordinary(x: Foreign, name: str) -> Array | None:
    """Return the memory of an ordinary CPU tensor quickly, or None for anything else."""
    torch = sys.modules.get("torch")
    if torch is None or type(x) is not getattr(torch, "Tensor", None):
        return None
    dtype = _numpy_dtype(x.dtype)
    if dtype is None or not x.is_cpu or x.is_conj() or x.is_neg():
        return None
    try:
        array = _borrow(x, dtype)
    except (RuntimeError, ValueError):
        return None
    _require_untracked(torch, x, name)
    return read_only(array) if x.requires_grad else array


def read(x: Foreign, name: str) -> Converted:
    """Return the values of any tensor, or refuse it with a remedy."""
    torch = sys.modules["torch"]
    if x.device.type != "cpu":
        remedy = "it has no data" if x.is_meta else f"pass {name}.cpu()"
        raise refuse_device(name, x.device, remedy)
    if x.is_nested:
        raise TypeError(f"{name} is a nested tensor; pass the tensors of {name}.unbind() singly")
    if x.layout != torch.strided:
        raise TypeError(f"{name} has the layout {x.layout}; pass {name}.to_dense()")
    if x.is_quantized:
        raise TypeError(f"{name} is quantized; pass {name}.dequantize() or {name}.int_repr()")
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        kind = type(x).__name__
        raise _refuse_memory(name, f"its class, {kind}, decides what its values are")
    dtype = _dtype_of(x, name)
    _require_untraced(torch, name)  # This comes first, as a traced tensor's lengths are tensors.
    try:
        array = _borrow(x, dtype)
    except (RuntimeError, ValueError) as error:
        raise _refuse_memory(name, error) from error
    _require_untracked(torch, x, name)
    if x.is_conj() or x.is_neg():
        return Converted(_borrow(x.detach().resolve_conj().resolve_neg(), dtype), False)
    return Converted(read_only(array) if x.requires_grad else array, True)


def lock(x: Foreign) -> None:
    """Forbid `resize_`, which would free the memory under a view. Only `numpy()` can do that."""
    storage = x.untyped_storage()
    if hasattr(storage, "resizable") and not storage.resizable():
        return
    if x.is_conj() or x.is_neg() or not x.numel():  # What was read is a copy.
        return
    try:
        if _numpy_dtype(x.dtype) is None:
            integer = getattr(sys.modules["torch"], f"int{8 * x.element_size()}")
            x = x.detach().view(integer)
        memoryview(x.numpy(force=True))  # torch.compile drops a call whose result is unused.
    except RuntimeError as error:
        raise _refuse_memory("x", error) from error


def _borrow(x: Foreign, dtype: DType) -> Array:
    storage = x.untyped_storage()
    address, held = storage.data_ptr(), storage.nbytes()
    loan = _Loan((storage, address, held))
    return view_memory(loan, address, held, dtype, x.storage_offset(), x.shape, x.stride())


def require_unmoved(array: Array | None, name: str) -> None:
    """Refuse a borrowed tensor that has been resized since it was read.

    That can happen because converting another argument can run any code.
    """
    loan: object = array
    while isinstance(loan, np.ndarray):
        loan = loan.base
    if isinstance(loan, _Loan):
        storage, address, held = loan
        if storage.data_ptr() != address or storage.nbytes() < held:
            raise SliceError(f"{name} was resized during the call", "shape_mismatch")


@functools.cache
def _numpy_dtype(dtype: object) -> DType | None:
    name = str(dtype).removeprefix("torch.")
    return np.dtype(name) if name in NUMPY_TYPES.values() else None


def _dtype_of(x: Foreign, name: str) -> DType:
    dtype_name = str(x.dtype).removeprefix("torch.")
    if dtype_name.startswith(_ML_TYPES):
        return ml_dtype(dtype_name, name)
    if (dtype := _numpy_dtype(x.dtype)) is None:
        raise refuse_dtype(name, f"{x.dtype}, which NumPy lacks")
    return dtype


def _refuse_memory(name: str, reason: object) -> TypeError:
    return TypeError(f"{name} is a tensor whose memory cannot be read: {reason}{or_native(name)}")


def _require_untracked(torch: ModuleType, x: Foreign, name: str) -> None:
    if x.requires_grad and torch.is_grad_enabled():
        raise refuse_tracked(name, "requires grad", f"{name}.detach()")
    if _has_tangent(torch, x):
        raise refuse_tracked(name, "has a forward-mode tangent", f"{name}.detach()")
    _require_untraced(torch, name)


def _require_untraced(torch: ModuleType, name: str) -> None:
    if torch.jit.is_tracing():
        raise TypeError(
            f"{name} is being traced by torch.jit, and the trace would keep its present values for "
            f"good; call pyslice outside the trace{or_native(name)}"
        )


def _has_tangent(torch: ModuleType, x: Foreign) -> bool:
    forward = torch.autograd.forward_ad
    may_have = getattr(forward, "_current_level", 0) >= 0  # This is much quicker to ask.
    return may_have and forward.unpack_dual(x).tangent is not None


def why_not_writable(x: Foreign, name: str) -> str | None:
    """Return why PyTorch would track or refuse a write to `x`, or None if it would not."""
    torch = sys.modules["torch"]
    if x.is_conj() or x.is_neg():
        bit = "conj" if x.is_conj() else "neg"
        return (
            f"has its {bit} bit set, so its memory holds other values; pass resolve_{bit}() of it"
        )
    if x.is_inference() and not torch.is_inference_mode_enabled():
        return f"was made in inference mode, and may be written only there; pass {name}.clone()"
    if torch.jit.is_tracing():
        return "is being traced, and the trace cannot follow the write; use PyTorch's own indexing"
    if _has_tangent(torch, x):
        return f"has a tangent, and forward mode cannot follow the write; pass {name}.detach()"
    return None
