"""Integers that depend on names, such as `max(seq - 5, 0)`. This package knows nothing of slices.

Read `algebra.py` first. It defines `Term` and `Condition`, and their constructors keep both in a
normal form. The other files do one thing each with them:

- `rewriting.py` puts values in the place of names.
- `shortening.py` finds a short form, with `cells.py` and `lattice.py`. It may miss one, but is
  never wrong.
- `periodic.py` writes a condition on one name as a range and a remainder.
- `printing.py` writes them as Python.
- `work.py` limits the work that one question may take.
- `solver.py` asks Z3 whether a condition can hold.
"""
