"""Runs an ONNX model on shapes in place of tensors. `walk.Walk` is the way in."""
