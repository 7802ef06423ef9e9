"""Pickles name this module, so it stays."""

from pyslice._shapes.dims import _restore as _restore
