from pyslice._arrays.dask_blocks import scalar_block

_boxed = scalar_block
