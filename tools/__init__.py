"""Generators of the files that follow from the core's tables; `python -m tools` runs them."""
