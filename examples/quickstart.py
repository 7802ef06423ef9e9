"""A first look at pyslice: views, copies, splits, gradients, shapes and dialects."""

import numpy as np

import pyslice as ps

image = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)

# An op needs no shape. It gives a view unless you ask for a copy.
to_bgr = ps.index[..., ::-1]
assert np.array_equal(to_bgr(image, copy=True), image[..., ::-1])

crop = ps.slice(image, begin=[100, 200, 0], size=[224, 224, -1])
print("crop:", crop.shape, "is a view:", np.shares_memory(crop, image))

# A split, and the gradient that puts it back together.
planes = ps.split_v(image, [1, 1, -1], axis=2, copy=True)
assert np.array_equal(ps.split_v_grad(planes, image.shape, [1, 1, -1], axis=2), image)
print("planes:", [plane.shape for plane in planes])

# Shapes, with no tensor at all.
print("shape:", ps.index[:, 5:].shape(("batch", "seq", 768)))

# The same numbers mean different things to different frameworks.
x = np.arange(5)
print("-9:-20:-1 in TensorFlow:", ps.tf.StridedSlice([-9], [-20], [-1])(x))
print("-9:-20:-1 in ONNX:      ", ps.onnx.Slice([-9], [-20], steps=[-1])(x))

try:
    ps.slice(x, [3], [4])
except ps.SliceError as error:
    print("refused:", error)
