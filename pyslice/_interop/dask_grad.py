from pyslice._arrays.dask_gradients import gradient_block

_block = gradient_block
