"""Sorting the failures of a run into groups, one for each defect of the kernel.

The sorter takes the simplest failure that is in no group yet, and shrinks it. If a known mistake
reproduces the wrong output, the group claims every failure that the mistake explains. Otherwise it
claims those that meet a few learned conditions. Then the sorter takes the next failure.
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pyslice.testing._diagnosing.causes import (
    Cause,
    Causes,
    cause_of_answers,
    cause_of_readings,
    misleads,
)
from pyslice.testing._diagnosing.conditions import Conditions, Learner
from pyslice.testing._diagnosing.mistakes import Misreading
from pyslice.testing._diagnosing.places import is_unlike
from pyslice.testing._diagnosing.shrink import Shrinker, Signature, complexity, signature
from pyslice.testing._resolved import ResolvedCase
from pyslice.testing._running.failure import FailedCall
from pyslice.testing._running.options import ROLES
from pyslice.testing._running.subject import Subject
from pyslice.testing._values import SMALL_SIZE

_MOST_ROUNDS = 12  # After this many, only a failure with a new signature starts a group.
_STARTS = 3  # Several failures of a group are shrunk, since a greedy search can get stuck.
_VAGUE = 0.5  # Conditions with a lower precision do not tell defects apart.
_SHARP = 0.9  # Conditions with a higher precision describe a defect well.
_LEAST_SUPPORT = 5  # What fewer failures have in common may be chance.
_WRONG_RESULTS = ("answer", "raised", "signal")  # One defect may give any of these outcomes.


@dataclass
class Defect:
    """A group of failures, and the reading or the conditions by which it claims more."""

    origin: FailedCall  # `smallest` was shrunk from this failure of the run.
    smallest: FailedCall
    failures: list[FailedCall]
    cause: Cause
    conditions: list[tuple[Signature, Conditions]]
    reading: Misreading | None = None


def _order(failure: FailedCall) -> tuple[int, ...]:
    return complexity(failure.case.sketch)


def _is_sharp(defect: Defect) -> bool:
    """Return whether a misreading, or a few conditions, tell the failures from the passes."""
    if defect.reading is not None:
        return True
    _, first = defect.conditions[0]
    is_simple = len(first.least) <= 3 and first.precision > _SHARP
    return is_simple and len(defect.failures) >= _LEAST_SUPPORT


def _has_own_cause(defect: Defect) -> bool:
    """Return whether the cause is good enough to set this defect apart from another.

    The symptom of a few failures may be chance.
    """
    is_supported = defect.cause.is_specific or len(defect.failures) >= _LEAST_SUPPORT
    return bool(defect.cause.kind) and is_supported


def _is_far_larger(defect: Defect, other: Defect) -> bool:
    """Return whether the first is so much larger that shrinking would have found the other."""
    return defect.smallest.case.size > max(32 * other.smallest.case.size, SMALL_SIZE)


def _is_same_complaint(old: Defect, new: Defect) -> bool:
    """Return whether both raise the same message, apart from its numbers, for the same cause."""
    texts = {re.sub(r"-?\d+", "", each.smallest.problem) for each in (old, new)}
    return old.smallest.kind == "raised" and len(texts) == 1 and old.cause.kind == new.cause.kind


class Sorter:
    """A sorter of one run's failures, which runs more cases to tell the defects apart."""

    def __init__(
        self, passed: Sequence[ResolvedCase], subject: Subject, shrinker: Shrinker, causes: Causes
    ) -> None:
        self._passed, self._subject, self._shrinker = passed, subject, shrinker
        self._causes = causes
        self._defects: list[Defect] = []

    @functools.cached_property
    def _learner(self) -> Learner:
        return Learner(self._passed, self._subject.repeated)

    def sort(self, failures: Sequence[FailedCall]) -> list[Defect]:
        """Return the defects behind the failures. The one with the simplest case comes first."""
        rest, rounds = sorted(failures, key=_order), 0
        while rest:
            known = {signature(defect.smallest) for defect in self._defects}
            start = next((each for each in rest if signature(each) not in known), rest[0])
            if signature(start) in known and (rounds >= _MOST_ROUNDS or self._shrinker.is_spent):
                break
            defect = self._investigate(start, rest)
            claimed = set(map(id, defect.failures))
            rest, rounds = [each for each in rest if id(each) not in claimed], rounds + 1
            self._add(defect)
        for failure in rest:
            self._nearest(failure).failures.append(failure)
        places = {id(failure): place for place, failure in enumerate(failures)}
        for defect in self._defects:
            self._polish(defect)
            defect.failures.sort(key=lambda failure: places[id(failure)])
        return sorted(self._defects, key=lambda defect: _order(defect.smallest))

    def _claims(self, defect: Defect, failure: FailedCall) -> bool:
        own = signature(failure)
        if defect.reading is not None:
            is_alike = own.outcome in _WRONG_RESULTS or own == signature(defect.smallest)
            is_of_role = own.role == ROLES[defect.smallest.aspect]
            return is_alike and is_of_role and misleads(defect.reading, failure.case)
        if is_unlike(defect.smallest, failure):
            return False
        features = self._learner.features(failure.case)
        return any(its == own and each.hold(features) for its, each in defect.conditions)

    def _shrink(self, start: FailedCall, avoided: Sequence[Defect]) -> FailedCall:
        """Shrink a failure, but not into one that an avoided defect claims."""

        def accepts(found: FailedCall) -> bool:
            is_alike = signature(found) == signature(start)
            return is_alike and not any(self._claims(defect, found) for defect in avoided)

        return self._shrinker.shrink(start, accepts)

    def _investigate(self, start: FailedCall, rest: Sequence[FailedCall]) -> Defect:
        """Start a defect from one failure, and let it claim its share of the rest."""
        smallest, own = self._shrink(start, self._defects), signature(start)
        of_role = [each for each in rest if ROLES[each.aspect] == own.role]
        defect = Defect(start, smallest, [], Cause(""), [])
        if fitting := self._causes.fitting_readings(smallest, of_role):
            defect.reading = fitting[0]
        else:
            alike = [each.case for each in rest if signature(each) == own]
            # Shrinking has tried the first dtype. If that is wider and passed, then the item size
            # itself matters, and not some threshold in bytes.
            is_narrow = smallest.case.dtype.itemsize < self._shrinker.limits.dtypes[0].itemsize
            needs_size = is_narrow and smallest.case.size <= SMALL_SIZE
            defect.conditions = [(own, self._learner.learn(smallest.case, alike, needs_size))]
        defect.failures = [each for each in rest if each is start or self._claims(defect, each)]
        if fitting:
            defect.cause = cause_of_readings(fitting, defect.failures)
        else:
            defect.cause = self._causes.other_cause(smallest, defect.failures)
        return defect

    def _add(self, defect: Defect) -> None:
        """Add a defect, or join it to an earlier one that turns out to be the same."""
        for other in self._defects:
            if self._is_same(other, defect):
                if len(defect.failures) > len(other.failures):
                    other.cause = defect.cause
                other.failures += defect.failures
                other.conditions += defect.conditions
                if _order(defect.smallest) < _order(other.smallest):
                    other.origin, other.smallest = defect.origin, defect.smallest
                return
        self._defects.append(defect)

    def _is_same(self, old: Defect, new: Defect) -> bool:
        """Return whether a new defect is only another part of an old one.

        What a group claims is a guess, so a later group may be the rest of it. Failures with one
        signature stay together unless there is evidence of two defects.
        """
        ours, theirs = signature(old.smallest), signature(new.smallest)
        if ours.role != theirs.role:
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
        free = self._shrink(new.smallest, [each for each in self._defects if each is not old])
        return free.case == old.smallest.case or self._claims(old, free)

    def _is_other_outcome(self, defect: Defect, part: Defect) -> bool:
        """Return whether `part` fails only where the defect would have, though in another way."""
        kinds = {signature(each.smallest).outcome for each in (defect, part)}
        if part.reading is not None or not kinds <= set(_WRONG_RESULTS):
            return False
        sure = [each for _, each in defect.conditions if each.precision > _VAGUE and each.least]
        features = (self._learner.features(each.case) for each in (part.smallest, *part.failures))
        return all(any(each.hold(row) for each in sure) for row in features)

    def _nearest(self, failure: FailedCall) -> Defect:
        """Return the likeliest defect for a failure that none has claimed."""
        features = self._learner.features(failure.case).keys()

        def likeness(defect: Defect) -> tuple[bool, int]:
            shared = features & self._learner.features(defect.smallest.case).keys()
            return signature(defect.smallest) == signature(failure), len(shared)

        return max(self._defects, key=likeness)

    def _polish(self, defect: Defect) -> None:
        """Look for a smaller case and a better cause, given that all the groups are known."""
        others = [each for each in self._defects if each is not defect]
        # Its first search kept out of groups that have since turned out to be parts of it.
        plainer = self._shrink(defect.smallest, others)
        if _order(plainer) == _order(defect.smallest) or self._claims(defect, plainer):
            defect.smallest = plainer
        alike = (each for each in defect.failures if signature(each) == signature(defect.smallest))
        for start in sorted(alike, key=_order)[:_STARTS]:
            if start is not defect.origin and start.case.size <= SMALL_SIZE:
                found = self._shrink(start, others)
                if _order(found) < _order(defect.smallest) and self._claims(defect, found):
                    defect.origin, defect.smallest = start, found
        if defect.smallest.kind == "timeout" and self._subject.is_hurried:
            self._confirm_hang(defect)
        elif not defect.cause.is_specific and defect.smallest.kind != "dtype":
            # The cause may have rested on only a part of the group, or on a larger case.
            defect.cause = cause_of_answers(defect.smallest, defect.failures)

    def _confirm_hang(self, defect: Defect) -> None:
        """Run a hang again with the whole time-out, so that the report shows no false one."""
        for shown in dict.fromkeys((defect.smallest, defect.origin)):
            again = self._subject.attempt(shown.case, shown.evidence.trial, is_patient=True)
            if again is not None and not again.is_excused:
                defect.smallest = again
                return
        defect.smallest = defect.origin
        defect.cause = Cause("", ("it is only slow: with the whole time-out this case passes",))
