"""A run of slices with expressions, in which each axis is sliced once, as ops of the target."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pyslice._dialects.common import TargetOp
from pyslice._enums import Ability, BoundsMode, BoundsSupport, DropMode, Removal
from pyslice._index import WHOLE, index
from pyslice._pyslice import NO_SOURCE, Chain, Op, SliceError
from pyslice._shapes.differences import departure
from pyslice._shapes.scope import is_hidden, spelling
from pyslice._shapes.views import Axis, Take, View, Viewer, whole_view
from pyslice._terms.algebra import LONGEST, Term, maximum, minimum, names_in
from pyslice._terms.shortening import shorten
from pyslice._terms.solver import is_possible
from pyslice._translation.computed.job import Job
from pyslice._translation.refusals import Faulty, Untranslatable
from pyslice._translation.routes import readings
from pyslice._translation.writing import write

_BY_INDEX = (Removal.REMOVE_BY_INDEX, Removal.REMOVE_BY_CLAMPED_INDEX)


class _Rule(NamedTuple):
    """As much of the core's record as `write` reads."""

    start: Term | None = None
    stop: Term | None = None
    step: int = 1
    drop_mode: DropMode = DropMode.KEEP
    is_whole: bool = False


_WHOLE_AXIS = _Rule(is_whole=True)


class _Recorder(Viewer):
    def __init__(self, job: Job) -> None:
        super().__init__(job.scope.given, shorten)
        self.takes: dict[int, Take] = {}
        self.is_simple = True

    def take(self, view: View, place: int, taken: Take) -> View:
        source = view.axes[place].source
        self.is_simple &= source != NO_SOURCE and source not in self.takes
        self.takes[source] = taken
        return super().take(view, place, taken)


def longest_run(ops: Sequence[Op], job: Job) -> int:
    """How many of the first ops `write_slices` can take together."""
    recorder, view = _Recorder(job), whole_view(job.scope.lengths)
    for count, op in enumerate(ops):
        view, *others = recorder.slices([op], view)
        if others or not recorder.is_simple:
            return count
    return len(ops)


def write_slices(ops: Sequence[Op], job: Job) -> list[Op]:
    if not ops:
        raise Untranslatable("whether an axis is removed depends on the values of the names")
    recorder = _Recorder(job)
    (view,) = recorder.slices(ops, whole_view(job.scope.lengths))
    found: list[list[Op]] = []
    problems: list[SliceError] = []
    for as_written, by_index, ranger in itertools.product(
        (True, False), (True, False), _rangers(job)
    ):
        if found and (len(found[0]) == 1 or not as_written):
            break
        try:
            written = _Writer(job, ranger, as_written, by_index).ops(view, recorder.takes)
            found = sorted([*found, written], key=len)
        except SliceError as error:
            if error.code != "untranslatable":
                raise
            problems.append(error)
    if found:
        return found[0]
    for fault in (problem.fault for problem in problems if isinstance(problem, Faulty)):
        limits = dataclasses.replace(job.target.limits, **fault.avoided_by)
        if limits != job.target.limits:
            with contextlib.suppress(Untranslatable):
                return write_slices(ops, job._replace(target=job.target.within(limits)))
            break
    raise problems[0]


def _rangers(job: Job) -> list[TargetOp]:
    """A check that is only made when an op runs is beyond a proof, so such an op is left out."""
    supports = (BoundsSupport.ANY_BOUNDS, BoundsSupport.INSIDE_BOUNDS)
    usable = (op for op in job.target.ops if op.bounds_support in supports)
    return [op for op in usable if op.bounds_mode != BoundsMode.SLIDING]


