"""Each refusal has a stable code, and a message that names the op, the argument and the value."""

import re

import pytest

import pyslice as ps

MAX, MIN = 2**63 - 1, -(2**63)

# (the call after "ps.", the input's shape or None if the constructor refuses, words in the message)
REFUSALS = {
    "length_mismatch": [
        ("tf.StridedSlice([0], [1, 2])", None, "begin has length 1 and end has length 2"),
        ("onnx.Slice([0], [1], [0], [])", None, "steps has length 0"),
        ("migraphx.Step([0, 1], [2])", None, "axes has length 2 and steps has length 1"),
        ("nd4j.StridedSlice([0] * 9)", None, "iargs has 4 values after its five masks"),
        ("onnx.Split([1, 1], num_outputs=3, opset=13)", None, "num_outputs is 3"),
    ],
    "zero_step": [
        ("tf.StridedSlice([0, 0], [1, 1], [1, 0])", None, "strides[1] is 0"),
        ("tf.StridedSlice([0], [1], [0], shrink_axis_mask=1)", None, "strides[0] is 0"),
        ("openvino.Slice([0], [1], [0])", None, "step[0] is 0"),
        ("torch.Slice(step=0)", None, "step is 0"),
    ],
    "negative_step": [
        ("tf.StridedSlice([0], [1], [-1], shrink_axis_mask=1)", None, "strides[0] is -1"),
        ("torch.Slice(step=-2)", None, "step is -2"),
        ("jax.Slice([0], [1], [-1])", None, "strides[0] is -1"),
        ("migraphx.Step([0], [-1])", None, "steps[0] is -1"),
    ],
    "multiple_ellipses": [
        ("tf.StridedSlice([0], [1], ellipsis_mask=9)", None, "bits 0 and 3"),
        ("tf.StridedSlice([0], [1], ellipsis_mask=1 + 2**100)", None, "bits 0 and 100"),
        ("nd4j.StridedSlice([0, 3, 0, 0, 0], [0], [1])", None, "bits 0 and 1"),
    ],
    "invalid_argument": [
        ("nd4j.StridedSlice([0] * 4, [0], [1])", None, "iargs has length 4"),
        ("nd4j.StridedSlice([0] * 5)", None, "begin and end"),
        ("nd4j.StridedSlice([0] * 5, [], [])", None, "begin and end"),
        ("nd4j.StridedSlice([0] * 7 + [1], [0], [1])", None, "must be None"),
        ("onnx.Split()", None, "split and num_outputs"),
        ("onnx.Split([2], num_outputs=1)", None, "opset 18"),
        ("onnx.Split([2], opset=0)", None, "opset is 0"),
        ("openvino.Unsqueeze([])", None, "axes is empty"),
        ("paddle.Slice([], [], [])", None, "axes is empty"),
    ],
    "axis_out_of_range": [
        ("onnx.Slice([0], [1], [2])", (3, 3), "axes[0] = 2"),
        ("torch.Select(MIN, 0)", (3,), f"dim = {MIN}"),
        ("torch.Unbind()", (), "dim = 0"),
        ("torch.Flip([1])", (), "dims[0] = 1"),
        ("jax.Rev([-1])", None, "dimensions[0] is -1"),
        ("paddle.StridedSlice([-1], [0], [1], [1])", None, "axes[0] is -1"),
        ("paddle.Slice([0], [0], [1], decrease_axis=[1])", (3,), "decrease_axis[0] is 1"),
        ("paddle.Unsqueeze([2, 0])", (3,), "axis[0] is 2"),
        ("tf.ExpandDims(-3)", (3,), "axis = -3"),
    ],
    "repeated_axis": [
        ("onnx.Slice([0, 0], [1, 1], [1, -1])", (3, 3), "axes[1] = -1"),
        ("onnx.Unsqueeze([0, 0])", (3,), "axes[1] = 0"),
        ("paddle.Slice([0], [0], [1], decrease_axis=[0, 0])", (3,), "decrease_axis[1] is 0"),
    ],
    "rank_mismatch": [
        ("tf.Slice([0], [1])", (3, 3), "begin has 1 entr"),
        ("tf.StridedSlice([0, 0], [1, 1])", (3,), "rank 1"),
        ("jax.DynamicSlice([0], [1])", (), "start_indices"),
        ("onnxruntime.Slice([], [])", (), "rank 0"),
    ],
    "out_of_bounds": [
        ("tf.Slice([-1], [1])", None, "begin[0] is -1"),
        ("tf.Slice([0], [-2])", None, "size[0] is -2"),
        ("tf.Slice([4], [-1])", (3,), "begin[0] = 4"),
        ("tf.Slice([2], [MAX])", (3,), f"size[0] = {MAX}"),
        ("tf.StridedSlice([-4], [0], shrink_axis_mask=1)", (3,), "begin[0] = -4"),
        ("tflite.StridedSlice([3], [0], shrink_axis_mask=1)", (3,), "begin[0] = 3"),
        ("tflite.StridedSlice([1], [3], offset=True)", (3,), "end[0] = 3"),
        ("nd4j.StridedSlice([0] * 5 + [2, -5, -1])", (3,), "end[0] = -5"),
        ("nd4j.StridedSlice([0] * 5 + [2, MIN, -1])", (3,), f"end[0] = {MIN}"),
        ("jax.Slice([2], [1])", None, "limit_indices[0] is 1"),
        ("jax.Slice([0], [4])", (3,), "limit_indices[0] = 4"),
        ("jax.DynamicSlice([0], [4])", (3,), "slice_sizes[0] = 4"),
        ("torch.Narrow(0, -1, 2)", (3,), "length = 2"),
    ],
    "not_length_one": [
        ("tf.Squeeze([0])", (3,), "axis 0 of length 3"),
        ("paddle.Slice([0], [0], [2], decrease_axis=[0])", (3,), "axis 0 of length 3"),
        ("paddle.Slice([0], [-1], [0], decrease_axis=[0])", (3,), "axis 0 of length 3"),
    ],
    "invalid_split": [
        ("tf.SplitV([])", None, "size_splits is empty"),
        ("tf.SplitV([-1, 1, -1])", None, "size_splits[2] is -1"),
        ("tf.SplitV([MAX, MAX, 5])", None, f"size_splits[1] is {MAX}"),
        ("tf.SplitV([2])", (3,), "size_splits"),
        ("tf.Split(0)", None, "num_split is 0"),
        ("tf.Split(2)", (3,), "num_split"),
        ("tf.Unpack(2)", (3,), "num"),
        ("nd4j.SplitV([1, -1])", None, "sizes[1] is -1"),
        ("nd4j.SplitV([2, 2])", (3,), "sizes"),
        ("paddle.Split([3, -1])", (3,), "num_or_sections"),
        ("onnx.Split(num_outputs=4)", (5,), "num_outputs"),
        ("onnx.Split(num_outputs=2, opset=13)", (3,), "num_outputs"),
        ("onnxruntime.Split(num_outputs=3)", (1,), "num_outputs"),
        ("onnx.SplitToSequence(0)", None, "split is 0"),
        ("torch.Split(0)", (3,), "split_size_or_sections"),
    ],
    "limit_exceeded": [
        ("tf.Split(2**24 + 1)", None, "16777217 pieces"),
        ("tf.Unpack(MAX)", None, f"{MAX} pieces"),
        ("torch.Chunk(2**24 + 1)", (0,), "16777217"),
        ("nd4j.StridedSlice([0] * 5 + [1] * 387)", None, "129 entries"),
    ],
    "unknown_value": [
        ("tf.StridedSlice([0], [1], [ps.UNKNOWN], shrink_axis_mask=1)", (3,), "strides"),
        ("torch.Flip([ps.UNKNOWN])", (), "dims"),
        ("tf.Unpack(ps.UNKNOWN)", (3,), "num"),
    ],
}


@pytest.mark.parametrize(
    ("code", "call", "shape", "words"),
    [pytest.param(code, *row, id=row[0]) for code, rows in REFUSALS.items() for row in rows],
)
def test_refusal(code, call, shape, words):
    op = None if shape is None else eval(f"ps.{call}")
    with pytest.raises(ps.SliceError, match=re.escape(words)) as caught:
        eval(f"ps.{call}") if op is None else op.plan(shape)
    assert caught.value.code == code
    assert call.partition("(")[0] in str(caught.value)
