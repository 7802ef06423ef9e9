import numpy as np

from pyslice._stubs.fusion import Tape

# It gives None unless `dy` has exact ndarrays of the right shapes, in one dtype for the core.
def tape_gradients(tape: Tape, dy: object, /) -> tuple[np.ndarray, ...] | None: ...
