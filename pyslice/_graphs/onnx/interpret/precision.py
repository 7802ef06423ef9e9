"""Whether the model's own floats and fixed-width integers hold a computed value exactly.

Terms are integers of any size. Each one that stands for the result of a node's arithmetic passes
through `loss`, and so is never believed where the model would round or wrap it.
"""

import math
from dataclasses import dataclass

import numpy as np

from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.widths import whole_numbers
from pyslice._shapes.scope import Scope
from pyslice._terms.algebra import (
    LONGEST,
    Condition,
    Term,
    between,
    exact_quotient,
    floor_divide,
    names_in,
    negate,
)
from pyslice._terms.printing import text_of

# The element types whose values are followed, by their numbers in TensorProto.
DTYPES: dict[int, np.dtype] = {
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
    """A float that depends on the names, such as `seq / 3`.

    The model holds it exactly only if the denominator is a power of 2. Otherwise it is rounded,
    and only its floor and its ceiling can be relied on.
    """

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
    """A value that a node may round or wrap. All that is computed from it is this too."""

    node: str
    term: Term
    dtype: np.dtype
    wraps: Condition = False  # where it wraps, if that is shown to happen at some allowed lengths

    def __str__(self) -> str:
        if self.wraps is not False:
            return f"{self.node} computes {text_of(self.term)}, which does not fit in {self.dtype}"
        return (
            f"{self.node} computes with {text_of(self.term)}, which {self.dtype} may not hold "
            "exactly; narrower `dims` may settle that"
        )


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


def loss(known: Known, node: str, value: Term | Ratio, dtype: np.dtype) -> Inexact | None:
    """Return None if the type holds the value at all allowed lengths, and otherwise an Inexact."""
    low, high = numbers = whole_numbers(dtype)
    if dtype.kind == "f":
        term = _significant_part(value, high)
        return None if known.confines(term, numbers) else Inexact(node, term, dtype)
    assert not isinstance(value, Ratio)
    if known.confines(value, numbers):
        return None
    wraps = negate(between(low, value, high))
    corners = Scope((), True, known.ranges_of(names_in(wraps))).samples((0, LONGEST), _MOST_CORNERS)
    is_shown = any(corner.decides(wraps) for corner in corners)
    return Inexact(node, value, dtype, wraps if is_shown else False)
