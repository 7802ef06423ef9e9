"""What a run found: the outcome of each case, and a diagnosis of each kind of failure."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pyslice.testing._diagnosing.grouping import Defect
from pyslice.testing._diagnosing.snippet import snippet
from pyslice.testing._generating.admission import is_drawable, is_within
from pyslice.testing._limits import CaseLimits
from pyslice.testing._resolved import ResolvedCase
from pyslice.testing._running.failure import FailedCall
from pyslice.testing._running.options import ROLES, Options
from pyslice.testing._values import SMALL_SIZE, dtype_name

# These are the positional parameters of each role's function.
_POSITIONAL = {
    "kernel": "x",
    "grad": "dy, shape",
    "shape": "shape",
    "update": "x, value",
    "update_grad": "dy, value_shape",
}


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """All that a report says about the failures that seem to come from one defect."""

    failures: tuple[FailedCall, ...]
    smallest: FailedCall
    origin: ResolvedCase  # `smallest` was shrunk from this case of the run.
    causes: tuple[str, ...]
    snippet: str
    patterns: tuple[str, ...] = ()  # These sentences say what the failing cases have in common.


@dataclass(frozen=True, eq=False)
class Findings:
    """All that a report says about a run."""

    name: str
    passed: tuple[ResolvedCase, ...] = ()
    failures: tuple[FailedCall, ...] = ()
    known_failures: tuple[FailedCall, ...] = ()
    unsupported: tuple[FailedCall, ...] = ()
    diagnoses: tuple[Diagnosis, ...] = ()
    unused_marks: tuple[str, ...] = ()
    settings: str = ""  # This is the seed and the limits, as keyword arguments.
    classes: frozenset[str] = frozenset()  # A complete run covers these edge classes.
    aspects: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    shortfall: str = ""  # This says why the run fails although no case did.
    stopped_by: str = ""  # This is the option that ended the run early, as in "budget=30".

    @property
    def ran(self) -> list[ResolvedCase]:
        others = (*self.failures, *self.known_failures, *self.unsupported)
        return [*self.passed, *(failure.case for failure in others)]

    @property
    def coverage(self) -> dict[str, int]:
        return dict(sorted(Counter(edge for case in self.passed for edge in case.edges).items()))

    @property
    def missed(self) -> tuple[str, ...]:
        return tuple(sorted(self.classes - self.coverage.keys()))


def diagnose(
    defect: Defect, options: Options, passed: Sequence[ResolvedCase], limits: CaseLimits | None
) -> Diagnosis:
    """Describe a defect. With `limits`, also say which narrower ones would have avoided it."""
    return Diagnosis(
        failures=tuple(defect.failures),
        smallest=defect.smallest,
        origin=defect.origin.case,
        causes=defect.cause.texts,
        snippet=snippet(defect.smallest, options, "".join(defect.cause.texts)),
        patterns=tuple(_patterns(defect.failures, passed, limits)),
    )


def _patterns(
    failures: Sequence[FailedCall], passed: Sequence[ResolvedCase], limits: CaseLimits | None
) -> Iterator[str]:
    """Yield sentences on what the failing cases have in common, and which limits avoid them."""
    failed = [failure.case for failure in failures]
    if not passed:
        yield f"No case passed. The call is {_signature(failures[0])}."
        return
    passing = Counter(edge for case in passed for edge in case.edges)
    common = frozenset.intersection(*(case.edges for case in failed))
    if common:
        edge = min(common, key=lambda edge: (passing[edge], edge))
        # A class says little if most of its cases pass, or if nearly every case is in it.
        if passing[edge] <= min(4 * len(failed), len(passed) // 2):
            share = f"{len(failed)} of its {len(failed) + passing[edge]} cases"
            yield f"Every failure is in the edge class {edge!r}: {share}."
    if limits is None:
        return
    spared = [
        text
        for text, narrower in _narrower(limits, failed)
        if not any(_fits(case, narrower) for case in failed)
        and any(_fits(case, narrower) for case in passed)
    ]
    if spared and len(failed) > 2:
        if len(spared) > 1 and "in_bounds=True" in spared:  # That limit says the least.
            spared.remove("in_bounds=True")
        yield f"Nothing failed within {' or within '.join(spared)}."


def _signature(failure: FailedCall) -> str:
    if failure.case.form is not None:
        return "f(model, feed)"
    keywords = ", ".join(f"{name}=..." for name in failure.case.args)
    return f"f({_POSITIONAL[ROLES[failure.aspect]]}, {keywords})"


def _fits(case: ResolvedCase, limits: CaseLimits) -> bool:
    return (
        case.dtype in limits.dtypes
        and case.layout in limits.layouts
        and is_drawable(case.sketch, limits)
        and is_within(case, limits)
    )


def _narrower(
    limits: CaseLimits, failed: Sequence[ResolvedCase]
) -> Iterator[tuple[str, CaseLimits]]:
    """Yield limits that are narrower in one way and may avoid the failures, each with its text."""
    ranks = [len(case.shape) for case in failed]
    changes: dict[str, Any] = {"negative_steps": False, "masks": False, "empty": False}
    if limits.index_bits > 32:
        changes["index_bits"] = 32
    if min(ranks) > 1:
        changes["max_rank"] = min(ranks) - 1
    if max(ranks) == 0:
        changes["min_rank"] = 1
    changes["in_bounds"] = True
    if (least := min(case.size for case in failed)) > SMALL_SIZE:
        changes["max_size"] = 2 ** ((least - 1).bit_length() - 1)
    if len(limits.layouts) > 1:
        changes["layouts"] = tuple(
            name for name in limits.layouts if all(c.layout != name for c in failed)
        )
    for name, value in changes.items():
        yield f"{name}={value}", replace(limits, **{name: value})
    dtypes = tuple(dtype for dtype in limits.dtypes if all(case.dtype != dtype for case in failed))
    if len(failed) >= 4 * len(limits.dtypes):  # With fewer, a dtype is spared by chance.
        yield f"dtypes={[dtype_name(dtype) for dtype in dtypes]}", replace(limits, dtypes=dtypes)
