"""What mypy infers. The program also runs, and then each `assert_type` checks the real value."""

from typing import Any, assert_type

import numpy as np
from numpy.typing import ArrayLike, NDArray

import pyslice as ps

Floats = NDArray[np.float32]
Shorts = NDArray[np.int16]
Untyped = NDArray[Any]
Lengths = tuple[int, ...]
Dims = tuple[int | str | ps.Dim | None, ...]

x: Floats = np.ones(4, np.float32)
dy: Floats = np.ones(2, np.float32)
wide: NDArray[np.float64] = np.zeros(4)
half: NDArray[np.float64] = np.zeros(2)
op, split = ps.tf.Slice([1], [2]), ps.torch.Chunk(2)
plan = op.plan(x.shape)


def one_call_functions() -> None:
    assert_type(ps.strided_slice(x, [1], [3], end_mask=[False], copy=True), Floats)
    assert_type(ps.strided_slice(x, [1], [3], dtype=np.int16), Shorts)
    assert_type(ps.strided_slice(x, [1], [3], out=half), NDArray[np.float64])
    assert_type(ps.slice(x, np.array([1]), (2,), order="F"), Floats)
    assert_type(ps.slice(x, [1], [2], dtype=np.dtype(np.int16)), Shorts)
    assert_type(ps.slice(x, [1], [2], dtype="int16"), Untyped)
    assert_type(ps.slice(x, [1], [2], out=None, dtype=None), Floats)
    assert_type(ps.slice(np.zeros((2, 2), np.int16), [0, 0], [1, 1]), Shorts)
    assert_type(ps.split_v(x, [2, -1]), list[Floats])
    assert_type(ps.split_v(x, [2, -1], dtype=np.int16), list[Shorts])
    assert_type(ps.split_v(x, [4], out=[wide]), list[NDArray[np.float64]])
    assert_type(ps.split_v(x, [4], out=(wide,)), tuple[NDArray[np.float64]])


def their_gradients() -> None:
    assert_type(ps.strided_slice_grad(dy, x.shape, [1], [3]), Floats)
    assert_type(ps.slice_grad(dy, [4], [1], [2], dtype=np.int16), Shorts)
    assert_type(ps.slice_grad(dy, (4,), [1], [2], out=wide, accumulate=True), NDArray[np.float64])
    assert_type(ps.split_v_grad(ps.split_v(x, [2, 2]), (4,), [2, 2]), Floats)
    assert_type(ps.split_v_grad([dy, None], (4,), [2, 2]), Floats)
    assert_type(ps.split_v_grad([dy, None], (4,), [2, 2], dtype=np.int16), Shorts)
    assert_type(ps.split_v_grad([dy, None], (4,), [2, 2], dtype="i2"), Untyped)
    assert_type(ps.split_v_grad([dy, [1, 2]], (4,), [2, 2]), Untyped)
    assert_type(ps.split_v_grad([None, None], (4,), [2, 2], dtype=np.int16), Shorts)
    assert_type(ps.split_v_grad((dy, dy), (4,), [2, 2], out=wide), NDArray[np.float64])


def other_inputs(like: ArrayLike = (1, 2, 3, 4), out: Floats | None = None) -> None:
    assert_type(op([1, 2, 3, 4]), Untyped)
    assert_type(op(like), Untyped)
    assert_type(op(like, dtype=np.int16), Shorts)
    assert_type(op(np.asarray(like)), Untyped)
    untyped: list[Untyped] = split(like)
    assert_type(ps.index[:](untyped[0]), Untyped)
    assert_type(split.grad(untyped, (4,)), Untyped)
    assert_type(op(x, out=out), Floats)
    assert_type(op(b"RGBA", out=bytearray(2)), bytearray)


def ops_and_plans() -> None:
    assert_type(op(x), Floats)
    assert_type(op.grad(dy, x.shape), Floats)
    assert_type(split(x), list[Floats])
    assert_type(split.grad([dy, None], x.shape), Floats)
    assert_type(plan, ps.Plan)
    assert_type(split.plan((4,)), list[ps.Plan])
    assert_type(plan(x, dtype=np.int16), Shorts)
    assert_type(plan.grad(dy), Floats)
    assert_type(plan.shape, Lengths)
    assert_type(x[plan.index], Floats)
    assert_type(op.dialect, str)
    assert_type(ps.index[::2, None](x), Floats)
    assert_type(ps.nd4j.Slice([[1.0]], 2)(x), Floats)
    assert_type([each(x) for each in (op, ps.onnx.Slice([0], [1]), ps.index[:])], list[Floats])


def shapes() -> None:
    assert_type(op.shape((4,)), Lengths)
    assert_type(op.shape([4]), Lengths)
    assert_type(op.shape(x.shape), Lengths)
    assert_type(ps.index[1:].shape((x.shape[0], 3)), Lengths)
    assert_type(op.shape(plan.input_shape), Lengths)
    assert_type(split.shape(x.shape), list[Lengths])
    assert_type(split.shape((4, 5)), list[Lengths])
    assert_type(ps.index[1:].shape(("seq", None, ps.Dim(1, 8), 3)), Dims)
    listed = ["seq", 3]
    assert_type(ps.index[1:].shape(listed), Dims)
    assert_type(ps.tf.Split(2).shape(("seq",)), list[Dims])
    assert_type(ps.index[1:].shape(None), Dims | None)
    assert_type(ps.index[1:].shape((-1, 3)), Dims | None)
    assert_type(ps.tf.Split(2).shape((4, -1)), list[Dims | None])


