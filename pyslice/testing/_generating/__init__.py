"""Drawing the cases of a run.

Read `stream.py` first, which puts a run together from two kinds of case. Both are drawn as a
`Sketch`, which each op spells in its own arguments, and `admission.py` keeps those that are within
the limits. `ordering.py` puts first those that a short run needs.

- Cases about arguments (`argument_cases.py`) are small. They come from systematic sweeps
  (`sweeps.py`) and from a random `Drawer` (`drawing.py`).
- Cases about moving data (`move_cases.py`) aim at the paths of a tuned kernel. Each comes from a
  `Pattern` of `AxisSpan`s (`spans.py`), which is the same for every op. `tuned.py` has families of
  small patterns, `idioms.py` those of real models, and `large.py` the large ones. `respelling.py`
  writes half of them with open and negative bounds.
"""
