"""Lengths and bounds that are not fully known, and the questions that can be asked about them.

Read `dims.py` first, for `Dim`, and then `questions.py`, which answers `op.shape`, `op.requires`
and `ps.equivalent`. It picks one of two engines for each axis:

- The C core (`by_core.py`) takes a length as `Staged`, a function of one name.
- Terms (`by_terms.py`) take any expression. There a shape is a `Scope`, and a result a `View`.

Nothing is imported here, so that each caller loads only what it needs.
"""
