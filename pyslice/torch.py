# Written by `python -m tools`.
"""torch: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "torch")
