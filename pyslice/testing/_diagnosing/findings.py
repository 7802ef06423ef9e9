"""What `check` found, and the sentences that its text and its HTML share."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyslice._notation.words import count, printable, shorten
from pyslice.testing._case import Case
from pyslice.testing._diagnosing.group import Group
from pyslice.testing._running.failure import Failure
from pyslice.testing._running.options import ROLES, SHAPE_ASPECTS
from pyslice.testing._values import dtype_name

_IDS_SHOWN = 4
_LONGEST_CALL = 600


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    passed: tuple[Case, ...]
    failures: tuple[Failure, ...]
    known_failures: tuple[Failure, ...] = ()
    unused_marks: tuple[str, ...] = ()
    smallest: Failure | None = None
    causes: tuple[str, ...] = ()
    snippet: str | None = None
    _name: str = ""
    _settings: str = ""
    _classes: frozenset[str] = frozenset()
    _aspects: tuple[str, ...] = ()
    _remarks: tuple[str, ...] = ()
    groups: tuple[Group, ...] = ()
    unsupported: tuple[Failure, ...] = ()
    _shortfall: str = ""  # why a run fails although no case did

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Version 1 has no groups, but what the only one would hold."""
        origin, patterns = state.pop("_origin", None), state.pop("_patterns", ())
        if origin is not None:
            parts = (state[name] for name in ("failures", "smallest", "snippet", "causes"))
            state["groups"] = (Group(*parts, origin, patterns),)  # type: ignore[call-arg]
        vars(self).update(state)

    @property
    def coverage(self) -> Mapping[str, int]:
        """For each edge class that a passing case is in, how many are."""
        return dict(sorted(Counter(edge for case in self.passed for edge in case.edges).items()))

    @property
    def missed(self) -> tuple[str, ...]:
        """The op's edge classes that no passing case is in."""
        return tuple(sorted(self._classes - self.coverage.keys()))

    @property
    def _headline(self) -> str:
        total = len(self.passed) + len(self.failures) + len(self.known_failures)
        total += len(self.unsupported)
        if total == 1 and (self.passed or self.failures):
            parts = [f"the case {'passed' if self.passed else 'failed'}"]
        elif self.failures:
            parts = [f"{len(self.failures)} of {total} cases failed"]
            if len(self.groups) > 1:
                parts.append(f"in {len(self.groups)} groups")
        else:
            parts = [f"{len(self.passed)} cases passed"]
            if self.known_failures:
                parts.append(f"{len(self.known_failures)} known failures")
        kinds = Counter(each._kind for each in self.unsupported)
        parts += [f"{number} {kind}" for kind, number in kinds.items()]
        verdict = "too little was tested: " if self._shortfall else ""
        return f"{self._name}: {verdict}{', '.join(parts)}"

    @property
    def _scope(self) -> str:
        dtypes = sorted({dtype_name(case.dtype) for case in self.passed})
        return f"Compared: {', '.join(self._aspects)}. Dtypes: {', '.join(dtypes) or 'none'}."

    @property
    def _covered(self) -> str:
        count = len(self.coverage)
        return f"Covered {count} of {count + len(self.missed)} edge classes"

    def _group_title(self, number: int) -> str:
        group = self.groups[number]
        return f"Group {number + 1} of {len(self.groups)}: {count(group.count, 'case')}"

    def _notes(self) -> Iterator[str]:
        if len(self.failures) > 1:
            ids = [failure.case.id for failure in self.failures[:_IDS_SHOWN]]
            rest = len(self.failures) - len(ids)
            more = f" and {rest} more, all in this error's .report.failures" if rest else ""
            yield f"Failing ids: {', '.join(ids)}{more}"
        for first in self.unsupported[:1]:
            yield f"The first {first._kind} case is {first.case.id}: {first.problem}"
        yield from self._remarks
        if self.unused_marks:
            yield f"Marked as known, but no such case failed: {'; '.join(self.unused_marks)}"


def facts(failure: Failure) -> Iterator[tuple[str, str]]:
    """The rows that describe a failure."""
    case = failure.case
    yield "op", shorten(case._call, _LONGEST_CALL)
    if failure.aspect in SHAPE_ASPECTS:
        real = f", standing for {case.shape}" if failure.aspect == "unknown dims" else ""
        yield "shape", f"{failure._given}{real}"
    elif failure.aspect == "gradient":
        yield "shape", str(case.shape)
    if failure._given is not None and failure.aspect not in SHAPE_ASPECTS:
        yield from _inputs(failure)
    yield from failure._details
    if case.error is not None:
        yield "expected", f"a refusal: {case.error}"
    elif failure._expected is not None:
        yield "expected", _pieces(failure._expected)
    if failure._got is not None:
        yield "got", _pieces(failure._got)
    subject = "the shape function" if failure.aspect in SHAPE_ASPECTS else f"the {failure.aspect}"
    is_of_kernel = ROLES[failure.aspect] == "kernel"
    yield "problem", failure.problem if is_of_kernel else f"in {subject}, {failure.problem}"


def _inputs(failure: Failure) -> Iterator[tuple[str, str]]:
    if failure.aspect == "gradient":
        yield "dy", _pieces(failure._given)
    elif failure.aspect == "update":
        yield from zip(("x", "value"), map(_piece, failure._given), strict=False)
    else:
        yield "dy" if failure.aspect == "update gradient" else "x", _piece(failure._given)


def _pieces(pieces: list[Any]) -> str:
    shown = [_piece(piece) for piece in pieces[:6]]
    rest = len(pieces) - len(shown)
    return "\n".join(shown + [f"and {rest} more pieces"] * bool(rest)) or "no pieces"


def _piece(piece: Any) -> str:
    if piece is None or isinstance(piece, tuple):
        return str(piece)
    header = f"{dtype_name(piece.dtype)} {piece.shape}"
    values = np.array2string(
        piece, max_line_width=80, threshold=60, edgeitems=2, separator=", ", floatmode="unique"
    )
    values = "\n".join(map(printable, values.split("\n")))  # an object prints as it likes
    return f"{header} {values}" if "\n" not in values else f"{header}\n{values}"
