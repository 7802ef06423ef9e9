# Written by `python -m tools`.
"""Slices and splits as LiteRT (TensorFlow Lite) means them."""

from pyslice import _namespace

_namespace.fill(globals(), "tflite")
