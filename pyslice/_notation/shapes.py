"""These names have moved. This file goes once nothing imports it."""

from pyslice._notation.writing import dim_label as dim_label
from pyslice._notation.writing import dim_text as dim_text
from pyslice._notation.writing import shape_text as shape_text
