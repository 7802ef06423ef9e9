"""What each Slice and Split of an ONNX model does, and what is suspect about it."""
