# Written by `python -m tools`.
"""Slices and splits as JAX means them: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "jax")
