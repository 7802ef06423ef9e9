"""Tensors of the frameworks whose DLPack export is not enough to go by."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from pyslice._arrays.dlpack import from_dlpack
from pyslice._arrays.kinds import (
    Array,
    Converted,
    ml_dtype,
    or_native,
    read_only,
    refuse_device,
    refuse_dtype,
)
from pyslice._loaded import is_instance


def view_of_ordinary_tensor(x: Any) -> Array | None:
    """The usual PyTorch tensor's memory, in the fewest calls. None leaves `x` to its reader."""
    if type(x) is not getattr(sys.modules.get("torch"), "Tensor", None):
        return None
    try:
        if not x.is_cpu:
            return None
        storage = x.untyped_storage()
        if storage.data_ptr() and storage.nbytes() >= _bytes_spanned(x):
            array: Array = read_only(x.detach().numpy()) if x.requires_grad else x.numpy()
            return array
    except (RuntimeError, TypeError, ValueError):
        pass
    return None


def _bytes_spanned(x: Any) -> int:
    """From the start of its storage."""
    if x.is_contiguous():
        items = x.numel()
    else:
        items = 1 + sum((n - 1) * stride for n, stride in zip(x.shape, x.stride(), strict=True))
    spanned: int = (x.storage_offset() + items) * x.element_size()
    return spanned


def _from_torch(x: Any, name: str) -> Converted:
    # Not by DLPack, which ignores the negative bit and lets `resize_` free the memory of a view.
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
    _require_memory(x, name)
    tensor = x.detach().resolve_conj().resolve_neg()
    dtype_name = str(x.dtype).removeprefix("torch.")
    try:
        if dtype_name.startswith(("bfloat", "float8", "complex32")):
            dtype = ml_dtype(dtype_name, name)
            array = tensor.view(getattr(torch, f"int{8 * dtype.itemsize}")).numpy().view(dtype)
        else:
            array = tensor.numpy()
    except TypeError as error:
        raise refuse_dtype(name, f"{x.dtype}, which NumPy lacks") from error
    except RuntimeError as error:
        raise _refuse_memory(name, error) from error
    is_view = not (x.is_conj() or x.is_neg())
    return Converted(read_only(array) if x.requires_grad else array, is_view)


def _require_memory(x: Any, name: str) -> None:
    """`numpy()` trusts the shape, also where the storage was freed, or never had memory."""
    try:
        if x.numel() == 0:
            return
        storage = x.untyped_storage()
        # Asking a fake tensor for its address warns, and `numpy()` refuses it anyway.
        held = storage.nbytes() if storage.device.type == "cpu" and storage.data_ptr() else 0
    except (RuntimeError, ValueError) as error:
        raise _refuse_memory(name, error) from error
    if held < (needed := _bytes_spanned(x)):
        raise _refuse_memory(
            name,
            f"it spans {needed} bytes, but its storage has {held}, as that of a fake tensor or a "
            "freed parameter does",
        )


def _refuse_memory(name: str, reason: object) -> TypeError:
    return TypeError(f"{name} is a tensor whose memory cannot be read: {reason}{or_native(name)}")


def _from_jax(x: Any, name: str) -> Converted:
    if is_instance(x, "jax.core", "Tracer"):
        raise TypeError(
            f"{name} is a JAX tracer, which has no values; call pyslice outside jit, grad and "
            f"vmap{or_native(name)}"
        )
    devices = x.devices()
    for device in devices:
        if device.platform != "cpu":
            raise refuse_device(name, device, f"pass jax.device_get({name})")
    return Converted(read_only(np.asarray(x)), len(devices) == 1 or x.is_fully_replicated)


def _from_tensorflow(x: Any, name: str) -> Converted:
    tf = sys.modules["tensorflow"]
    tensor = tf.convert_to_tensor(x)  # np.asarray would copy a variable
    if not hasattr(tensor, "backing_device"):
        raise TypeError(
            f"{name} is a symbolic tensor, which has no values; call pyslice outside "
            f"tf.function{or_native(name)}"
        )
    if tf.DeviceSpec.from_string(tensor.backing_device).device_type != "CPU":
        raise refuse_device(name, tensor.backing_device, f"pass {name}.numpy()")
    # A scalar's __array__ may be no array. For ml_dtypes, it is writable though the tensor is not.
    array = np.asarray(tensor if tensor.shape.rank else tf.reshape(tensor, [1]))
    return Converted(read_only(array.reshape(tuple(tensor.shape))), tensor.dtype != tf.string)


def _from_composite(x: Any, name: str) -> Converted:
    kind = type(x).__name__
    dense = f"{name}.to_tensor()" if "Ragged" in kind else f"tf.sparse.to_dense({name})"
    dense = f"tf.convert_to_tensor({name})" if kind == "IndexedSlices" else dense
    raise TypeError(f"{name} is a {kind}, which is no dense array; pass {dense}")


def _from_paddle_graph(x: Any, name: str) -> Converted:
    raise TypeError(f"{name} is a value of a static graph, which has no data{or_native(name)}")


def _from_paddle(x: Any, name: str) -> Converted:
    array, is_view = from_dlpack(x.detach(), name)
    return Converted(array if x.stop_gradient else read_only(array), is_view)


_READERS: list[tuple[str, str, Callable[[Any, str], Converted]]] = [
    ("torch", "Tensor", _from_torch),
    ("jax", "Array", _from_jax),
    ("tensorflow", "Tensor", _from_tensorflow),
    ("tensorflow", "Variable", _from_tensorflow),
    ("tensorflow", "RaggedTensor", _from_composite),
    ("tensorflow", "SparseTensor", _from_composite),
    ("tensorflow", "IndexedSlices", _from_composite),
    ("paddle.pir", "Value", _from_paddle_graph),
    ("paddle", "Tensor", _from_paddle),
]


def reader_for(x: object) -> Callable[[Any, str], Converted] | None:
    return next((read for module, kind, read in _READERS if is_instance(x, module, kind)), None)


def why_not_writable(x: Any, name: str) -> str | None:
    """What keeps a framework's tensor from being a destination, and what to do about it."""
    reader = reader_for(x)
    if reader in (_from_jax, _from_tensorflow):
        owner = "JAX" if reader is _from_jax else "TensorFlow"
        return f"belongs to {owner}, whose tensors are immutable; pass a NumPy array"
    if (reader is _from_torch and x.requires_grad) or (
        reader is _from_paddle and not x.stop_gradient
    ):
        return f"requires grad, and autograd cannot follow the write; pass {name}.detach()"
    if is_instance(x, "pandas", "Index"):  # whose array may be only a cached copy
        return f"is a pandas index, which is immutable; pass {name}.to_numpy(copy=True)"
    return _why_torch_minds(x, name) if reader is _from_torch else None


def _why_torch_minds(x: Any, name: str) -> str | None:
    """A write that PyTorch would track or refuse."""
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
    if torch.autograd.forward_ad.unpack_dual(x).tangent is not None:
        return f"has a tangent, and forward mode cannot follow the write; pass {name}.detach()"
    return None


def note_write(x: Any) -> None:
    """Lets autograd notice that a tensor which it saved has changed."""
    if is_instance(x, "torch", "Tensor") and not x.is_inference():
        graph = sys.modules["torch"].autograd.graph
        if hasattr(graph, "increment_version"):  # from PyTorch 2.1
            graph.increment_version(x)
