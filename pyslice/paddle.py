# Written by `python -m tools`.
"""Slices and splits as PaddlePaddle means them."""

from pyslice import _namespace

_namespace.fill(globals(), "paddle")
