"""`budget` and `max_failures`: when a run stops early, and how it shares its time."""

import math
import numbers
from time import monotonic

from pyslice.testing._limits import read_integer

# These are shares of the budget.
_FOR_CASES_ONCE_FAILED = 0.5
_LEAST_FOR_DIAGNOSIS = 0.2  # A failure that comes at the very end still gets this much.
_FOR_SHRINKING = 0.7  # Of the time for a diagnosis, the rest goes to experiments and reproducers.


class Budget:
    """The clock of one run. It is read between calls, so it never interrupts one.

    A run first goes through its cases, until `reason_to_stop` gives one. After `start_diagnosis`
    it shrinks while `may_shrink` holds, and makes any other calls while `may_experiment` does.
    """

    def __init__(self, seconds: float | None = None, max_failures: int | None = None) -> None:
        """Check the two options as a user gave them."""
        self._seconds = read_seconds("budget", seconds)
        self._max_failures = (
            math.inf if max_failures is None else read_integer("max_failures", max_failures, 1)
        )
        self._start: float | None = None
        self._end_of_shrinking = self._end = math.inf

    @property
    def is_timed(self) -> bool:
        return self._seconds < math.inf

    def start(self) -> None:
        """Start the clock, unless it is running."""
        if self._start is None:
            self._start = monotonic()

    def _elapsed(self) -> float:
        return 0.0 if self._start is None else monotonic() - self._start

    def reason_to_stop(self, failures: int) -> str:
        """Return the option that forbids another case, as in "budget=30", or else ""."""
        if failures >= self._max_failures:
            return f"max_failures={self._max_failures}"
        share = _FOR_CASES_ONCE_FAILED if failures else 1.0
        return f"budget={self._seconds:g}" if self._elapsed() >= share * self._seconds else ""

    def start_diagnosis(self) -> None:
        now = self._elapsed()
        left = max(self._seconds - now, _LEAST_FOR_DIAGNOSIS * self._seconds)
        self._end_of_shrinking, self._end = now + _FOR_SHRINKING * left, now + left

    @property
    def may_shrink(self) -> bool:
        return self._elapsed() < self._end_of_shrinking

    @property
    def may_experiment(self) -> bool:
        return self.seconds_left > 0

    @property
    def seconds_left(self) -> float:
        return self._end - self._elapsed()


def read_seconds(name: str, given: object) -> float:
    """Check an option that limits time. None stands for no limit, which is returned as infinity."""
    if given is None:
        return math.inf
    if isinstance(given, bool) or not isinstance(given, numbers.Real):
        raise TypeError(f"{name} must be a number of seconds or None, not {given!r}")
    if not 0 < float(given) <= math.inf:
        raise ValueError(f"{name} is {given}, but it must be more than 0 seconds")
    return float(given)
