"""Pickles name this module, so it stays."""

from pyslice._shapes.reasoning import Verdict as Verdict
from pyslice._shapes.reasoning import equivalent as equivalent
