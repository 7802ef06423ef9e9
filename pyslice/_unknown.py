"""The marker for what is only known at run time."""

from typing import final


@final
class Unknown:
    """A value, or a whole argument, that is only known at run time.

    Shape inference keeps all that it can of an op that holds it, and execution refuses.
    """

    __slots__ = ()

    def __repr__(self) -> str:
        return "ps.UNKNOWN"

    def __reduce__(self) -> str:
        return "UNKNOWN"


Unknown.__module__ = "pyslice"  # where a pickle looks UNKNOWN up
UNKNOWN = Unknown()
