"""Running all the trials of a case, in this process or in a child."""

import contextlib
import functools
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Self

from pyslice.testing._case import GIVEN, Case
from pyslice.testing._layouts import UNALIGNED, Placement, shifts_of, variants_of
from pyslice.testing._limits import USUAL_SIZE
from pyslice.testing._running.comparing import Difference
from pyslice.testing._running.failure import Failure, Trial
from pyslice.testing._running.inputs import DIGIT, Recipe, recipes
from pyslice.testing._running.isolation import Child, Death, interrupted_after
from pyslice.testing._running.options import DEFAULT_TIMEOUT, SHAPE_ASPECTS, Aspect, Options
from pyslice.testing._running.settings import ADVICE, ANOTHER_KERNEL
from pyslice.testing._running.trials import Call, Server
from pyslice.testing._values import SMALL_SIZE

_LATER_CALLS = 8  # on one small case in as many, for a kernel that has a ring of buffers
_MOST_EARLIER = 64  # cases with the same arguments: the first, and the latest
# Once hangs have cost this many seconds in a run that has failed, a call gets only a few times as
# long as the slowest that returned. Otherwise a kernel that often hangs would take hours.
_HANG_BUDGET = 10.0
_SLOWEST_FACTOR = 4
_LEAST_WAIT = {False: 0.1, True: 0.5}  # by whether the case is large
_REPEAT_GRACE = 10.0  # seconds beyond the time-out, for a call that has returned in a child


