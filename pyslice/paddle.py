# Written by `python -m tools`.
"""paddle: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "paddle")
