"""Pickles name this module, so it stays."""

from pyslice._explain.warnings import OpWarning

Trap = OpWarning
