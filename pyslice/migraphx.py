# Written by `python -m tools`.
"""Slices and splits as MIGraphX means them."""

from pyslice import _namespace

_namespace.fill(globals(), "migraphx")
