# Written by `python -m tools`.
"""The slices and splits of the tf dialect."""

from pyslice import _namespace

_namespace.fill(globals(), "tf", from_node="pyslice._graphs.tf_read")
