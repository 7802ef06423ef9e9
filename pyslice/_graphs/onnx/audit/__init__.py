"""`ps.onnx.audit`, which says on which sizes a model runs, and where it goes wrong.

| File | Job |
|---|---|
| `requires` | The conditions on the inputs' dims that the nodes need |
| `sizes`, `flow`, `context` | What the checks know: the sizes to try, and who reads each tensor |
| `findings`, `bounds` | The checks on a slicing node as a whole, and on each of its bounds |
| `harm` | Where the model fails or an output is wrong, and which slice is to blame |
| `judging` | Runs those checks, and waives what the user ignores |
| `report`, `display` | Everything as JSON data, and that data as text or as HTML |

An `Audit` holds only the data, so it does not keep the model alive. Read `judging.py` first.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NoReturn

from pyslice._graphs.onnx.audit.display import html_of, text_of
from pyslice._graphs.onnx.audit.kinds import Severity
from pyslice._graphs.onnx.audit.report import JsonObject, record_of
from pyslice._graphs.onnx.loading import ModelLike, read_dim_ranges, read_model
from pyslice._stored import Reduced, reduce_record


@dataclass(frozen=True)
class Finding:
    """Something that is wrong with a node, or may be."""

    node: str
    kind: str
    severity: Severity
    message: str
    where: tuple[str, ...] | None  # conditions in Python; none means always, and None unknown
    source: str | None  # such as "model.py:12"
    repeats: tuple[str, ...]  # the other nodes of which the same is said

    def __reduce__(self) -> Reduced:
        return reduce_record("Finding", *vars(self).values())


class Requirement(str):
    """A condition on the inputs' dims, in Python. `node` imposes it, at the line `source`."""

    node: str
    source: str | None

    def __new__(cls, text: str, node: str, source: str | None) -> Requirement:
        self = super().__new__(cls, text)
        self.node, self.source = node, source
        return self

    def __reduce__(self) -> Reduced:
        return reduce_record("Requirement", str(self), self.node, self.source)


class Audit:
    """Where a model runs, and what goes wrong in it. It prints, and displays as HTML."""

    def __init__(self, record: JsonObject) -> None:
        self._record = record

    @property
    def requires(self) -> tuple[Requirement, ...]:
        """These are the conditions on the inputs' dims under which the model runs."""
        needs = self._record["requires"]
        return tuple(Requirement(each["condition"], each["node"], each["source"]) for each in needs)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """These are the errors, then the warnings, then the notes. Each is listed once."""
        return tuple(
            Finding(
                node=each["node"],
                kind=each["kind"],
                severity=each["severity"],
                message=each["message"],
                where=None if each["where"] is None else tuple(each["where"]),
                source=each["source"],
                repeats=tuple(each["repeats"]),
            )
            for each in self._record["findings"]
        )

    def to_dict(self) -> JsonObject:
        """Return the report as plain, versioned JSON data."""
        return copy.deepcopy(self._record)

    def __reduce__(self) -> NoReturn:
        raise TypeError("an audit cannot be pickled; store its to_dict()")

    def __repr__(self) -> str:
        return text_of(self._record)

    def _repr_html_(self) -> str:
        return html_of(self._record)


def audit(
    model: ModelLike, *, dims: Mapping[str, object] | None = None, ignore: str | Iterable[str] = ()
) -> Audit:
    """Say on which input sizes a model runs, and what goes wrong at others, without running it.

    `model` is a model, its path, or what `torch.onnx.export` returns. `dims` maps the names of the
    inputs' dims to integers or to ranges: a `ps.Dim`, a pair with the least and the most, or a
    `range`. `ignore` waives the findings of some nodes, each given by its name, by a pattern with
    `*`, or by its line, as in "net.py:12".
    """
    names = (
        list(ignore) if isinstance(ignore, Iterable) and not isinstance(ignore, str) else [ignore]
    )
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"ignore must hold the names of nodes, not {type(name).__name__}")
    resolved = read_model(model)
    return Audit(record_of(resolved, read_dim_ranges(resolved, dims), names))


audit.__module__ = "pyslice.onnx"