class _Writer:
    """What the ranging op cannot do is left to constant ops: flips before it, the rest after."""

    def __init__(self, job: Job, ranger: TargetOp, as_written: bool, by_index: bool) -> None:
        self._job, self._ranger, self._as_written = job, ranger, as_written
        self._is_single = bool(ranger.abilities & Ability.ONE_AXIS)
        pickers = job.target.ops if self._is_single else [ranger]
        self._picker = next((op for op in pickers if by_index and op.removal in _BY_INDEX), None)

    def ops(self, view: View, takes: dict[int, Take]) -> list[Op]:
        job, abilities = self._job, self._ranger.abilities
        kept = {axis.source for axis in view.axes}
        rules: list[_Rule | None] = []
        flips, rest = [WHOLE] * len(job.scope.lengths), list[Any]()
        for axis in _in_order(view):
            if axis == NO_SOURCE:
                rules += [None] * bool(abilities & Ability.ADDS_AXES)
                rest.append(WHOLE if abilities & Ability.ADDS_AXES else None)
            elif axis not in takes:
                rules.append(self._whole(axis))
                rest.append(WHOLE)
            elif axis not in kept and self._picker is not None:
                rules.append(self._position(axis, takes[axis], self._picker))
            else:
                take = takes[axis]
                is_flipped = take.step < 0 and not abilities & Ability.BACKWARD
                stride = abs(take.step) if not abilities & Ability.STRIDES else 1
                flips[axis] = slice(None, None, -1) if is_flipped else WHOLE
                rules.append(self._range(axis, take, is_flipped, stride))
                rest.append(
                    slice(None, None, stride if stride > 1 else None) if axis in kept else 0
                )
        front, middle = self._constant(flips, job), self._written(rules)
        job = job.behind(front)  # a flip keeps the lengths
        if fault := job.fault_in(middle):
            raise fault
        if all(entry == WHOLE for entry in rest):
            return front + middle
        return front + middle + self._constant(rest, job.after(middle))

    def _constant(self, entries: Sequence[Any], job: Job) -> list[Op]:
        is_needed = any(entry != WHOLE for entry in entries)
        return job.translate_constant(index[tuple(entries)]) if is_needed else []

    def _written(self, rules: Sequence[Any]) -> list[Op]:
        target = self._job.target
        if not self._is_single:
            is_needed = any(rule is None or not rule.is_whole for rule in rules)
            return [write(rules, False, self._ranger, target)] if is_needed else []
        ops, axis = [], 0
        for rule in rules:
            is_kept = rule.drop_mode == DropMode.KEEP
            if not rule.is_whole:
                op = self._ranger if is_kept else self._picker or self._ranger
                ops.append(write([_WHOLE_AXIS] * axis + [rule], False, op, target))
            axis += is_kept
        return ops

    def _whole(self, axis: int) -> _Rule:
        is_open = self._ranger.abilities & Ability.OPEN_FORWARD
        if is_open or not self._ranger.abilities & Ability.EVERY_AXIS:
            return _WHOLE_AXIS
        return self._range(axis, Take(0, self._job.scope.lengths[axis]), False, 1)

    def _position(self, axis: int, take: Take, picker: TargetOp) -> _Rule:
        starts = [*[take.start] * self._as_written, self._job.short(take.first)]
        rules = (_Rule(start, None, 1, DropMode.DROP) for start in starts if start is not None)
        return self._first_exact(axis, View((take.first,), ()), rules, picker, [], [])

    def _range(self, axis: int, take: Take, is_flipped: bool, stride: int) -> _Rule:
        length = self._job.scope.lengths[axis]
        wanted = View((take.first,), (Axis(0, take.step, take.size),))
        before = [index[::-1]] * is_flipped
        if is_flipped:
            start, stop = (None if end is None else -1 - end for end in (take.start, take.stop))
            take = Take(length - 1 - take.first, take.size, -take.step, start, stop)
        rules = (_Rule(*pair, take.step // stride) for pair in self._bounds(take, length))
        return self._first_exact(axis, wanted, rules, self._ranger, before, [index[::stride]])

    def _bounds(self, take: Take, length: Term) -> Iterator[tuple[Term | None, Term | None]]:
        """Those of the source come first, and last those that are right on any target."""
        short = functools.cache(self._job.short)
        first = maximum(take.first, 0) if take.step < 0 else take.first
        end = first + take.size * take.step

        def stops() -> Iterator[Term | None]:
            yield from [take.stop] * self._as_written + [None] * (
                take.stop is not None or not self._as_written
            )
            inside = minimum(end, length) if take.step > 0 else maximum(end, -1)
            yield short(inside)
            yield (back := short(inside - length))
            if take.step > 0:  # where that is 0, it must be huge
                if take.stop is not None and self._as_written:
                    written = short(minimum(take.stop - length, 0))
                    yield written + LONGEST * maximum(written + 1, 0)
                yield back + LONGEST * maximum(back + 1, 0)

        if self._as_written:
            yield from ((take.start, stop) for stop in stops())
        if not self._as_written or short(first) != take.start:
            yield from ((short(first), stop) for stop in stops())

    def _first_exact(
        self,
        axis: int,
        wanted: View,
        rules: Iterator[_Rule],
        op: TargetOp,
        before: Sequence[Op],
        after: Sequence[Op],
    ) -> _Rule:
        length = self._job.scope.lengths[axis]
        job = self._job.on([length])
        for rule in rules:
            if job.can_write(rule.start) and job.can_write(rule.stop):
                with _unless_refused():
                    ops = [*before, write([rule], False, op, job.target), *after]  # type: ignore[list-item]
                    conditions = (
                        departure(wanted, Chain(r), job.scope) for r in readings(ops, job.target)
                    )
                    if not any(is_possible(each, job.budget) for each in conditions):
                        return rule
        unnamed = sorted(name for name in names_in(length) - job.names if is_hidden(name))
        reason = f"no bounds of {op.name} take the same from axis {axis} at all values"
        if unnamed and "shape" in unnamed[0]:
            reason += f"; give {spelling(unnamed[0])} a name, so that a bound can use it"
        raise Untranslatable(reason, is_unbounded=not isinstance(length, int))


@contextlib.contextmanager
def _unless_refused() -> Iterator[None]:
    try:
        yield
    except SliceError as error:
        if error.code == "undecidable":
            raise


def _in_order(view: View) -> Iterator[int]:
    """Each axis of the input, and NO_SOURCE where one is added."""
    done = 0
    for source, _, _ in view.axes:
        yield from [source] if source == NO_SOURCE else range(done, source + 1)
        done = max(done, source + 1)
    yield from range(done, len(view.origin))
