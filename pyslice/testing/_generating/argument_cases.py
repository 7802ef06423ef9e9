"""Small cases for what an op's arguments mean: systematic ones, then random ones.

Version 1 of the vectors is these cases, so what is drawn under its limits may not change.
"""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pyslice._dialects.common import Sketch
from pyslice.testing._admission import admit
from pyslice.testing._case import Case, Constructor, read_constructor
from pyslice.testing._generating.bounds import far_values
from pyslice.testing._generating.conforming import conformed
from pyslice.testing._generating.drawing import Drawer, SeededSource, Source
from pyslice.testing._generating.invalid_cases import invalid_sketches
from pyslice.testing._generating.sweeps import sweep
from pyslice.testing._limits import USUAL_SIZE, Limits
from pyslice.testing._values import SMALL_SIZE, DType

_RANDOM_SHARE = 4  # at least one in this many
_PATIENCE = 2000  # draws in a row that give nothing new, before the cases count as exhausted
_BASES = 12  # valid cases from which the systematic invalid ones are made


def small(limits: Limits) -> Limits:
    """What an argument means does not depend on the size."""
    most = SMALL_SIZE * math.prod(limits.multiple_of)
    size = min(limits.max_size, most, USUAL_SIZE)
    return replace(limits, max_size=size, thorough=False, is_size_given=False)


def argument_cases(
    constructor: Constructor, count: int, seed: object, limits: Limits, valid: bool
) -> Iterator[Case]:
    """At most `count` distinct cases."""
    limits = small(limits)
    fixed = systematic(constructor, replace(limits, where=None), valid)
    allowed = filter(limits.where, fixed) if limits.where else fixed
    seen = set()
    for case in itertools.islice(allowed, count - count // _RANDOM_SHARE):
        seen.add(case._hash)
        yield case
    source = SeededSource(f"{constructor.dialect}.{constructor.name} {seed} {valid}")
    drawer = Drawer(read_constructor(constructor), limits)
    misses = 0
    while len(seen) < count and misses < _PATIENCE:
        drawn = draw_case(constructor, drawer, source, valid)
        misses += 1
        if drawn is not None and drawn._hash not in seen:
            seen.add(drawn._hash)
            misses = 0
            yield drawn


def draw_case(
    constructor: Constructor,
    drawer: Drawer,
    source: Source,
    valid: bool,
    dtype: DType | None = None,
) -> Case | None:
    """One attempt at a random case."""
    sketch = conformed(drawer.spelling, drawer.sketch(source), drawer.limits)
    sketches = [sketch]
    if not valid:
        invalid = list(invalid_sketches(drawer.spelling, drawer.spelling.tidy(sketch), drawer.far))
        first = source.integer(0, len(invalid) - 1)
        sketches = invalid[first:] + invalid[:first]
    return next(_admitted(constructor, sketches, drawer.limits, valid, dtype), None)


def _admitted(
    constructor: Constructor,
    sketches: Iterable[Sketch],
    limits: Limits,
    valid: bool,
    dtype: DType | None = None,
) -> Iterator[Case]:
    for sketch in sketches:
        case = admit(constructor, sketch, limits, dtype)
        if case is not None and (case.error is None) == valid:
            yield case


@functools.lru_cache(maxsize=4)
def _swept(constructor: Constructor, limits: Limits) -> list[Case]:
    spelling = read_constructor(constructor)
    swept = (conformed(spelling, sketch, limits) for sketch in sweep(spelling, limits))
    sketches = dict.fromkeys(map(spelling.tidy, swept))
    return [case for sketch in sketches if (case := admit(constructor, sketch, limits))]


@functools.lru_cache(maxsize=32)
def systematic(constructor: Constructor, limits: Limits, valid: bool) -> tuple[Case, ...]:
    """Those that reach a new edge class come first, so that a short run has every class."""
    found = [case for case in _swept(constructor, limits) if (case.error is None) == valid]
    if not valid:
        spelling, sound = read_constructor(constructor), systematic(constructor, limits, True)
        bases = sound[:: max(len(sound) // _BASES, 1)]
        far = far_values(limits.index_bits)
        invalid = (each for case in bases for each in invalid_sketches(spelling, case._sketch, far))
        found[:0] = _admitted(constructor, dict.fromkeys(invalid), limits, False)
    reached: set[object] = set()
    leading, others = list[Case](), list[Case]()
    for case in dict.fromkeys(found):
        classes = {*case._argument_edges, case.dtype, case.layout}
        (others if classes <= reached else leading).append(case)
        reached |= classes
    # By hash, so that cutting the list short thins every sweep alike.
    return (*leading, *sorted(others, key=hash))
