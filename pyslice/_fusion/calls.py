"""These are NumPy's calls on one array, each written in terms of the primitives.

Each has the parameters of NumPy's own. It need only raise some error for a bad argument, since
`refusals` then asks NumPy for the reason.
"""

import operator
import warnings
from typing import Literal, SupportsIndex, cast

import numpy as np
from numpy.typing import DTypeLike

from pyslice._fusion.operands import (
    Integers,
    Traced,
    along,
    integer,
    integers,
    merge,
    read_axes,
    read_axis,
    stretch,
)
from pyslice._fusion.refusals import Unsupported, without_memory
from pyslice._index import index as make_index
from pyslice._pyslice import Op, Primitives, SliceError, constructors

Casting = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
_OPS = constructors["numpy"]

# ---- Slices ----


def apply(op: Op, x: Traced) -> Traced:
    """Return what a slice op takes of a stand-in."""
    return cast(Traced, op(x))


def _plain_entry(entry: object) -> object:
    if entry is None or entry is Ellipsis:
        return entry
    if isinstance(entry, slice):
        bounds = (entry.start, entry.stop, entry.step)
        return slice(*[None if bound is None else operator.index(bound) for bound in bounds])
    if isinstance(entry, list | tuple | range | bool | np.bool_ | Primitives) or (
        isinstance(entry, np.ndarray) and (entry.ndim > 0 or entry.dtype == bool)
    ):
        raise Unsupported(
            "an index array or a mask cannot be fused; use slices, and join them with np.stack"
        )
    return operator.index(cast(SupportsIndex, entry))


def take(x: Traced, index: object) -> Traced:
    entries = index if isinstance(index, tuple) else (index,)
    return apply(make_index[cast(slice, tuple(map(_plain_entry, entries)))], x)


def _plain_axes(axis: Integers | None) -> int | list[int] | None:
    return axis if axis is None or type(axis) is int else integers(axis)


def flip(m: Traced, axis: Integers | None = None) -> Traced:
    return apply(_OPS["Flip"](_plain_axes(axis)), m)


def squeeze(a: Traced, axis: Integers | None = None) -> Traced:
    if isinstance(axis, list):
        raise TypeError("axis must be an integer or a tuple")
    return apply(_OPS["Squeeze"](_plain_axes(axis)), a)


def expand_dims(a: Traced, axis: Integers) -> Traced:
    if type(axis) is int:
        return along(a, read_axis(axis, a.ndim + 1), None)
    return apply(_OPS["ExpandDims"](integers(axis)), a)


def _split(name: str, x: Traced, cuts: Integers, axis: SupportsIndex) -> list[Traced]:
    numbers = integers(cuts)
    return cast(
        list[Traced], _OPS[name](numbers if np.iterable(cuts) else numbers[0], integer(axis))(x)
    )


def split(ary: Traced, indices_or_sections: Integers, axis: SupportsIndex = 0) -> list[Traced]:
    return _split("Split", ary, indices_or_sections, axis)


def array_split(
    ary: Traced, indices_or_sections: Integers, axis: SupportsIndex = 0
) -> list[Traced]:
    return _split("ArraySplit", ary, indices_or_sections, axis)


def hsplit(ary: Traced, indices_or_sections: Integers) -> list[Traced]:
    return split(ary, indices_or_sections, 1 if ary.ndim > 1 else 0)


def vsplit(ary: Traced, indices_or_sections: Integers) -> list[Traced]:
    return split(ary, indices_or_sections, read_axis(1, ary.ndim) - 1)  # It needs two axes.


def unstack(x: Traced, /, *, axis: SupportsIndex = 0) -> tuple[Traced, ...]:
    place = read_axis(axis, x.ndim)
    return tuple([along(x, place, position) for position in range(x.shape[place])])


# ---- Axes ----


def transpose(a: Traced, axes: Integers | None = None) -> Traced:
    if axes is None:
        return a.T
    places = read_axes(axes, a.ndim)
    if len(places) != a.ndim:
        raise SliceError(f"{len(places)} axes are given for {a.ndim}", "rank_mismatch")
    return a.transpose(places)


def swapaxes(a: Traced, axis1: SupportsIndex, axis2: SupportsIndex) -> Traced:
    order = list(range(a.ndim))
    first, second = read_axis(axis1, len(order)), read_axis(axis2, len(order))
    order[first], order[second] = second, first
    return a.transpose(order)


