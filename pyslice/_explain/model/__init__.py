"""The facts that an explanation shows, before they are put into words or pictures.

An `Analysis` is an op or a chain on a shape, with one step for each op that is worth showing. A
step is a `SliceStep` or a `SplitStep`, and adds to a trace from `pyslice._notation.tracing` what
only a display needs. `agreement` sorts all frameworks' readings of an op into groups.

Read `analysis.py` first.
"""
