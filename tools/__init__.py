"""Generators of the files that follow from the core's tables."""
