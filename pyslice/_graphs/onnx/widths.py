"""How long a model's lengths are taken to be, and whether its numbers can hold a term.

A name with no upper limit makes almost any product overflow somewhere, though no real tensor is
that long. So the interpreter and the writer share one rule: arithmetic is accepted if it is exact
while each such name is among its first 2**20 values. If it may be negative, they count from 0.
"""

from collections.abc import Container

import numpy as np

from pyslice._terms.algebra import LONGEST, Ranges, Span, Term, span_of

# Exporters write "to the end" as 2**31 - 1 or more, so a length is taken to be under that.
MAX_LENGTH = 2**31 - 2
_ORDINARY_GROWTH = 2**20


def whole_numbers(dtype: np.dtype) -> Span:
    """Return the ends of the range in which a type has every integer."""
    if dtype.kind == "f":
        most = 2 ** (np.finfo(dtype).nmant + 1)
        return -most, most
    return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)


def ordinary_ranges(ranges: Ranges, limited: Container[str]) -> Ranges:
    """Return the ranges on which arithmetic must be exact. The `limited` names keep theirs."""
    return {
        name: (
            min(high, 0) - _ORDINARY_GROWTH if low == -LONGEST < high - _ORDINARY_GROWTH else low,
            high if name in limited else min(high, max(low, 0) + _ORDINARY_GROWTH),
        )
        for name, (low, high) in ranges.items()
    }


def fits(term: Term, ranges: Ranges, numbers: Span) -> bool:
    """Return True if the names' ranges alone show that the term stays among these numbers."""
    low, high = span_of(term, ranges)
    return numbers[0] <= low and high <= numbers[1]
