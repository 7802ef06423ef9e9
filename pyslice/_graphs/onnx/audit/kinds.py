"""What a check finds, and the lists of kinds and severities."""

from typing import Literal, NamedTuple, TypeAlias

from pyslice._graphs.onnx.audit.sizes import Values
from pyslice._terms.algebra import Condition

Severity: TypeAlias = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")  # the gravest first
KINDS = (
    *("invalid", "overflow", "differs_at_zero", "sign_change", "runs_out", "frozen_bound"),
    *("size_limit", "always_empty", "sometimes_empty", "output_length", "rank_changes"),
    *("runtimes_differ", "unjudged", "no_op", "fusable"),
)


class Picture(NamedTuple):
    """The positions that a slice takes of one axis at a finding's example."""

    axis: int
    length: int
    taken: range
    meant: range | None  # what it asks for, or was surely meant to take


class Found(NamedTuple):
    """A finding, before it is written down."""

    kind: str
    severity: Severity
    message: str
    where: Condition | None = True  # the values at which it holds, or None if they are not known
    example: Values | None = None
    picture: Picture | None = None
    # It is reported only if it explains why a later node fails, or why an output is wrong.
    needs_harm: bool = False


def gravest(*severities: Severity) -> Severity:
    return min(severities, key=SEVERITIES.index)


def mildest(*severities: Severity) -> Severity:
    return max(severities, key=SEVERITIES.index)
