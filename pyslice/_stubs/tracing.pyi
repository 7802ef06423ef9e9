from collections.abc import Callable
from typing import Any, TypeAlias

from pyslice._stubs.records import Formulas, Placed, Run, Spec, SplitSpec

OTHERS: int  # the number of the entry for the axes that no written entry takes from

def trace_slice(op: object, rank: int, /) -> Spec: ...

# Returns None if a bound is unknown.
def trace_entry(op: object, rank: int, entry: int, length: int, /) -> Placed | None: ...
def trace_split(op: object, rank: int, /) -> SplitSpec: ...

# Returns None if the length is refused, or a value is unknown.
def trace_pieces(op: object, rank: int, length: int, /) -> list[Run] | None: ...

# The core only passes terms between the algebra's functions, so they may be of any type.
_Term: TypeAlias = Any
_Algebra: TypeAlias = tuple[Callable[..., _Term], ...]  # a function for each Operator

def formulate_entry(
    algebra: _Algebra,
    op: object,
    rank: int,
    entry: int,
    start: _Term,
    stop: _Term,
    length: _Term,
    /,
) -> Formulas: ...

# Returns the further condition for a run whose result is not empty. Inference ignores it.
def formulate_run_check(
    algebra: _Algebra,
    op: object,
    rank: int,
    entry: int,
    start: _Term,
    stop: _Term,
    length: _Term,
    /,
) -> _Term: ...

# Returns where the split is valid, the number of its pieces, and the pieces at `indexes`. For a
# listed split it returns all the pieces.
def formulate_split(
    algebra: _Algebra,
    op: object,
    values: tuple[_Term, ...],
    length: _Term,
    indexes: tuple[_Term, ...],
    /,
) -> tuple[_Term, _Term, list[Formulas]]: ...
