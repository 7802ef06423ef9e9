"""Small cases that test what an op's arguments mean: first systematic ones, then random ones."""

import functools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pyslice._arrays.kinds import DType
from pyslice._dialects import spelling_of
from pyslice._dialects.common import Sketch
from pyslice.testing._generating.admission import admit, conformed
from pyslice.testing._generating.drawing import Drawer, SeededSource, Source
from pyslice.testing._generating.ordering import distinct
from pyslice.testing._generating.sweeps import far_values, invalid_sketches, sweep
from pyslice.testing._limits import USUAL_SIZE, CaseLimits
from pyslice.testing._resolved import Constructor, ResolvedCase
from pyslice.testing._values import SMALL_SIZE

_PATIENCE = 2000  # After this many draws in a row give nothing new, no more cases are sought.
_BASES = 12  # The systematic invalid cases are made from about this many valid ones.


def small(limits: CaseLimits) -> CaseLimits:
    """Return the limits with a small `max_size`, since an argument means the same at any size."""
    most = SMALL_SIZE * math.prod(limits.multiple_of)
    size = min(limits.max_size, most, USUAL_SIZE)
    return replace(limits, max_size=size, thorough=False, is_size_given=False)


def systematic_arguments(
    constructor: Constructor, limits: CaseLimits, valid: bool
) -> list[ResolvedCase]:
    """Return the cases that depend on no seed, which are all valid or all invalid."""
    cases = _systematic(constructor, replace(small(limits), where=None), valid)
    return list(filter(limits.where, cases) if limits.where else cases)


def random_arguments(
    constructor: Constructor, limits: CaseLimits, seed: object, valid: bool
) -> Iterator[ResolvedCase]:
    """Yield distinct random cases without end, unless the limits leave too few."""
    source = SeededSource(f"{constructor.dialect}.{constructor.name} {seed} {valid}")
    drawer = Drawer(spelling_of(constructor), small(limits))
    return distinct(lambda: draw_case(constructor, drawer, source, valid), _PATIENCE)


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
def _systematic(
    constructor: Constructor, limits: CaseLimits, valid: bool
) -> tuple[ResolvedCase, ...]:
    found = [case for case in _swept(constructor, limits) if (case.error is None) == valid]
    if not valid:
        spelling, sound = spelling_of(constructor), _systematic(constructor, limits, True)
        bases = sound[:: max(len(sound) // _BASES, 1)]
        far = far_values(limits.index_bits)
        invalid = (each for case in bases for each in invalid_sketches(spelling, case.sketch, far))
        found = [*_admitted(constructor, dict.fromkeys(invalid), limits, valid=False), *found]
    return tuple(dict.fromkeys(found))
