# Written by `python -m tools`.
"""The slices and splits of the tflite dialect."""

from pyslice import _namespace

_namespace.fill(globals(), "tflite")
