"""`ps.onnx.audit`, which reports on each slice and split of a model.

The interpreter gives a `Site` for each such node. `findings` says what is suspect about a site,
`report` gathers everything as JSON data, and `display` shows that data as text or as HTML. An
`Audit` holds only the data, so it does not keep the model alive.

Read `report.py` first.
"""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, NoReturn

from pyslice._graphs.onnx.audit.display import html_of, text_of
from pyslice._graphs.onnx.audit.report import JsonObject, record_of
from pyslice._graphs.onnx.loading import load_model, read_dim_ranges
from pyslice._graphs.onnx.resolver import Model

if TYPE_CHECKING:
    from onnx import ModelProto


class Audit:
    """A model's slices and splits, with what is suspect. It prints, and displays as HTML."""

    def __init__(self, record: JsonObject) -> None:
        self._record = record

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
    model: ModelProto | str | os.PathLike[str], *, dims: Mapping[str, object] | None = None
) -> Audit:
    """Follow shapes through a model or its file, and report on each slice and split.

    `dims` maps the names of the inputs' dims to integers or to ranges: a `ps.Dim`, a pair with the
    least and the most, or a `range`.
    """
    resolved = Model(load_model(model) if isinstance(model, str | os.PathLike) else model)
    return Audit(record_of(resolved, read_dim_ranges(resolved, dims)))


audit.__module__ = "pyslice.onnx"
