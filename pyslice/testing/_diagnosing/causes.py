"""The likely cause of a group of failures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pyslice._notation.words import listing
from pyslice.testing._case import Case
from pyslice.testing._diagnosing.experiments import memory_cause, stale_cause
from pyslice.testing._diagnosing.mistakes import NotApplicable, Reading, readings
from pyslice.testing._diagnosing.places import LARGE, place_cause
from pyslice.testing._diagnosing.symptoms import symptom
from pyslice.testing._generating.spans import spans_of
from pyslice.testing._limits import Limits
from pyslice.testing._running.comparing import compare
from pyslice.testing._running.failure import Failure
from pyslice.testing._running.inputs import DIGIT, make, predict
from pyslice.testing._running.subject import Subject
from pyslice.testing._values import SMALL_SIZE, dtype_name

_MOST_SHOWN = 2
_WEIGHT_OF_A_PASS = 4  # a passing case that a reading would have failed counts this much against it
_MOST_WEIGHED = 1000  # passes, and a third as many failures


class Cause(NamedTuple):
    kind: str  # the same for the same fault
    texts: tuple[str, ...] = ()
    is_specific: bool = False  # whether two groups of this kind are one


def fitting_readings(
    smallest: Failure, failures: Sequence[Failure], passed: Sequence[Case], subject: Subject
) -> list[Reading]:
    """A reading must give the very answer that came on the smallest case. Among those that do,
    the best explain the most other failures and would have failed the fewest passing cases."""
    failures, passed = _small(failures)[: _MOST_WEIGHED // 3], passed[:_MOST_WEIGHED]
    scored = []
    for reading in readings(smallest.case, subject.first_shapes):
        if explains(reading, smallest) and misleads(reading, smallest.case):
            explained = sum(explains(reading, failure) for failure in failures)
            score = explained - _WEIGHT_OF_A_PASS * _contradictions(reading, passed, explained)
            scored.append((score, explained, reading))
    best = max((score for score, _, _ in scored), default=0)
    fitting = [(explained, reading) for score, explained, reading in scored if score == best > 0]
    # A reading says more than a symptom does, unless that is far more common.
    if fitting and 2 * fitting[0][0] < _count_alike(smallest, failures):
        return []
    return [reading for _, reading in fitting]


def _small(failures: Sequence[Failure]) -> list[Failure]:
    return [failure for failure in failures if failure.case._size <= SMALL_SIZE]


def _count_alike(smallest: Failure, failures: Sequence[Failure]) -> int:
    text = symptom(smallest)
    return sum(symptom(failure) == text for failure in failures) if text else 0


def misleads(reading: Reading, case: Case) -> bool:
    """Whether a kernel that read the op so would fail the case."""
    try:
        return reading.plans(case) != (case._plans if case.error is None else None)
    except NotApplicable:
        return False


def explains(reading: Reading, failure: Failure) -> bool:
    case = failure.case
    if failure._kind == "vague":  # an unknown length fits every reading
        return False
    try:
        plans = reading.plans(case)
    except NotApplicable:
        return False
    if plans is None or failure._got is None:
        return plans is None and failure.exception is not None
    try:
        predicted = predict(plans, case, failure.aspect, make(case, failure._evidence.trial.recipe))
    except ValueError:  # this dy or value does not fit those plans
        return False
    return compare(failure.aspect, predicted, failure._got) is None


def _contradictions(reading: Reading, passed: Sequence[Case], enough: int) -> int:
    count = 0
    for case in passed:
        count += misleads(reading, case)
        if count * _WEIGHT_OF_A_PASS > enough:
            break
    return count


def cause_of_readings(fitting: Sequence[Reading], failures: Sequence[Failure]) -> Cause:
    frameworks = [reading.text for reading in fitting if reading.is_framework]
    texts = [_behaves_as(*frameworks)] if frameworks else []
    texts += [reading.text for reading in fitting if not reading.is_framework]
    compared = _small(failures)  # the answers of the others are not kept
    share = _share(sum(explains(fitting[0], failure) for failure in compared), len(compared))
    return Cause(texts[0], tuple(text + share for text in texts[:_MOST_SHOWN]), True)


def _behaves_as(first: str, *others: str) -> str:
    return f"behaves as {first} does" + (f", like {' and '.join(others[:2])}" if others else "")


def _share(fitting: int, total: int) -> str:
    return f" (fits {fitting} of {total} failures)" if total > 1 else ""


def other_cause(
    smallest: Failure, failures: Sequence[Failure], subject: Subject, share_repeated: float
) -> Cause:
    """For failures that no misreading of the op explains."""
    if text := memory_cause(smallest, subject):
        return Cause(text.partition(":")[0], (text,), True)
    if text := stale_cause(failures, share_repeated):
        return Cause(text.partition(":")[0], (text,), True)
    text = symptom(smallest)
    is_plain = smallest._evidence.trial.recipe.source == DIGIT
    is_telling = smallest._kind not in ("values", "shape", "pieces") or not is_plain
    if text and is_telling:
        return Cause(text, (text,), smallest._kind != "dtype")
    alike = _count_alike(smallest, _small(failures))
    placed = place_cause(smallest, failures)
    if placed is not None and (placed[0] != LARGE or not text):
        return Cause(placed[0], (placed[1],))
    if 2 * alike >= len(_small(failures)) and text:
        return Cause(text, (text + _share(alike, len(_small(failures))),))
    return Cause("")


def needs_of(smallest: Case, failures: Sequence[Failure], limits: Limits) -> tuple[str, ...]:
    """Where nothing that is known fits, what shrinking could not take away is the best clue."""
    plans = [plan for plan in smallest._plans if smallest.shape and 0 not in plan.counts]
    needs = [dtype_name(smallest.dtype)] * (smallest.dtype != limits.dtypes[0])
    needs += [f"{len(smallest.shape)} axes"] * (len(smallest.shape) > max(limits.min_rank, 1))
    needs += [f"{len(smallest._plans)} pieces"] * (len(smallest._plans) > 1)
    # Shrinking tends to an empty result by itself, so the drawn cases must have one too.
    empty = sum(any(0 in plan.shape for plan in each.case._plans) for each in failures)
    if len(plans) < len(smallest._plans) and smallest.shape and empty > 0.8 * len(failures):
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
