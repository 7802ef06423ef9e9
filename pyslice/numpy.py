# Written by `python -m tools`.
"""Slices and splits as NumPy means them."""

from pyslice import _namespace

_namespace.fill(globals(), "numpy")
