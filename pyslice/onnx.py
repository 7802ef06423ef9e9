# Written by `python -m tools`.
"""Slices and splits as the ONNX specification means them."""

from pyslice import _namespace

_namespace.fill(
    globals(),
    "onnx",
    audit="pyslice._graphs.onnx.audit",
    equivalent="pyslice._graphs.onnx.verify",
    from_model="pyslice._graphs.onnx.model",
    from_node="pyslice._graphs.onnx.read",
    shapes="pyslice._graphs.onnx.model",
    to_model="pyslice._graphs.onnx.write",
    to_nodes="pyslice._graphs.onnx.write",
)
