# Written by `python -m tools`.
"""Slices and splits as OpenVINO means them."""

from pyslice import _namespace

_namespace.fill(globals(), "openvino")
