# Written by `python -m tools`.
"""Slices and splits as onnxruntime means them."""

from pyslice import _namespace

_namespace.fill(globals(), "onnxruntime")
