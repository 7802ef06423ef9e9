"""Putting together the list of cases for a run.

A run has one or more rounds. Each round has cases about arguments, systematic moves and random
moves. After the rounds come the huge cases, and last of all the invalid ones.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pyslice.testing._generating.argument_cases import argument_cases, small, systematic
from pyslice.testing._generating.move_cases import (
    huge_moves,
    move_classes,
    random_moves,
    systematic_moves,
)
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._limits import DEFAULT_DTYPES, CaseLimits, read_integer
from pyslice.testing._resolved import Constructor, ResolvedCase, name_of

# Each round of a whole run has this many cases about arguments, and this many random moves.
_ARGUMENT_CASES = 1000
_RANDOM_MOVES = 100
_INVALID_SHARE = 5  # If refusals are checked, one case in this many is invalid.
_MOVE_SHARE = 4  # In a short run, one case in this many is a move.
_MOST_REMEMBERED = 4000


def draw_all(
    constructor: Constructor, count: int | None, seed: int, refusals: bool, limits: CaseLimits
) -> Iterable[ResolvedCase]:
    """Return what `stream` does, but remember a few runs, since a suite may try many kernels."""
    is_short = count is None or (type(count) is int and count <= _MOST_REMEMBERED)
    if is_short and type(seed) is int and limits.where is None:
        return _remembered(constructor, count, seed, refusals, limits)
    return stream(constructor, count, seed, refusals, limits)


@functools.lru_cache(maxsize=4)
def _remembered(
    constructor: Constructor, count: int | None, seed: int, refusals: bool, limits: CaseLimits
) -> tuple[ResolvedCase, ...]:
    return tuple(stream(constructor, count, seed, refusals, limits))


def stream(
    constructor: Constructor, count: int | None, seed: int, refusals: bool, limits: CaseLimits
) -> Iterator[ResolvedCase]:
    """Return at most `count` distinct cases, or by default a whole run.

    The cases are drawn as they are needed, but bad arguments raise at once.
    """
    total = _ARGUMENT_CASES if count is None else read_integer("cases", count, 1)
    seed = read_integer("seed", seed)
    invalid = max(total // _INVALID_SHARE, 1) if refusals and total > 1 else 0
    draw = _whole_run if count is None else _counted_run
    valid = draw(constructor, total - invalid, seed, limits)
    first = next(valid, None)
    if first is None:
        raise ValueError(f"{name_of(constructor)} has no valid case within {limits}")
    if not invalid:
        return itertools.chain([first], valid)
    refused = argument_cases(constructor, invalid, seed, _rounds(limits)[0], valid=False)
    return itertools.chain([first], valid, refused)


def _rounds(limits: CaseLimits) -> list[CaseLimits]:
    """Return the limits of each round.

    More dtypes and more layouts each get a round of their own, so that asking for them does not
    thin out the cases of a plainer run.
    """
    plain = limits.layouts[:1] if CONTIGUOUS in limits.layouts else limits.layouts
    rounds = [replace(limits, layouts=plain)]
    if limits.thorough:
        has_usual = set(DEFAULT_DTYPES) <= set(limits.dtypes)
        rounds.insert(0, replace(rounds[0], dtypes=DEFAULT_DTYPES if has_usual else limits.dtypes))
    if others := limits.layouts[len(plain) :]:
        rounds.append(replace(limits, layouts=others))
    return rounds


def _fresh(
    cases: Iterable[ResolvedCase], seen: set[ResolvedCase], most: int | None = None
) -> Iterator[ResolvedCase]:
    """Yield up to `most` of the cases that are not in `seen`, and add them to it."""
    for case in itertools.islice((case for case in cases if case not in seen), most):
        seen.add(case)
        yield case


def _whole_run(
    constructor: Constructor, count: int, seed: int, limits: CaseLimits
) -> Iterator[ResolvedCase]:
    seen = set[ResolvedCase]()
    for number, within in enumerate(_rounds(limits)):
        own = (seed, number)
        yield from _fresh(argument_cases(constructor, count, own, within, True), seen)
        yield from _fresh(systematic_moves(constructor, within, number), seen)
        yield from _fresh(random_moves(constructor, within, own), seen, _RANDOM_MOVES)
    yield from _fresh(huge_moves(constructor, limits), seen)


def _counted_run(
    constructor: Constructor, count: int, seed: int, limits: CaseLimits
) -> Iterator[ResolvedCase]:
    """Yield `count` cases in all, shared evenly among the rounds."""
    seen, rounds = set[ResolvedCase](), _rounds(limits)
    huge = list(itertools.islice(huge_moves(constructor, limits), count // (2 * _MOVE_SHARE)))
    count -= len(huge)
    for number, within in enumerate(rounds):
        own, share = (seed, number), (count - len(seen)) // (len(rounds) - number)
        end = len(seen) + share
        # A long run has all the moves that a whole one does, and more of both kinds after that.
        arguments = min(share - share // _MOVE_SHARE, max(_ARGUMENT_CASES, share // _MOVE_SHARE))
        yield from _fresh(argument_cases(constructor, arguments, own, within, True), seen)
        yield from _fresh(systematic_moves(constructor, within, number), seen, end - len(seen))
        yield from _fresh(random_moves(constructor, within, own), seen, end - len(seen))
        rest = argument_cases(constructor, end, own, within, True)
        yield from _fresh(rest, seen, end - len(seen))
    yield from _fresh(huge, seen)


@functools.cache
def edge_classes(constructor: Constructor, valid: bool) -> frozenset[str]:
    """Return every class that the op's valid, or invalid, cases have under the default limits."""
    cases = systematic(constructor, small(CaseLimits()), valid)
    classes = frozenset().union(*(case.argument_edges for case in cases))
    return classes | move_classes(constructor) if valid else classes
