"""Lengths that are not fully known.

The core reasons about functions of one name, and a `Dim` holds one. Lengths in several names are
the polynomials here. Nothing is imported up front, so that each question loads only what it needs.
"""
