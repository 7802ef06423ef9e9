"""Integers that depend on names, and conditions on them. Nothing here knows what a slice is."""
