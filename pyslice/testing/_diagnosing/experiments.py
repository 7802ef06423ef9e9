"""Causes that show when the same case is run in another way, or from what ran before it."""

from collections.abc import Sequence

from pyslice.testing._case import Case
from pyslice.testing._layouts import (
    CONTIGUOUS,
    NUMPY_ALIGNMENT,
    UNALIGNED,
    Placement,
    shifts_of,
)
from pyslice.testing._running.failure import Failure
from pyslice.testing._running.options import SHAPE_ASPECTS
from pyslice.testing._running.subject import Subject

STALE = "a stale cache"
ALIGNMENT = "it assumes alignment"


def memory_cause(failure: Failure, subject: Subject) -> str:
    """Empty if it makes no difference where the input lies."""
    case, trial = failure.case, failure._evidence.trial
    if failure.aspect in SHAPE_ASPECTS or failure._kind == "timeout":
        return ""

    def passes(placement: Placement, on: Case = case) -> bool:
        return subject.attempt(on, trial._replace(placement=placement)) is None

    shift, side = trial.placement
    if side is not None and failure._kind == "signal" and passes(Placement(shift)):
        where = "past the end" if side == "end" else "before the start"
        return f"it reads or writes just {where} of its input"
    if side is not None and failure._kind == "signal":
        other = Placement(0, "start" if side == "end" else "end")
        if passes(other) and not passes(Placement(0, side)):
            where = "past the end" if side == "end" else "before the start"
            return f"it reads or writes just {where} of an output"
    if case.layout != CONTIGUOUS:
        plain = Case(case._constructor, case._sketch, case._dtypes, case.dtype, args=case._args)
        if not passes(Placement(), plain) or passes(trial.placement):
            return ""
        if case.layout == UNALIGNED:
            return f"{ALIGNMENT}: the same input passes at an aligned address"
        return f"it assumes contiguity: a contiguous copy of this {case.layout} input passes"
    # Twice, since a kernel that fails only now and then would fit too.
    others = [each for each in shifts_of(CONTIGUOUS, case.dtype) if each != shift]
    if (
        side is None
        and not case._is_sparse
        and all(passes(Placement(others[0])) and not passes(trial.placement) for _ in range(2))
    ):
        if shift:
            return (
                f"{ALIGNMENT} to more than {NUMPY_ALIGNMENT} bytes, which is all that NumPy gives"
            )
        return "its path for aligned inputs is wrong: the same one passes at another address"
    return ""


def _echoes(failure: Failure) -> bool:
    """Whether the wrong shape or dtype is the right one of an earlier case."""
    found = failure._evidence
    for earlier in found.earlier:
        shapes = tuple(plan.shape for plan in earlier._plans)
        shapes = (earlier.shape,) if failure.aspect == "gradient" else shapes
        if failure._kind in ("shape", "pieces") and found.got_shapes == shapes:
            return True
        if failure._kind == "dtype" and found.got_dtype in (earlier.dtype, earlier._gradient_dtype):
            return True
    return False


def stale_cause(failures: Sequence[Failure], share_repeated: float) -> str:
    """`share_repeated` is that of the passing cases whose arguments had come before."""
    histories = [(failure.case, failure._evidence.earlier) for failure in failures]
    if not all(earlier for _, earlier in histories):
        return ""
    is_unlikely = share_repeated < 0.5 and share_repeated ** len(failures) < 1e-4
    if not is_unlikely and 2 * sum(map(_echoes, failures)) <= len(failures):
        return ""
    changed = [
        name
        for name in ("shape", "dtype", "layout")
        if all(
            any(getattr(other, name) != getattr(case, name) for other in earlier)
            for case, earlier in histories
        )
    ]
    what = " or ".join(changed) or "input"
    return f"{STALE}: it fails where the same arguments came before with another {what}"
