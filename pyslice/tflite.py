# Written by `python -m tools`.
"""tflite: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "tflite")
