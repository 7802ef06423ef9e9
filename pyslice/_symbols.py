"""The frameworks' own symbolic dims. Asking one for its integer would fix it at a sample's."""

import sys
from typing import Any, NamedTuple

from pyslice._errors import SliceError
from pyslice._loaded import is_instance

_EXPORT = "torch.export.dynamic_shapes"


class Symbol(NamedTuple):
    name: str | None
    bounds: tuple[int, int | None] | None = None


def symbol_of(dim: Any) -> Symbol | None:
    """Return None for anything but a symbolic dim, and for one that is a constant."""
    if is_instance(dim, "torch", "SymInt"):
        # Its range is no help: PyTorch traces from 2 on, and then runs on 0 and 1 too.
        return None if dim.node.maybe_as_int() is not None else Symbol(str(dim))
    if is_instance(dim, _EXPORT, "Dim") or is_instance(dim, _EXPORT, "_Dim"):
        is_bounded = isinstance(dim.max, int) and dim.max < sys.maxsize - 1
        return Symbol(dim.__name__, (dim.min, dim.max if is_bounded else None))
    if is_instance(dim, _EXPORT, "_DimHint") and "STATIC" not in repr(dim):
        return Symbol(None)
    export = sys.modules.get("jax.export")
    return Symbol(str(dim)) if export is not None and export.is_symbolic_dim(dim) else None


def is_integer(value: object) -> bool:
    """Return whether `operator.index` is meant to take a value. For a `Dim` it only raises."""
    return hasattr(type(value), "__index__") and not is_instance(
        value, "pyslice._shapes.dims", "Dim"
    )


def has_unknown_rank(shape: Any) -> bool:
    return shape is None or (is_instance(shape, "tensorflow", "TensorShape") and shape.rank is None)


def refuse_symbol(value: object, label: str) -> None:
    """Raise SliceError if a value that must be a number is symbolic, or is being traced."""
    if is_instance(value, "torch", "Tensor") and sys.modules["torch"].jit.is_tracing():
        raise SliceError(
            f"{label} is being traced by torch.jit, and the op would keep its present value for "
            "good; pass an int, or use PyTorch's own indexing",
            "unknown_value",
        )
    if (symbol := symbol_of(value)) is not None:
        raise SliceError(
            f"{label} has the symbolic length {symbol.name or '?'}, but here it must be known; "
            "op.shape, op.to and op.explain take one in a shape",
            "unknown_value",
        )
