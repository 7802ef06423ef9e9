"""A module for each dialect in the core's registry: what it can do, and how it spells an op."""

import functools
import importlib
from collections.abc import Iterator, Sequence
from typing import Any

from pyslice._dialects.common import Dialect, Spelling
from pyslice._pyslice import constructors


@functools.cache
def dialect_named(name: str) -> Dialect:
    dialect: Dialect = importlib.import_module(f"{__name__}.{name}").DIALECT
    return dialect


def spelling_of(op: Any) -> Spelling:
    """Of an op that is no chain, or of its class."""
    return dialect_named(op.dialect).spellings[op.name]


def all_spellings(first: Sequence[str] = ()) -> Iterator[Spelling]:
    """Of every op: those of the dialects in `first`, then the rest in the registry's order."""
    for name in dict.fromkeys((*first, *constructors)):
        yield from dialect_named(name).spellings.values()
