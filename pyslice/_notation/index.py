"""These names have moved. This file goes once nothing imports it."""

from pyslice._notation.reading import parse_index as parse_index
from pyslice._notation.writing import index_of_axes as index_of_axes
from pyslice._notation.writing import index_text as index_text
from pyslice._notation.writing import subscript as subscript
from pyslice._notation.writing import subscripts as subscripts
