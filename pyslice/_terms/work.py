"""This module limits the work on terms that one question may take, without reading a clock.

A single step, such as `holds`, has its own limit. This one is for all the steps together. A step
whose result is cached is free.
"""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

from pyslice._errors import SliceError


class Allowance:
    """This is the work that is left, counted in the parts of sums that are handled."""

    def __init__(self, parts: int) -> None:
        self.left = parts


_ALLOWANCE: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


@contextlib.contextmanager
def spending(allowance: Allowance) -> Iterator[None]:
    """Raise SliceError from within the block, once it has used up the allowance."""
    token = _ALLOWANCE.set(allowance)
    try:
        yield
    finally:
        _ALLOWANCE.reset(token)


def spend(parts: int) -> None:
    if (allowance := _ALLOWANCE.get()) is not None:
        allowance.left -= parts
        if allowance.left < 0:
            raise SliceError(
                "undecidable: the expressions take too much work to simplify; state a shorter "
                "rewrite, give some names a value, or say more of them in `given`",
                "undecidable",
            )
