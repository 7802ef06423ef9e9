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
_NEARLY_ALL = 0.9  # only a few earlier cases are kept, and another may be the one that counts


def memory_cause(failure: Failure, subject: Subject) -> str:
    """Empty if it makes no difference where the input lies."""
    case, trial = failure.case, failure._evidence.trial
    if failure.aspect in SHAPE_ASPECTS or failure._kind == "timeout":
        return ""

    def passes(placement: Placement, on: Case = case) -> bool:
        return subject.attempt(on, trial._replace(placement=placement)) is None

    shift, side = trial.placement
    if side is not None and failure._kind == "signal":
        where = "past the end" if side == "end" else "before the start"
        for buffer, unguarded in (
            ("its input", trial._replace(placement=Placement(shift), output_side=side)),
            ("an output", trial._replace(output_side="start" if side == "end" else "end")),
        ):
            if subject.attempt(case, unguarded) is None:
                return f"it reads or writes just {where} of {buffer}"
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


def _echoed(failure: Failure) -> list[Case]:
    """The earlier cases whose right shape or dtype is the wrong one that came."""
    found = failure._evidence

    def is_echoed(earlier: Case) -> bool:
        if failure._kind == "dtype":
            return found.got_dtype in (earlier.dtype, earlier._gradient_dtype)
        shapes = tuple(plan.shape for plan in earlier._plans)
        shapes = (earlier.shape,) if failure.aspect == "gradient" else shapes
        return failure._kind in ("shape", "pieces") and found.got_shapes == shapes

    return list(filter(is_echoed, found.earlier))


def fillers(failure: Failure) -> Sequence[Case]:
    """The cases that may have filled a cache with what the failure shows."""
    return _echoed(failure) or failure._evidence.earlier


def stale_cause(failures: Sequence[Failure], share_repeated: float) -> str:
    """`share_repeated` is that of the passing cases whose arguments had come before."""
    # An invalid case is often a valid one on another shape, so its history says nothing.
    valid = (failure for failure in failures if failure.case.error is None)
    histories = [(each.case, fillers(each)) for each in valid if each._evidence.earlier]
    if len(histories) < _NEARLY_ALL * len(failures):
        return ""
    distinct = len({case._args_text for case, _ in histories})
    is_unlikely = share_repeated < 0.5 and share_repeated**distinct < 1e-4
    if not is_unlikely and 2 * sum(map(bool, map(_echoed, failures))) <= len(failures):
        return ""
    changed = [
        name
        for name in ("shape", "dtype", "layout")
        if _NEARLY_ALL * len(histories)
        <= sum(
            any(getattr(other, name) != getattr(case, name) for other in earlier)
            for case, earlier in histories
        )
    ]
    what = " or ".join(changed) or "input"
    return f"{STALE}: it fails where the same arguments came before with another {what}"
