"""Wrong kernels that were written without sight of the testing kit, to measure what it finds.

A model wrote them. The kit has since been taught four of these, so `second` is the measure.
"""

from tests.testing.unseen import borrowed, fast_paths, reported, roles, stateful
from tests.testing.unseen.entries import Kernel

KERNELS = tuple(
    each
    for module in (reported, borrowed, fast_paths, stateful, roles)
    for each in vars(module).values()
    if isinstance(each, Kernel)
)
