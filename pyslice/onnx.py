# Written by `python -m tools`.
"""The slices and splits of the onnx dialect."""

from pyslice import _namespace

_namespace.fill(
    globals(),
    "onnx",
    from_node="pyslice._graphs.onnx_read",
    to_model="pyslice._graphs.onnx_write",
    to_nodes="pyslice._graphs.onnx_write",
)
