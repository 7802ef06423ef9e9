"""One call of a function under test, in the process that runs it."""

import contextlib
import functools
import pickle
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pyslice._chains import shapes_of
from pyslice._notation.index import subscript
from pyslice._pyslice import SliceError
from pyslice.testing._case import Case
from pyslice.testing._layouts import BROADCAST, CONTIGUOUS, is_intact_around, laid_out
from pyslice.testing._memory import POISON, outputs_flush_with
from pyslice.testing._running.comparing import (
    Difference,
    Dims,
    compare,
    compare_certainty,
    mismatch_of,
    read,
)
from pyslice.testing._running.failure import (
    SKIPPED,
    UNSUPPORTED,
    Evidence,
    Failure,
    Trial,
    portable,
    summary,
)
from pyslice.testing._running.inputs import make, predict, value_of
from pyslice.testing._running.isolation import Timed
from pyslice.testing._running.options import ACCIDENTS, ROLES, SHAPE_ASPECTS, Options
from pyslice.testing._running.settings import Settings, requiring, settings_of
from pyslice.testing._running.skips import is_pytest_exit, skip_classes
from pyslice.testing._sparse import Sparse
from pyslice.testing._values import SMALL_SIZE, Array, dtype_name


class _Unreadable(Exception):
    """An answer is not of the kind that its function must give."""


