from pyslice._arrays.dask_grad import _block as _block
