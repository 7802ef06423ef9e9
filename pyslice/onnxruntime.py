# Written by `python -m tools`.
"""onnxruntime: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "onnxruntime")
