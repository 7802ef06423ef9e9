"""Causes that the places of the wrong elements suggest: a tail, a corner, or a narrow offset."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyslice._arrays.kinds import Array
from pyslice._pyslice import Plan
from pyslice.testing._memory import POISON
from pyslice.testing._running.failure import FailedCall
from pyslice.testing._values import source_positions

TAIL, CORNER, NARROWED, LARGE = "tail", "corner", "narrowed", "large"

_BITS = (7, 8, 15, 16, 24, 31, 32)  # An integer, or a float32, overflows at these powers of two.
_VOTERS = 60  # About this many of a group's failures are examined.
_MAJORITY = 0.6
_LARGE = 1000  # If even the smallest case has this many elements, its size is what matters.
_LONGEST_TAIL = 512
_FEW = 64


class Wrong(NamedTuple):
    """Some of the wrong elements of one plan's result, including the first and the last."""

    plan: Plan
    positions: Array
    total: int
    item_size: int
    is_unwritten: bool

    @property
    def size(self) -> int:
        return math.prod(self.plan.shape)


def _wrong(failure: FailedCall) -> Wrong | None:
    case, found = failure.case, failure.evidence.mismatch
    if found is None or failure.kind != "values" or not case.plans:
        return None
    got = found.got
    is_unwritten = not got.dtype.hasobject and set(got.tobytes()) <= {0, POISON}
    if failure.aspect in ("result", "extreme values"):
        plan = case.plans[failure.evidence.piece]
        return Wrong(plan, found.positions, found.total, got.itemsize, is_unwritten)
    if found.shape != case.shape or case.is_sparse:
        return None
    # A gradient or an update has the input's shape, so its wrong places are sliced like the input.
    is_wrong = np.zeros(case.size, bool)
    is_wrong[found.positions] = True
    for plan in case.plans:
        if len(positions := np.flatnonzero(plan(is_wrong.reshape(case.shape)))):
            total = found.total if found.total > len(found.positions) else len(positions)
            return Wrong(plan, positions, total, got.itemsize, is_unwritten)
    return None


def _measures(plan: Plan, positions: Array, item_size: int) -> Iterator[tuple[str, Array]]:
    """Yield each number that a kernel may compute for these elements, with its name."""
    sources = source_positions(plan, positions)
    yield "offset in the input", sources
    yield "offset in the result", positions
    for name, flat, shape in (
        ("input", sources, plan.input_shape),
        ("result", positions, plan.shape),
    ):
        if len(shape) > 1:
            yield f"index on an axis of the {name}", np.max(np.unravel_index(flat, shape), axis=0)
    if item_size > 1:
        yield "byte offset in the input", sources * item_size
        yield "byte offset in the result", positions * item_size


def _narrowings(wrong: Wrong) -> Iterator[tuple[str, int]]:
    """Yield each measure and power of two that divide the wrong elements from the others."""
    beside = np.array([wrong.positions[0] - 1, wrong.positions[-1] + 1])
    beside = beside[(beside >= 0) & (beside < wrong.size)]
    inside, outside = (
        _measures(wrong.plan, each, wrong.item_size) for each in (wrong.positions, beside)
    )
    for (name, values), (_, others) in zip(inside, outside, strict=True):
        yield from (
            (name, bits) for bits in _BITS if others.max(initial=0) < 2**bits <= values.min()
        )


def _is_corner(wrong: Wrong) -> bool:
    shape = wrong.plan.shape
    if len(shape) < 2:
        return False
    indices = np.unravel_index(wrong.positions, shape)
    spans = [(int(each.min()), int(each.max())) for each in indices]
    ends = sum(low > 1 and high == n - 1 for (low, high), n in zip(spans, shape, strict=True))
    return ends > 1 and 2 * wrong.total >= math.prod(high - low + 1 for low, high in spans)


