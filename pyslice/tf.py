# Written by `python -m tools`.
"""tf: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "tf", from_node="pyslice._graphs.tf_read")
