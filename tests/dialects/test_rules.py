"""The rules that set one dialect apart, and the faults that slice kernels commonly have.

Each expected value is a NumPy expression on the same input.
"""

import itertools
import math
import random

import numpy as np
import pytest

import pyslice as ps
from pyslice import jax, migraphx, nd4j, onnx, onnxruntime, openvino, paddle, tf, tflite, torch
from tests.support.chains import result_of

MAX32, MAX, MIN = 2**31 - 1, 2**63 - 1, -(2**63)
at = np.s_

# (op, input shape, NumPy index or a list of them)
RESULTS = {
    "negative steps and sentinels": [
        (tf.StridedSlice([4], [-1], [-1]), (6,), at[4:-1:-1]),
        (tf.StridedSlice([4], [-1], [-1], end_mask=1), (6,), at[4::-1]),
        (onnx.Slice([-9], [-20], [0], [-1]), (5,), at[:1]),
        (openvino.Slice([-9], [-20], [-1]), (5,), at[:1]),
        (openvino.StridedSlice([-9], [-20], [-1]), (5,), at[:1]),
        (tf.StridedSlice([-9], [-20], [-1]), (5,), at[:0]),
        (onnx.Slice([3], [MAX], [0], [-2]), (6,), at[:0]),
        (onnxruntime.Slice([3], [MAX], [0], [-2]), (6,), at[3::-2]),
        (onnxruntime.Slice([3], [MAX32], [0], [-2]), (6,), at[3::-2]),
        (onnxruntime.Slice([3], [MAX32 + 1], [0], [-2]), (6,), at[:0]),
        (paddle.StridedSlice([0], [5], [-7], [-1]), (6,), at[::-1]),
        (paddle.StridedSlice([0], [5], [-1], [-1]), (6,), at[:0]),
        (nd4j.StridedSlice([0] * 5, [1], [-1]), (5,), at[1:]),
        (nd4j.StridedSlice([0] * 5, [4], [-1], [-1]), (5,), at[:0]),
        (nd4j.StridedSlice([0] * 5 + [1, -1, 1]), (5,), at[1:-1]),
    ],
    "integer overflow": [
        (onnx.Slice([MIN], [MAX], [0], [MAX]), (7,), at[:1]),
        (onnx.Slice([MAX], [MIN], [0], [MIN]), (7,), at[6:]),
        (tf.StridedSlice([1], [2**32 + 2]), (7,), at[1:]),
        (torch.Slice(0, 2, None, MAX), (7,), at[2:3]),
        (migraphx.Step([0], [MAX]), (7,), at[:1]),
        (jax.DynamicSlice([MAX, MIN], [2, 2]), (7, 7), at[5:, :2]),
        (torch.Split(MAX), (7,), [at[:]]),
        (torch.Chunk(MAX), (2,), [at[:1], at[1:]]),
    ],
    "ellipses and new axes": [
        (tf.StridedSlice([0, 1], [0, 2], ellipsis_mask=1), (2, 3, 4), at[..., 1:2]),
        (tf.StridedSlice([9, 1], [9, 2], [0, 1], ellipsis_mask=1), (3,), at[1:2]),
        (tf.StridedSlice([0, 1], [0, 0], new_axis_mask=1, end_mask=2), (3, 2), at[None, 1:]),
        (tf.StridedSlice([1], [2], new_axis_mask=6, shrink_axis_mask=2), (3,), at[1:2]),
        (tf.StridedSlice([1], [2], ellipsis_mask=1, new_axis_mask=1), (3,), at[:]),
        (tf.StridedSlice([1], [2], new_axis_mask=1, shrink_axis_mask=1), (3,), at[None]),
        (tf.StridedSlice([], []), (), at[...]),
        (nd4j.StridedSlice([0, 1, 0, 0, 0], [0, 1], [0, 2]), (2, 3, 4), at[..., 1:2]),
        (openvino.StridedSlice([0, 1], [0, 2], ellipsis_mask=[1]), (2, 3, 4), at[..., 1:2]),
        (onnx.Unsqueeze([0, 2]), (2, 3), at[None, :, None]),
        (onnx.Unsqueeze([1, 0]), (2, 3), at[None, None]),
        (paddle.Unsqueeze([1, 0]), (2, 3), at[None, :, None]),
    ],
    "shrinks and negative indices": [
        (tf.StridedSlice([-1], [0], shrink_axis_mask=1), (4, 2), at[-1]),
        (tf.StridedSlice([2], [0], begin_mask=1, shrink_axis_mask=1), (4, 2), at[2]),
        (tflite.StridedSlice([2], [0], begin_mask=1, shrink_axis_mask=1), (4, 2), at[0]),
        (tflite.StridedSlice([-9], [0], shrink_axis_mask=1), (4, 2), at[0]),
        (paddle.Slice([0], [-1], [0], infer_flags=[-1], decrease_axis=[0]), (4, 2), at[-1]),
        (paddle.Slice([-2], [1], [2], decrease_axis=[0, 1]), (4, 1), at[1, 0, ...]),
        (torch.Select(-1, -2), (2, 3), at[:, -2]),
        (torch.Narrow(0, -3, 2), (5,), at[2:4]),
        (torch.Squeeze([0, 1]), (1, 3), at[0]),
        (tf.Squeeze(), (1, 0, 1), at[0, :, 0]),
        (onnx.Squeeze([]), (1, 3), at[:]),
        (onnxruntime.Squeeze([]), (1, 3), at[0]),
    ],
    "empty results": [
        (migraphx.Slice([0], [4], [2]), (6, 2), at[:0]),
        (onnx.Slice([-9], [MIN], [1], [-1]), (3, 0), at[:]),
        (tf.Slice([6, 0], [-1, 2]), (6, 2), at[:0]),
        (nd4j.StridedSlice([0] * 5, [0], [0]), (3, 2), at[:0]),
        (nd4j.StridedSlice([0] * 5, [0, 0], [99, 0]), (3, 2), at[:, :0]),
        (torch.Split(0), (0, 2), [at[:]]),
        (torch.Chunk(3), (0,), [at[:]] * 3),
        (onnx.SplitToSequence(2), (0,), []),
    ],
    "clamping and sizes": [
        (tf.Slice([1, 0], [-1, 2]), (4, 3), at[1:, :2]),
        (jax.DynamicSlice([4], [3]), (5,), at[2:]),
        (jax.DynamicSlice([-2], [1]), (5,), at[3:4]),
        (tflite.StridedSlice([-4], [2], offset=True), (5,), at[1:3]),
        (tflite.StridedSlice([9], [-3], [-1], offset=True), (5,), at[4:1:-1]),
        (nd4j.StridedSlice([0, 0, 0, 0, 2], [0, 0], [99, 1]), (3, 2), at[:, 0]),
    ],
    "uneven splits": [
        (onnx.Split(num_outputs=3), (7,), [at[:3], at[3:6], at[6:]]),
        (onnx.Split(num_outputs=3), (4,), [at[:2], at[2:], at[:0]]),
        (torch.TensorSplit(3), (7,), [at[:3], at[3:5], at[5:]]),
        (torch.TensorSplit([3, 1]), (4,), [at[:3], at[:0], at[1:]]),
        (torch.Chunk(3), (4,), [at[:2], at[2:]]),
        (tf.SplitV([-1]), (4,), [at[:]]),
        (tf.SplitV([4, -1]), (4,), [at[:], at[:0]]),
        (nd4j.SplitV([1, 2]), (5,), [at[:1], at[1:3]]),
        (onnx.SplitToSequence(axis=1, keepdims=0), (3, 2), [at[:, 0], at[:, 1]]),
    ],
    "axes": [
        (onnx.Slice([1, 0], [3, 1], [1, 0]), (4, 4), at[:1, 1:3]),
        (onnx.Slice([1], [3]), (4, 4), at[1:3]),
        (tf.Squeeze([0, -2]), (1, 3), at[0]),
        (torch.Flip([-1]), (), at[...]),
        (paddle.Squeeze(0), (), at[...]),
        (ps.numpy.Flip(), (2, 3), at[::-1, ::-1]),
        (tf.ReverseV2([]), (2, 3), at[:]),
    ],
}


