# Written by `python -m tools`.
"""The slices and splits of the jax dialect."""

from pyslice import _namespace

_namespace.fill(globals(), "jax")
