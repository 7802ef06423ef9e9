"""An op as the calls that its framework's users write. `op.source` prints them, and `op.native`
makes them. Each module here has `calls(op)`, for a plain op without unknown values."""

import functools
import importlib
from collections.abc import Iterable
from types import ModuleType
from typing import NamedTuple

from pyslice._chains import around_split
from pyslice._dialects.code.calls import Call, fused
from pyslice._pyslice import Op

DIALECTS = ("numpy", "tf", "torch", "jax", "paddle")


class Program(NamedTuple):
    before: tuple[Call, ...]
    split: Call | None = None
    after: tuple[Call, ...] = ()  # on each piece


def program_of(op: Op) -> Program:
    if not op._is_split:
        return Program(_calls_of(op.ops))
    before, split, after = around_split(op)
    return Program(_calls_of(before.ops), _calls_of([split])[0], _calls_of(after.ops))


def _calls_of(ops: Iterable[Op]) -> tuple[Call, ...]:
    return fused(call for op in ops for call in _module_of(op.dialect).calls(op))


@functools.cache
def _module_of(dialect: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{dialect}")
