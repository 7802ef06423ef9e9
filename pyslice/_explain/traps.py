"""Pickles name this module, so it stays."""

from pyslice._explain.warnings.common import Trap as Trap
