"""Pickles name this module, so it stays."""

from pyslice._shapes.stored import restore_dim

_restore = restore_dim
