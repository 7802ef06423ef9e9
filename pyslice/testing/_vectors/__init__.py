"""Cases as test vectors: JSON lines, a C header, or ONNX's tests. All are stored formats."""
