"""Lengths that are not fully known: dims, expressions in them, and reasoning about them."""
