"""Finding a smaller case that fails in the same way."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from pyslice._arrays.kinds import DType
from pyslice._dialects.common import Sketch
from pyslice.testing._budget import Budget
from pyslice.testing._diagnosing.candidates import Knob, flatter, knobs_of, simpler
from pyslice.testing._forms import Form
from pyslice.testing._generating.admission import admit
from pyslice.testing._generating.forms import Forms
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._limits import USUAL_SIZE, CaseLimits
from pyslice.testing._progress import Progress
from pyslice.testing._resolved import ResolvedCase
from pyslice.testing._running.failure import FailedCall
from pyslice.testing._running.options import ROLES
from pyslice.testing._running.subject import Subject

Accepts = Callable[[FailedCall], bool]

_MAX_TRIES = 4000  # All the shrinking of a run may try this many cases.
_MAX_TRIES_EACH = 600
_MAX_ELEMENTS = 2**32  # They may have this many elements. A sparse case counts only its result.
_READABLE = 64  # Below this many elements, other things decide how easy a case is to read.
_FEW = 8
_ANSWERS = ("shape", "values", "pieces", "unreadable")


def complexity(sketch: Sketch) -> tuple[int, ...]:
    """Return a key that sorts the sketch that is easiest to read first."""
    values = [
        *sketch.split_values,
        *(v for e in sketch.entries for v in (e.start, e.stop, e.step - 1)),
    ]
    return (
        max(math.prod(length or 1 for length in sketch.shape), _READABLE),
        len(sketch.shape),
        0 in sketch.shape,
        len(sketch.entries) + len(sketch.split_values),
        sum(sketch.shape),
        sum(len(entry.marks) for entry in sketch.entries) + len(sketch.options),
        sum(_difficulty(entry.axis) for entry in sketch.entries),
        sum(map(_difficulty, values)),
    )


def _difficulty(value: int) -> int:
    """Return a number that grows in the order 0, 1, -1, 2, -2 and so on."""
    return 2 * value if value >= 0 else 1 - 2 * value


class Signature(NamedTuple):
    """The outline of a failure. Failures that differ in it seldom come from the same defect."""

    role: str
    outcome: str  # This is the failure's kind, but all kinds of wrong answer count as one.
    label: str
    is_valid: bool


def signature(failure: FailedCall) -> Signature:
    kind, error = failure.kind, failure.case.error
    outcome = "answer" if kind in _ANSWERS else kind
    label = error.code if error is not None and kind == "accepted" else failure.evidence.label
    return Signature(ROLES[failure.aspect], outcome, label, is_valid=error is None)


class Shrinker:
    """A greedy search for simpler failures. It has only so many tries, and repeats no case."""

    def __init__(
        self,
        subject: Subject,
        limits: CaseLimits,
        is_known: Callable[[ResolvedCase], bool],
        progress: Progress,
        budget: Budget,
        forms: Forms | None = None,
    ) -> None:
        self._subject, self._is_known, self._progress = subject, is_known, progress
        self._budget, self._forms = budget, forms
        self.limits = self._within = limits
        self._outcomes: dict[object, FailedCall | None] = {}
        self._last_try = self._elements = 0

    @property
    def is_spent(self) -> bool:
        has_tries = len(self._outcomes) < _MAX_TRIES and self._elements < _MAX_ELEMENTS
        return not (has_tries and self._budget.may_shrink)

    def shrink(self, failure: FailedCall, accepts: Accepts) -> FailedCall:
        """Return the smallest failure that can be reached through those that `accepts` allows."""
        self._last_try = len(self._outcomes) + _MAX_TRIES_EACH
        size = max(self.limits.max_size, failure.case.size)  # A user's case may be larger.
        self._within = replace(self.limits, max_size=size)
        while not self.is_spent:
            before = failure
            failure = self._first(failure, flatter(failure.case, self._within), accepts)
            if failure.case.size > _FEW:
                failure = self._turn_down(failure, accepts)
            failure = self._plainer(failure, accepts)
            while (better := self._simplify(failure, accepts)) is not failure:
                failure = better
                if failure.case.size > _READABLE:
                    break  # A knob gets a large case down in fewer steps.
            if failure is before:
                break
        return failure

    def _turn_down(self, failure: FailedCall, accepts: Accepts) -> FailedCall:
        """Lower each knob in turn, as far as the failure allows.

        Subtracting powers of two keeps the remainders on which a tail or a tile depends.
        """
        number = 0
        while number < len(knobs := knobs_of(failure.case, self._within)):
            value, least, turned = knobs[number]
            bit = (value - least).bit_length()
            # A threshold is usually a power of two, so trying those first saves the search.
            guesses = [least, *(2**power + by for power in range(1, bit) for by in (0, 1))]
            failure = self._first(failure, (turned(g) for g in guesses if g < value), accepts)
            while bit and number < len(knobs := knobs_of(failure.case, self._within)):
                value, least, turned = knobs[number]
                bit -= 1
                if value - 2**bit >= least and not self._is_tight(failure, knobs[number], accepts):
                    failure = self._first(failure, [turned(value - 2**bit)], accepts)
            number += 1
        return failure

    def _is_tight(self, failure: FailedCall, knob: Knob, accepts: Accepts) -> bool:
        """Return whether a large value is at its threshold, so that no large step can work."""
        nearer = (knob.turned(knob.value - by) for by in (1, 2, 64))
        return knob.value > 2**12 and self._first(failure, nearer, accepts) is failure

    def _plainer(self, failure: FailedCall, accepts: Accepts) -> FailedCall:
        """Move the failure to a contiguous input, the first dtype and a plain form, if it can."""
        sketch, dtypes = failure.case.sketch, self.limits.dtypes
        if CONTIGUOUS in self.limits.layouts and failure.case.layout != CONTIGUOUS:
            failure = self._try(failure, sketch, accepts, layout=CONTIGUOUS) or failure
        if failure.case.dtype != dtypes[0] and not failure.case.is_sparse:
            failure = self._try(failure, sketch, accepts, dtype=dtypes[0]) or failure
        for form in self._forms.plainer(failure.case) if self._forms else ():
            if found := self._try(failure, sketch, accepts, form=form):
                return self._plainer(found, accepts)
        return failure

    def _simplify(self, failure: FailedCall, accepts: Accepts) -> FailedCall:
        case = failure.case
        return self._first(failure, simpler(case.spelling, case.sketch), accepts)

    def _first(
        self, failure: FailedCall, sketches: Iterable[Sketch], accepts: Accepts
    ) -> FailedCall:
        """Return the failure of the first sketch that is simpler and fails, or else `failure`."""
        case, limit = failure.case, complexity(failure.case.sketch)
        for sketch in map(case.spelling.tidy, sketches):
            if complexity(sketch) < limit and (found := self._try(failure, sketch, accepts)):
                return found
        return failure

    def _try(
        self,
        failure: FailedCall,
        sketch: Sketch,
        accepts: Accepts,
        dtype: DType | None = None,
        layout: str | None = None,
        form: Form | None = None,
    ) -> FailedCall | None:
        """Run a variation of the failure's case, and return its failure if that is acceptable."""
        old = failure.case
        dtype, layout = old.dtype if dtype is None else dtype, layout or old.layout
        case = admit(old.constructor, sketch, self._within, dtype, layout)
        if case is not None and self._forms is not None:
            case = self._forms.put(case, form or old.form)
        if case is None or (case.error is None) != (old.error is None) or self._is_known(case):
            return None
        written = case.result_size
        if case.is_sparse and written > max(USUAL_SIZE, *(math.prod(p.shape) for p in old.plans)):
            return None
        key = (
            case,
            failure.aspect,
            failure.evidence.trial.placement,
            failure.kind == "overwritten",
        )
        if key not in self._outcomes and len(self._outcomes) < self._last_try and not self.is_spent:
            self._outcomes[key] = self._subject.run(case, like=failure)
            self._elements += written if case.is_sparse else case.size
            self._progress.step()
        found = self._outcomes.get(key)
        # Two sketches can spell one case, and going back to the larger would never end.
        return replace(found, case=case) if found is not None and accepts(found) else None
