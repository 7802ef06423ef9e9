"""This module has `UNKNOWN`, the marker for what is only known at run time."""

from typing import final


@final
class Unknown:
    """This stands for a value, or a whole argument, that is only known at run time.

    An op that holds it still infers as much of a shape as it can, but refuses to run.
    """

    __slots__ = ()

    def __repr__(self) -> str:
        return "ps.UNKNOWN"

    def __reduce__(self) -> str:
        return "UNKNOWN"


Unknown.__module__ = "pyslice"  # where a pickle looks UNKNOWN up
UNKNOWN = Unknown()
