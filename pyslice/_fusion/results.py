"""This module reads what a fused function returned, and writes its results to `out`."""

from collections.abc import Callable, Sequence

import numpy as np

from pyslice._arrays.destinations import Destination, write_pieces
from pyslice._arrays.kinds import Array, Foreign
from pyslice._fusion.operands import Traced, lift
from pyslice._pyslice import Primitives, SliceError, Tape


def _result(tape: Tape, returned: object, name: str) -> Traced:
    if not isinstance(returned, Primitives | np.ndarray | np.generic):
        raise TypeError(
            "a fused function must return an array, or a list or tuple of arrays, "
            f"but {name} is of type {type(returned).__name__}"
        )
    return lift(tape, returned, name)


def read_results(
    tape: Tape, returned: object
) -> tuple[tuple[Traced, ...], Callable[..., object] | None]:
    """Return a stand-in for each result, and what makes the list or tuple that held them."""
    if not isinstance(returned, list | tuple):
        return (_result(tape, returned, "its result"),), None
    results = [_result(tape, each, f"result {place}") for place, each in enumerate(returned)]
    holder = list if isinstance(returned, list) else getattr(returned, "_make", tuple)
    return tuple(results), holder


def one_for_each(given: Foreign, name: str, count: int) -> list[Foreign]:
    """Return `out` or `dy` as a list, for a function that returns a list or a tuple."""
    if not isinstance(given, list | tuple):
        raise TypeError(
            f"{name} must be a list or a tuple with an item for each result, "
            f"not {type(given).__name__}"
        )
    if len(given) != count:
        raise SliceError(
            f"{name} has {len(given)} arrays; the function has {count} results", "length_mismatch"
        )
    return list(given)


def write_results(results: Array | Sequence[Array], out: Foreign) -> object:
    """Check all of `out`, write the finished results to it, and return it."""
    if isinstance(results, np.ndarray):
        write_pieces([results], [Destination.of(out, "out")], None)
        return out
    outs = enumerate(one_for_each(out, "out", len(results)))
    write_pieces(results, [Destination.of(each, f"out[{place}]") for place, each in outs], None)
    return out
