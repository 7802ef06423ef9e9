"""Putting together the list of cases for a run.

A run begins with a few cases that cover every edge class. After those, all the kinds of case are
mixed evenly. So a run may stop anywhere, and a run of `cases=n` is the beginning of a longer one.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pyslice.testing._generating.argument_cases import random_arguments, systematic_arguments
from pyslice.testing._generating.move_cases import huge_moves, random_moves, systematic_moves
from pyslice.testing._generating.ordering import Series, interleaved, leading
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._limits import DEFAULT_DTYPES, CaseLimits, read_integer
from pyslice.testing._resolved import Constructor, ResolvedCase, name_of

# Each round of a whole run has at least this many cases about arguments, and this many random ones.
_ARGUMENT_CASES = 1000
_RANDOM_ARGUMENTS = 250
_RANDOM_MOVES = 100
_INVALID_CASES = 200
_INVALID_SHARE = 5  # If refusals are checked, one case in this many is invalid while they last.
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
    count = None if count is None else read_integer("cases", count, 1)
    seed = read_integer("seed", seed)
    valid = _unique(_valid(constructor, seed, limits, is_endless=count is not None))
    first = next(valid, None)
    if first is None:
        raise ValueError(f"{name_of(constructor)} has no valid case within {limits}")
    cases: Iterator[ResolvedCase] = itertools.chain([first], valid)
    if refusals and count != 1:
        most = _INVALID_CASES if count is None else max(count // _INVALID_SHARE, 1)
        invalid = itertools.islice(_unique(_invalid(constructor, seed, _rounds(limits)[0])), most)
        between = min(_INVALID_SHARE, count or _INVALID_SHARE) - 1
        cases = interleaved((between, cases), (1, invalid))
    return itertools.islice(cases, count)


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


def _unique(series: Iterable[Series]) -> Iterator[ResolvedCase]:
    seen = set[ResolvedCase]()
    for case in itertools.chain.from_iterable(series):
        if case not in seen:
            seen.add(case)
            yield case


def _alone(cases: Iterable[ResolvedCase], most: int | None = None) -> Iterator[Series]:
    return ((case,) for case in itertools.islice(cases, most))


def _kept(series: Iterable[Series], limits: CaseLimits) -> Iterator[Series]:
    """Yield each series without the cases that `where` leaves out."""
    return filter(None, (tuple(filter(limits.where, each)) for each in series))


def _valid(
    constructor: Constructor, seed: int, limits: CaseLimits, is_endless: bool
) -> Iterator[Series]:
    """Yield a whole run, in which some cases come twice. If it is endless, random cases follow."""
    huge = list(_alone(huge_moves(constructor, limits)))
    candidates = list(huge)
    parts: list[tuple[int, Iterable[Series]]] = [(1, huge)]
    further = list[tuple[int, Iterable[Series]]]()
    for number, within in enumerate(_rounds(limits)):
        swept = systematic_arguments(constructor, within, valid=True)
        moves = systematic_moves(constructor, within, number)
        drawn = random_arguments(constructor, within, (seed, number), valid=True)
        drawn_moves = random_moves(constructor, within, (seed, number))
        heads = moves if within.where else moves.heads()  # `where` may leave none of the heads.
        candidates += (*_alone(swept), *_kept(heads, within))
        parts += [
            (6, _alone(sorted(swept, key=hash))),
            (3, _alone(drawn, max(_ARGUMENT_CASES - len(swept), _RANDOM_ARGUMENTS))),
            (10, _kept(moves, within)),
            (1, _alone(drawn_moves, _RANDOM_MOVES)),
        ]
        further += [(1, _alone(drawn)), (3, _alone(drawn_moves))]
    yield from leading(candidates)
    yield from interleaved(*parts)
    if is_endless:
        yield from interleaved(*further)


def _invalid(constructor: Constructor, seed: int, limits: CaseLimits) -> Iterator[Series]:
    swept = systematic_arguments(constructor, limits, valid=False)
    drawn = random_arguments(constructor, limits, seed, valid=False)
    yield from leading(list(_alone(swept)))
    yield from interleaved((3, _alone(sorted(swept, key=hash))), (1, _alone(drawn)))


@functools.cache
def edge_classes(constructor: Constructor, valid: bool) -> frozenset[str]:
    """Return every class that the op's valid, or invalid, cases have under the default limits."""
    cases = systematic_arguments(constructor, CaseLimits(), valid)
    if valid:
        cases += itertools.chain(*systematic_moves(constructor, CaseLimits(), 0).heads())
    return frozenset().union(*(case.edges for case in cases))
