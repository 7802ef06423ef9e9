"""This package reads and writes the text of bounds, indexes, shapes and ops.

Start with `reading.py`, the one reader. It rests on `pasted.py`, which undoes what a web page or a
chat did to a text, and on `syntax.py`, whose `Syntax` is the tree that Python's `ast` finds.
`reading_ops.py` adds whole ops and shapes, and `reading_conditions.py` conditions. `arguments.py`
makes an op whose arguments hold text or dims.

`writing.py` goes the other way. `numpy_text.py` writes any op as a NumPy expression, from the steps
that `tracing.py` finds. `words.py` and `markup.py` have the small parts of messages and of HTML
displays.
"""
