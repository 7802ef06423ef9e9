"""The list of cases for an op."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from pyslice.testing._case import Case, Constructor, read_constructor
from pyslice.testing._generating.argument_cases import argument_cases, small, systematic
from pyslice.testing._generating.move_cases import (
    huge_moves,
    move_classes,
    random_moves,
    systematic_moves,
)
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._limits import DEFAULT_DTYPES, Limits, read_flag, read_integer

_ARGUMENT_CASES = 1000  # in a whole run, and the next two also
_RANDOM_MOVES = 100
_INVALID_SHARE = 5  # one case in this many, where refusals are checked
_MOVE_SHARE = 4  # in a short run
_MOST_REMEMBERED = 4000


def draw_all(
    constructor: Constructor, count: int | None, seed: int, refusals: bool, limits: Limits
) -> Iterable[Case]:
    """Like `stream`, but remembers a few runs: a suite often tries many kernels on one op."""
    read_constructor(constructor)
    is_short = count is None or (type(count) is int and count <= _MOST_REMEMBERED)
    if is_short and type(seed) is int and limits.where is None:
        return _remembered(constructor, count, seed, refusals, limits)
    return stream(constructor, count, seed, refusals, limits)


@functools.lru_cache(maxsize=4)
def _remembered(*arguments: Any) -> tuple[Case, ...]:
    return tuple(stream(*arguments))


def released(
    constructor: Constructor, count: int, seed: int, refusals: bool, limits: Limits
) -> Iterator[Case]:
    """The small cases alone, which version 1 of the vectors holds."""
    count, seed = _read(constructor, count, seed)
    wanted = _count_invalid(count, refusals)
    valid = argument_cases(constructor, count - wanted, seed, limits, True)
    return _then_invalid(valid, constructor, wanted, seed, limits)


def stream(
    constructor: Constructor, count: int | None, seed: int, refusals: bool, limits: Limits
) -> Iterator[Case]:
    """At most `count` distinct cases, drawn as they are needed. Bad arguments raise at once."""
    total, seed = _read(constructor, _ARGUMENT_CASES if count is None else count, seed)
    wanted = _count_invalid(total, refusals)
    choose = _whole_run if count is None else _counted_run
    valid = choose(constructor, total - wanted, seed, limits)
    return _then_invalid(valid, constructor, wanted, seed, _rounds(limits)[0])


def _read(constructor: Constructor, count: int, seed: int) -> tuple[int, int]:
    read_constructor(constructor)
    return read_integer("cases", count, 1), read_integer("seed", seed)


def _count_invalid(count: int, refusals: bool) -> int:
    return max(count // _INVALID_SHARE, count > 1) if read_flag("refusals", refusals) else 0


def _then_invalid(
    valid: Iterator[Case], constructor: Constructor, count: int, seed: int, limits: Limits
) -> Iterator[Case]:
    first = next(valid, None)
    if first is None:
        raise ValueError(
            f"{constructor.dialect}.{constructor.name} has no valid case within {limits}"
        )
    invalid = argument_cases(constructor, count, seed, limits, False) if count else ()
    return itertools.chain([first], valid, invalid)


def _rounds(limits: Limits) -> list[Limits]:
    """Asking for more must not thin out what a plainer run has, so each gets a round of its own."""
    plain = limits.layouts[:1] if CONTIGUOUS in limits.layouts else limits.layouts
    rounds = [replace(limits, layouts=plain)]
    if limits.thorough:
        has_usual = set(DEFAULT_DTYPES) <= set(limits.dtypes)
        rounds.insert(0, replace(rounds[0], dtypes=DEFAULT_DTYPES if has_usual else limits.dtypes))
    if others := limits.layouts[len(plain) :]:
        rounds.append(replace(limits, layouts=others))
    return rounds


def _fresh(cases: Iterable[Case], seen: set[Case], most: int | None = None) -> Iterator[Case]:
    for case in itertools.islice((case for case in cases if case not in seen), most):
        seen.add(case)
        yield case


def _seed_of(seed: int, number: int) -> object:
    return (seed, number) if number else seed


def _whole_run(constructor: Constructor, count: int, seed: int, limits: Limits) -> Iterator[Case]:
    seen = set[Case]()
    for number, within in enumerate(_rounds(limits)):
        own = _seed_of(seed, number)
        yield from _fresh(argument_cases(constructor, count, own, within, True), seen)
        yield from _fresh(systematic_moves(constructor, within, number), seen)
        yield from _fresh(random_moves(constructor, within, own), seen, _RANDOM_MOVES)
    yield from _fresh(huge_moves(constructor, limits), seen)


def _counted_run(constructor: Constructor, count: int, seed: int, limits: Limits) -> Iterator[Case]:
    seen, rounds = set[Case](), _rounds(limits)
    huge = list(itertools.islice(huge_moves(constructor, limits), count // (2 * _MOVE_SHARE)))
    count -= len(huge)
    for number, within in enumerate(rounds):
        own, share = _seed_of(seed, number), (count - len(seen)) // (len(rounds) - number)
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
    """Every class that the op has under the default limits."""
    cases = systematic(constructor, small(Limits()), valid)
    classes = frozenset().union(*(case._argument_edges for case in cases))
    return classes | move_classes(constructor) if valid else classes
