# Written by `python -m tools`.
# mypy: disable-error-code="overload-overlap"
from collections.abc import Sequence
from typing import Any, SupportsIndex, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pyslice._stubs.arguments import (
    Dask,
    Ints,
    Mask,
    NotDask,
    Order,
    Out,
    OutOrOuts,
    Outs,
    Scalar,
    ShapeLike,
)

@overload
def slice(
    x: object,
    begin: Ints,
    size: Ints,
    *,
    copy: bool | None = None,
    out: Out,
    dtype: DTypeLike | None = None,
    order: Order = "C",
) -> Out: ...
@overload
def slice(
    x: Dask,
    begin: Ints,
    size: Ints,
    *,
    copy: bool | None = None,
    out: None = None,
    dtype: DTypeLike | None = None,
    order: Order = "C",
) -> Dask: ...
@overload
def slice(
    x: NDArray[Scalar],
    begin: Ints,
    size: Ints,
    *,
    copy: bool | None = None,
    out: None = None,
    dtype: None = None,
    order: Order = "C",
) -> NDArray[Scalar]: ...
@overload
def slice(
    x: object,
    begin: Ints,
    size: Ints,
    *,
    copy: bool | None = None,
    out: None = None,
    dtype: type[Scalar] | np.dtype[Scalar],
    order: Order = "C",
) -> NDArray[Scalar]: ...
@overload
def slice(
    x: object,
    begin: Ints,
    size: Ints,
    *,
    copy: bool | None = None,
    out: None = None,
    dtype: DTypeLike | None = None,
    order: Order = "C",
) -> NDArray[Any]: ...
@overload
def slice_grad(
    dy: object,
    shape: ShapeLike,
    begin: Ints,
    size: Ints,
    *,
    out: Out,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> Out: ...
@overload
def slice_grad(
    dy: Dask,
    shape: ShapeLike,
    begin: Ints,
    size: Ints,
    *,
    out: None = None,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> Dask: ...
@overload
def slice_grad(
    dy: NDArray[Scalar],
    shape: ShapeLike,
    begin: Ints,
    size: Ints,
    *,
    out: None = None,
    accumulate: bool = False,
    dtype: None = None,
) -> NDArray[Scalar]: ...
@overload
def slice_grad(
    dy: object,
    shape: ShapeLike,
    begin: Ints,
    size: Ints,
    *,
    out: None = None,
    accumulate: bool = False,
    dtype: type[Scalar] | np.dtype[Scalar],
) -> NDArray[Scalar]: ...
@overload
def slice_grad(
    dy: object,
    shape: ShapeLike,
    begin: Ints,
    size: Ints,
    *,
    out: None = None,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> NDArray[Any]: ...
@overload
def strided_slice(
    x: object,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    *,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
    copy: bool | None = None,
    out: Out,
    dtype: DTypeLike | None = None,
    order: Order = "C",
) -> Out: ...
@overload
def strided_slice(
    x: Dask,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    *,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
    copy: bool | None = None,
    out: None = None,
    dtype: DTypeLike | None = None,
    order: Order = "C",
) -> Dask: ...
@overload
def strided_slice(
    x: NDArray[Scalar],
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    *,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
    copy: bool | None = None,
    out: None = None,
    dtype: None = None,
    order: Order = "C",
) -> NDArray[Scalar]: ...
@overload
def strided_slice(
    x: object,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    *,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
    copy: bool | None = None,
    out: None = None,
    dtype: type[Scalar] | np.dtype[Scalar],
    order: Order = "C",
) -> NDArray[Scalar]: ...
@overload
def strided_slice(
    x: object,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    *,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
    copy: bool | None = None,
    out: None = None,
    dtype: DTypeLike | None = None,
    order: Order = "C",
) -> NDArray[Any]: ...
@overload
def strided_slice_grad(
    dy: object,
    shape: ShapeLike,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    *,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
    out: Out,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> Out: ...
@overload
def strided_slice_grad(
    dy: Dask,
    shape: ShapeLike,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    *,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
    out: None = None,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> Dask: ...
@overload
def strided_slice_grad(
    dy: NDArray[Scalar],
    shape: ShapeLike,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    *,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
    out: None = None,
    accumulate: bool = False,
    dtype: None = None,
) -> NDArray[Scalar]: ...
@overload
def strided_slice_grad(
    dy: object,
    shape: ShapeLike,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    *,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
    out: None = None,
    accumulate: bool = False,
    dtype: type[Scalar] | np.dtype[Scalar],
) -> NDArray[Scalar]: ...
@overload
def strided_slice_grad(
    dy: object,
    shape: ShapeLike,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    *,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
    out: None = None,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> NDArray[Any]: ...
@overload
def split_v(
    x: object,
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    copy: bool | None = None,
    out: Outs,
    dtype: DTypeLike | None = None,
    order: Order = "C",
) -> Outs: ...
@overload
def split_v(
    x: Dask,
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    copy: bool | None = None,
    out: None = None,
    dtype: DTypeLike | None = None,
    order: Order = "C",
) -> list[Dask]: ...
@overload
def split_v(
    x: NDArray[Scalar],
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    copy: bool | None = None,
    out: None = None,
    dtype: None = None,
    order: Order = "C",
) -> list[NDArray[Scalar]]: ...
@overload
def split_v(
    x: object,
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    copy: bool | None = None,
    out: None = None,
    dtype: type[Scalar] | np.dtype[Scalar],
    order: Order = "C",
) -> list[NDArray[Scalar]]: ...
@overload
def split_v(
    x: object,
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    copy: bool | None = None,
    out: None = None,
    dtype: DTypeLike | None = None,
    order: Order = "C",
) -> list[NDArray[Any]]: ...
@overload
def split_v_grad(
    dys: Sequence[object],
    shape: ShapeLike,
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    out: Out,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> Out: ...
@overload
def split_v_grad(
    dys: Sequence[NDArray[Scalar] | None],
    shape: ShapeLike,
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    out: None = None,
    accumulate: bool = False,
    dtype: None = None,
) -> NDArray[Scalar]: ...
@overload
def split_v_grad(
    dys: Sequence[NotDask],
    shape: ShapeLike,
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    out: None = None,
    accumulate: bool = False,
    dtype: type[Scalar] | np.dtype[Scalar],
) -> NDArray[Scalar]: ...
@overload
def split_v_grad(
    dys: Sequence[NotDask],
    shape: ShapeLike,
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    out: None = None,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> NDArray[Any]: ...
@overload
def split_v_grad(
    dys: Sequence[Dask | None],
    shape: ShapeLike,
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    out: None = None,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> Dask: ...
@overload
def split_v_grad(
    dys: Sequence[object],
    shape: ShapeLike,
    size_splits: Ints,
    axis: SupportsIndex = 0,
    *,
    out: None = None,
    accumulate: bool = False,
    dtype: DTypeLike | None = None,
) -> NDArray[Any]: ...

class OpCalls:
    @overload
    def __call__(
        self,
        x: object,
        *,
        copy: bool | None = None,
        out: OutOrOuts,
        dtype: DTypeLike | None = None,
        order: Order = "C",
    ) -> OutOrOuts: ...
    @overload
    def __call__(
        self,
        x: Dask,
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: DTypeLike | None = None,
        order: Order = "C",
    ) -> Dask | list[Dask]: ...
    @overload
    def __call__(
        self,
        x: NDArray[Scalar],
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: None = None,
        order: Order = "C",
    ) -> NDArray[Scalar] | list[NDArray[Scalar]]: ...
    @overload
    def __call__(
        self,
        x: object,
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: type[Scalar] | np.dtype[Scalar],
        order: Order = "C",
    ) -> NDArray[Scalar] | list[NDArray[Scalar]]: ...
    @overload
    def __call__(
        self,
        x: object,
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: DTypeLike | None = None,
        order: Order = "C",
    ) -> NDArray[Any] | list[NDArray[Any]]: ...
    @overload
    def grad(
        self,
        dy: object,
        shape: ShapeLike,
        *,
        out: Out,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> Out: ...
    @overload
    def grad(
        self,
        dy: Sequence[NDArray[Scalar] | None],
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: None = None,
    ) -> NDArray[Scalar]: ...
    @overload
    def grad(
        self,
        dy: Sequence[NotDask],
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: type[Scalar] | np.dtype[Scalar],
    ) -> NDArray[Scalar]: ...
    @overload
    def grad(
        self,
        dy: Sequence[NotDask],
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> NDArray[Any]: ...
    @overload
    def grad(
        self,
        dy: Sequence[Dask | None],
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> Dask | NDArray[Any]: ...
    @overload
    def grad(
        self,
        dy: Dask,
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> Dask: ...
    @overload
    def grad(
        self,
        dy: NDArray[Scalar],
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: None = None,
    ) -> NDArray[Scalar]: ...
    @overload
    def grad(
        self,
        dy: object,
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: type[Scalar] | np.dtype[Scalar],
    ) -> NDArray[Scalar]: ...
    @overload
    def grad(
        self,
        dy: object,
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> NDArray[Any]: ...
    @overload
    def update(self, x: object, value: object, *, out: Out) -> Out: ...
    @overload
    def update(self, x: Dask, value: object, *, out: None = None) -> Dask: ...
    @overload
    def update(self, x: object, value: Dask, *, out: None = None) -> Dask: ...
    @overload
    def update(self, x: NDArray[Scalar], value: object, *, out: None = None) -> NDArray[Scalar]: ...
    @overload
    def update(self, x: object, value: object, *, out: None = None) -> NDArray[Any]: ...
    @overload
    def update_grad(self, dy: Dask, value_shape: ShapeLike) -> tuple[Dask, Dask]: ...
    @overload
    def update_grad(
        self, dy: NDArray[Scalar], value_shape: ShapeLike
    ) -> tuple[NDArray[Scalar], NDArray[Scalar]]: ...
    @overload
    def update_grad(
        self, dy: object, value_shape: ShapeLike
    ) -> tuple[NDArray[Any], NDArray[Any]]: ...

class SliceCalls:
    @overload
    def __call__(
        self,
        x: object,
        *,
        copy: bool | None = None,
        out: Out,
        dtype: DTypeLike | None = None,
        order: Order = "C",
    ) -> Out: ...
    @overload
    def __call__(
        self,
        x: Dask,
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: DTypeLike | None = None,
        order: Order = "C",
    ) -> Dask: ...
    @overload
    def __call__(
        self,
        x: NDArray[Scalar],
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: None = None,
        order: Order = "C",
    ) -> NDArray[Scalar]: ...
    @overload
    def __call__(
        self,
        x: object,
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: type[Scalar] | np.dtype[Scalar],
        order: Order = "C",
    ) -> NDArray[Scalar]: ...
    @overload
    def __call__(
        self,
        x: object,
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: DTypeLike | None = None,
        order: Order = "C",
    ) -> NDArray[Any]: ...
    @overload
    def grad(
        self,
        dy: object,
        shape: ShapeLike,
        *,
        out: Out,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> Out: ...
    @overload
    def grad(
        self,
        dy: Dask,
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> Dask: ...
    @overload
    def grad(
        self,
        dy: NDArray[Scalar],
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: None = None,
    ) -> NDArray[Scalar]: ...
    @overload
    def grad(
        self,
        dy: object,
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: type[Scalar] | np.dtype[Scalar],
    ) -> NDArray[Scalar]: ...
    @overload
    def grad(
        self,
        dy: object,
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> NDArray[Any]: ...

class SplitCalls:
    @overload
    def __call__(
        self,
        x: object,
        *,
        copy: bool | None = None,
        out: Outs,
        dtype: DTypeLike | None = None,
        order: Order = "C",
    ) -> Outs: ...
    @overload
    def __call__(
        self,
        x: Dask,
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: DTypeLike | None = None,
        order: Order = "C",
    ) -> list[Dask]: ...
    @overload
    def __call__(
        self,
        x: NDArray[Scalar],
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: None = None,
        order: Order = "C",
    ) -> list[NDArray[Scalar]]: ...
    @overload
    def __call__(
        self,
        x: object,
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: type[Scalar] | np.dtype[Scalar],
        order: Order = "C",
    ) -> list[NDArray[Scalar]]: ...
    @overload
    def __call__(
        self,
        x: object,
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: DTypeLike | None = None,
        order: Order = "C",
    ) -> list[NDArray[Any]]: ...
    @overload
    def grad(
        self,
        dy: Sequence[object],
        shape: ShapeLike,
        *,
        out: Out,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> Out: ...
    @overload
    def grad(
        self,
        dy: Sequence[NDArray[Scalar] | None],
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: None = None,
    ) -> NDArray[Scalar]: ...
    @overload
    def grad(
        self,
        dy: Sequence[NotDask],
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: type[Scalar] | np.dtype[Scalar],
    ) -> NDArray[Scalar]: ...
    @overload
    def grad(
        self,
        dy: Sequence[NotDask],
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> NDArray[Any]: ...
    @overload
    def grad(
        self,
        dy: Sequence[Dask | None],
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> Dask: ...
    @overload
    def grad(
        self,
        dy: Sequence[object],
        shape: ShapeLike,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> NDArray[Any]: ...

class PlanCalls:
    @overload
    def __call__(
        self,
        x: object,
        *,
        copy: bool | None = None,
        out: Out,
        dtype: DTypeLike | None = None,
        order: Order = "C",
    ) -> Out: ...
    @overload
    def __call__(
        self,
        x: Dask,
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: DTypeLike | None = None,
        order: Order = "C",
    ) -> Dask: ...
    @overload
    def __call__(
        self,
        x: NDArray[Scalar],
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: None = None,
        order: Order = "C",
    ) -> NDArray[Scalar]: ...
    @overload
    def __call__(
        self,
        x: object,
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: type[Scalar] | np.dtype[Scalar],
        order: Order = "C",
    ) -> NDArray[Scalar]: ...
    @overload
    def __call__(
        self,
        x: object,
        *,
        copy: bool | None = None,
        out: None = None,
        dtype: DTypeLike | None = None,
        order: Order = "C",
    ) -> NDArray[Any]: ...
    @overload
    def grad(
        self, dy: object, *, out: Out, accumulate: bool = False, dtype: DTypeLike | None = None
    ) -> Out: ...
    @overload
    def grad(
        self,
        dy: Dask,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> Dask: ...
    @overload
    def grad(
        self, dy: NDArray[Scalar], *, out: None = None, accumulate: bool = False, dtype: None = None
    ) -> NDArray[Scalar]: ...
    @overload
    def grad(
        self,
        dy: object,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: type[Scalar] | np.dtype[Scalar],
    ) -> NDArray[Scalar]: ...
    @overload
    def grad(
        self,
        dy: object,
        *,
        out: None = None,
        accumulate: bool = False,
        dtype: DTypeLike | None = None,
    ) -> NDArray[Any]: ...
    @overload
    def update(self, x: object, value: object, *, out: Out) -> Out: ...
    @overload
    def update(self, x: Dask, value: object, *, out: None = None) -> Dask: ...
    @overload
    def update(self, x: object, value: Dask, *, out: None = None) -> Dask: ...
    @overload
    def update(self, x: NDArray[Scalar], value: object, *, out: None = None) -> NDArray[Scalar]: ...
    @overload
    def update(self, x: object, value: object, *, out: None = None) -> NDArray[Any]: ...
    @overload
    def update_grad(self, dy: Dask, value_shape: ShapeLike) -> tuple[Dask, Dask]: ...
    @overload
    def update_grad(
        self, dy: NDArray[Scalar], value_shape: ShapeLike
    ) -> tuple[NDArray[Scalar], NDArray[Scalar]]: ...
    @overload
    def update_grad(
        self, dy: object, value_shape: ShapeLike
    ) -> tuple[NDArray[Any], NDArray[Any]]: ...
