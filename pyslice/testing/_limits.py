"""What a restricted kernel supports."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from pyslice._shapes.dims import as_integer
from pyslice.testing._values import DType, as_dtype, dtype_name

USUAL_RANK = 6
HIGHEST_RANK = 32  # NumPy 1's, so that the cases do not depend on NumPy's version
INDEX_BITS = (16, 32, 64)
DEFAULT_DTYPES = tuple(map(as_dtype, ("float32", "float16", "int64", "int32", "uint8")))


@dataclass(frozen=True)
class Limits:
    min_rank: int = 0
    max_rank: int | None = None
    dtypes: tuple[DType, ...] = DEFAULT_DTYPES
    negative_steps: bool = True
    masks: bool = True
    index_bits: int = 64
    empty: bool = True
    where: Callable[[Any], object] | None = field(default=None, compare=False)  # of a Case

    @property
    def top_rank(self) -> int:
        """The highest rank of an input."""
        return max(USUAL_RANK, self.min_rank) if self.max_rank is None else self.max_rank

    def __str__(self) -> str:
        """The limits that are not at their defaults, as keyword arguments."""
        shown = {"dtypes": [dtype_name(dtype) for dtype in self.dtypes], "where": "..."}
        return ", ".join(
            f"{each.name}={shown.get(each.name, getattr(self, each.name))}"
            for each in fields(self)
            if getattr(self, each.name) != each.default
        )


def read_limits(given: Mapping[str, Any]) -> Limits:
    names = [each.name for each in fields(Limits)]
    for name in given:
        if name not in names:
            close = difflib.get_close_matches(name, names, n=1)
            hint = f"did you mean {close[0]}?" if close else f"the limits are {', '.join(names)}"
            raise TypeError(f"{name} is neither an option nor a limit; {hint}")
    values = {name: given.get(name, getattr(Limits, name)) for name in names}
    least = values["min_rank"] = read_integer("min_rank", values["min_rank"], 0, HIGHEST_RANK)
    if values["max_rank"] is not None:
        values["max_rank"] = read_integer("max_rank", values["max_rank"], least, HIGHEST_RANK)
    bits = values["index_bits"] = read_integer("index_bits", values["index_bits"])
    if bits not in INDEX_BITS:
        raise ValueError(f"index_bits is {bits}, but it must be 16, 32 or 64")
    for name in ("negative_steps", "masks", "empty"):
        read_flag(name, values[name])
    read_function("where", values["where"])
    values["dtypes"] = _read_dtypes(values["dtypes"])
    return Limits(**values)


def _read_dtypes(given: Any) -> tuple[DType, ...]:
    is_one = isinstance(given, str | type) or not isinstance(given, Iterable)
    dtypes = list(dict.fromkeys(map(as_dtype, [given] if is_one else given)))
    if not dtypes:
        raise ValueError("dtypes is empty, but at least one dtype is needed")
    if isinstance(given, set | frozenset):  # its order changes from run to run
        dtypes.sort(key=dtype_name)
    return tuple(dtypes)


def read_integer(name: str, value: Any, least: int | None = None, most: int | None = None) -> int:
    number = as_integer(value, name)
    if least is not None and number < least:
        raise ValueError(f"{name} is {number}, but it must be at least {least}")
    if most is not None and number > most:
        raise ValueError(f"{name} is {number}, but it must be at most {most}")
    return number


def read_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return value


def read_function(name: str, value: object) -> None:
    if value is not None and not callable(value):
        raise TypeError(f"{name} must be a function or None, not {type(value).__name__}")
