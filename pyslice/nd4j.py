# Written by `python -m tools`.
"""Slices and splits as libnd4j means them."""

from pyslice import _namespace

_namespace.fill(globals(), "nd4j")
