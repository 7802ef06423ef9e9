from pyslice._arrays.dask_graph import _as_array

_boxed = _as_array
