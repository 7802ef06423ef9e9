"""Why there is no translation. `translate_to` turns these into the error that a user sees."""

from pyslice._dialects.common import Dialect
from pyslice._dialects.common.fault import Fault
from pyslice._enums import Obstacle
from pyslice._pyslice import NoRoute, Op, SliceError


class Untranslatable(SliceError):
    def __init__(
        self, message: str, *, lacks_bounds: bool = False, is_unbounded: bool = False
    ) -> None:
        super().__init__(message, "untranslatable")
        self.lacks_bounds = lacks_bounds  # the target cannot take what an input axis must give
        self.is_unbounded = is_unbounded  # the axis at fault has no upper limit


class Faulty(Untranslatable):
    """There is a translation, but the real target would get it wrong."""

    def __init__(self, op: Op, dialect: Dialect, fault: Fault) -> None:
        super().__init__(
            f"it needs {op.name}, and no other ops avoid this known fault of "
            f"{dialect.title}: {fault.text} {fault.advice}".rstrip()
        )
        self.op_name, self.fault = op.name, fault


def of_route(failure: NoRoute) -> Untranslatable:
    is_unbounded = failure.obstacle == Obstacle.UNBOUNDED_AXIS
    lacks_bounds = is_unbounded or failure.obstacle == Obstacle.BOUNDED_AXIS
    return Untranslatable(failure.message, lacks_bounds=lacks_bounds, is_unbounded=is_unbounded)


def reworded(error: SliceError, message: str) -> Untranslatable:
    if not isinstance(error, Untranslatable):
        return Untranslatable(message)
    return Untranslatable(message, lacks_bounds=error.lacks_bounds, is_unbounded=error.is_unbounded)
