# Written by `python -m tools`.
"""The slices and splits of the numpy dialect."""

from pyslice import _namespace

_namespace.fill(globals(), "numpy")
