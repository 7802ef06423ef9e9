"""These names have moved. This file goes once nothing imports it."""

import importlib
from typing import TYPE_CHECKING

from pyslice._shapes.binding import make_op as make_op

if TYPE_CHECKING:
    from pyslice._notation.arguments import read_stored as read_stored


def __getattr__(name: str) -> object:
    if name != "read_stored":
        raise AttributeError(name)
    return importlib.import_module("pyslice._notation.arguments").read_stored
