"""Tuned kernels with defects that small tests miss, written without sight of ps.testing's cases.

library = build(folder)
kernel = DEFECTS["tile_corner"].make(library)
"""

from .library import build, is_supported
from .registry import DEFECTS, TWINS

__all__ = ["DEFECTS", "TWINS", "build", "is_supported"]