class Call:
    """The arrays of one trial, and the judgement of what a function made of them."""

    def __init__(self, options: Options, case: Case, trial: Trial) -> None:
        self._options, self._case, self._trial = options, case, trial
        self._aspect = aspect = trial.recipe.aspect
        self._given = make(case, trial.recipe)
        self._lent, self._rooms = self._lend(self._given.arrays)
        if case.layout == BROADCAST:
            copies = [None if array is None else array.copy() for array in self._lent]
            self._given = self._given._replace(arrays=copies)
        is_split = case._constructor._is_split
        self._has_pieces = aspect == "update gradient" or (is_split and aspect != "gradient")
        self._expected = None if case.error else predict(case._plans, case, aspect, self._given)

    def _lend(self, arrays: list[Any]) -> tuple[list[Any], list[Any]]:
        variant, placement = self._trial.variant, self._trial.placement
        lent, rooms = list[Any](), list[Any]()
        for place, values in enumerate(arrays):
            layout = self._case.layout
            if layout == BROADCAST and (self._aspect, place) == ("update", 0):
                layout = CONTIGUOUS  # nothing can be written into a broadcast array
            if isinstance(values, np.ndarray):
                array, room = laid_out(values, layout, variant, placement)
            else:
                array = room = values and values.build(placement.side)
            lent.append(array)
            rooms.append(room)
        return lent, rooms

    def _call(self, lent: list[Any], timed: Timed) -> list[Any] | None:
        case, aspect, given = self._case, self._aspect, self._given
        arguments = [*lent] if given.detail is None else [*lent, given.detail]
        if aspect == "gradient":
            arguments = [[*lent] if case._constructor._is_split else lent[0], case.shape]
        elif aspect == "update":
            arguments = [lent[0], value_of(lent, given, case._plans[0])]
        function = self._options.function(aspect)
        assert function is not None
        with timed():
            answer = function(*arguments, **case._args)
            answer = lent[0] if answer is None and aspect == "update" else answer
            try:  # a lazy array is computed when it is read
                return read(answer, aspect, self._has_pieces)
            except Exception as error:
                if self._excuse(error):
                    raise
                raise _Unreadable(summary(error).partition(": ")[2]) from None

    def _poison_free_memory(self) -> None:
        """A new output gets memory that was just freed, which may hold the right answer."""
        if self._expected and self._aspect not in SHAPE_ASPECTS and not self._case._is_sparse:
            for block in [np.empty(piece.nbytes, np.uint8) for piece in self._expected[:8]]:
                block.fill(POISON)

    def run(self, timed: Timed = contextlib.nullcontext) -> Failure | None:
        self._poison_free_memory()
        try:
            got = self._call(self._lent, timed)
        except _Unreadable as why:
            if self._expected is not None:
                return self.failure(Difference("unreadable", f"its answer cannot be read: {why}"))
            got = None
        except _caught() as error:
            if (raised := self._judge_exception(error)) is None:
                return None
            if self._case._size > SMALL_SIZE:  # its frames would keep the arrays alive
                traceback.clear_frames(error.__traceback__)
                error = error.with_traceback(error.__traceback__ and error.__traceback__.tb_next)
            return self.failure(raised, error=error, label=type(error).__name__)
        difference = self._judge(got)
        if difference is None and got is not None and self._trial.later_calls:
            difference = self._after_later_calls(got, timed)
        return None if difference is None else self.failure(difference, got)

    def _excuse(self, error: BaseException) -> str | None:
        if isinstance(error, skip_classes()):
            return SKIPPED
        return UNSUPPORTED if isinstance(error, self._options.unsupported) else None

    def _judge_exception(self, error: BaseException) -> Difference | None:
        text, excuse = f"it raised {summary(error)}", self._excuse(error)
        if isinstance(error, SystemExit):
            return Difference("exit", f"it exited with status {error.code or 0!r}")
        if is_pytest_exit(error):
            return Difference("exit", text)
        if self._expected is None:
            if excuse != SKIPPED and self._options.is_refusal(error):
                return None
            return Difference(excuse or "raised", f"{text}, which is no refusal")
        is_unanswerable = self._aspect == "unknown dims" and self._certain_shapes() is None
        if is_unanswerable and not isinstance(error, (*ACCIDENTS, *skip_classes())):
            return None
        if excuse is not None:
            return self._damage() or Difference(excuse, text)
        return Difference("raised", text)

    def _judge(self, got: list[Any] | None) -> Difference | None:
        if self._expected is None:
            return Difference("accepted", "it accepted invalid arguments")
        if got is not None and (difference := compare(self._aspect, self._expected, got)):
            return difference
        if self._aspect in SHAPE_ASPECTS:
            return self._vagueness(got)
        assert got is not None
        return self._damage() or self._sharing(got)

    def _vagueness(self, got: list[Any] | None) -> Difference | None:
        if self._aspect == "shape" or self._options.unknown_dims != "exact":
            return None
        return compare_certainty(self._certain_shapes() or (), got)

    def _certain_shapes(self) -> list[Dims | None] | None:
        """What the known dims settle. None if not even the number of pieces is certain."""
        assert self._case.op is not None
        try:
            return shapes_of(self._case.op, self._given.detail)
        except SliceError:
            return None

    def _damage(self) -> Difference | None:
        assert self._expected is not None
        is_update = self._aspect == "update"
        for place, (lent, given) in enumerate(zip(self._lent, self._given.arrays, strict=True)):
            if lent is None:
                continue
            may_be_written = is_update and place == 0
            if not _holds(lent, given) and not (may_be_written and _holds(lent, self._expected[0])):
                return Difference("modified", "it changed its input")
            has_gaps = self._case.layout == "strided"
            if (may_be_written or has_gaps) and not is_intact_around(lent, self._rooms[place]):
                return Difference("outside", "it wrote to memory beside its input's elements")
        return None

    def _sharing(self, got: list[Array]) -> Difference | None:
        wanted = self._options.view
        if wanted is None or self._aspect != "result":
            return None
        for number, piece in enumerate(got):
            if piece.size and np.may_share_memory(piece, self._lent[0]) != wanted:
                subject = f"piece {number}" if len(got) > 1 else "the result"
                text = f"{subject} {'does not share' if wanted else 'shares'} the input's memory"
                return Difference("copied" if wanted else "shared", text, number)
        return None

    def _after_later_calls(self, got: list[Array], timed: Timed) -> Difference | None:
        assert self._expected is not None
        others = [None if a is None else _other_values(a) for a in self._given.arrays]
        for _ in range(self._trial.later_calls):
            with contextlib.suppress(*_caught()):  # other trials judge its answers
                self._call(self._lend(others)[0], timed)
            if difference := compare(self._aspect, self._expected, got):
                text = f"a later call changed its answer: {difference.text}"
                return Difference("overwritten", text)
        return None

    def failure(
        self,
        difference: Difference,
        got: list[Any] | None = None,
        error: BaseException | None = None,
        label: str = "",
    ) -> Failure:
        case, aspect, is_shape = self._case, self._aspect, self._aspect in SHAPE_ASPECTS
        shapes = tuple(piece if is_shape else piece.shape for piece in got or ())
        dtype = got[min(difference.piece, len(got) - 1)].dtype if got and not is_shape else None
        found = Evidence(self._trial, label, difference.piece, difference.mismatch, shapes, dtype)
        head = case, aspect, difference.text, error, difference.kind
        details = [*self._details()]
        if is_shape:
            return Failure(*head, self._given.detail, self._expected, got, (), found)
        if case._size > SMALL_SIZE or sum(piece.size for piece in got or ()) > 8 * SMALL_SIZE:
            details += self._outlines(difference, got)
            return Failure(*head, _details=tuple(details), _found=found)
        arrays = self._given.arrays
        given = arrays if aspect in ("gradient", "update") else arrays[0]
        kept = None if got is None else [piece.copy() for piece in got]  # it may reuse its buffer
        return Failure(*head, given, self._expected, kept, tuple(details), found)

    def _details(self) -> Iterator[tuple[str, str]]:
        layout, detail = self._case.layout, self._given.detail
        array = next((array for array in reversed(self._lent) if array is not None), None)
        if layout != CONTIGUOUS and array is not None:
            past = f"{array.ctypes.data % 64} past a multiple of 64"
            yield "layout", f"{layout}: strides {array.strides} in bytes, at an address {past}"
        if self._aspect == "update gradient":
            yield "value", f"of shape {detail}"
        elif self._aspect == "update" and detail is not None:
            yield "value", f"{subscript(detail[:-1])}, a view of x"

    def _outlines(self, difference: Difference, got: list[Any] | None) -> Iterator[tuple[str, str]]:
        """A large case is told by where it differs."""
        name = (
            "dy" if "gradient" in self._aspect else "x, value" if self._aspect == "update" else "x"
        )
        yield name, _outline(self._given.arrays) + ", sparse" * self._case._is_sparse
        if self._expected is not None:
            yield "expected", _outline(self._expected)
        if got is not None:
            yield "got", _outline(got)
        if (wrong := difference.mismatch) is not None:
            places = dict.fromkeys(place % len(wrong.positions) for place in (0, 1, 2, -1))
            lines = [
                f"{wrong.index_of(at)} is {wrong.got[at]}, not {wrong.right[at]}" for at in places
            ]
            lines[3:3] = [f"... {wrong.total - 4} more ..."] * (wrong.total > 4)
            yield "differs", "\n".join(lines)


