"""xarray's arrays, whose labels follow their own indexing. A new axis needs a name."""

import functools
import itertools
from typing import Any

from pyslice._chains import plans_of
from pyslice._index import basic_index
from pyslice._pyslice import Op, SliceError

# An index without new axes, and the place and the length of each new one.
_Piece = tuple[tuple[Any, ...], tuple[tuple[int, int], ...]]


def run(op: Op, x: Any) -> Any:
    if len(set(x.dims)) < x.ndim:
        raise SliceError(
            f"x has the dims {x.dims}, and xarray slices all the axes of one name alike; "
            "give each axis a name of its own",
            "repeated_axis",
        )
    pieces = _pieces(op, x.shape)
    if op._is_split:
        return [_with_axes(x[entries], added, x) for entries, added in pieces]
    ((entries, added),) = pieces
    return _with_axes(x[entries], added, x) if added else x[entries]


@functools.lru_cache(1024)
def _pieces(op: Op, shape: tuple[int, ...]) -> list[_Piece]:
    return [
        (
            tuple(entry for entry in basic_index(plan) if entry is not None),
            tuple((axis, plan.shape[axis]) for axis, of in enumerate(plan._sources) if of < 0),
        )
        for plan in plans_of(op, shape)
    ]


def _with_axes(piece: Any, added: tuple[tuple[int, int], ...], x: Any) -> Any:
    """They are named as xarray names an axis that has no name, but never as a label of `x` is."""
    taken = {*x.dims, *getattr(x, "coords", ())}
    for axis, length in added:
        name = next(name for n in itertools.count(axis) if (name := f"dim_{n}") not in taken)
        taken.add(name)
        if hasattr(piece, "coords"):
            piece = piece.expand_dims(name, axis)
        else:
            piece = piece.set_dims((*piece.dims[:axis], name, *piece.dims[axis:]))
        piece = piece if length else piece[{name: slice(0)}]
    return piece
