"""`ps.onnx.audit`."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pyslice._graphs.onnx.audit.display import html_of, text_of
from pyslice._graphs.onnx.audit.report import record_of
from pyslice._graphs.onnx.loading import load_model, read_limits

if TYPE_CHECKING:
    from onnx import ModelProto


class Audit:
    """A model's slices and splits, with what is suspect. It prints, and displays as HTML."""

    def __init__(self, record: dict[str, Any]) -> None:
        self._record = record

    def to_dict(self) -> dict[str, Any]:
        """The report as plain, versioned JSON data."""
        return copy.deepcopy(self._record)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("an audit cannot be pickled; store its to_dict()")

    def __repr__(self) -> str:
        return text_of(self._record)

    def _repr_html_(self) -> str:
        return html_of(self._record)


def audit(
    model: ModelProto | str | os.PathLike[str], *, dims: Mapping[str, Any] | None = None
) -> Audit:
    """Follows shapes through a model or its file, and reports on each slice and split.

    `dims` maps the names of the inputs' dims to integers or to ranges: a `ps.Dim`, a pair with the
    least and the most, or a `range`.
    """
    proto = load_model(model) if isinstance(model, str | os.PathLike) else model
    return Audit(record_of(proto, read_limits(proto, dims)))
