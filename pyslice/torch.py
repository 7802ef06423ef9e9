# Written by `python -m tools`.
"""Slices and splits as PyTorch means them."""

from pyslice import _namespace

_namespace.fill(globals(), "torch", from_node="pyslice._graphs.torch")
