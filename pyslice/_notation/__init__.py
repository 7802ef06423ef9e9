"""Indexes, shapes and ops as text, both ways."""
