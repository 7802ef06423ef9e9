# Written by `python -m tools`.
"""The slices and splits of the nd4j dialect."""

from pyslice import _namespace

_namespace.fill(globals(), "nd4j")
