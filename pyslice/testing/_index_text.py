"""Pickles name this module, so it stays."""

from pyslice._notation.index import parse_index as parse_index
