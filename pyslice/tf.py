# Written by `python -m tools`.
"""Slices and splits as TensorFlow means them."""

from pyslice import _namespace

_namespace.fill(globals(), "tf", from_node="pyslice._graphs.tf")
