# Written by `python -m tools`.
"""numpy: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "numpy")
