"""Tensors too large to fill: zeros that cost no memory, but where a few elements are marked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyslice._pyslice import Plan
from pyslice.testing._memory import Side, sparse
from pyslice.testing._values import Array, DType, counting

DENSE_SIZE = 2**25  # the most elements in a tensor that is filled
_MOST_MARKS = 2**13  # each may cost a page


@dataclass(frozen=True, eq=False)
class Sparse:
    shape: tuple[int, ...]
    positions: Array  # in C order
    values: Array

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    def build(self, side: Side | None = None) -> Array:
        flat = sparse(math.prod(self.shape) * self.dtype.itemsize, side).view(self.dtype)
        flat[self.positions] = self.values
        return flat.reshape(self.shape)


def source_positions(plan: Plan, positions: Array) -> Array:
    """Where in the input these elements of the result come from, both in C order."""
    offset, shape, strides = plan.layout()
    indices = np.unravel_index(positions, shape) if shape else ()
    moved = (index * stride for index, stride in zip(indices, strides, strict=True))
    return sum(moved, np.full(len(positions), offset))


def marked_pieces(plans: Sequence[Plan], dtype: DType, first: int = 1) -> list[Sparse]:
    """Results that count up from `first`: all of a small one, and a spread over a large one."""
    pieces = []
    for plan in plans:
        size = math.prod(plan.shape)
        count = min(size, max(_MOST_MARKS // len(plans), 2))
        positions = np.arange(count) * (size - 1) // max(count - 1, 1)
        base = 1 if dtype.kind == "b" else 127 - first
        pieces.append(Sparse(plan.shape, positions, counting(count, dtype, 0, base, first)))
        first = first % 64 + 1 if base > 1 else first
    return pieces


def scattered(plans: Sequence[Plan], pieces: Sequence[Sparse]) -> Sparse:
    """The input-shaped tensor with the pieces in their places, summed where they overlap."""
    pairs = zip(plans, pieces, strict=True)
    every = np.concatenate([source_positions(plan, piece.positions) for plan, piece in pairs])
    positions, places = np.unique(every, return_inverse=True)
    values = np.zeros(len(positions), pieces[0].dtype)
    np.add.at(values, places, np.concatenate([piece.values for piece in pieces]))
    return Sparse(plans[0].input_shape, positions, values)


def sparse_input(shape: tuple[int, ...], dtype: DType, plans: Sequence[Plan]) -> Sparse:
    """Only what the plans take is marked, so any other element shows as a 0."""
    if not plans:
        return Sparse(shape, np.zeros(0, np.int64), np.zeros(0, dtype))
    return scattered(plans, marked_pieces(plans, dtype))
