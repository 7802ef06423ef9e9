# Written by `python -m tools`.
"""migraphx: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "migraphx")