@pytest.mark.parametrize(
    ("op", "shape", "index"),
    [pytest.param(*row, id=f"{kind}: {row[0]}") for kind, rows in RESULTS.items() for row in rows],
)
def test_result_and_gradient(op, shape, index):
    x = np.arange(1.0, math.prod(shape) + 1).reshape(shape)
    is_split = isinstance(index, list)
    indices, pieces = (index, op(x)) if is_split else ([index], [op(x)])
    dx = np.zeros(shape)
    for each, piece in zip(indices, pieces, strict=True):
        np.testing.assert_array_equal(piece, x[each], strict=True)
        dx[each] += x[each]
    dy = [x[each] for each in indices] if is_split else x[index]
    np.testing.assert_array_equal(op.grad(dy, shape, dtype=float), dx, strict=True)


def test_nd4j_checks_far_bounds_only_when_it_runs():
    op = nd4j.StridedSlice([0] * 5, [1], [6])
    assert op.shape((5,)) == (4,)
    with pytest.raises(ps.SliceError, match=r"end\[0\] = 6 .* axis 0 of length 5"):
        op.plan((5,))


def test_reasoning_makes_the_check_of_far_bounds_as_a_run_does():
    rng, shapes = random.Random(0), list(itertools.product(range(8), repeat=2))
    refused = 0
    for _ in range(40):
        begin, end = ([rng.randint(-5, 5) for _ in range(2)] for _ in range(2))
        strides = [rng.choice([1, 2, -1]) for _ in range(2)]
        before = rng.choice([[], [ps.index[1:]], [ps.numpy.ArraySplit(2)]])
        op = ps.Chain([*before, nd4j.StridedSlice([0] * 5 + begin + end + strides)])
        unchecked = ps.Chain([*before, tf.StridedSlice(begin, end, strides)])
        steps = [each.to_dict() for each in op.ops]
        failing = [shape for shape in shapes if result_of(steps, shape) is None]
        refused += bool(failing)
        dims = [ps.Dim(0, 7, name=name) for name in "ab"]
        smallest = min(failing, key=lambda shape: (sum(shape), shape), default=None)
        assert ps.equivalent(op, unchecked, dims).counterexample == smallest, op
        assert ps.equivalent(op, unchecked, dims, refusals=False), op
        conditions = op.requires(dims)
        for a, b in shapes:
            is_valid = all(eval(condition, {"a": a, "b": b}) for condition in conditions)
            assert is_valid == ((a, b) not in failing), (op, conditions)
    assert refused > 10


