"""The forms in which an ONNX model can hold one case. A back end has a path for each.

Each part of a form is an edge class, such as "named dims". Users mark known failures by these
names, and a pickled case holds its form as them, so no name may change.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

# These are the values of each field but the opset. The plainest comes first.
CHOICES = {
    "bounds": ("initializer", "constant", "input"),
    "dims": ("static", "named", "unknown"),
    "index_type": ("int64", "int32"),
}
USUAL_OPSET = 18


class Form(NamedTuple):
    """How a model holds a case. The fields are the keywords of `Case.to_onnx`.

    `bounds` and `index_type` are "" if the node reads no tensor but the data, as in an old opset,
    where its lists are attributes.
    """

    bounds: str = "initializer"
    dims: str = "static"
    index_type: str = "int64"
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


PARTS = {class_of(field, each): (field, each) for field in CHOICES for each in CHOICES[field]}


def part_named(name: str) -> tuple[str, str | int] | None:
    """Return the field and the value that an edge class stands for, if it is a form's."""
    return ("opset", int(name.split()[1])) if name.startswith("opset ") else PARTS.get(name)


def form_with(parts: Mapping[str, str | int]) -> Form:
    """Return the form that has these `parts`."""
    bounds, dims, index_type = (str(parts.get(field, "")) for field in CHOICES)
    return Form(bounds, dims, index_type, int(parts["opset"]))


def form_among(names: Iterable[str]) -> Form | None:
    """Return the form whose edge classes are among these names, or None if there are none."""
    parts = dict(filter(None, map(part_named, names)))
    return form_with(parts) if parts else None
