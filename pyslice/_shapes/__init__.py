"""Lengths and bounds that are not fully known.

The core reasons about functions of one name. For several names it gives formulas, which become
terms here. Nothing is imported up front, so that each question loads only what it needs.
"""
