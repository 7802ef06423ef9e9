"""pyslice against the real frameworks. `python -m tests.differential` is the long run."""
