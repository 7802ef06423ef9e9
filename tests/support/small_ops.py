"""Every op of each dialect on one axis, over small bounds."""

import contextlib
import itertools

import pyslice as ps

DIALECTS = (
    "jax", "migraphx", "nd4j", "numpy", "onnx", "onnxruntime", "openvino", "paddle", "tf", "tflite",
    "torch",
)  # fmt: skip
BOUNDS = range(-3, 4)
WIDE_BOUNDS = (*BOUNDS, 2**63 - 1, -(2**63))
STEPS = (1, 2, -1, -2)


def each(make, *choices):
    """The ops for all the combinations that the constructor accepts."""
    for arguments in itertools.product(*choices):
        with contextlib.suppress(ps.SliceError):
            yield make(*arguments)


def listed(make):
    return lambda *arguments: make(*([argument] for argument in arguments))


def masked(make):
    def call(begin, end, step, shrink):
        masks = {"begin_mask": int(begin is None), "end_mask": int(end is None)}
        return make([begin or 0], [end or 0], [step], shrink_axis_mask=shrink, **masks)

    bounds = (None, *BOUNDS)
    return [*each(call, bounds, bounds, STEPS, [0]), *each(call, bounds, [0], [1], [1])]


def packed(begin, end, strides, *, begin_mask, end_mask, shrink_axis_mask):
    return ps.nd4j.StridedSlice(
        [begin_mask, 0, end_mask, 0, shrink_axis_mask, *begin, *end, *strides]
    )


def tf_like(dialect):
    return [
        *each(listed(dialect.Slice), BOUNDS, BOUNDS),
        dialect.Squeeze([0]),
        dialect.ExpandDims(-1),
    ]


def onnx_like(dialect):
    return [
        *each(listed(dialect.Slice), WIDE_BOUNDS, WIDE_BOUNDS, [0], STEPS),
        *each(dialect.Squeeze, [[0], None]),
        dialect.Unsqueeze([0, 2]),
    ]


def slices():
    opened = (None, *BOUNDS)
    return {
        "jax": [
            *each(listed(ps.jax.Slice), BOUNDS, BOUNDS, STEPS),
            *each(listed(ps.jax.DynamicSlice), BOUNDS, BOUNDS),
            ps.jax.Rev([0]),
        ],
        "migraphx": [
            *each(listed(ps.migraphx.Slice), [0], WIDE_BOUNDS, WIDE_BOUNDS),
            *each(listed(ps.migraphx.Step), [0], [1, 2, 3]),
            ps.migraphx.Reverse([0]),
        ],
        "nd4j": [
            *masked(packed),
            *each(lambda *b: ps.nd4j.StridedSlice([0] * 5, *b), BOUNDS, [-1], STEPS),
            *tf_like(ps.nd4j),
        ],
        "numpy": [
            *each(lambda *bounds: ps.index[slice(*bounds)], opened, opened, STEPS),
            *each(lambda i: ps.index[i], BOUNDS),
            *each(lambda i: ps.index[None, i], BOUNDS),
            ps.numpy.Flip(),
        ],
        "onnx": onnx_like(ps.onnx),
        "onnxruntime": onnx_like(ps.onnxruntime),
        "openvino": [
            *masked(ps.openvino.StridedSlice),
            *each(listed(ps.openvino.Slice), WIDE_BOUNDS, WIDE_BOUNDS, [-1]),
        ],
        "paddle": [
            *each(listed(ps.paddle.StridedSlice), [0], BOUNDS, WIDE_BOUNDS, STEPS),
            *each(lambda a, b: ps.paddle.Slice([0], [a], [b], decrease_axis=[0]), BOUNDS, BOUNDS),
        ],
        "tf": [*masked(ps.tf.StridedSlice), *tf_like(ps.tf)],
        "tflite": [
            *masked(ps.tflite.StridedSlice),
            *masked(lambda *lists, **masks: ps.tflite.StridedSlice(*lists, **masks, offset=True)),
        ],
        "torch": [
            *each(ps.torch.Slice, [0], opened, opened, STEPS),
            *each(ps.torch.Narrow, [0], BOUNDS, BOUNDS),
            *each(ps.torch.Select, [0], BOUNDS),
            ps.torch.Flip([0]),
            ps.torch.Squeeze(0),
        ],
    }


def splits():
    counts = (1, 2, 3)
    lists = [list(p) for n in counts for p in itertools.product((-1, 0, 1, 3), repeat=n)]

    def onnx_splits(dialect):
        return [
            *each(dialect.Split, lists),
            *each(lambda n, opset: dialect.Split(num_outputs=n, opset=opset), counts, (13, 18)),
            *each(dialect.SplitToSequence, [*counts, [1, 3]]),
            *each(lambda keep: dialect.SplitToSequence(keepdims=keep), (0, 1)),
        ]

    def tf_splits(dialect):
        return [*each(dialect.SplitV, lists), *each(dialect.Split, counts)]

    return {
        "jax": [*each(ps.jax.Split, lists)],
        "migraphx": [],
        "nd4j": tf_splits(ps.nd4j),
        "numpy": [*each(ps.numpy.Split, [*counts, *lists]), *each(ps.numpy.ArraySplit, counts)],
        "onnx": onnx_splits(ps.onnx),
        "onnxruntime": onnx_splits(ps.onnxruntime),
        "openvino": [
            *each(ps.openvino.VariadicSplit, [0], lists),
            *each(ps.openvino.Split, [0], counts),
        ],
        "paddle": [*each(ps.paddle.Split, [*counts, *lists])],
        "tf": [*tf_splits(ps.tf), *each(ps.tf.Unpack, [None, 0, 3])],
        "tflite": [*tf_splits(ps.tflite), ps.tflite.Unpack()],
        "torch": [
            *each(ps.torch.Split, [0, *counts, *lists]),
            *each(ps.torch.Chunk, counts),
            *each(ps.torch.TensorSplit, [*counts, *lists]),
            ps.torch.Unbind(),
        ],
    }
