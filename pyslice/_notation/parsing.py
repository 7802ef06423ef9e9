"""These names have moved. This file goes once nothing imports it."""

from pyslice._notation.reading_ops import parse_op as parse_op
from pyslice._notation.reading_ops import parse_shape as parse_shape