def _tail(wrong: Wrong) -> tuple[int, int] | None:
    """Return the start and length of each run's wrong end, or None if that is not the pattern."""
    inner = 1
    for length in reversed(wrong.plan.shape):
        run = inner * length
        places = wrong.positions % run
        start = int(places.min())
        is_filled = 2 * wrong.total >= wrong.size // run * (run - start)
        if start and places.max() == run - 1 and is_filled:
            unit = inner if start % inner == 0 else 1
            if (run - start) // unit <= _LONGEST_TAIL:
                return start // unit, (run - start) // unit
        inner = run
    return None


def is_short_end(failure: FailedCall) -> bool:
    """Return whether a large result is wrong in nothing but its last few elements."""
    wrong = _wrong(failure) if failure.case.size >= _LARGE else None
    return wrong is not None and wrong.size - wrong.positions[0] <= _FEW < wrong.size


def is_widely_wrong(failure: FailedCall) -> bool:
    """Return whether many elements are wrong, starting at a power of two."""
    wrong = _wrong(failure)
    return wrong is not None and wrong.total > _FEW and any(_narrowings(wrong))


def place_cause(smallest: FailedCall, failures: Sequence[FailedCall]) -> tuple[str, str] | None:
    """Return a cause's kind and text. One failure can fit anything, so most of them must agree."""
    spread = failures[:: len(failures) // _VOTERS + 1]
    wrongs = [wrong for wrong in map(_wrong, (smallest, *spread)) if wrong is not None]
    size = smallest.case.size
    if text := _narrowed(smallest, wrongs):
        return NARROWED, text
    has_right_shape = smallest.kind not in ("shape", "pieces")
    partly = [wrong for wrong in wrongs if wrong.total < wrong.size and has_right_shape]
    own = _wrong(smallest)
    # The case that the report shows must fit the cause too.
    shown = [own] if own is not None and own.total < own.size else []
    if sum(map(_is_corner, partly)) > _MAJORITY * len(partly) and all(map(_is_corner, shown)):
        return CORNER, "a tile's corner: wrong where two axes both end in part of a tile"
    tails = [tail for tail in map(_tail, partly) if tail is not None]
    if len(tails) > _MAJORITY * len(partly) and all(map(_tail, shown)):
        is_unwritten = sum(wrong.is_unwritten for wrong in partly) > _MAJORITY * len(partly)
        if text := _tail_text(tails, size, is_unwritten):
            return TAIL, text
    if size >= _LARGE:
        return LARGE, (
            f"no input under {size} elements was found to fail: a path for large ones, such as "
            "threads, or a narrowed count or offset"
        )
    return None


def _narrowed(smallest: FailedCall, wrongs: list[Wrong]) -> str:
    case = smallest.case
    votes = Counter(each for wrong in wrongs for each in _narrowings(wrong))
    for (name, bits), count in votes.most_common():
        reach = case.size * (wrongs[0].item_size if name.startswith("byte") else 1)
        if count > _MAJORITY * len(wrongs) and 2**bits < reach < 2 ** (bits + 2):
            kept = "a float32" if bits == 24 else f"{bits + bits % 2} bits"
            return f"a narrowed offset: wrong where the {name} is 2**{bits} or more, as in {kept}"
    # A crash has no places to go by, and no kernel waits for 2**31 elements to start its threads.
    for bits in _BITS[-2:] if wrongs else _BITS[2:]:
        if 2**bits <= case.size <= 2**bits + 2:
            return f"a narrowed offset or count: the first input that fails has 2**{bits} elements"
    return ""


def _tail_text(tails: list[tuple[int, int]], size: int, is_unwritten: bool) -> str:
    if size >= _LARGE:
        return (
            f"a lost tail, from {size} elements on, as when the shares of threads are rounded down"
        )
    # Find the commonest width that is longer than the tail and divides what came before it.
    widths = Counter(
        w for start, n in tails for w in (2, 4, 8, 16, 32, 64, 128) if start % w == 0 and n < w
    )
    if widths:
        width, count = widths.most_common(1)[0]
        if count > _MAJORITY * len(tails) and (is_unwritten or width > 2):
            return (
                f"a lost tail: the end of a run is wrong where its length is no multiple of {width}"
            )
    return "a lost tail: the end of a run is not written" if is_unwritten else ""