@pytest.mark.parametrize("begin", [1, np.array(1), [[1]], [1.0], np.array([[1]], np.float32)])
def test_nd4j_takes_loose_index_tensors(begin):
    assert nd4j.Slice(begin, [2])(np.arange(5)).tolist() == [1, 2]
    assert nd4j.StridedSlice([0] * 5, begin, [3])(np.arange(5)).tolist() == [1, 2]


def test_onnxruntime_reads_the_32_bit_limit_as_the_end_of_a_longer_axis():
    assert onnxruntime.Slice([0], [MAX32]).shape((2**40,)) == (2**40,)
    assert onnx.Slice([0], [MAX32]).shape((2**40,)) == (MAX32,)


def test_a_reversal_is_not_an_identity_though_it_keeps_the_shape():
    assert not openvino.StridedSlice([-1], [-99], [-1]).plan((4,)).is_identity
    assert not onnx.Slice([-3], [MAX]).plan((4,)).is_identity
    assert onnx.Slice([-4], [MAX]).plan((4,)).is_identity


U = ps.UNKNOWN


@pytest.mark.parametrize(
    ("op", "shape", "result"),
    [
        (onnx.Slice([0, 0], [MAX32, 1]), (None, 5), (None, 1)),
        (onnx.Slice([U, 1], [U, 3]), (4, 5, 6), (None, 2, 6)),
        (onnx.Slice([U, 1], [U, 3], [U, 1]), (4, 5, 6), (None, 2, None)),
        (onnx.Slice(U, U, [1]), (4, 5, 6), (4, None, 6)),
        (onnx.Slice(U, U), (4, 0), (None, 0)),
        (tf.Slice(U, [2, 3]), (None, None), (2, 3)),
        (tf.Slice([1, U], [-1, -1]), (4, 4), (3, None)),
        (tf.StridedSlice(U, U, [1, 2], shrink_axis_mask=1), (4, 5, 6), (None, 6)),
        (tf.StridedSlice(U, U, [2], begin_mask=1, end_mask=1), (5, 6), (3, 6)),
        (tf.StridedSlice(U, U, begin_mask=2, end_mask=2), (4, 5, 6), (None, 5, None)),
        (tf.StridedSlice(U, U, new_axis_mask=1), (4,), None),
        (jax.DynamicSlice(U, [2, 3]), (None, 9), (2, 3)),
        (torch.Narrow(1, U, 2), (3, None), (3, 2)),
        (torch.Select(0, U), (None, 3), (3,)),
        (openvino.Squeeze([U]), (2, 3), (2, 3)),
        (openvino.Squeeze([U]), (1, 1), (1,)),
        (openvino.Squeeze([U]), (1, 3), None),
        (torch.Flip(U), (2, 3), (2, 3)),
        (torch.Flip([0, U]), (2, 3), (2, 3)),
        (paddle.Slice([1], U, U, decrease_axis=[1]), (2, 3, 4), (2, 4)),
        (tf.SplitV([2, U, U]), (9, 3), [(2, 3), (None, 3), (None, 3)]),
        (tf.Unpack(2), (None, 3), [(3,), (3,)]),
    ],
    ids=repr,
)
def test_dynamic_dims_and_unknown_arguments_keep_what_is_certain(op, shape, result):
    assert op.shape(shape) == result


def test_libnd4j_packs_a_slice_as_all_begins_and_then_all_sizes():
    x = np.arange(20).reshape(4, 5)
    for iargs in ([1, 2, 2, -1], np.array([[1.0, 2.0, 2.0, -1.0]])):
        assert nd4j.Slice.from_iargs(iargs)(x).tolist() == x[1:3, 2:].tolist()
    assert nd4j.Slice.from_iargs(iargs=[]) == nd4j.Slice([], [])
    assert nd4j.Slice.from_iargs([ps.UNKNOWN, 2]).shape((9,)) == (2,)
    assert nd4j.Slice.from_iargs(ps.UNKNOWN) == nd4j.Slice(ps.UNKNOWN, ps.UNKNOWN)
    with pytest.raises(ps.SliceError, match="iargs has length 3") as caught:
        nd4j.Slice.from_iargs([0, 1, 2])
    assert caught.value.code == "length_mismatch"
    with pytest.raises((TypeError, ps.SliceError), match=r"iargs\[1\]"):
        nd4j.Slice.from_iargs([0, 1.5])
