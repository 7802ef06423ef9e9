# Written by `python -m tools`.
"""jax: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "jax")
