"""The cases of an op, for a test suite to run one by one."""

from typing import Unpack

from pyslice.testing._case import Case, Constructor, LimitOptions
from pyslice.testing._generating.stream import draw_all
from pyslice.testing._limits import read_limits


def cases(
    constructor: Constructor,
    *,
    cases: int = 1000,
    seed: int = 0,
    refusals: bool = False,
    **limits: Unpack[LimitOptions],
) -> list[Case]:
    """The cases that `check` runs when it is given the same arguments.

    >>> import pyslice as ps
    >>> len(cases(ps.onnx.Slice, cases=200, max_rank=4))
    200
    """
    return list(draw_all(constructor, cases, seed, refusals, read_limits(limits)))
