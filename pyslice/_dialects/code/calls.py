"""These paths are kept until their importers use `pyslice._dialects.common.calls`."""

from pyslice._dialects.common.calls import SUBSCRIPT as SUBSCRIPT
from pyslice._dialects.common.calls import Call as Call
from pyslice._dialects.common.calls import short_slice

range_of = short_slice
