# Written by `python -m tools`.
"""Slices and splits as LiteRT (TensorFlow Lite) means them: slices and splits."""

from pyslice import _namespace

_namespace.fill(globals(), "tflite")