def shapes_that_depend_on_the_op() -> None:
    squeeze, unknown = ps.torch.Squeeze(), ps.tf.Slice([1], [ps.UNKNOWN])
    assert_type(squeeze.shape((1, 3)), Lengths)
    assert_type(squeeze.shape(("n",)), Dims | None)
    assert_type(ps.index[1:].then(squeeze).shape(("n",)), Dims | None)
    assert_type(unknown.shape((4,)), Dims | None)
    assert_type(unknown.shape(x.shape), Dims | None)
    assert_type(ps.index[:].then(unknown).shape((4,)), Dims | None)
    assert_type(ps.Chain([ps.index[:], unknown]).shape((4,)), Dims | None)
    assert_type(ps.index[ps.UNKNOWN :, 0].shape((4, 4)), Dims | None)
    assert_type(ps.numpy.Index("?:").shape((4,)), Dims | None)
    assert_type(ps.tf.SplitV(size_splits=[ps.UNKNOWN] * 2).shape((4,)), list[Dims | None])


def chains() -> None:
    assert_type(op.then(ps.index[::-1])(x), Floats)
    assert_type(op.then(ps.index[::-1]).shape((4,)), Lengths)
    assert_type(op.then(split)(x), list[Floats])
    assert_type(split.then(ps.index[0]).plan((4,)), list[ps.Plan])
    assert_type(ps.Chain([op, ps.index[0]])(x), Floats)
    assert_type(op.to("onnx", (4,), masks=False)(x), Floats)
    assert_type(op.to("onnx", (4,)).ops[0](x), Floats)
    assert_type(split.to("onnx", (4,)).shape((4,)), list[Lengths])
    assert_type(op.simplify(("n",)).plan((4,)), ps.Plan)
    assert_type(split.simplify(("n",))(x), list[Floats])
    chain: ps.Chain = op.then(split)
    assert_type(chain.dialect, None)


def ops_of_unknown_kind() -> None:
    stored = ps.from_dict(op.to_dict())
    assert_type(stored, ps.Op)
    assert_type(stored(x), Floats | list[Floats])
    assert_type(stored(x, out=half), NDArray[np.float64])
    assert_type(stored.grad(dy, (4,)), Floats)
    assert_type(ps.from_dict(split.to_dict()).grad([dy, None], (4,)), Floats)
    assert_type(stored.plan((4,)), ps.Plan | list[ps.Plan])
    assert_type(stored.shape((4,)), Dims | list[Dims | None] | None)
    assert_type(stored.then(split)(x), list[Floats])
    assert_type(op.then(ps.Chain([split])), ps.Chain)


def reasoning() -> None:
    assert_type(op.requires(("n",)), tuple[str, ...])
    assert_type(op.explain((4,)), ps.Explanation)
    assert_type(op.explain(None).expression, str | None)
    assert_type(op.explain((1,)).refusal, ps.SliceError | None)
    assert_type([each.code for each in ps.index[9:].explain((4,)).warnings], list[str])
    assert_type(ps.equivalent(op, split, ("n",)), ps.Verdict)
    assert_type(ps.equivalent(op, split, ("n",)).counterexample, tuple[Any, ...] | None)
    assert_type((ps.get_include(), ps.get_cmake_dir()), tuple[str, str])


@ps.fuse
def narrowed(x: Untyped, *, start: int = 0) -> Shorts:
    return x[start:].astype(np.int16)


@ps.fuse
def swapped(x: Floats, y: Shorts) -> tuple[Shorts, Floats]:
    return y, x


@ps.fuse
def halves(x: Floats) -> list[Floats]:
    return np.split(x, 2)


def fused_functions() -> None:
    assert_type(narrowed(x, start=np.int64(1)), Shorts)
    assert_type(narrowed([1, 2]), Shorts)
    assert_type(narrowed(b"ab", out=half), NDArray[np.float64])
    assert_type(narrowed.plan(x.shape, start=2)(x), Shorts)
    assert_type(narrowed.plan(x.shape, start=2)(x, out=half), NDArray[np.float64])
    assert_type(swapped(x, narrowed(x)), tuple[Shorts, Floats])
    assert_type(halves(x), list[Floats])
    assert_type(halves.plan((4,))(x, out=[half, half.copy()]), list[NDArray[np.float64]])
    assert_type(narrowed.shape((4,), start=1), Lengths)
    assert_type(swapped.shape((4,), (2,)), list[Lengths])
    assert_type(narrowed.grad(x, (4,)), Untyped)
    assert_type(swapped.grad([dy, x], (4,), (2,)), tuple[Untyped, ...])
    any_function: ps.Fused = halves
    any_function(x)
