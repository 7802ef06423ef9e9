# Written by `python -m tools`.
"""The slices and splits of the onnxruntime dialect."""

from pyslice import _namespace

_namespace.fill(globals(), "onnxruntime")
