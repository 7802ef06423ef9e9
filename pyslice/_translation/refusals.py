"""The reasons why there is no translation. They are values, until `translate_to` raises one."""

from typing import TypeAlias

from pyslice._answers import NoAnswer, Refusal
from pyslice._dialects import dialect_named
from pyslice._dialects.common.fault import Fault
from pyslice._enums import Obstacle
from pyslice._pyslice import NoRoute, Op, SliceError

# The ops of a translation, or the reason why there are none.
Translated: TypeAlias = list[Op] | NoAnswer


class Untranslatable(Refusal):
    """The op may be valid, but no ops of the target were found that do the same.

    lacks_bounds: Whether the target has no bounds that take what an axis must give.
    is_unbounded: Whether the axis in question has no upper limit.
    """

    __slots__ = ("is_unbounded", "lacks_bounds")

    def __init__(
        self, message: str, *, lacks_bounds: bool = False, is_unbounded: bool = False
    ) -> None:
        super().__init__(SliceError(message, "untranslatable"))
        self.lacks_bounds = lacks_bounds
        self.is_unbounded = is_unbounded


class Faulty(Untranslatable):
    """There is a translation, but the real target would get one of its ops wrong."""

    __slots__ = ("fault", "op_name")

    def __init__(self, op: Op, fault: Fault) -> None:
        super().__init__(
            f"it needs {op.name}, and no other ops avoid this known fault of "
            f"{dialect_named(op.dialect).title}: {fault.text} {fault.advice}".rstrip()
        )
        self.op_name = op.name
        self.fault = fault


def is_final(outcome: Translated) -> bool:
    """Return whether this is a refusal that no other candidate can lift, as of an invalid op."""
    return isinstance(outcome, NoAnswer) and outcome.code not in ("untranslatable", "undecidable")


def refusal_of_route(failure: NoRoute) -> Untranslatable:
    is_unbounded = failure.obstacle == Obstacle.UNBOUNDED_AXIS
    lacks_bounds = is_unbounded or failure.obstacle == Obstacle.BOUNDED_AXIS
    return Untranslatable(failure.message, lacks_bounds=lacks_bounds, is_unbounded=is_unbounded)


def reworded(problem: NoAnswer, message: str) -> Untranslatable:
    """Return a refusal with a new message, which keeps what `problem` says of the axis."""
    if not isinstance(problem, Untranslatable):
        return Untranslatable(message)
    return Untranslatable(
        message, lacks_bounds=problem.lacks_bounds, is_unbounded=problem.is_unbounded
    )
