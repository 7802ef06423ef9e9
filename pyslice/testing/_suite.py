"""The cases of an op, for a test suite to run one by one."""

from collections.abc import Iterable
from typing import Unpack

from pyslice.testing._case import Case, Constructor, LimitOptions, Refusals
from pyslice.testing._generating.stream import draw_all
from pyslice.testing._given import read_extra, with_extra
from pyslice.testing._limits import read_limits
from pyslice.testing._running.options import wants_refusals


def cases(
    constructor: Constructor,
    *,
    cases: int | None = None,
    seed: int = 0,
    refusals: Refusals = False,
    thorough: bool = False,
    extra: Iterable[Case] = (),
    **limits: Unpack[LimitOptions],
) -> list[Case]:
    """The cases that `check` runs when it is given the same arguments.

    >>> import pyslice as ps
    >>> len(cases(ps.onnx.Slice, cases=200, max_rank=4))
    200
    """
    within = read_limits(limits, thorough)
    drawn = draw_all(constructor, cases, seed, wants_refusals(refusals), within)
    return with_extra(drawn, read_extra(extra, constructor))
