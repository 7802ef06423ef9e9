"""`ps.equivalent`, and its verdict."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pyslice._pyslice import Op, SliceError, find_counterexample
from pyslice._shapes.dims import read_shape

if TYPE_CHECKING:
    from pyslice._stubs.arguments import Dims


@dataclass(frozen=True, slots=True)
class Verdict:
    """True if two ops are equivalent. Otherwise `counterexample` is a smallest shape where not."""

    __module__ = "pyslice"

    counterexample: tuple[int, ...] | None

    def __bool__(self) -> bool:
        return self.counterexample is None

    def __repr__(self) -> str:
        return "<equivalent>" if self else f"<not equivalent: they differ on {self.counterexample}>"


def equivalent(a: Op, b: Op, shape: Dims | None, *, refusals: bool = True) -> Verdict:
    """Decides whether, on every shape that fits, two ops give the same result or both refuse.

    With `refusals=False`, only the shapes on which `a` is valid count. The verdict is true or
    false, and a false one has a smallest `counterexample`.
    """
    for name, op in (("a", a), ("b", b)):
        if not isinstance(op, Op):
            raise TypeError(f"{name} must be a pyslice op, not {type(op).__name__}")
    try:
        return Verdict(find_counterexample(read_shape(shape).encoded, a, b, refusals))
    except SliceError as error:
        if error.code == "undecidable" and a.ops == b.ops:
            return Verdict(None)
        raise