def moveaxis(a: Traced, source: Integers, destination: Integers) -> Traced:
    moved = dict(zip(read_axes(destination, a.ndim), read_axes(source, a.ndim), strict=True))
    others = (axis for axis in range(a.ndim) if axis not in moved.values())
    return a.transpose([moved[at] if at in moved else next(others) for at in range(a.ndim)])


def rot90(m: Traced, k: SupportsIndex = 1, axes: Integers = (0, 1)) -> Traced:
    first, second = read_axes(axes, m.ndim)
    turns = operator.index(k) % 4
    backwards = slice(None, None, -1)
    if turns in (1, 2):
        m = along(m, second, backwards)
    if turns in (2, 3):
        m = along(m, first, backwards)
    return swapaxes(m, first, second) if turns % 2 == 1 else m


def reshape(
    a: Traced,
    /,
    shape: Integers | None = None,
    order: str | None = "C",
    *,
    newshape: Integers | None = None,
    copy: bool | None = None,
) -> Traced:
    if copy is False or order in ("A", "a", "K", "k"):
        raise Unsupported("this depends on the layout in memory, which a stand-in does not have")
    if order not in ("C", "c", "F", "f", None):
        raise SliceError(f"order must be 'C' or 'F', not {order!r}")
    # NumPy works out the length of -1, and of any other negative number.
    asked = integers(cast(Integers, newshape if shape is None else shape))
    lengths = without_memory(a.shape, np.dtype(bool)).reshape(asked).shape
    return a.T.reshape(lengths[::-1]).T if order in ("F", "f") else a.reshape(lengths)


def ravel(a: Traced, order: str | None = "C") -> Traced:
    return a.reshape(-1) if order == "C" else reshape(a, a.size, order)


# ---- Repeats ----


def broadcast_to(array: Traced, shape: Integers, subok: bool = False) -> Traced:
    return array._broadcast(integers(shape))


def tile_axis(x: Traced, axis: int, count: int) -> Traced:
    """Return `count` copies of `x`, one after another along an axis."""
    return x if count == 1 else merge(stretch(along(x, axis, None), axis, count), axis)


def tile(A: Traced, reps: Integers) -> Traced:
    counts = integers(reps)
    x = A[(None,) * (len(counts) - A.ndim)]
    for axis, count in enumerate(counts, x.ndim - len(counts)):
        x = tile_axis(x, axis, count)
    return x


def repeat(a: Traced, repeats: Integers, axis: SupportsIndex | None = None) -> Traced:
    counts = integers(repeats)
    if len(counts) != 1:
        raise Unsupported("only one count for all the elements can be fused")
    x = a.reshape(-1) if axis is None or a.ndim == 0 else a
    place = 0 if axis is None else read_axis(axis, x.ndim)
    return merge(stretch(along(x, place + 1, None), place + 1, counts[0]), place)


def sliding_window_view(
    x: Traced,
    window_shape: Integers,
    axis: Integers | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Traced:
    axes = range(x.ndim) if axis is None else [read_axis(each, x.ndim) for each in integers(axis)]
    for place, length in zip(axes, integers(window_shape), strict=True):
        x = x._windows(place, length)
    return x


# ---- Others ----


def astype(
    x: Traced,
    dtype: DTypeLike,
    order: Literal["K", "A", "C", "F"] = "K",
    casting: Casting = "unsafe",
    subok: bool = True,
    copy: bool = True,
    *,
    device: Literal["cpu"] | None = None,
) -> Traced:
    if np.dtype(dtype).subdtype is not None:
        raise Unsupported("a dtype with a shape of its own cannot be fused; use np.broadcast_to")
    if x._dtype is None and casting == "unsafe":
        return x._cast(np.dtype(dtype))
    with warnings.catch_warnings(action="ignore"):  # The cast itself will warn.
        sample = np.empty(0, cast(np.ndarray, x).dtype).astype(dtype, order, casting)
    # The length of a string, and the unit of a time, may depend on the values.
    is_open = sample.dtype != np.dtype(dtype) or sample.dtype.kind in "mM"
    return x._cast(np.dtype(dtype) if is_open and sample.dtype != x._dtype else sample.dtype)


def copy(a: Traced, order: str | None = "K", subok: bool = False) -> Traced:
    np.empty(0).copy(cast(Literal["K"], order))  # Only a bad order makes a difference.
    return a


def ascontiguousarray(a: Traced, dtype: DTypeLike | None = None) -> Traced:
    x = a if a.ndim > 0 else a[None]
    return x if dtype is None else x.astype(dtype)


def size(a: Traced, axis: Integers | None = None) -> int:
    return np.size(without_memory(a.shape, np.dtype(bool)), cast(int, axis))
