# Written by `python -m tools`.
"""The slices and splits of the paddle dialect."""

from pyslice import _namespace

_namespace.fill(globals(), "paddle")
