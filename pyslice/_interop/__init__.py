"""Pickled Dask arrays name these modules, so they stay."""
