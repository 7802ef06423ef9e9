"""Choosing the likely cause of a group of failures.

The best evidence is a known misreading of the op that reproduces the wrong answer (`mistakes.py`).
Next come experiments and symptoms (`symptoms.py`), and the places of the wrong elements
(`places.py`). If nothing fits, `needs_of` says what the smallest case still needs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pyslice._notation.words import listing
from pyslice.testing._diagnosing.mistakes import Misreading, NotApplicable, readings
from pyslice.testing._diagnosing.places import LARGE, place_cause
from pyslice.testing._diagnosing.symptoms import memory_cause, stale_cause, symptom
from pyslice.testing._generating.spans import spans_of
from pyslice.testing._limits import CaseLimits
from pyslice.testing._resolved import ResolvedCase
from pyslice.testing._running.comparing import compare
from pyslice.testing._running.failure import FailedCall
from pyslice.testing._running.inputs import DIGIT, make, predict
from pyslice.testing._running.subject import Subject
from pyslice.testing._values import SMALL_SIZE, dtype_name

_MOST_SHOWN = 2
_WEIGHT_OF_A_PASS = 4  # A passing case that a reading would fail counts this much against it.
_MOST_WEIGHED = 1000  # A reading is tried on this many passes, and a third as many failures.


class Cause(NamedTuple):
    """A likely cause, as one or two sentences.

    Failures of one defect get the same `kind`. If the cause `is_specific`, the reverse holds too,
    so two groups of that kind are joined.
    """

    kind: str
    texts: tuple[str, ...] = ()
    is_specific: bool = False


def fitting_readings(
    smallest: FailedCall,
    failures: Sequence[FailedCall],
    passed: Sequence[ResolvedCase],
    subject: Subject,
) -> list[Misreading]:
    """Return the misreadings of the op that best explain the failures, if any do.

    A reading must reproduce the wrong answer on the smallest case. Of those that do, the best ones
    explain the most other failures, and would have failed the fewest passing cases.
    """
    failures, passed = _small(failures)[: _MOST_WEIGHED // 3], passed[:_MOST_WEIGHED]
    scored = []
    for reading in readings(smallest.case, subject.first_shapes):
        if explains(reading, smallest) and misleads(reading, smallest.case):
            explained = sum(explains(reading, failure) for failure in failures)
            score = explained - _WEIGHT_OF_A_PASS * _contradictions(reading, passed, explained)
            scored.append((score, explained, reading))
    best = max((score for score, _, _ in scored), default=0)
    if best <= 0:
        return []
    fitting = [(explained, reading) for score, explained, reading in scored if score == best]
    # A reading says more than a symptom does, unless the symptom fits far more failures.
    if 2 * fitting[0][0] < _count_alike(smallest, failures):
        return []
    return [reading for _, reading in fitting]


def _small(failures: Sequence[FailedCall]) -> list[FailedCall]:
    return [failure for failure in failures if failure.case.size <= SMALL_SIZE]


def _count_alike(smallest: FailedCall, failures: Sequence[FailedCall]) -> int:
    text = symptom(smallest)
    return sum(symptom(failure) == text for failure in failures) if text else 0


def misleads(reading: Misreading, case: ResolvedCase) -> bool:
    """Return whether a kernel that read the op this way would fail the case."""
    try:
        return reading.plans(case) != (case.plans if case.error is None else None)
    except NotApplicable:
        return False


def explains(reading: Misreading, failure: FailedCall) -> bool:
    """Return whether a kernel that read the op this way would give exactly this failure."""
    case = failure.case
    if failure.kind == "vague":  # An unknown length fits every reading.
        return False
    try:
        plans = reading.plans(case)
    except NotApplicable:
        return False
    if plans is None or failure.got is None:
        return plans is None and failure.exception is not None
    try:
        predicted = predict(plans, case, failure.aspect, make(case, failure.evidence.trial.recipe))
    except ValueError:  # This dy or value does not fit those plans.
        return False
    return compare(failure.aspect, predicted, failure.got) is None


def _contradictions(reading: Misreading, passed: Sequence[ResolvedCase], enough: int) -> int:
    """Count the passing cases that the reading would fail, until they outweigh `enough`."""
    count = 0
    for case in passed:
        if misleads(reading, case):
            count += 1
        if count * _WEIGHT_OF_A_PASS > enough:
            break
    return count


def cause_of_readings(fitting: Sequence[Misreading], failures: Sequence[FailedCall]) -> Cause:
    frameworks = [reading.text for reading in fitting if reading.is_framework]
    texts = [_behaves_as(*frameworks)] if frameworks else []
    texts += [reading.text for reading in fitting if not reading.is_framework]
    compared = _small(failures)  # The answers of large cases are not kept.
    share = _share(sum(explains(fitting[0], failure) for failure in compared), len(compared))
    return Cause(texts[0], tuple(text + share for text in texts[:_MOST_SHOWN]), is_specific=True)


def _behaves_as(first: str, *others: str) -> str:
    return f"behaves as {first} does" + (f", like {' and '.join(others[:2])}" if others else "")


def _share(fitting: int, total: int) -> str:
    return f" (fits {fitting} of {total} failures)" if total > 1 else ""


def other_cause(
    smallest: FailedCall, failures: Sequence[FailedCall], subject: Subject, share_repeated: float
) -> Cause:
    """Return a cause for failures that no misreading of the op explains."""
    if text := memory_cause(smallest, subject) or stale_cause(failures, share_repeated):
        return Cause(text.partition(":")[0], (text,), is_specific=True)
    text = symptom(smallest)
    is_plain = smallest.evidence.trial.recipe.source == DIGIT
    is_telling = smallest.kind not in ("values", "shape", "pieces") or not is_plain
    if text and is_telling:
        return Cause(text, (text,), is_specific=smallest.kind != "dtype")
    alike = _count_alike(smallest, _small(failures))
    placed = place_cause(smallest, failures)
    if placed is not None and (placed[0] != LARGE or not text):
        return Cause(placed[0], (placed[1],))
    if 2 * alike >= len(_small(failures)) and text:
        return Cause(text, (text + _share(alike, len(_small(failures))),))
    return Cause("")


def needs_of(
    smallest: ResolvedCase, failures: Sequence[FailedCall], limits: CaseLimits
) -> tuple[str, ...]:
    """Say what shrinking could not take away, which is the best clue if no known cause fits."""
    plans = [plan for plan in smallest.plans if smallest.shape and 0 not in plan.counts]
    needs = []
    if smallest.dtype != limits.dtypes[0]:
        needs.append(dtype_name(smallest.dtype))
    if len(smallest.shape) > max(limits.min_rank, 1):
        needs.append(f"{len(smallest.shape)} axes")
    if len(smallest.plans) > 1:
        needs.append(f"{len(smallest.plans)} pieces")
    # Shrinking tends to an empty result by itself, so the drawn cases must have one too.
    empty = sum(any(0 in plan.shape for plan in each.case.plans) for each in failures)
    if len(plans) < len(smallest.plans) and smallest.shape and empty > 0.8 * len(failures):
        needs += ["an empty result"]
    if len(plans) == 1:
        spans = spans_of(plans[0])
        needs += [f"a step of {span.step}" for span in spans if span.step != 1]
        needs += [f"a count of {span.count}" for span in spans if span.count > 2]
        needs += [f"an offset of {span.lead}" for span in spans if span.lead]
    elif plans:
        needs += [f"a piece of shape {max((plan.shape for plan in plans), key=math.prod)}"]
    if not needs:
        return ()
    return (f"a path of its own: the smallest case still needs {listing([*dict.fromkeys(needs)])}",)
