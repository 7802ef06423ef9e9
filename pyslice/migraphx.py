# Written by `python -m tools`.
"""The slices and splits of the migraphx dialect."""

from pyslice import _namespace

_namespace.fill(globals(), "migraphx")
