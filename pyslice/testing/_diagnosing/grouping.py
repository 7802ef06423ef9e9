"""Sorting the failures of a run by fault.

The simplest failure that no group has is shrunk. What is learned from it, a misreading of the op
or conditions that few passing cases meet, claims the others of its kind. Then the next is taken.
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pyslice.testing._case import Case
from pyslice.testing._diagnosing.causes import (
    Cause,
    cause_of_readings,
    fitting_readings,
    misleads,
    needs_of,
    other_cause,
)
from pyslice.testing._diagnosing.conditions import Conditions, Learner
from pyslice.testing._diagnosing.experiments import STALE
from pyslice.testing._diagnosing.mistakes import Reading
from pyslice.testing._diagnosing.places import LARGE, is_short_end, is_widely_wrong
from pyslice.testing._diagnosing.shrink import Shrinker, complexity, signature
from pyslice.testing._running.failure import Failure
from pyslice.testing._running.options import ROLES
from pyslice.testing._running.subject import Subject
from pyslice.testing._values import SMALL_SIZE

_MOST_ROUNDS = 12  # after which only a new kind of failure starts a group
_STARTS = 3  # failures of a group to shrink, since a greedy search can get stuck
_VAGUE = 0.5  # conditions under which fewer cases fail do not tell faults apart
_SHARP = 0.9
_LEAST_SUPPORT = 5  # failures
_WRONG_RESULTS = ("answer", "raised", "signal")  # one fault may give any of these


@dataclass
class Fault:
    origin: Failure  # the drawn one that `smallest` came from
    smallest: Failure
    failures: list[Failure]
    cause: Cause
    conditions: list[tuple[tuple[str, ...], Conditions]]  # each with a signature
    reading: Reading | None = None


def _order(failure: Failure) -> tuple[int, ...]:
    return complexity(failure.case._sketch)


def _is_sharp(fault: Fault) -> bool:
    """Whether a misreading, or a few conditions, tell its failures from the passes."""
    simple = (len(each.least) <= 3 and each.precision > _SHARP for _, each in fault.conditions[:1])
    return fault.reading is not None or (all(simple) and len(fault.failures) >= _LEAST_SUPPORT)


def _has_own_cause(fault: Fault) -> bool:
    """The symptom of a few failures may be chance, and most faults of large inputs look alike."""
    is_supported = fault.cause.is_specific or len(fault.failures) >= _LEAST_SUPPORT
    return fault.cause.kind not in ("", LARGE) and is_supported


def _is_far_larger(fault: Fault, other: Fault) -> bool:
    """Shrinking would have reached the other's size, if it were the same fault."""
    return fault.smallest.case._size > max(32 * other.smallest.case._size, SMALL_SIZE)


def _is_same_complaint(old: Fault, new: Fault) -> bool:
    """Whether both raise one message but for its numbers, and no known cause parts them."""
    texts = {re.sub(r"-?\d+", "", each.smallest.problem) for each in (old, new)}
    return old.smallest._kind == "raised" and len(texts) == 1 and old.cause.kind == new.cause.kind


