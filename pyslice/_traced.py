"""This module has the base of every stand-in. It is apart, so that the binding can tell a stand-in
from another library's array without loading the rest of `_fusion`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Protocol, Self

if TYPE_CHECKING:
    import numpy as np

    from pyslice._pyslice import Op, Plan


class Recording(Protocol):
    """What the stand-ins of one call of a function record their steps on."""

    def constant(self, array: np.ndarray, /) -> Traced:
        """Return a stand-in for the values that an exact ndarray has now."""


class Traced:
    """An array without data. Each of NumPy's calls is written once, in terms of these primitives.

    One subclass records them for the core to run, and one as maps of indices. In the second, a
    length or an integer may be a `Dim`, which raises an error for a comparison that is open.
    """

    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def shape(self) -> tuple[int, ...]: ...
        @property
        def ndim(self) -> int: ...
        @property
        def size(self) -> int: ...
        @property
        def T(self) -> Self: ...
        @property
        def _dtype(self) -> np.dtype | None: ...  # None if it depends on one that is not known
        @property
        def _tape(self) -> Recording: ...
        def __len__(self) -> int: ...
        def __iter__(self) -> Iterator[Self]: ...
        def __getitem__(self, index: object, /) -> Self: ...
        def transpose(self, *args: object, **keywords: object) -> Self: ...
        def reshape(self, *args: object, **keywords: object) -> Self: ...
        def astype(self, *args: object, **keywords: object) -> Self: ...
        def _apply(self, op: Op | Plan, /) -> Self | list[Self]: ...
        def _update(self, op: Op | Plan, value: object, /) -> Self: ...
        def _permute(self, axes: list[int], /) -> Self: ...
        def _reshape(self, lengths: list[int], /) -> Self: ...  # One may be negative.
        def _broadcast(self, shape: tuple[int, ...] | list[int], /) -> Self: ...
        def _windows(self, axis: int, length: int, /) -> Self: ...
        def _concatenate(
            self, operands: tuple[Self, ...], axis: int, promotes: bool, /
        ) -> Self: ...
        def _cast(self, dtype: np.dtype, /) -> Self: ...
        def _convert(
            self, like: Self, make: Callable[[np.dtype], np.ndarray] | None = None, /
        ) -> Self: ...
