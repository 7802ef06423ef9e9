"""Cases for how a kernel moves its data: systematic ones, then random ones."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pyslice._enums import OpKind
from pyslice.testing._admission import admit
from pyslice.testing._case import READ_ONLY, Case, Constructor, read_constructor
from pyslice.testing._generating import large, repeats, tuned
from pyslice.testing._generating.drawing import SeededSource, Source
from pyslice.testing._generating.spans import Pattern, sketches_of
from pyslice.testing._limits import USUAL_SIZE, Limits
from pyslice.testing._values import DType

Run = tuple[Case, ...]  # cases that must follow each other

_HEAD = 32  # of each family: enough to reach every edge class
_RESHAPE_SHARE = 8  # an op that only reshapes has few paths, and gets one in this many of the rest
_PATIENCE = 200


def pattern_case(
    constructor: Constructor,
    limits: Limits,
    pattern: Pattern,
    dtype: DType,
    notes: tuple[str, ...] = (),
) -> Case | None:
    for sketch in sketches_of(read_constructor(constructor), limits, pattern):
        case = admit(constructor, sketch, limits, dtype, notes=notes)
        if case is not None and case.error is None:
            return case
    return None


def _families(constructor: Constructor, limits: Limits, salt: int) -> Iterator[Iterator[Run]]:
    def runs(drawn: Iterable[tuple[Pattern, DType]]) -> Iterator[Run]:
        cases = (pattern_case(constructor, limits, *each) for each in drawn)
        return ((case,) for case in cases if case is not None)

    firsts = runs(zip(repeats.PATTERNS, itertools.cycle(limits.dtypes)))
    yield (repeats.repeats(first, limits) for (first,) in firsts)
    for number, family in enumerate(tuned.FAMILIES):
        yield runs(tuned.members(family, limits.dtypes, SeededSource(f"{salt} {number}")))
    yield runs(large.large(read_constructor(constructor), limits, SeededSource(f"{salt} large")))


def _classes(run: Run) -> frozenset[str]:
    return frozenset().union(*(case.edges - case._argument_edges for case in run))


class _Systematic:
    """Those that reach a new edge class come first, so that a short run has every class. The
    rest are made when a run first needs them."""

    def __init__(self, constructor: Constructor, limits: Limits, salt: int) -> None:
        self._arguments = constructor, limits, salt
        heads = (itertools.islice(family, _HEAD) for family in _families(*self._arguments))
        self._others = list(itertools.chain(*heads))
        # One case of each kind of repeat is enough to reach its class.
        brief = [tuple({c._notes: c for c in run[::-1]}.values()) for run in self._others]
        reached = {
            tuple(sorted(run, key=lambda case: len(case._notes))): _classes(run) for run in brief
        }
        self.classes = frozenset().union(*reached.values())
        self._leading, left = list[Run](), self.classes
        while left:
            self._leading.append(max(reached, key=lambda run: len(reached[run] & left)))
            left -= reached[self._leading[-1]]

    @functools.cached_property
    def _rest(self) -> list[Run]:
        tails = (itertools.islice(family, _HEAD, None) for family in _families(*self._arguments))
        # By hash, so that cutting the list short thins every family alike.
        rest = sorted(itertools.chain(self._others, *tails), key=lambda run: hash(run[0]))
        reshapes = read_constructor(self._arguments[0]).kind in (OpKind.SQUEEZE, OpKind.UNSQUEEZE)
        return rest[:: _RESHAPE_SHARE if reshapes else 1]

    def __iter__(self) -> Iterator[Case]:
        yield from itertools.chain(*self._leading)  # they come again among the rest
        yield from itertools.chain(*self._rest)


_systematic = functools.lru_cache(maxsize=4)(_Systematic)


def _usual(limits: Limits) -> Limits:
    size = min(limits.max_size, USUAL_SIZE)
    return replace(limits, max_size=size, where=None, thorough=False, is_size_given=False)


def systematic_moves(constructor: Constructor, limits: Limits, salt: int) -> Iterator[Case]:
    """They depend on no seed."""
    cases = iter(_systematic(constructor, _usual(limits), salt))
    return filter(limits.where, cases) if limits.where else cases


def random_moves(constructor: Constructor, limits: Limits, seed: object) -> Iterator[Case]:
    """Without end, unless the limits leave too few."""
    source, seen, misses = SeededSource(f"moves {seed}"), set[Case](), 0
    while misses < _PATIENCE:
        pattern = tuned.random_pattern(source)
        case = pattern_case(constructor, limits, pattern, source.choice(limits.dtypes))
        misses += 1
        if case is not None and case not in seen:
            seen.add(case)
            misses = 0
            yield case


def draw_move(
    constructor: Constructor, limits: Limits, source: Source, dtype: DType
) -> Case | None:
    """One attempt at a random case, of any size that the limits allow."""
    if limits.max_size > 2**13 and source.chance(33):
        pattern = large.random_large(read_constructor(constructor), limits, source)
    else:
        pattern = tuned.random_pattern(source)
    return pattern_case(constructor, limits, pattern, dtype)


def huge_moves(constructor: Constructor, limits: Limits) -> Iterator[Case]:
    """A sparse input costs nothing, but a result as large would. So that must be asked for."""
    limits = replace(limits, layouts=limits.layouts[:1])
    notes = () if limits.is_size_given else (READ_ONLY,)
    for pattern, dtype in large.huge(read_constructor(constructor), limits, SeededSource("huge")):
        case = pattern_case(constructor, limits, pattern, dtype, notes)
        if case is None or case._size <= USUAL_SIZE:
            continue
        written = sum(math.prod(plan.shape) for plan in case._plans)
        if limits.is_size_given or not case._is_sparse or written <= USUAL_SIZE:
            yield case


@functools.cache
def move_classes(constructor: Constructor) -> frozenset[str]:
    return _systematic(constructor, Limits(), 0).classes
