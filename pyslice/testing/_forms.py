"""The forms in which an ONNX model can hold one case. A back end has a path for each.

Each part of a form is an edge class, such as "named dims". Users mark known failures by these
names, and a pickled case holds its form as them, so no name may change.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

# Each of these has its plainest value first.
BOUNDS = ("initializer", "constant", "input")
DIMS = ("static", "named", "unknown")
INDEX_TYPES = ("int64", "int32")
USUAL_OPSET = 18

_CLASS = re.compile(
    rf"(?P<bounds>{'|'.join(BOUNDS)}) bounds|(?P<dims>{'|'.join(DIMS)}) dims"
    rf"|(?P<index_type>{'|'.join(INDEX_TYPES)}) indices|opset (?P<opset>[1-9][0-9]*)"
)


class Form(NamedTuple):
    """How a model holds a case. The fields are the keywords of `Case.to_onnx`.

    `bounds` and `index_type` are "" if the node reads no tensor but the data, as in an old opset,
    where its lists are attributes.
    """

    bounds: str = BOUNDS[0]
    dims: str = DIMS[0]
    index_type: str = INDEX_TYPES[0]
    opset: int = USUAL_OPSET

    @property
    def edges(self) -> tuple[str, ...]:
        """Return the names of the form's edge classes."""
        return tuple(class_of(*part) for part in self.parts.items())

    @property
    def parts(self) -> dict[str, str | int]:
        """Return the fields that apply, by name."""
        return {name: value for name, value in self._asdict().items() if value}

    def __str__(self) -> str:
        return ", ".join(self.edges)


def class_of(field: str, value: str | int) -> str:
    """Return the edge class of the forms that have this value in this field."""
    if field == "opset":
        return f"opset {value}"
    return f"{value} {'indices' if field == 'index_type' else field}"


def is_form_class(name: str) -> bool:
    return _CLASS.fullmatch(name) is not None


def form_among(names: Iterable[str]) -> Form | None:
    """Return the form whose edge classes are among these names, or None if there are none."""
    matches = filter(None, map(_CLASS.fullmatch, names))
    parts = {field: value for each in matches for field, value in each.groupdict().items() if value}
    if not parts:
        return None
    bounds, index_type = parts.get("bounds", ""), parts.get("index_type", "")
    return Form(bounds, parts["dims"], index_type, int(parts["opset"]))