class Subject:
    """The functions under test, and what they have met so far."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.has_failed = False
        self.aspects: dict[Aspect, None] = {}
        self.repeated = set[Case]()  # those whose arguments had come before
        self._earlier: dict[str, dict[Case, None]] = {}
        self._failed_at_once = set[str]()  # arguments that no cache can have held
        self._server = Server(options)
        self._child = Child(self._server) if options.is_isolated else None
        self._timeout = DEFAULT_TIMEOUT if options.timeout is None else float(options.timeout)
        self._time_in_hangs = 0.0
        self._slowest = {False: 0.0, True: 0.0}
        self._needs_alignment = False

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            if self._child is not None:
                stack.enter_context(self._child)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._stack.__exit__(*exception)

    def run(self, case: Case, like: Failure | None = None) -> Failure | None:
        """The first failure on the case; with `like`, in that one's aspect and placement.

        An excused one is returned only if no other call fails.
        """
        known = self._earlier.setdefault(case._args_text, {})
        known[case] = None
        if len(known) > _MOST_EARLIER:
            del known[list(known)[1]]
        if len(known) > 1:
            self.repeated.add(case)
        excused = None
        for trial in self._trials(case, like):
            failure = self._guarded(case, trial)
            if failure is not None and failure._is_excused:
                excused = excused or failure
                continue
            self.aspects[trial.recipe.aspect] = None
            if failure is not None:
                if len(known) == 1:
                    self._failed_at_once.add(case._args_text)
                is_fresh = case._args_text in self._failed_at_once
                earlier = () if is_fresh else _first_and_nearest(case, known)
                return replace(failure, _found=failure._evidence._replace(earlier=earlier))
        return excused

    def _trials(self, case: Case, like: Failure | None) -> Iterator[Trial]:
        placements = self._placements(case)
        if like is not None and like.case.layout == case.layout:
            own = like._evidence.trial.placement
            placements = [own] if own in placements or own.side is None else placements
        for recipe in recipes(case, self.options, None if like is None else like.aspect):
            if recipe.aspect in SHAPE_ASPECTS:
                yield Trial(recipe)
                continue
            yield Trial(recipe, 0, placements[0], self._later_calls(case, recipe, like))
            if recipe.number == 0 and recipe.source == DIGIT:
                yield from (Trial(recipe, 0, placement) for placement in placements[1:])
                others = range(1, len(variants_of(case.shape, case.layout)))
                yield from (Trial(recipe, variant, placements[-1]) for variant in others)

    def _placements(self, case: Case) -> list[Placement]:
        shifts = shifts_of(case.layout, case.dtype)
        if case.layout == UNALIGNED:
            guarded = [Placement(shifts[0], "end"), Placement(shifts[-1], "start")]
        else:
            guarded = [Placement(None, "end"), Placement(0, "start")]
        if self._child is not None:
            return guarded
        if case._is_sparse or (case.layout != UNALIGNED and GIVEN not in case._notes):
            return [Placement(shifts[case._hash >> 40 & 1])]
        return [Placement(shift) for shift in shifts]

    def _later_calls(self, case: Case, recipe: Recipe, like: Failure | None) -> int:
        is_first = recipe == Recipe(recipe.aspect) and recipe.aspect != "refusal"
        if not self.options.thorough or not is_first or case._size > USUAL_SIZE:
            return 0
        if like is not None:
            return like._evidence.trial.later_calls * (like._kind == "overwritten")
        is_chosen = case._size <= SMALL_SIZE and (case._hash >> 36) % _LATER_CALLS == 0
        return _LATER_CALLS if is_chosen or GIVEN in case._notes else 1

    def _guarded(self, case: Case, trial: Trial) -> Failure | None:
        """An input that ends at a guard page starts anywhere, but a kernel may count on NumPy's
        alignment unless "unaligned" is asked for. Then its input ends as near as that allows."""
        if trial.placement != Placement(None, "end"):
            return self.attempt(case, trial)
        aligned = trial._replace(placement=Placement(0, "end"))
        if self._needs_alignment:
            return self.attempt(case, aligned)
        failure = self.attempt(case, trial)
        if failure is None or failure._kind == "timeout":
            return failure
        if again := self.attempt(case, aligned):
            return again if failure._is_excused else failure
        self._needs_alignment = bool(self.attempt(case, trial._replace(placement=Placement(None))))
        return None if self._needs_alignment else failure

    def attempt(self, case: Case, trial: Trial, is_patient: bool = False) -> Failure | None:
        if self._child is None:
            return Call(self.options, case, trial).run()
        is_large = case._size > SMALL_SIZE
        timeout = self._timeout
        if self.is_hurried and not is_patient:
            slowest = max(self._slowest[False], self._slowest[is_large])
            timeout = min(timeout, round(_LEAST_WAIT[is_large] + _SLOWEST_FACTOR * slowest, 1))
        try:
            fields = self._child.call((pickle.dumps(case), trial), timeout)
        except Death as death:
            self._time_in_hangs += timeout * (death.kind == "timeout")
            label = "" if death.kind == "timeout" else death.text
            call = Call(self.options, case, trial)
            return call.failure(Difference(death.kind, death.text), label=label)
        self._slowest[is_large] = max(self._slowest[is_large], self._child.last_duration)
        failure = None
        if fields is not None:
            failure = Failure(case, **fields | {"exception": _received(fields["exception"])})
        if self._child.is_fresh:
            self._confirm(case, trial, failure)
        return failure

    def _confirm(self, case: Case, trial: Trial, theirs: Failure | None) -> None:
        """Repeats here a call that a fresh interpreter has survived.

        No search can find all the state that a kernel reads, in a framework or a C library. So
        the outcome there counts only if the caller's own kernel has the same one.
        """
        limited = functools.partial(interrupted_after, self._timeout + _REPEAT_GRACE)
        ours = self._server.run(case, trial, limited)
        if _outcome(ours) != _outcome(theirs):
            here, there = ("it passed" if each is None else each.problem for each in (ours, theirs))
            raise RuntimeError(
                f"{ANOTHER_KERNEL}: for {case._call} on {case._input_text}, in this process "
                f"{here}, but there {there}. {ADVICE}"
            )

    @property
    def first_shapes(self) -> dict[str, tuple[int, ...]]:
        """The first shape that each set of arguments met, which a kernel may wrongly remember."""
        return {arguments: next(iter(cases)).shape for arguments, cases in self._earlier.items()}

    @property
    def remarks(self) -> Iterator[str]:
        """What the reader of a failed run should know about how it ran."""
        if self._child is not None and self._child.remark is not None:
            yield f"Note that {self._child.remark}."
        if self.is_hurried:
            yield "After the first hangs, only the cases shown got the whole time-out."

    @property
    def is_hurried(self) -> bool:
        return self.has_failed and self._time_in_hangs >= _HANG_BUDGET


def _outcome(failure: Failure | None) -> str:
    if failure is None:
        return "passed"
    return "excused" if failure._is_excused else "failed"


def _first_and_nearest(case: Case, known: Iterable[Case]) -> tuple[Case, ...]:
    """What a cache may have taken the case for: the first, and the nearest in dtype and shape."""
    others = [other for other in known if other != case]

    def shape_likeness(other: Case) -> tuple[bool, ...]:
        return other.shape == case.shape, other._size == case._size, other.dtype == case.dtype

    def dtype_likeness(other: Case) -> tuple[bool, ...]:
        is_same_rank = len(other.shape) == len(case.shape)
        return other.dtype == case.dtype, is_same_rank, other._size == case._size

    nearest = (max(others, key=key) for key in (shape_likeness, dtype_likeness) if others)
    return tuple(dict.fromkeys([*others[:1], *nearest]))


def _received(sent: tuple[bytes, str, str] | None) -> BaseException | None:
    if sent is None:
        return None
    pickled, text, where = sent
    try:
        error: BaseException = pickle.loads(pickled)
    except Exception:
        error = Exception(text)
    error.add_note(f"In the child process:\n{where}".rstrip())
    return error
