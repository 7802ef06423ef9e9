"""Writes the stubs of the records and enumerations that the core exports."""

from collections.abc import Iterator

from pyslice import _pyslice
from tools.formatting import NOTICE


def _records() -> Iterator[str]:
    yield "from collections.abc import Iterable\nfrom typing import Any, Final, Self, final\n"
    for name, record in sorted(vars(_pyslice).items()):
        if isinstance(record, type) and issubclass(record, tuple):
            names: tuple[str, ...] = getattr(record, "__match_args__", ())
            yield f"@final\nclass {name}(tuple[Any, ...]):"
            yield "    def __new__(cls, sequence: Iterable[Any]) -> Self: ..."
            for field in names:  # The core gives each field's type as its docstring.
                yield f"    {field}: Final[{getattr(record, field).__doc__}]"
            yield ""


def _enums() -> Iterator[str]:
    yield "import enum\n"
    for name, is_flags, members in _pyslice.list_enums():
        yield f"class {name}(enum.{'IntFlag' if is_flags else 'IntEnum'}):"
        yield from (f"    {member} = {value}" for member, value in members.items())
        yield ""


def files() -> dict[str, str]:
    """Return the text of each stub, by its path in the checkout."""
    return {
        "pyslice/_stubs/records.pyi": "\n".join([NOTICE, *_records()]),
        "pyslice/_enums.pyi": "\n".join([NOTICE, *_enums()]),
    }
