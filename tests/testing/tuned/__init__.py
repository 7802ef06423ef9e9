"""Tuned kernels with faults that small tests miss, written without sight of ps.testing's cases.

library = build(folder)
kernel = FAULTS["tile_corner"].make(library)
"""

from .library import build, is_supported
from .registry import FAULTS, TWINS

__all__ = ["FAULTS", "TWINS", "build", "is_supported"]
