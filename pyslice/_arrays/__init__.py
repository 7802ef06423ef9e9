"""This package runs ops on everything that is not an exact ndarray.

The C binding handles only exact ndarrays. It hands every other array to `dispatch`, which is the
file to read first. That either finds an ndarray on the same memory and calls the binding again, or
uses the array's own indexing:

- `convert` turns any array-like into an ndarray, with `tensors`, `torch_tensors` and `frameworks`.
- `subclasses` serves masked arrays, matrices and the other subclasses of ndarray.
- `datasets` serves Zarr arrays and h5py datasets.
- `dask_slices` and `dask_gradients` build lazy Dask arrays.
- `destinations` and `values` prepare what is written to, and what is written.

The main types are `OpOrPlan`, which is what runs, and `Destination`, which is where it writes. The
binding also calls `arithmetic` and `overlap`, for the work on ndarrays that it leaves to NumPy.
"""
