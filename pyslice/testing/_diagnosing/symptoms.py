"""Causes that a wrong answer suggests, or that an experiment or the run's history shows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pyslice._arrays.kinds import Array
from pyslice.testing._diagnosing.mistakes import STALE
from pyslice.testing._layouts import CONTIGUOUS, NUMPY_ALIGNMENT, UNALIGNED, Placement, shifts_of
from pyslice.testing._resolved import ResolvedCase
from pyslice.testing._running.comparing import ClaimedShape, shape_of
from pyslice.testing._running.failure import FailedCall
from pyslice.testing._running.inputs import BROADCAST_VALUE, MISSING, VIEW_OF_X, filled
from pyslice.testing._running.options import SHAPE_ASPECTS
from pyslice.testing._running.subject import Subject

_BY_KIND = {
    "modified": "it works in place on its input",
    "outside": "it writes more than the slice, as if its target had no gaps and no end",
    "dtype": "the result was converted to another dtype",
    "overwritten": "its answer lies in a buffer that it uses again",
    "copied": "it makes a copy, where a view was asked for",
    "shared": "it gives a view, where a copy was asked for",
    "vague": "it gives up on a length that does not depend on the unknown dims",
}
# A case runs on these sources only after its plain inputs have passed.
_BY_SOURCE = {
    MISSING: "it does not take a dy of None for zeros",
    BROADCAST_VALUE: "it is wrong only for a value that is broadcast",
    VIEW_OF_X: "it is wrong only for a value that is a view of x, which must be read first",
}


def symptom(failure: FailedCall) -> str:
    """Return what the wrong answer suggests, or "" if it suggests nothing."""
    if failure.kind in _BY_KIND:
        return _BY_KIND[failure.kind]
    if failure.kind == "accepted" and failure.case.error is not None:
        return f"it has no check for '{failure.case.error.code}'"
    if failure.aspect == "unknown dims" and failure.kind == "shape":
        return "it gives a length that holds for only some values of the unknown dims"
    if failure.aspect == "refusal" and failure.kind == "raised":
        return "its check for invalid arguments is missing or broken, or raises another class"
    if failure.evidence.trial.recipe.source in _BY_SOURCE:
        return _BY_SOURCE[failure.evidence.trial.recipe.source]
    if failure.aspect == "extreme values" and failure.kind == "values":
        return "the right elements were taken, but went through arithmetic or a narrower type"
    if failure.expected is None or failure.got is None:
        return ""
    if failure.kind == "pieces":
        kept = [piece for piece in failure.expected if 0 not in shape_of(piece)]
        return "empty pieces were left out" if len(kept) == len(failure.got) else ""
    piece = failure.evidence.piece
    right, got = failure.expected[piece], failure.got[piece]
    if failure.kind == "shape" or isinstance(right, tuple) or isinstance(got, tuple):
        return _shape_symptom(shape_of(right), shape_of(got))
    if failure.aspect == "gradient":
        return _gradient_symptom(failure, right, got)
    first = filled(failure.inputs or ())[0]
    if failure.aspect == "update":
        return "the value was not written" if np.array_equal(got, first) else ""
    if failure.aspect == "update gradient":
        is_unchanged = piece == 0 and np.array_equal(got, first)
        return "dy passes through the overwritten slice, where dx must be 0" if is_unchanged else ""
    return _value_symptom(right, got, first)


def _shape_symptom(right: ClaimedShape, got: ClaimedShape) -> str:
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


def _gradient_symptom(failure: FailedCall, right: Array, got: Array) -> str:
    if "overlapping pieces" in failure.case.edges and np.array_equal(right != 0, got != 0):
        return "overlapping pieces overwrite each other, where they must add up"
    if np.array_equal(got[right != 0], right[right != 0]):
        return "what lies outside the slice is not zeroed"
    if np.array_equal(right != 0, got != 0) and _is_rearranged(right, got):
        return "dy reached the right elements in another order"
    return "dy was written to other elements" if _is_rearranged(right, got) else ""


ALIGNMENT = "it assumes alignment"
# Not every failure needs to fit, since only a few of the earlier cases are kept for each.
_NEARLY_ALL = 0.9


def memory_cause(failure: FailedCall, subject: Subject) -> str:
    """Run the case at other places in memory. Return what that shows, or "" if it shows nothing."""
    case, trial = failure.case, failure.evidence.trial
    if failure.aspect in SHAPE_ASPECTS or failure.kind == "timeout":
        return ""

    def passes(placement: Placement, on: ResolvedCase = case) -> bool:
        return subject.attempt(on, trial._replace(placement=placement)) is None

    shift, side = trial.placement
    if side is not None and failure.kind == "signal":
        where = "past the end" if side == "end" else "before the start"
        for buffer, unguarded in (
            ("its input", trial._replace(placement=Placement(shift), output_side=side)),
            ("an output", trial._replace(output_side="start" if side == "end" else "end")),
        ):
            if subject.attempt(case, unguarded) is None:
                return f"it reads or writes just {where} of {buffer}"
    if case.layout != CONTIGUOUS:
        plain = ResolvedCase(case.constructor, case.sketch, case.dtypes, case.dtype, args=case.args)
        if not passes(Placement(), plain) or passes(trial.placement):
            return ""
        if case.layout == UNALIGNED:
            return f"{ALIGNMENT}: the same input passes at an aligned address"
        return f"it assumes contiguity: a contiguous copy of this {case.layout} input passes"
    # The experiment is made twice, since a kernel that fails only now and then could fit it once.
    others = [each for each in shifts_of(CONTIGUOUS, case.dtype) if each != shift]
    if (
        side is None
        and not case.is_sparse
        and all(passes(Placement(others[0])) and not passes(trial.placement) for _ in range(2))
    ):
        if shift:
            return (
                f"{ALIGNMENT} to more than {NUMPY_ALIGNMENT} bytes, which is all that NumPy gives"
            )
        return "its path for aligned inputs is wrong: the same one passes at another address"
    return ""


def _echoed(failure: FailedCall) -> list[ResolvedCase]:
    """Return the earlier cases whose right shape or dtype is this failure's wrong one."""
    found = failure.evidence

    def is_echoed(earlier: ResolvedCase) -> bool:
        if failure.kind == "dtype":
            return found.got_dtype in (earlier.dtype, earlier.gradient_dtype)
        shapes = tuple(plan.shape for plan in earlier.plans)
        shapes = (earlier.shape,) if failure.aspect == "gradient" else shapes
        return failure.kind in ("shape", "pieces") and found.got_shapes == shapes

    return list(filter(is_echoed, found.earlier))


def fillers(failure: FailedCall) -> Sequence[ResolvedCase]:
    """Return the earlier cases that may have filled a cache with what the failure shows."""
    return _echoed(failure) or failure.evidence.earlier


def stale_cause(failures: Sequence[FailedCall], share_repeated: float) -> str:
    """Return a stale cache as the cause if the failures follow earlier calls, or else "".

    `share_repeated` is the share of the passing cases whose arguments had come before.
    """
    # An invalid case is often a valid one on another shape, so its history says nothing.
    valid = (failure for failure in failures if failure.case.error is None)
    histories = [(each.case, fillers(each)) for each in valid if each.evidence.earlier]
    if len(histories) < _NEARLY_ALL * len(failures):
        return ""
    distinct = len({case.args_text for case, _ in histories})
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
