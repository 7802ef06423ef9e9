"""What a wrong answer itself suggests."""

from collections import Counter
from typing import Any

import numpy as np

from pyslice.testing._running.failure import Failure
from pyslice.testing._running.inputs import BROADCAST_VALUE, MISSING, VIEW_OF_X
from pyslice.testing._values import Array

_BY_KIND = {
    "modified": "it works in place on its input",
    "outside": "it writes more than the slice, as if its target had no gaps and no end",
    "dtype": "the result was converted to another dtype",
    "overwritten": "its answer lies in a buffer that it uses again",
    "copied": "it makes a copy, where a view was asked for",
    "shared": "it gives a view, where a copy was asked for",
    "vague": "it gives up on a length that does not depend on the unknown dims",
}
# These come after the plain inputs of their case, which passed.
_BY_SOURCE = {
    MISSING: "it does not take a dy of None for zeros",
    BROADCAST_VALUE: "it is wrong only for a value that is broadcast",
    VIEW_OF_X: "it is wrong only for a value that is a view of x, which must be read first",
}


def symptom(failure: Failure) -> str:
    """Empty if it suggests nothing."""
    if failure._kind in _BY_KIND:
        return _BY_KIND[failure._kind]
    if failure._kind == "accepted" and failure.case.error is not None:
        return f"it has no check for '{failure.case.error.code}'"
    if failure.aspect == "unknown dims" and failure._kind == "shape":
        return "it gives a length that holds for only some values of the unknown dims"
    if failure.aspect == "refusal" and failure._kind == "raised":
        return "its check for invalid arguments is missing or broken, or raises another class"
    if failure._evidence.trial.recipe.source in _BY_SOURCE:
        return _BY_SOURCE[failure._evidence.trial.recipe.source]
    if failure.aspect == "extreme values" and failure._kind == "values":
        return "the right elements were taken, but went through arithmetic or a narrower type"
    if failure._expected is None or failure._got is None:
        return ""
    if failure._kind == "pieces":
        kept = [piece for piece in failure._expected if 0 not in _dims(piece)]
        return "empty pieces were left out" if len(kept) == len(failure._got) else ""
    right, got = (each[failure._evidence.piece] for each in (failure._expected, failure._got))
    if failure._kind == "shape":
        return _shape_symptom(_dims(right), _dims(got))
    if failure.aspect == "update":
        return "the value was not written" if np.array_equal(got, failure._given[0]) else ""
    if failure.aspect == "update gradient":
        is_unchanged = not failure._evidence.piece and np.array_equal(got, failure._given)
        return "dy passes through the overwritten slice, where dx must be 0" * is_unchanged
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
