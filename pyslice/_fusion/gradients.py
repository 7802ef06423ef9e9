"""This module computes the gradient of a fused function."""

from collections.abc import Sequence

from pyslice._arrays.kinds import Foreign
from pyslice._pyslice import Tape


def gradient(tapes: Sequence[Tape], dy: Foreign) -> object:
    """Return the gradient of each input. `tapes` are those of `Tracer._trace_shapes`."""
    raise NotImplementedError
