"""The known bugs in which PyTorch departs from its dialect."""

import math

from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.fault import (
    SAY_IT_IS_SHORT,
    Example,
    Fault,
    Use,
    has_step_near,
    likely_longest,
)


def _step_overflows(use: Use) -> bool:
    """Return whether the step may overflow the count of elements, or the result's stride."""
    ((_, entry, axis, _, _),) = use.met
    later = use.dims[axis + 1 :] if use.dims and axis is not None else [None]
    stride = min(math.prod(map(likely_longest, later)), sk.INT32_MAX)
    return has_step_near(use, sk.INT64_MAX) or entry.step * stride > sk.INT64_MAX


FAULTS = (
    Fault(
        "huge_step",
        "A step near 2**63 overflows the length or the strides.",
        Example("Slice", (3,), {"dim": 0, "start": None, "end": None, "step": sk.INT64_MAX}),
        strikes=_step_overflows,
        advice=SAY_IT_IS_SHORT,
    ),
)
