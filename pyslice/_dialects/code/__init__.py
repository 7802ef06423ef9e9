"""These paths are kept until their importers use `pyslice._dialects` itself."""

from pyslice._dialects import program_of as program_of

DIALECTS = ("numpy", "tf", "torch", "jax", "paddle")
