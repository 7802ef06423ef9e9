# Written by `python -m tools`.
"""openvino: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "openvino")