class Sorter:
    def __init__(self, passed: Sequence[Case], subject: Subject, shrinker: Shrinker) -> None:
        self._passed, self._subject, self._shrinker = passed, subject, shrinker
        self._faults: list[Fault] = []

    @functools.cached_property
    def _learner(self) -> Learner:
        return Learner(self._passed, self._subject.repeated)

    def sort(self, failures: Sequence[Failure]) -> list[Fault]:
        """The faults, that with the simplest case first."""
        rest, rounds = sorted(failures, key=_order), 0
        while rest:
            known = {signature(fault.smallest) for fault in self._faults}
            start = next((each for each in rest if signature(each) not in known), rest[0])
            if signature(start) in known and (rounds >= _MOST_ROUNDS or self._shrinker.is_spent):
                break
            fault = self._investigate(start, rest)
            claimed = set(map(id, fault.failures))
            rest, rounds = [each for each in rest if id(each) not in claimed], rounds + 1
            self._add(fault)
        for failure in rest:
            self._nearest(failure).failures.append(failure)
        places = {id(failure): place for place, failure in enumerate(failures)}
        for fault in self._faults:
            self._polish(fault)
            fault.failures.sort(key=lambda failure: places[id(failure)])
        return sorted(self._faults, key=lambda fault: _order(fault.smallest))

    def _claims(self, fault: Fault, failure: Failure) -> bool:
        own = signature(failure)
        if fault.reading is not None:
            is_alike = own[1] in _WRONG_RESULTS or own == signature(fault.smallest)
            is_of_role = own[0] == ROLES[fault.smallest.aspect]
            return is_alike and is_of_role and misleads(fault.reading, failure.case)
        if is_short_end(fault.smallest) and is_widely_wrong(failure):
            return False
        features = self._learner.features(failure.case)
        return any(its == own and each.hold(features) for its, each in fault.conditions)

    def _shrink(self, start: Failure, avoided: Sequence[Fault]) -> Failure:
        def accepts(found: Failure) -> bool:
            is_alike = signature(found) == signature(start)
            return is_alike and not any(self._claims(fault, found) for fault in avoided)

        return self._shrinker.shrink(start, accepts)

    def _investigate(self, start: Failure, rest: Sequence[Failure]) -> Fault:
        smallest, own = self._shrink(start, self._faults), signature(start)
        of_role = [each for each in rest if ROLES[each.aspect] == own[0]]
        fault = Fault(start, smallest, [], Cause(""), [])
        if fitting := fitting_readings(smallest, of_role, self._passed, self._subject):
            fault.reading = fitting[0]
        else:
            alike = [each.case for each in rest if signature(each) == own]
            # Shrinking tried the first dtype. If that is wider and passed, no threshold is at work.
            is_narrow = smallest.case.dtype.itemsize < self._shrinker.limits.dtypes[0].itemsize
            needs_size = is_narrow and smallest.case._size <= SMALL_SIZE
            fault.conditions = [(own, self._learner.learn(smallest.case, alike, needs_size))]
        fault.failures = [each for each in rest if each is start or self._claims(fault, each)]
        if fitting:
            fault.cause = cause_of_readings(fitting, fault.failures)
        else:
            share = self._learner.share_repeated()
            fault.cause = other_cause(smallest, fault.failures, self._subject, share)
        return fault

    def _add(self, fault: Fault) -> None:
        for other in self._faults:
            if self._is_same(other, fault):
                if len(fault.failures) > len(other.failures) and fault.cause.texts:
                    other.cause = fault.cause
                other.failures += fault.failures
                other.conditions += fault.conditions
                if _order(fault.smallest) < _order(other.smallest):
                    other.origin, other.smallest = fault.origin, fault.smallest
                return
        self._faults.append(fault)

    def _is_same(self, old: Fault, new: Fault) -> bool:
        """What a group claims is only a guess, so a later one may be the rest of it. Failures of
        one kind stay together unless there is evidence of two faults."""
        ours, theirs = signature(old.smallest), signature(new.smallest)
        if ours[0] != theirs[0]:
            return False
        if old.cause.kind == new.cause.kind and new.cause.is_specific:
            return True
        if ours != theirs:
            return self._is_other_outcome(old, new) or self._is_other_outcome(new, old)
        if _is_same_complaint(old, new):
            return True
        if _is_far_larger(old, new) or _is_far_larger(new, old):
            return False
        if old.cause.kind != new.cause.kind and _has_own_cause(old) and _has_own_cause(new):
            return False
        if not (_is_sharp(old) and _is_sharp(new)):
            return not (old.reading or new.reading) or len(new.failures) < _LEAST_SUPPORT
        if old.cause.kind != new.cause.kind:
            return False
        free = self._shrink(new.smallest, [each for each in self._faults if each is not old])
        return free.case == old.smallest.case or self._claims(old, free)

    def _is_other_outcome(self, fault: Fault, part: Fault) -> bool:
        """Whether the part fails only where the fault would have, though in another way."""
        kinds = {signature(each.smallest)[1] for each in (fault, part)}
        if part.reading is not None or not kinds <= set(_WRONG_RESULTS):
            return False
        sure = [each for _, each in fault.conditions if each.precision > _VAGUE and each.least]
        features = (self._learner.features(each.case) for each in (part.smallest, *part.failures))
        return all(any(each.hold(row) for each in sure) for row in features)

    def _nearest(self, failure: Failure) -> Fault:
        features = self._learner.features(failure.case).keys()

        def likeness(fault: Fault) -> tuple[bool, int]:
            shared = features & self._learner.features(fault.smallest.case).keys()
            return signature(fault.smallest) == signature(failure), len(shared)

        return max(self._faults, key=likeness)

    def _polish(self, fault: Fault) -> None:
        others = [each for each in self._faults if each is not fault]
        # Its first search kept out of groups that have since turned out to be parts of it.
        plainer = self._shrink(fault.smallest, others)
        if _order(plainer) == _order(fault.smallest) or self._claims(fault, plainer):
            fault.smallest = plainer
        alike = (each for each in fault.failures if signature(each) == signature(fault.smallest))
        for start in sorted(alike, key=_order)[:_STARTS]:
            if start is not fault.origin and start.case._size <= SMALL_SIZE:
                found = self._shrink(start, others)
                if _order(found) < _order(fault.smallest) and self._claims(fault, found):
                    fault.origin, fault.smallest = start, found
        if fault.smallest._kind == "timeout" and self._subject.is_hurried:
            self._confirm_hang(fault)
        if fault.cause.kind == STALE:  # perhaps of only those that happened to be repeats
            share = self._learner.share_repeated()
            fault.cause = other_cause(fault.smallest, fault.failures, self._subject, share)
        if not fault.cause.texts:
            needs = needs_of(fault.smallest.case, fault.failures, self._shrinker.limits)
            fault.cause = Cause("", needs)

    def _confirm_hang(self, fault: Fault) -> None:
        """The case that is shown has had the whole time-out."""
        for shown in dict.fromkeys((fault.smallest, fault.origin)):
            again = self._subject.attempt(shown.case, shown._evidence.trial, is_patient=True)
            if again is not None and not again._is_excused:
                fault.smallest = again
                return
        fault.smallest = fault.origin
        fault.cause = Cause("", ("it is only slow: with the whole time-out this case passes",))
