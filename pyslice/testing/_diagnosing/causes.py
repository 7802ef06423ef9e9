"""The likely cause of a failure, and what the failing cases have in common."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pyslice.testing._case import Case, is_drawable, is_within
from pyslice.testing._diagnosing.mistakes import NotApplicable, Reading, readings
from pyslice.testing._limits import Limits
from pyslice.testing._running.trials import SHAPE_ASPECTS, Failure, Subject, compare, predict
from pyslice.testing._values import Array, dtype_name

_MOST_SHOWN = 2
_WEIGHT_OF_A_PASS = 4  # a passing case that a reading would have failed counts this much against it


def likely_causes(
    smallest: Failure, failures: Sequence[Failure], passed: Sequence[Case], subject: Subject
) -> list[str]:
    """A reading must give the very answer that came on the smallest case. Among those that do,
    the best explains the most other failures and would have failed the fewest passing cases."""
    scored = []
    for reading in readings(smallest.case, subject.first_shapes):
        if _explains(reading, smallest):
            explained = sum(_explains(reading, failure) for failure in failures)
            score = explained - _WEIGHT_OF_A_PASS * _contradictions(reading, passed, explained)
            scored.append((score, explained, reading))
    best = max((score for score, _, _ in scored), default=0)
    fitting = [(explained, reading) for score, explained, reading in scored if score == best > 0]
    symptom = _symptom(smallest)
    alike = sum(_symptom(failure) == symptom for failure in failures) if symptom else 0
    explained = fitting[0][0] if fitting else 0
    if alike > 2 * explained:  # a reading says more than a symptom does
        texts, explained = [symptom], alike
    else:
        frameworks = [reading.text for _, reading in fitting if reading.is_framework]
        texts = [_behaves_as(*frameworks)] if frameworks else []
        texts += [reading.text for _, reading in fitting if not reading.is_framework]
    share = f" (fits {explained} of {len(failures)} failures)" if len(failures) > 1 else ""
    return [f"{text}{share}" for text in texts[:_MOST_SHOWN]]


def _behaves_as(first: str, *others: str) -> str:
    return f"behaves as {first} does" + (f", like {' and '.join(others[:2])}" if others else "")


def _explains(reading: Reading, failure: Failure) -> bool:
    try:
        plans = reading.plans(failure.case)
    except NotApplicable:
        return False
    if plans is None or failure._got is None:
        return plans is None and failure.exception is not None
    if failure._kind == "modified":
        return False
    try:
        predicted = predict(plans, failure.case, failure.aspect, failure._given)
    except ValueError:  # this dy does not fit those plans
        return False
    return compare(failure.aspect, predicted, failure._got) is None


def _contradictions(reading: Reading, passed: Sequence[Case], enough: int) -> int:
    count = 0
    for case in passed:
        try:
            count += reading.plans(case) != (case._plans if case.error is None else None)
        except NotApplicable:
            continue
        if count > enough:
            break
    return count


def _symptom(failure: Failure) -> str:
    """What the wrong answer itself suggests; empty if nothing."""
    if failure._kind == "modified":
        return "it works in place on its input"
    if failure.aspect == "refusal" and failure.case.error is not None:
        return f"it has no check for '{failure.case.error.code}'"
    if failure.aspect == "unknown dims" and failure._kind == "shape":
        return "it gives a length that holds for only some values of the unknown dims"
    if failure._expected is None or failure._got is None:
        return ""
    if failure._kind == "pieces":
        kept = [piece for piece in failure._expected if 0 not in _dims(piece)]
        return "empty pieces were left out" if len(kept) == len(failure._got) else ""
    right, got = next(
        pair
        for pair in zip(failure._expected, failure._got, strict=True)
        if compare(failure.aspect, [pair[0]], [pair[1]])
    )
    if failure._kind == "dtype":
        return "the result was converted to another dtype"
    if failure._kind == "shape":
        return _shape_symptom(_dims(right), _dims(got))
    if failure.aspect == "extreme values":
        return "the right elements were taken, but went through arithmetic or a narrower type"
    if failure.aspect == "gradient":
        return _gradient_symptom(failure, right, got)
    return _value_symptom(right, got, failure._given)


def _dims(piece: Any) -> tuple[Any, ...]:
    return piece if isinstance(piece, tuple) else piece.shape


def _shape_symptom(right: tuple[Any, ...], got: tuple[Any, ...]) -> str:
    if any(dim is not None and dim < 0 for dim in got):
        return "a negative length was not clamped to 0"
    if 0 in right and 0 in got:
        return "an empty result lost its shape"
    if [dim for dim in right if dim != 1] == [dim for dim in got if dim != 1]:
        how = "misplaced" if len(got) == len(right) else "kept or added"
        return f"an axis of length 1 was {'dropped' if len(got) < len(right) else how}"
    return ""


def _is_rearranged(right: Array, got: Array) -> bool:
    return Counter(right.ravel().tolist()) == Counter(got.ravel().tolist())


def _value_symptom(right: Array, got: Array, x: Array) -> str:
    if got.shape == x.shape and np.array_equal(got, x):
        return "the input was returned as it is: the shape does not change, but the order does"
    if any(np.array_equal(np.flip(right, axis), got) for axis in (None, *range(right.ndim))):
        return "the right elements came in reverse order"
    return "the right elements came in another order" if _is_rearranged(right, got) else ""


def _gradient_symptom(failure: Failure, right: Array, got: Array) -> str:
    if "overlapping pieces" in failure.case.edges and np.array_equal(right != 0, got != 0):
        return "overlapping pieces overwrite each other, where they must add up"
    if np.array_equal(got[right != 0], right[right != 0]):
        return "what lies outside the slice is not zeroed"
    if np.array_equal(right != 0, got != 0) and _is_rearranged(right, got):
        return "dy reached the right elements in another order"
    return "dy was written to other elements" if _is_rearranged(right, got) else ""


def patterns(failures: Sequence[Failure], passed: Sequence[Case], limits: Limits) -> Iterator[str]:
    failed = [failure.case for failure in failures]
    if not passed:
        yield f"No case passed. The call is {_signature(failures[0])}."
        return
    passing = Counter(edge for case in passed for edge in case.edges)
    common = frozenset.intersection(*(case.edges for case in failed))
    for edge in sorted(common, key=lambda edge: (passing[edge], edge))[:1]:
        # A class says little if most of its cases pass, or if nearly every case is in it.
        if passing[edge] <= min(4 * len(failed), len(passed) // 2):
            share = f"{len(failed)} of its {len(failed) + passing[edge]} cases"
            yield f"Every failure is in the edge class {edge!r}: {share}."
    spared = [
        text
        for text, narrower in _narrower(limits, failed)
        if not any(_fits(case, narrower) for case in failed)
        and any(_fits(case, narrower) for case in passed)
    ]
    if spared and len(failed) > 2:
        yield f"Nothing failed within {' or within '.join(spared)}."


def _signature(failure: Failure) -> str:
    first = "shape" if failure.aspect in SHAPE_ASPECTS else "x"
    keywords = ", ".join(f"{name}=..." for name in failure.case.args)
    return f"f({'dy, shape' if failure.aspect == 'gradient' else first}, {keywords})"


def _fits(case: Case, limits: Limits) -> bool:
    return (
        case.dtype in limits.dtypes
        and is_drawable(case._sketch, limits)
        and is_within(case, limits)
    )


def _narrower(limits: Limits, failed: Sequence[Case]) -> Iterator[tuple[str, Limits]]:
    ranks = [len(case.shape) for case in failed]
    changes: dict[str, Any] = {"negative_steps": False, "masks": False, "empty": False}
    changes |= {"index_bits": 32} if limits.index_bits > 32 else {}
    changes |= {"max_rank": min(ranks) - 1} if min(ranks) > 1 else {}
    changes |= {"min_rank": 1} if max(ranks) == 0 else {}
    for name, value in changes.items():
        yield f"{name}={value}", replace(limits, **{name: value})
    dtypes = tuple(dtype for dtype in limits.dtypes if all(case.dtype != dtype for case in failed))
    if len(failed) >= 4 * len(limits.dtypes):  # or a dtype is spared by chance
        yield f"dtypes={[dtype_name(dtype) for dtype in dtypes]}", replace(limits, dtypes=dtypes)
