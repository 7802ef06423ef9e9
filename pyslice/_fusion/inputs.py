"""This module runs a fused function on inputs that are not all exact ndarrays."""

from collections.abc import Callable, Sequence

from pyslice._arrays.convert import to_array
from pyslice._arrays.kinds import Array, Foreign
from pyslice._pyslice import Tape


def run(
    tape_for: Callable[[Sequence[Array]], Tape], given: Sequence[Foreign], out: Foreign
) -> object:
    """Run the tape that `tape_for` gives for arrays of the inputs' shapes and dtypes."""
    arrays = tuple([to_array(x, f"input {place}") for place, x in enumerate(given)])
    return tape_for(arrays).run(arrays, out)
