"""Finding a smaller case that fails in the same way."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from pyslice._dialects.common import Sketch
from pyslice.testing._admission import admit
from pyslice.testing._case import Case
from pyslice.testing._diagnosing.knobs import Knob, flatter, knobs_of
from pyslice.testing._diagnosing.simpler import simpler
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._limits import USUAL_SIZE, Limits
from pyslice.testing._progress import Progress
from pyslice.testing._running.failure import Failure
from pyslice.testing._running.options import ROLES
from pyslice.testing._running.subject import Subject
from pyslice.testing._values import DType

Accepts = Callable[[Failure], bool]

_MAX_TRIES = 4000  # cases run while shrinking all the failures of a run
_MAX_TRIES_EACH = 600
_MAX_ELEMENTS = 2**32  # and the elements in them, of which a sparse input has few
_READABLE = 64  # elements; below this, other things make a case easy to read
_FEW = 8
_ANSWERS = ("shape", "values", "pieces", "unreadable")


def complexity(sketch: Sketch) -> tuple[int, ...]:
    """An order in which the case that is easiest to read comes first."""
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
        sum(2 * abs(entry.axis) + (entry.axis < 0) for entry in sketch.entries),
        sum(2 * abs(value) + (value < 0) for value in values),
    )


def signature(failure: Failure) -> tuple[str, ...]:
    """Failures that differ in this are seldom the same fault."""
    kind, error = failure._kind, failure.case.error
    is_answer = kind in _ANSWERS
    label = error.code if error is not None and kind == "accepted" else failure._evidence.label
    return ROLES[failure.aspect], "answer" if is_answer else kind, label, str(error is None)


class Shrinker:
    def __init__(
        self, subject: Subject, limits: Limits, is_known: Callable[[Case], bool], progress: Progress
    ) -> None:
        self._subject, self._is_known, self._progress = subject, is_known, progress
        self.limits = self._within = limits
        self._outcomes: dict[object, Failure | None] = {}
        self._last_try = self._elements = 0

    @property
    def is_spent(self) -> bool:
        return len(self._outcomes) >= _MAX_TRIES or self._elements >= _MAX_ELEMENTS

    def shrink(self, failure: Failure, accepts: Accepts) -> Failure:
        """The smallest failure found from this one, through those that `accepts` allows."""
        self._last_try = len(self._outcomes) + _MAX_TRIES_EACH
        size = max(self.limits.max_size, failure.case._size)  # an extra case is beyond the limits
        self._within = replace(self.limits, max_size=size)
        while True:
            before = failure
            failure = self._first(failure, flatter(failure.case, self._within), accepts)
            if failure.case._size > _FEW:
                failure = self._turn_down(failure, accepts)
            failure = self._plainer(failure, accepts)
            while failure is not (better := self._simplify(failure, accepts)):
                failure = better
                if failure.case._size > _READABLE:
                    break  # a knob gets there in fewer steps
            if failure is before:
                return failure

    def _turn_down(self, failure: Failure, accepts: Accepts) -> Failure:
        """Taking off powers of two keeps the remainders on which a tail or a tile depends."""
        number = 0
        while number < len(knobs := knobs_of(failure.case, self._within)):
            value, least, turned = knobs[number]
            bit = (value - least).bit_length()
            # A threshold is usually a power of two, which saves the search.
            guesses = [least, *(2**power + by for power in range(1, bit) for by in (0, 1))]
            failure = self._first(failure, (turned(g) for g in guesses if g < value), accepts)
            while bit and number < len(knobs := knobs_of(failure.case, self._within)):
                value, least, turned = knobs[number]
                bit -= 1
                if value - 2**bit >= least and not self._is_tight(failure, knobs[number], accepts):
                    failure = self._first(failure, [turned(value - 2**bit)], accepts)
            number += 1
        return failure

    def _is_tight(self, failure: Failure, knob: Knob, accepts: Accepts) -> bool:
        """Whether a large value is at its threshold, so that large steps need not be tried."""
        nearer = (knob.turned(knob.value - by) for by in (1, 2, 64))
        return knob.value > 2**12 and self._first(failure, nearer, accepts) is failure

    def _plainer(self, failure: Failure, accepts: Accepts) -> Failure:
        """On a contiguous input, and in the first dtype."""
        sketch, dtypes = failure.case._sketch, self.limits.dtypes
        if CONTIGUOUS in self.limits.layouts and failure.case.layout != CONTIGUOUS:
            failure = self._try(failure, sketch, accepts, layout=CONTIGUOUS) or failure
        if failure.case.dtype != dtypes[0] and not failure.case._is_sparse:
            failure = self._try(failure, sketch, accepts, dtype=dtypes[0]) or failure
        return failure

    def _simplify(self, failure: Failure, accepts: Accepts) -> Failure:
        case = failure.case
        return self._first(failure, simpler(case._spelling, case._sketch), accepts)

    def _first(self, failure: Failure, sketches: Iterable[Sketch], accepts: Accepts) -> Failure:
        """The failure of the first of these that is simpler and fails, or else the same."""
        case, limit = failure.case, complexity(failure.case._sketch)
        for sketch in map(case._spelling.tidy, sketches):
            if complexity(sketch) < limit and (found := self._try(failure, sketch, accepts)):
                return found
        return failure

    def _try(
        self,
        failure: Failure,
        sketch: Sketch,
        accepts: Accepts,
        dtype: DType | None = None,
        layout: str | None = None,
    ) -> Failure | None:
        old = failure.case
        dtype, layout = old.dtype if dtype is None else dtype, layout or old.layout
        case = admit(old._constructor, sketch, self._within, dtype, layout)
        if case is None or (case.error is None) != (old.error is None) or self._is_known(case):
            return None
        written = sum(math.prod(plan.shape) for plan in case._plans)
        if case._is_sparse and written > max(USUAL_SIZE, *(math.prod(p.shape) for p in old._plans)):
            return None
        key = (
            case,
            failure.aspect,
            failure._evidence.trial.placement,
            failure._kind == "overwritten",
        )
        if key not in self._outcomes and len(self._outcomes) < self._last_try and not self.is_spent:
            self._outcomes[key] = self._subject.run(case, like=failure)
            self._elements += written if case._is_sparse else case._size
            self._progress.step()
        found = self._outcomes.get(key)
        # Two sketches can spell one case, and going back to the larger would never end.
        return replace(found, case=case) if found is not None and accepts(found) else None
