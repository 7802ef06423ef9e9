# Written by `python -m tools`.
"""Slices and splits as the ONNX specification means them."""

from pyslice import _namespace

_namespace.fill(
    globals(),
    "onnx",
    audit="pyslice._graphs.onnx_audit",
    from_model="pyslice._graphs.onnx_model",
    from_node="pyslice._graphs.onnx_read",
    to_model="pyslice._graphs.onnx_write",
    to_nodes="pyslice._graphs.onnx_write",
)
