"""The known bugs in which JAX departs from its dialect."""

from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.fault import Example, Fault, has_step_near

FAULTS = (
    Fault(
        "huge_stride",
        "A stride near 2**63 overflows in XLA, which can abort the process.",
        Example(
            "Slice", (3,), {"start_indices": [0], "limit_indices": [3], "strides": [sk.INT64_MAX]}
        ),
        strikes=lambda use: has_step_near(use, sk.INT64_MAX),
    ),
)
