from collections.abc import Callable
from typing import Any, TypeAlias

from pyslice._stubs.records import Formulas, Placed, Run, Spec, SplitSpec

OTHERS: int  # the number of the entry for the axes that no written entry takes from

def trace_slice(op: object, rank: int, /) -> Spec: ...

# None if a bound is unknown.
def trace_entry(op: object, rank: int, entry: int, length: int, /) -> Placed | None: ...
def trace_split(op: object, rank: int, /) -> SplitSpec: ...

# None if the length is refused, or a value is unknown.
def trace_pieces(op: object, rank: int, length: int, /) -> list[Run] | None: ...

_Algebra: TypeAlias = tuple[Callable[..., Any], ...]  # a function for each Operator

def formulate_entry(
    algebra: _Algebra, op: object, rank: int, entry: int, start: Any, stop: Any, length: Any, /
) -> Formulas: ...

# Returns the further condition for a run whose result is not empty. Inference ignores it.
def formulate_run_check(
    algebra: _Algebra, op: object, rank: int, entry: int, start: Any, stop: Any, length: Any, /
) -> Any: ...

# Where it is valid, the number of pieces, and those at `indexes`; or all, if they are listed.
def formulate_split(
    algebra: _Algebra, op: object, values: tuple[Any, ...], length: Any, indexes: tuple[Any, ...], /
) -> tuple[Any, Any, list[Formulas]]: ...
