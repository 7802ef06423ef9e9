# Written by `python -m tools`.
"""The slices and splits of the torch dialect."""

from pyslice import _namespace

_namespace.fill(globals(), "torch")
