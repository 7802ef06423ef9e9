"""The record of a call that went wrong."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pyslice._arrays.kinds import Array, DType
from pyslice._notation.words import printable
from pyslice.testing._layouts import Placement
from pyslice.testing._memory import GuardedEnd
from pyslice.testing._resolved import ResolvedCase
from pyslice.testing._running.comparing import AnswerPiece, ClaimedShape, Mismatch
from pyslice.testing._running.inputs import InputRecipe
from pyslice.testing._running.options import Aspect

# A failure of one of these kinds does not fail the run, but its case does not pass either.
UNSUPPORTED, SKIPPED = "unsupported", "skipped"


class Trial(NamedTuple):
    """A description of one call. A child process gets this, and makes the arrays itself."""

    recipe: InputRecipe
    variant: int = 0  # This picks one of the forms of the case's layout.
    placement: Placement = Placement()
    later_calls: int = 0  # The answer must still be right after this many more calls.
    output_side: GuardedEnd | None = None  # `empty` guards this side, or else the input's.


class Call(NamedTuple):
    case: ResolvedCase
    trial: Trial


class Evidence(NamedTuple):
    """The facts that a diagnosis needs. They take little memory, however large the case is."""

    trial: Trial
    label: str = ""  # This names the exception's class, or says how the process ended.
    piece: int = 0  # This is the number of the first wrong piece.
    mismatch: Mismatch | None = None
    got_shapes: tuple[ClaimedShape, ...] = ()
    got_dtype: DType | None = None
    earlier: range = range(0)  # These are the numbers of the calls that its process had made.


@dataclass(frozen=True, eq=False)
class FailedCall:
    """A record of how one function went wrong on one case.

    `kind` is one word, such as "values", "shape", "raised" or "timeout", and `problem` says the
    same in a sentence. A shape function was given `input_shape`, and any other function `inputs`.
    `expected` and `got` have an item for each piece. A large case keeps none of its arrays, and
    describes them in `details`, which are rows of a report.
    """

    case: ResolvedCase
    aspect: Aspect
    problem: str
    exception: BaseException | None
    kind: str
    inputs: Sequence[Array | None] | None = None
    input_shape: ClaimedShape | None = None
    expected: Sequence[AnswerPiece] | None = None
    got: Sequence[AnswerPiece] | None = None
    details: tuple[tuple[str, str], ...] = ()
    found: Evidence | None = None  # A failure from a user's pickle has no evidence.

    @property
    def evidence(self) -> Evidence:
        assert self.found is not None, "an unpickled failure is never diagnosed"
        return self.found

    @property
    def call(self) -> Call:
        return Call(self.case, self.evidence.trial)

    @property
    def is_excused(self) -> bool:
        return self.kind in (UNSUPPORTED, SKIPPED)


def summary(error: BaseException) -> str:
    """Return an exception's class and message as one short line that is safe to print."""
    try:
        message = printable(" ".join(str(error).split())[:300])
    except Exception:
        message = ""
    name = printable(type(error).__name__)
    return f"{name}: {message}" if message else name


def portable(error: BaseException) -> BaseException:
    """Return the exception, or a stand-in if it would not come back from a pickle."""
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return Exception(summary(error))
    return error
