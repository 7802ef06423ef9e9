# Written by `python -m tools`.
"""Slices and splits as libnd4j means them: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "nd4j")
