"""Kernels in NumPy that work as GPU, mobile and runtime kernels do, and fail as they do."""
