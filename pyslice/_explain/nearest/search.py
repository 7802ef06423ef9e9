"""A best-first search over edits, for ops that give the expected shape on the sample."""

import heapq
import itertools
from collections.abc import Iterator
from typing import Any

from pyslice._dialects import spelling_of
from pyslice._dialects.common import Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._explain.model.outcome import Outcome, outcome_of
from pyslice._explain.nearest import edits
from pyslice._explain.nearest.goal import Goal
from pyslice._pyslice import Chain, Op, SliceError

# Work is counted, not timed, so that the answer is the same everywhere. Trying an op costs a fixed
# part, and one more for each number in it and each axis.
_BUDGET = 100_000
_TRY_COST = 20
_REFUSED = 2  # the distance that a refusal is taken to be at
_EDITED_OPS = 8  # of a longer chain, the first and the last ones


class Search:
    def __init__(self, op: Op, goal: Goal) -> None:
        self._op, self._goal = op, goal
        self._left = _BUDGET
        self._seen = {op}

    def run(self) -> Iterator[Op]:
        """All that one edit gives. If there are none, then the first that several give."""
        order = itertools.count()
        outcome = outcome_of(self._op, self._goal.sample)
        queue: list[tuple[float, int, int, Op, Outcome]] = [(0, 0, 0, self._op, outcome)]
        done = False
        while queue and not done and self._left > 0:
            _, _, depth, op, outcome = heapq.heappop(queue)
            for edited in self._neighbours(op, outcome):
                found = outcome_of(edited, self._goal.sample)
                distance = self._goal.distance(found)
                if distance == 0:
                    done |= self._goal.is_met(outcome_of(edited, self._goal.shape))
                    yield edited
                    continue
                if distance is None:  # another refusal may be a step forward, the same one is none
                    distance = _REFUSED + 2 * (str(found.refusal) == str(outcome.refusal))
                heapq.heappush(queue, (distance + depth / 2, next(order), depth + 1, edited, found))

    def _neighbours(self, op: Op, outcome: Outcome) -> Iterator[Op]:
        ops = op.ops
        places = range(len(ops))
        for place in dict.fromkeys([*places[: _EDITED_OPS // 2], *places[-_EDITED_OPS // 2 :]]):
            reaching = outcome_of(Chain(ops[:place]), self._goal.sample).groups
            if not reaching or reaching[0].shape is None:
                return
            for edited in self._of_plain(ops[place], reaching[0].shape, outcome, len(ops)):
                whole = Chain([*ops[:place], edited, *ops[place + 1 :]])
                new = whole if op.dialect is None else edited
                if new not in self._seen:
                    self._seen.add(new)
                    yield new

    def _of_plain(self, op: Op, shape: Any, outcome: Outcome, length: int) -> Iterator[Op]:
        spelling = spelling_of(op)
        sketch = spelling.sketch_of(op, shape)
        if op._is_split:
            sketches = edits.of_split(spelling, sketch, self._goal)
        else:
            own = outcome_of(op, shape).groups if length > 1 else ()
            counts = self._counts(outcome, own[0].shape if own else ())
            sketches = edits.of_slice(spelling, sketch, counts)
        written = spelling.write(sketch)
        for each in sketches:
            if self._left <= 0:
                return
            self._left -= _TRY_COST + len(shape) + length + 3 * len(each.entries)
            self._left -= len(each.split_values) // 8
            if (edited := _rewritten(op, spelling, written, each)) is not None:
                yield edited

    def _counts(self, outcome: Outcome, own: Any) -> list[int]:
        """The lengths to aim an axis at. In a chain, later ops shorten or thin out its `own`."""
        wanted = self._goal.wanted[0][1] if self._goal.wanted else ()
        found = outcome.groups[0].shape if outcome.groups else None
        if found is None or len(found) != len(wanted):
            return list(dict.fromkeys(n for n in wanted if n is not None))
        wrong = [(m, n) for m, n in zip(found, wanted, strict=True) if n not in (None, m)]
        counts = [n for _, n in wrong if n is not None]
        for (m, n), length in itertools.product(wrong, own):
            counts += [length + (n - m) * step for step in (1, max(round(length / max(m, 1)), 1))]
        return list(dict.fromkeys(counts))


def _rewritten(op: Op, spelling: Spelling, written: Any, new: Sketch) -> Op | None:
    """The op with only the arguments changed that the edit changes; None if it cannot be made."""
    options = set(new.options)
    if any(entry.step != 1 for entry in new.entries):
        options.discard(sk.NO_STEPS)
    if [e.axis for e in new.entries] != list(range(len(new.entries) * bool(spelling.fields))):
        options.discard(sk.NO_AXES)
    if len(new.entries) != 1:
        options.discard(sk.SCALAR_AXIS)
    try:
        args = spelling.write(new._replace(options=frozenset(options)))
        changed = {k: args.get(k) for k in written | args if args.get(k) != written.get(k)}
        edited: Op = spelling.constructor(**{**op.args, **changed})
    except (SliceError, TypeError):
        return None
    return edited


def from_scratch(op: Op, shape: tuple[int, ...], index: tuple[Any, ...]) -> Op | None:
    """A plain op's kind with the entries of an index. It is wrong where the kind lacks them."""
    spelling = spelling_of(op)
    axes = iter(enumerate(shape))
    entries = []
    for each in index:
        axis, length = (0, 0) if each is None else next(axes)
        entry = Entry.of_index(each)._replace(axis=axis)
        if spelling.placement == "every" and sk.END in entry.marks:
            entry = Entry(axis, 0, length)
        if spelling.placement in ("every", "listed") or each != slice(None):
            entries.append(entry.closed(sk.INT64_MAX, spelling.marks))
    try:
        return spelling.make(spelling.idiomatic(spelling.tidy(Sketch(shape, tuple(entries)))))
    except SliceError:
        return None
