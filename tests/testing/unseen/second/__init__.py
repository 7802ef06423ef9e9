"""A second set of wrong kernels, written without sight of the testing kit.

A model wrote them. Do not tune the kit to them: that would spend them as a measure.
"""

from tests.testing.unseen.entries import Kernel
from tests.testing.unseen.second import fast_paths, reported, roles

KERNELS = tuple(
    each
    for module in (reported, fast_paths, roles)
    for each in vars(module).values()
    if isinstance(each, Kernel)
)
