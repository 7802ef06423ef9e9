"""What mypy infers for the arrays of other libraries. It runs as results.py does."""

from typing import Any, assert_type

import dask.array as da
import numpy as np
import torch
from dask.array.core import Array
from numpy.typing import NDArray

import pyslice as ps

op, split = ps.index[:2], ps.tf.Split(2)


def dask_arrays_stay_lazy() -> None:
    x: Array = da.ones(4)
    assert_type(ps.slice(x, [1], [2]), Array)
    assert_type(op(x, dtype=np.int16), Array)
    assert_type(op.plan((4,)).grad(op(x)), Array)
    assert_type(split(x), list[Array])
    assert_type(split.grad(split(x), (4,)), Array)
    assert_type(split.grad([op(x), None], (4,), dtype=np.float32), Array)
    out: NDArray[np.float64] = np.empty(2)
    assert_type(op(x, out=out), NDArray[np.float64])


def tensors_give_ndarrays() -> None:
    t = torch.arange(4)
    assert_type(ps.strided_slice(t, t[1:2], t[3:]), NDArray[Any])
    assert_type(ps.torch.Narrow(0, t[1], 2)(t, dtype=np.int16), NDArray[np.int16])
    assert_type(split.grad([t[:2], t[2:]], t.shape), NDArray[Any])
    assert_type(op(t, out=t[2:]), torch.Tensor)
    assert_type(op.shape(t.shape), tuple[int, ...])


@ps.fuse
def turned(x: NDArray[Any]) -> NDArray[Any]:
    return x[::-1]


@ps.fuse
def swapped(x: NDArray[Any], y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    return y, x


@ps.fuse
def halves(x: NDArray[Any], *, count: int = 2) -> list[NDArray[Any]]:
    return np.split(x, count)


def fused_functions() -> None:
    x: Array = da.ones(4)
    t = torch.arange(4)
    assert_type(turned(x), Array)
    assert_type(turned.plan((4,))(x), Array)
    assert_type(halves(x, count=4), list[Array])
    assert_type(swapped(x, t), tuple[Array, ...])
    assert_type(swapped(t, x), tuple[Array, ...])
    assert_type(turned(t), NDArray[Any])
    assert_type(turned(t, out=t), torch.Tensor)
    assert_type(halves(t, out=[t[:2], t[2:]]), list[torch.Tensor])
    assert_type(turned.grad(x, (4,)), Array)
    assert_type(swapped.grad([x, x], (4,), (4,)), tuple[Array, ...])
