"""The list of cases for an op: systematic ones, then random ones."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from pyslice._dialects.common import Sketch
from pyslice.testing._case import Case, Constructor, admit, read_constructor
from pyslice.testing._generating.bounds import far_values
from pyslice.testing._generating.drawing import Drawer, SeededSource, Source
from pyslice.testing._generating.invalid_cases import invalid_sketches
from pyslice.testing._generating.sweeps import sweep
from pyslice.testing._limits import Limits, read_flag, read_integer
from pyslice.testing._values import DType

_INVALID_SHARE = 5  # one case in this many, where refusals are checked
_RANDOM_SHARE = 4  # at least one in this many
_PATIENCE = 2000  # draws in a row that give nothing new, before the cases count as exhausted
_MOST_REMEMBERED = 2000
_BASES = 12  # valid cases from which the systematic invalid ones are made


def draw_all(
    constructor: Constructor, count: int, seed: int, refusals: bool, limits: Limits
) -> Iterable[Case]:
    """Like `stream`, but remembers a few short runs: a suite often tries many kernels on one op."""
    read_constructor(constructor)
    is_plain = (type(count), type(seed), type(refusals)) == (int, int, bool)
    if is_plain and count <= _MOST_REMEMBERED and limits.where is None:
        return _remembered(constructor, count, seed, refusals, limits)
    return stream(constructor, count, seed, refusals, limits)


@functools.lru_cache(maxsize=4)
def _remembered(*arguments: Any) -> tuple[Case, ...]:
    return tuple(stream(*arguments))


def stream(
    constructor: Constructor, count: int, seed: int, refusals: bool, limits: Limits
) -> Iterator[Case]:
    """At most `count` distinct cases, drawn as they are needed. Bad arguments raise at once."""
    read_constructor(constructor)
    count, seed = read_integer("cases", count, 1), read_integer("seed", seed)
    wanted = max(count // _INVALID_SHARE, count > 1) if read_flag("refusals", refusals) else 0
    valid = _cases(constructor, count - wanted, seed, limits, True)
    first = next(valid, None)
    if first is None:
        raise ValueError(
            f"{constructor.dialect}.{constructor.name} has no valid case within {limits}"
        )
    invalid = _cases(constructor, wanted, seed, limits, False) if wanted else ()
    return itertools.chain([first], valid, invalid)


def _cases(
    constructor: Constructor, count: int, seed: int, limits: Limits, valid: bool
) -> Iterator[Case]:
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
    sketch = drawer.sketch(source)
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
    sketches = dict.fromkeys(map(spelling.tidy, sweep(spelling, limits)))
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
        classes = {*case.edges, case.dtype}
        (others if classes <= reached else leading).append(case)
        reached |= classes
    # By hash, so that cutting the list short thins every sweep alike.
    return (*leading, *sorted(others, key=hash))


@functools.cache
def edge_classes(constructor: Constructor, valid: bool) -> frozenset[str]:
    """Every class that the op has, whatever the limits."""
    return frozenset().union(*(case.edges for case in systematic(constructor, Limits(), valid)))
