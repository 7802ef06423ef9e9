"""What failing cases have in common."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pyslice.testing._admission import is_drawable, is_within
from pyslice.testing._case import Case
from pyslice.testing._limits import Limits
from pyslice.testing._running.failure import Failure
from pyslice.testing._running.options import ROLES
from pyslice.testing._values import SMALL_SIZE, dtype_name

_POSITIONAL = {"kernel": "x", "grad": "dy, shape", "shape": "shape"}
_POSITIONAL |= {"update": "x, value", "update_grad": "dy, value_shape"}


def patterns(
    failures: Sequence[Failure], passed: Sequence[Case], limits: Limits | None
) -> Iterator[str]:
    """With `limits`, also the narrower ones that would have spared the kernel."""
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
    if limits is None:
        return
    spared = [
        text
        for text, narrower in _narrower(limits, failed)
        if not any(_fits(case, narrower) for case in failed)
        and any(_fits(case, narrower) for case in passed)
    ]
    if spared and len(failed) > 2:
        spared = [text for text in spared if text != "in_bounds=True"] or spared  # it says least
        yield f"Nothing failed within {' or within '.join(spared)}."


def _signature(failure: Failure) -> str:
    keywords = ", ".join(f"{name}=..." for name in failure.case.args)
    return f"f({_POSITIONAL[ROLES[failure.aspect]]}, {keywords})"


def _fits(case: Case, limits: Limits) -> bool:
    return (
        case.dtype in limits.dtypes
        and case.layout in limits.layouts
        and is_drawable(case._sketch, limits)
        and is_within(case, limits)
    )


def _narrower(limits: Limits, failed: Sequence[Case]) -> Iterator[tuple[str, Limits]]:
    ranks = [len(case.shape) for case in failed]
    changes: dict[str, Any] = {"negative_steps": False, "masks": False, "empty": False}
    changes |= {"index_bits": 32} if limits.index_bits > 32 else {}
    changes |= {"max_rank": min(ranks) - 1} if min(ranks) > 1 else {}
    changes |= {"min_rank": 1} if max(ranks) == 0 else {}
    changes |= {"in_bounds": True}
    if (least := min(case._size for case in failed)) > SMALL_SIZE:
        changes["max_size"] = 2 ** ((least - 1).bit_length() - 1)
    if len(limits.layouts) > 1:
        changes["layouts"] = tuple(
            name for name in limits.layouts if all(c.layout != name for c in failed)
        )
    for name, value in changes.items():
        yield f"{name}={value}", replace(limits, **{name: value})
    dtypes = tuple(dtype for dtype in limits.dtypes if all(case.dtype != dtype for case in failed))
    if len(failed) >= 4 * len(limits.dtypes):  # or a dtype is spared by chance
        yield f"dtypes={[dtype_name(dtype) for dtype in dtypes]}", replace(limits, dtypes=dtypes)
