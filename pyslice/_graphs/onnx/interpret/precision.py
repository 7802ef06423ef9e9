"""Whether the model's own floats and fixed-width integers hold a computed value exactly.

Terms are integers of any size. Each one that stands for the result of a node's arithmetic passes
through `loss`, and so is never believed where the model would round or wrap it.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyslice._graphs.onnx.interpret.known import Known
from pyslice._terms.algebra import (
    Condition,
    Span,
    Term,
    between,
    exact_quotient,
    floor_divide,
    names_in,
    negate,
)
from pyslice._terms.printing import text_of
from pyslice._terms.rewriting import Substitution

# The element types whose values are followed, by their numbers in TensorProto.
DTYPES: dict[int, np.dtype[Any]] = {
    number: np.dtype(name)
    for number, name in {
        1: "f4", 2: "u1", 3: "i1", 4: "u2", 5: "i2", 6: "i4", 7: "i8", 9: "?", 11: "f8", 12: "u4",
        13: "u8",
    }.items()
}  # fmt: skip
FLOAT32, FLOAT64 = DTYPES[1], DTYPES[11]
_MOST_CORNERS = 64


@dataclass(frozen=True)
class Ratio:
    """A float. Unless its denominator is a power of 2 it is rounded, so only its floor is sure."""

    numerator: Term
    denominator: Term = 1

    @property
    def is_exact(self) -> bool:
        return isinstance(self.denominator, int) and self.denominator.bit_count() == 1

    def floor(self) -> Term:
        return floor_divide(self.numerator, self.denominator)

    def ceiling(self) -> Term:
        return floor_divide(self.numerator + self.denominator - 1, self.denominator)


@dataclass(frozen=True)
class Inexact:
    """Stands for a value that a node may round or wrap, and for all that is computed from it."""

    node: str
    term: Term
    dtype: np.dtype[Any]
    wraps: Condition = False  # where it wraps, if that is shown to happen at some allowed lengths

    def __str__(self) -> str:
        if self.wraps is not False:
            return f"{self.node} computes {text_of(self.term)}, which does not fit in {self.dtype}"
        return (
            f"{self.node} computes with {text_of(self.term)}, which {self.dtype} may not hold "
            "exactly; narrower `dims` may settle that"
        )


def _whole_numbers(dtype: np.dtype[Any]) -> Span:
    """Return the ends of the range in which the type has every integer."""
    if dtype.kind == "f":
        most = 2 ** (np.finfo(dtype).nmant + 1)
        return -most, most
    return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)


def _significant_part(value: Term | Ratio, most: int) -> Term:
    """Return the integer that a float must have room for.

    A factor that is a power of 2 costs no digits. And a quotient `a / b` that is no integer lies at
    least `1 / b` from one, so it is not rounded to one while the float has room for `a`.
    """
    ratio = value if isinstance(value, Ratio) else Ratio(value)
    top = ratio.numerator
    if isinstance(top, int) or not isinstance(ratio.denominator, int):
        return top
    content = math.gcd(top.constant, *[weight for _, weight in top.parts])
    factor = math.gcd(content, most if ratio.is_exact else ratio.denominator)
    return exact_quotient(top, factor) or top


def _is_met_somewhere(known: Known, condition: Condition) -> bool:
    """Return True only if it holds where each name is at one end of its range."""
    ranges = known.ranges_of(names_in(condition))
    for corner in itertools.islice(itertools.product(*ranges.values()), _MOST_CORNERS):
        try:
            if Substitution(dict(zip(ranges, corner, strict=True))).condition(condition) is True:
                return True
        except ZeroDivisionError:
            continue
    return False


def loss(known: Known, node: str, value: Term | Ratio, dtype: np.dtype[Any]) -> Inexact | None:
    """Return what stands for the value, or None if the type holds it at all allowed lengths."""
    low, high = _whole_numbers(dtype)
    if dtype.kind == "f":
        term = _significant_part(value, high)
        return None if known.confines(term, low, high) else Inexact(node, term, dtype)
    assert not isinstance(value, Ratio)
    if known.confines(value, low, high):
        return None
    wraps = negate(between(low, value, high))
    return Inexact(node, value, dtype, _is_met_somewhere(known, wraps) and wraps)
