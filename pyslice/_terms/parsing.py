"""These names have moved. This file goes once nothing imports it."""

import importlib
from typing import TYPE_CHECKING

from pyslice._terms.bound_text import narrow as narrow
from pyslice._terms.bound_text import quoted as quoted
from pyslice._terms.bound_text import too_complex as too_complex

if TYPE_CHECKING:
    from pyslice._notation.reading import parse_range as parse_range


def __getattr__(name: str) -> object:
    if name != "parse_range":
        raise AttributeError(name)
    return importlib.import_module("pyslice._notation.reading").parse_range
