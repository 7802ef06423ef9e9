"""These are NumPy's calls on one array, each written in terms of the primitives.

Each has the parameters of NumPy's own. It need only raise some error for a bad argument, since
`refusals` then asks NumPy for the reason.
"""

import functools
import math
import operator
import warnings
from typing import Literal, SupportsIndex, cast

import numpy as np
from numpy.typing import DTypeLike

from pyslice._arrays.kinds import depends_on_values, is_incomplete
from pyslice._fusion.operands import (
    DtypeOf,
    Integers,
    along,
    cast_like,
    integer,
    integers,
    is_at_most,
    is_number,
    is_several,
    known_dtype,
    larger,
    length_of,
    merge,
    read_axes,
    read_axis,
    require_length,
    stretch,
)
from pyslice._fusion.refusals import Unsupported
from pyslice._index import index as make_index
from pyslice._pyslice import Op, SliceError, constructors
from pyslice._shapes.dims import Dim
from pyslice._traced import Traced

Casting = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
_OPS = constructors["numpy"]

# ---- Slices ----


def apply(op: Op, x: Traced) -> Traced:
    """Return what a slice op takes of a stand-in."""
    return cast(Traced, x._apply(op))


def _plain_entry(entry: object) -> object:
    if entry is None or entry is Ellipsis or isinstance(entry, Dim):
        return entry
    if isinstance(entry, slice):
        start, stop = (
            n if n is None or isinstance(n, Dim) else operator.index(n)
            for n in (entry.start, entry.stop)
        )
        return slice(start, stop, None if entry.step is None else operator.index(entry.step))
    if isinstance(entry, list | tuple | range | bool | np.bool_ | Traced) or (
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
    if is_several(axis) and not isinstance(axis, tuple):
        raise TypeError("axis must be an integer or a tuple")
    return apply(_OPS["Squeeze"](_plain_axes(axis)), a)


def expand_dims(a: Traced, axis: Integers) -> Traced:
    if not isinstance(axis, list | tuple):
        return along(a, read_axis(cast(int, axis), a.ndim + 1), None)
    return apply(_OPS["ExpandDims"](integers(axis)), a)


def _split(name: str, x: Traced, cuts: Integers, axis: SupportsIndex) -> list[Traced]:
    how = integers(cuts, length_of) if is_several(cuts) else integer(cast(int, cuts))
    return cast(list[Traced], x._apply(_OPS[name](how, integer(axis))))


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
    return a._permute(places)


def swapaxes(a: Traced, axis1: SupportsIndex, axis2: SupportsIndex) -> Traced:
    return swapped(a, axis1, axis2)


def swapped(a: Traced, axis1: SupportsIndex, axis2: SupportsIndex, /) -> Traced:
    """Do `x.swapaxes`, which unlike NumPy's function takes no keywords."""
    rank = a.ndim
    order, first, second = [*range(rank)], read_axis(axis1, rank), read_axis(axis2, rank)
    order[first], order[second] = second, first
    return a._permute(order)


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
    if (copy is not None and copy is not True) or order in ("A", "a", "K", "k"):
        raise Unsupported("this depends on the layout in memory, which a stand-in does not have")
    if order not in ("C", "c", "F", "f", None):
        raise SliceError(f"order must be 'C' or 'F', not {order!r}")
    asked = integers(cast(Integers, newshape if shape is None else shape), length_of)
    return a.T._reshape(asked[::-1]).T if order in ("F", "f") else a._reshape(asked)


def ravel(a: Traced, order: str | None = "C") -> Traced:
    return a.reshape(-1) if order == "C" else reshape(a, -1, order)


# ---- Repeats ----


def broadcast_to(array: Traced, shape: Integers, subok: bool = False) -> Traced:
    return array._broadcast(integers(shape, length_of))


def _count(value: SupportsIndex) -> int:
    count = length_of(value)
    return int(np.int64(count)) if type(count) is int else count  # It may raise OverflowError.


def _copies(count: int, length: int) -> int:
    """Return how often an axis is repeated. NumPy takes a negative count if the axis is empty."""
    if is_at_most(0, count):
        return count
    require_length(larger(count, -length))
    return larger(count, 0)


def tile_axis(x: Traced, axis: int, count: int) -> Traced:
    """Return `count` copies of `x`, one after another along an axis."""
    return x if is_number(count, 1) else merge(stretch(along(x, axis, None), axis, count), axis)


def tile(A: Traced, reps: Integers) -> Traced:
    counts = integers(reps, _count)
    x = A[(None,) * (len(counts) - A.ndim)]
    for axis, count in enumerate(counts, x.ndim - len(counts)):
        x = tile_axis(x, axis, _copies(count, x.shape[axis]))
    return x


@functools.cache
def _repeat_takes_a_negative_count() -> bool:
    """Return whether np.repeat is like np.tile in this. Newer releases always refuse it."""
    try:
        np.repeat(np.empty(0), -1)
    except ValueError:
        return False
    return True


def repeat(a: Traced, repeats: Integers, axis: SupportsIndex | None = None) -> Traced:
    counts = integers(repeats, _count)
    if len(counts) != 1:
        raise Unsupported("only one count for all the elements can be fused")
    x = a.reshape(-1) if axis is None or a.ndim == 0 else a
    place = 0 if axis is None else read_axis(axis, x.ndim)
    count = counts[0]
    if _repeat_takes_a_negative_count():
        count = _copies(count, x.shape[place])
    return merge(stretch(along(x, place + 1, None), place + 1, count), place)


def sliding_window_view(
    x: Traced,
    window_shape: Integers,
    axis: Integers | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Traced:
    axes = range(x.ndim) if axis is None else [read_axis(each, x.ndim) for each in integers(axis)]
    for place, length in zip(axes, integers(window_shape, length_of), strict=True):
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
) -> Traced:
    if cast(str, casting) == "same_value":
        raise Unsupported("casting='same_value' cannot be fused, since it depends on the values")
    asked = np.dtype(dtype)
    if asked.subdtype is not None:
        raise Unsupported("a dtype with a shape of its own cannot be fused; use np.broadcast_to")
    suits_any = x._dtype is None and casting == "unsafe" and not is_incomplete(asked)
    own = np.dtype(bool) if suits_any else known_dtype(x)
    if depends_on_values(asked, own):
        raise Unsupported(
            f"the size or unit of {asked} would depend on the values, so it cannot be fused; "
            "pass a complete dtype, such as 'U10' or 'M8[s]'"
        )
    with warnings.catch_warnings(action="ignore"):  # The cast itself will warn.
        sample = np.empty(0, own).astype(dtype, order, casting, subok, copy)
    return cast_like(x, dtype.array) if isinstance(dtype, DtypeOf) else x._cast(sample.dtype)


def as_dtype(x: Traced, dtype: DTypeLike, /, *, copy: bool = True, device: object = None) -> Traced:
    """Do `np.astype`, whose options are not those of the method."""
    if device not in (None, "cpu"):
        raise SliceError(f"the device must be 'cpu', not {device!r}")
    return astype(x, dtype, copy=copy)


def copy(a: Traced, order: str | None = "K", subok: bool = False) -> Traced:
    np.empty(0).copy(cast(Literal["K"], order))  # Only a bad order makes a difference.
    return a


def ascontiguousarray(a: Traced, dtype: DTypeLike | None = None) -> Traced:
    x = a if a.ndim > 0 else a[None]
    return x if dtype is None else x.astype(dtype)


def size(a: Traced, axis: Integers | None = None) -> int:
    np.size(np.empty((0,) * a.ndim), cast(int, axis))  # Older releases refuse several axes.
    return a.size if axis is None else math.prod([a.shape[i] for i in read_axes(axis, a.ndim)])
