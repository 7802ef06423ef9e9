"""Whether a run in which nothing failed has tested enough to pass."""

import math
from collections.abc import Iterator, Sequence

from pyslice._notation.words import count, listing
from pyslice.testing._case import Case
from pyslice.testing._running.inputs import MISSING, Recipe, recipes
from pyslice.testing._running.options import Aspect, Options

_LEAST_SHARE = 10  # one valid case in this many

# What each option adds to a run.
_ASPECTS: dict[str, Aspect] = {
    "kernel": "result",
    "grad": "gradient",
    "shape": "shape",
    "unknown_dims": "unknown dims",
    "update": "update",
    "update_grad": "update gradient",
    "refusals": "refusal",
}


def shortfall(
    counted: Sequence[Case], whole: Sequence[Case], options: Options, min_passed: int | None
) -> str:
    """Says what is lacking, or is empty if the run may pass.

    `counted` holds the passing cases that count, and `whole` the run's cases without `where`.
    """
    if min_passed is None:
        return _too_few(counted, whole) or _unused_option(counted, options)
    if len(counted) < min_passed:
        return f"min_passed is {min_passed}, but {count(len(counted), 'case')} passed."
    return _unused_option(counted, options) if min_passed else ""


def _too_few(counted: Sequence[Case], whole: Sequence[Case]) -> str:
    left, valid = (sum(case.error is None for case in cases) for cases in (counted, whole))
    if left * _LEAST_SHARE < valid:
        lack = f"{left} of {valid} valid cases, which is under a tenth"
    elif any(map(_has_elements, whole)) and not any(map(_has_elements, counted)):
        lack = "only cases with an empty result"
    else:
        return ""
    return (
        f"Together, where, known_failures, unsupported and skips left {lack}. To accept that on "
        "purpose, give min_passed."
    )


def _unused_option(cases: Sequence[Case], options: Options) -> str:
    def calls() -> Iterator[Recipe]:
        return (recipe for case in cases for recipe in recipes(case, options))

    unused = [
        name
        for name, aspect in _ASPECTS.items()
        if getattr(options, name) not in (None, False) and all(c.aspect != aspect for c in calls())
    ]
    if options.missing_grads and all(call.source != MISSING for call in calls()):
        unused.append("missing_grads")
    return f"No case that counts as passed tests {listing(unused)}." if unused else ""


def _has_elements(case: Case) -> bool:
    return any(math.prod(plan.shape) for plan in case._plans)
