"""Turning a run's failures into a report: the smallest case, its likely cause, and a reproducer.

Read `grouping.py` first. Its `Sorter` divides the failures into `Defect`s. For each it has a
`Shrinker` (`shrink.py`) find the smallest case, and `causes.py` name a `Cause`. `findings.py` holds
the result, a `Diagnosis` for each defect among the run's `Findings`, and `rendering.py` prints it.
`history.py` finds the earlier calls that a failure needs, and `reproducing.py` the code to print.

All of this is inference. Whether a run passes never depends on it.
"""