def _caught() -> tuple[type[BaseException], ...]:
    """What ends only the call. An exit or a skip that ended the run would look like no failure."""
    return Exception, SystemExit, *skip_classes()


def _outline(arrays: list[Any]) -> str:
    shown = ("None" if a is None else f"{dtype_name(a.dtype)} {a.shape}" for a in arrays[:4])
    return ", ".join(shown) + (f" and {len(arrays) - 4} more" if len(arrays) > 4 else "")


def _holds(array: Array, values: Array | Sparse) -> bool:
    if (array.shape, array.dtype) != (values.shape, values.dtype):
        return False
    if isinstance(values, Sparse):  # to read every zero would take seconds
        return mismatch_of(values.values, array.reshape(-1)[values.positions]) is None
    return mismatch_of(values, array) is None


def _other_values(array: Array) -> Array:
    return np.asarray(array == np.zeros((), array.dtype)).astype(array.dtype)


@dataclass(frozen=True)
class Server:
    """What a child process runs."""

    options: Options
    # The caller's settings for each function that a fresh interpreter has not yet called.
    unconfirmed: dict[str, Settings] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        """Only a fresh interpreter gets a pickle. A fork has the caller's settings already."""
        settings = {role: settings_of(getattr(self.options, role)) for role in set(ROLES.values())}
        return Server, (self.options, settings)

    def run(self, case: Case, trial: Trial, timed: Timed) -> Failure | None:
        with outputs_flush_with(trial.output_side or trial.placement.side or "end"):
            return Call(self.options, case, trial).run(timed)

    def __call__(self, request: tuple[bytes, Trial], timed: Timed) -> dict[str, Any] | None:
        pickled, trial = request
        role = ROLES[trial.recipe.aspect]
        with requiring(self.unconfirmed.get(role, {})):
            failure = self.run(_unpickled(pickled), trial, timed)
        self.unconfirmed.pop(role, None)
        if failure is None:
            return None
        fields = {name: value for name, value in vars(failure).items() if name != "case"}
        if (error := failure.exception) is not None:
            where = "".join(traceback.format_tb(error.__traceback__)[-4:])
            # Its class may be one that only this process can name.
            fields["exception"] = pickle.dumps(portable(error)), summary(error), where
        return fields


_unpickled = functools.lru_cache(maxsize=1)(pickle.loads)
