from pyslice._shapes.by_core import covering_result as covering_result
from pyslice._shapes.dims import Dims as Dims
