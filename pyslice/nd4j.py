# Written by `python -m tools`.
"""nd4j: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "nd4j")
