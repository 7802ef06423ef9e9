# Written by `python -m tools`.
"""Slices and splits as JAX means them."""

from pyslice import _namespace

_namespace.fill(globals(), "jax")
