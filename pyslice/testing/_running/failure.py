"""How one function went wrong on one case."""

import pickle
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyslice._notation.words import printable
from pyslice.testing._case import Case
from pyslice.testing._layouts import Placement
from pyslice.testing._memory import Side
from pyslice.testing._running.comparing import Mismatch
from pyslice.testing._running.inputs import Recipe
from pyslice.testing._running.options import Aspect
from pyslice.testing._values import DType

# The kinds of failure that fail no run, and pass no case.
UNSUPPORTED, SKIPPED = "unsupported", "skipped"


class Trial(NamedTuple):
    """One call. It is small, so that it can be sent to a child process, which makes the arrays."""

    recipe: Recipe
    variant: int = 0  # of the case's layout
    placement: Placement = Placement()
    later_calls: int = 0  # that the answer must survive
    output_side: Side | None = None  # of `empty`, where that is not the input's


class Evidence(NamedTuple):
    """What a diagnosis needs, however large the case."""

    trial: Trial
    label: str = ""  # the exception's class, or how the process ended
    piece: int = 0
    mismatch: Mismatch | None = None
    got_shapes: tuple[Any, ...] = ()
    got_dtype: DType | None = None
    earlier: tuple[Case, ...] = ()  # others with the same arguments: the first, then the nearest


@dataclass(frozen=True, eq=False)
class Failure:
    """How one function went wrong on one case."""

    __module__ = "pyslice.testing"

    case: Case
    aspect: Aspect
    problem: str
    exception: BaseException | None
    _kind: str = field(repr=False)
    # These three are None for a large case. The last two are lists also for a slice op.
    _given: Any = field(default=None, repr=False)
    _expected: list[Any] | None = field(default=None, repr=False)
    _got: list[Any] | None = field(default=None, repr=False)
    _details: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # rows of a report
    _found: Evidence | None = field(default=None, repr=False)

    @property
    def _evidence(self) -> Evidence:
        assert self._found is not None, "an unpickled failure is never diagnosed"
        return self._found

    @property
    def _is_excused(self) -> bool:
        return self._kind in (UNSUPPORTED, SKIPPED)

    def __getstate__(self) -> dict[str, Any]:
        """Plain data only, so that no private class becomes part of a stored format."""
        return vars(self) | {"exception": portable(self.exception), "_found": None}


def summary(error: BaseException) -> str:
    try:
        message = printable(" ".join(str(error).split())[:300])
    except Exception:
        message = ""
    name = printable(type(error).__name__)
    return f"{name}: {message}" if message else name


def portable(error: BaseException | None) -> BaseException | None:
    """The exception, or a stand-in for one that would not come back from a pickle."""
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        assert error is not None
        return Exception(summary(error))
    return error
