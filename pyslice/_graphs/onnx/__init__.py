"""ONNX models: reading, writing, interpreting and auditing them."""
