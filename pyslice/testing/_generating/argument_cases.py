"""Small cases that test what an op's arguments mean: first systematic ones, then random ones."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pyslice._arrays.kinds import DType
from pyslice._dialects import spelling_of
from pyslice._dialects.common import Sketch
from pyslice.testing._generating.admission import admit, conformed
from pyslice.testing._generating.drawing import Drawer, SeededSource, Source
from pyslice.testing._generating.sweeps import far_values, invalid_sketches, sweep
from pyslice.testing._limits import USUAL_SIZE, CaseLimits
from pyslice.testing._resolved import Constructor, ResolvedCase
from pyslice.testing._values import SMALL_SIZE

_RANDOM_SHARE = 4  # At least one case in this many is random.
_PATIENCE = 2000  # After this many draws in a row give nothing new, no more cases are sought.
_BASES = 12  # The systematic invalid cases are made from about this many valid ones.


def small(limits: CaseLimits) -> CaseLimits:
    """Return the limits with a small `max_size`, since an argument means the same at any size."""
    most = SMALL_SIZE * math.prod(limits.multiple_of)
    size = min(limits.max_size, most, USUAL_SIZE)
    return replace(limits, max_size=size, thorough=False, is_size_given=False)


def argument_cases(
    constructor: Constructor, count: int, seed: object, limits: CaseLimits, valid: bool
) -> Iterator[ResolvedCase]:
    """Yield at most `count` distinct cases, which are all valid or all invalid."""
    limits = small(limits)
    fixed = systematic(constructor, replace(limits, where=None), valid)
    allowed = filter(limits.where, fixed) if limits.where else fixed
    seen = set()
    for case in itertools.islice(allowed, count - count // _RANDOM_SHARE):
        seen.add(case.digest)
        yield case
    source = SeededSource(f"{constructor.dialect}.{constructor.name} {seed} {valid}")
    drawer = Drawer(spelling_of(constructor), limits)
    misses = 0
    while len(seen) < count and misses < _PATIENCE:
        drawn = draw_case(constructor, drawer, source, valid)
        misses += 1
        if drawn is not None and drawn.digest not in seen:
            seen.add(drawn.digest)
            misses = 0
            yield drawn


def draw_case(
    constructor: Constructor,
    drawer: Drawer,
    source: Source,
    valid: bool,
    dtype: DType | None = None,
) -> ResolvedCase | None:
    """Make one attempt at a random case. Return None if the limits or the oracle reject it."""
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
    limits: CaseLimits,
    valid: bool,
    dtype: DType | None = None,
) -> Iterator[ResolvedCase]:
    for sketch in sketches:
        case = admit(constructor, sketch, limits, dtype)
        if case is not None and (case.error is None) == valid:
            yield case


@functools.lru_cache(maxsize=4)
def _swept(constructor: Constructor, limits: CaseLimits) -> list[ResolvedCase]:
    spelling = spelling_of(constructor)
    swept = (conformed(spelling, sketch, limits) for sketch in sweep(spelling, limits))
    sketches = dict.fromkeys(map(spelling.tidy, swept))
    return [case for sketch in sketches if (case := admit(constructor, sketch, limits))]


@functools.lru_cache(maxsize=32)
def systematic(
    constructor: Constructor, limits: CaseLimits, valid: bool
) -> tuple[ResolvedCase, ...]:
    """Return the cases that depend on no seed.

    Those that reach a new edge class come first, so that even a short run has every class.
    """
    found = [case for case in _swept(constructor, limits) if (case.error is None) == valid]
    if not valid:
        spelling, sound = spelling_of(constructor), systematic(constructor, limits, True)
        bases = sound[:: max(len(sound) // _BASES, 1)]
        far = far_values(limits.index_bits)
        invalid = (each for case in bases for each in invalid_sketches(spelling, case.sketch, far))
        found = [*_admitted(constructor, dict.fromkeys(invalid), limits, valid=False), *found]
    reached: set[object] = set()
    leading, others = list[ResolvedCase](), list[ResolvedCase]()
    for case in dict.fromkeys(found):
        classes = {*case.argument_edges, case.dtype, case.layout}
        if classes <= reached:
            others.append(case)
        else:
            leading.append(case)
        reached |= classes
    # The others are sorted by hash, so that cutting the list short thins every sweep alike.
    return (*leading, *sorted(others, key=hash))
