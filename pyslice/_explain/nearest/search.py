"""A best-first search over edits, for ops that give the expected shape on the sample."""

import heapq
import itertools
from collections.abc import Iterator

from pyslice._answers import NoAnswer, ask
from pyslice._chains import Shape, has_split
from pyslice._dialects import spelling_of
from pyslice._dialects.common import Args, Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import BasicEntry
from pyslice._explain.nearest import edits
from pyslice._explain.nearest.goal import Goal
from pyslice._notation.tracing import Outcome, is_concrete, outcome_of
from pyslice._pyslice import Chain, Op

# Work is counted, not timed, so that the answer is the same everywhere. Trying an op costs a fixed
# part, and one more for each number in it and each axis.
_BUDGET = 100_000
_TRY_COST = 20
_REFUSED = 2  # An op that is refused counts as this far from the goal.
_EDITED_OPS = 8  # Of a longer chain, only the first and the last ops are edited.


class Search:
    """One search, which tries each op once and stops when its budget is spent."""

    def __init__(self, op: Op, goal: Goal) -> None:
        self._op, self._goal = op, goal
        self._left = _BUDGET
        self._seen = {op}

    def run(self) -> Iterator[Op]:
        """Yield every op that is one edit away and reaches the goal on the sample.

        If none of those reaches it on every length, go on to ops that are several edits away.
        """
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
                if distance is None:
                    # A different refusal may be a step forward, but the same one is not.
                    is_the_same = str(found.refusal) == str(outcome.refusal)
                    distance = 2 * _REFUSED if is_the_same else _REFUSED
                heapq.heappush(queue, (distance + depth / 2, next(order), depth + 1, edited, found))

    def _neighbours(self, op: Op, outcome: Outcome) -> Iterator[Op]:
        """Yield the ops that are one edit away, and that were not tried yet."""
        ops = op.ops
        places = range(len(ops))
        for place in dict.fromkeys([*places[: _EDITED_OPS // 2], *places[-_EDITED_OPS // 2 :]]):
            reaching = outcome_of(Chain(ops[:place]), self._goal.sample).groups
            shape = reaching[0].shape if reaching else None
            if not is_concrete(shape):
                return
            for edited in self._of_plain(ops[place], shape, outcome, len(ops)):
                whole = Chain([*ops[:place], edited, *ops[place + 1 :]])
                new = whole if op.dialect is None else edited
                if new not in self._seen:
                    self._seen.add(new)
                    yield new

    def _of_plain(self, op: Op, shape: Shape, outcome: Outcome, chain_length: int) -> Iterator[Op]:
        """Yield the edits of one op of a chain. `outcome` is that of the whole chain."""
        spelling = spelling_of(op)
        sketch = spelling.sketch_of(op, shape)
        if has_split(op):
            sketches = edits.of_split(spelling, sketch, self._goal)
        else:
            own = outcome_of(op, shape).groups if chain_length > 1 else ()
            own_shape = own[0].shape if own else None
            counts = self._counts(outcome, own_shape if is_concrete(own_shape) else ())
            sketches = edits.of_slice(spelling, sketch, counts)
        written = spelling.write(sketch)
        for each in sketches:
            if self._left <= 0:
                return
            self._left -= _TRY_COST + len(shape) + chain_length + 3 * len(each.entries)
            self._left -= len(each.split_values) // 8
            if (edited := _rewritten(op, spelling, written, each)) is not None:
                yield edited

    def _counts(self, outcome: Outcome, own: Shape) -> list[int]:
        """Return the lengths that an edit might aim an axis at.

        In a chain, later ops shorten or thin out the op's `own` result, so the aim allows for that.
        """
        wanted = self._goal.wanted[0][1] if self._goal.wanted else ()
        found = outcome.groups[0].shape if outcome.groups else None
        if not is_concrete(found) or len(found) != len(wanted):
            return list(dict.fromkeys(n for n in wanted if n is not None))
        wrong = [(m, n) for m, n in zip(found, wanted, strict=True) if n is not None and n != m]
        counts = [n for _, n in wrong]
        for (m, n), length in itertools.product(wrong, own):
            counts += [length + (n - m) * step for step in (1, max(round(length / max(m, 1)), 1))]
        return list(dict.fromkeys(counts))


def _rewritten(op: Op, spelling: Spelling, written: Args, new: Sketch) -> Op | None:
    """Return the op with only those arguments changed that the edit changes, or None if invalid."""
    options = set(new.options)
    if any(entry.step != 1 for entry in new.entries):
        options.discard(sk.NO_STEPS)
    # Without its axes, a slice takes the leading ones. A squeeze or a flip then has no entries.
    implied_axes = list(range(len(new.entries))) if spelling.fields else []
    if [entry.axis for entry in new.entries] != implied_axes:
        options.discard(sk.NO_AXES)
    if len(new.entries) != 1:
        options.discard(sk.SCALAR_AXIS)
    args = spelling.write(new._replace(options=frozenset(options)))
    changed = {k: args.get(k) for k in written | args if args.get(k) != written.get(k)}
    try:
        edited: Op | NoAnswer = ask(spelling.constructor, **{**op.args, **changed})
    except TypeError:  # The edit left out an argument that the op needs.
        return None
    return None if isinstance(edited, NoAnswer) else edited


def from_scratch(op: Op, shape: Shape, index: tuple[BasicEntry, ...]) -> Op | None:
    """Return an op of the same class with the entries of an index, or None if it is invalid.

    If the class has no place for some of them, the op does something else. The caller checks it.
    """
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
    made = ask(spelling.make, spelling.idiomatic(spelling.tidy(Sketch(shape, tuple(entries)))))
    return None if isinstance(made, NoAnswer) else made
