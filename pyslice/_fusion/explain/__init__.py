"""This package says where each part of a fused function's result comes from."""

from collections.abc import Callable, Sequence

from pyslice._pyslice import Tape


def explain(function: Callable[..., object], tapes: Sequence[Tape]) -> object:
    """Return the explanation of a function. `tapes` are those of `Tracer._trace_shapes`."""
    raise NotImplementedError
