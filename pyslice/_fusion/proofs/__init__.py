"""This package answers questions about functions that only move data, for every length at once.

Each element of such a function's result is an element of an input or a fill value. So the function
is a map of indices, and two functions are the same if their refusals, shapes and maps are.

- `maps` has the primitives on lengths that are terms. Read it first.
- `elements` follows an index back through them, to the element that it holds.
- `comparing` decides whether two maps differ. On numbers it needs only `boxes`. On names it uses
  `facts` and `simplifying`, and `searching` asks the solver what is left.
- `stand_in` records a user's function as maps. `functions` and `requirements` answer questions
  about one. `pairs` compares two, and `confirming` runs them where they are said to differ.
"""
