"""A child process that is replaced when it dies, and the choice of how to make it.

A fork keeps every closure and all state, so it comes first. But it has none of the caller's other
threads, and a kernel that hands work to them waits for ever. So a hang in such a fork is tried in a
fresh interpreter, which takes over if the fork is to blame.
"""

import contextlib
import math
import os
from typing import Any, Self

from pyslice.testing._running.isolation import starting, system
from pyslice.testing._running.isolation.link import Death, Link
from pyslice.testing._running.isolation.worker import Serve

_GPU_DEVICES = "/dev/(nvidia|kfd|dri/|dxg)"
# How long a fork may sit on a lock before it is doubted, and before it is given up.
_DOUBT_SECONDS, _GIVE_UP_SECONDS = 0.5, 3
# In a fresh interpreter, the first call starts the framework again, which the caller had done.
_WARM_UP_SECONDS = 10.0
_LOST_THREADS = "the child is a fork, which lacks the threads that this process had started"
_LOST_STATE = (
    "the kernel ran in a fresh interpreter, where a crash or a hang may come from lacking what "
    "this process had set in a library"
)


class Child:
    """Runs `serve(request, timed)` in another process. Only time in `with timed():` is limited."""

    def __init__(self, serve: Serve) -> None:
        if not hasattr(os, "fork"):
            raise NotImplementedError("isolate and timeout need a system with fork, such as Linux")
        self._serve = serve
        self._fork: Link | None = None
        self._fresh: Link | None = None
        self._needs_fresh = not system.IS_LINUX or system.has_mapped(_GPU_DEVICES)
        self._loses_threads = False
        self._advice: str | None = None  # set once a fresh interpreter has proved impossible
        self._kernel_overruns = False  # it did so in a fresh interpreter too, and not on a lock
        self._warm_up = _WARM_UP_SECONDS
        self._has_returned = False
        self.last_duration = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_fresh(self) -> bool:
        """Whether calls run in a fresh interpreter, which lacks the caller's state."""
        return self._needs_fresh and self._advice is None

    @property
    def remark(self) -> str | None:
        """What a reader of failures should know about where the kernel ran."""
        if not self._needs_fresh:
            return None
        return _LOST_STATE if self.is_fresh else f"{_LOST_THREADS}; {self._advice}"

    def call(self, request: Any, timeout: float) -> Any:
        try:
            link = self._link()
            if link is self._fresh:
                self._run_fresh(link, request, timeout)
            else:
                link.send(request, timeout)
                if self._loses_threads and link.hangs(_DOUBT_SECONDS):
                    link = self._judge_hang(link, request, timeout)
            answer = link.result()
        except Death:
            raise
        except BaseException:
            self.close()  # the worker may be in the middle of the call
            raise
        self._has_returned, self.last_duration = True, link.longest_span
        return answer

    def close(self) -> None:
        with system.uninterrupted():
            for link in filter(None, (self._fork, self._fresh)):
                link.close()

    def _link(self) -> Link:
        if self._needs_fresh and (fresh := self._fresh_link()):
            return fresh
        if self._fork is None or self._fork.is_closed:
            with system.uninterrupted():
                system.stop_openmp_pools()
                self._loses_threads = system.fork_loses_threads()
                self._fork = starting.forked(self._serve)
        return self._fork

    def _fresh_link(self) -> Link | None:
        if self._advice is None and (self._fresh is None or self._fresh.is_closed):
            try:
                self._fresh = starting.spawned(self._serve)
            except starting.CannotSpawn as advice:
                self._fresh, self._advice = None, str(advice)
        return self._fresh

    def _run_fresh(self, fresh: Link, request: Any, timeout: float) -> None:
        fresh.send(request, timeout, self._warm_up)
        fresh.hangs()
        if self._warm_up == _WARM_UP_SECONDS:  # from now on, go by what it took
            self._warm_up = 2 * fresh.longest_span

    def _judge_hang(self, fork: Link, request: Any, timeout: float) -> Link:
        """The link whose outcome counts."""
        if self._kernel_overruns and not fork.is_locked:
            return fork
        fresh = self._fresh_link()
        if fresh is None:
            return self._wait_in_doubt(fork, f"{_LOST_THREADS}; {self._advice}")
        if fork.is_locked:
            self._run_fresh(fresh, request, timeout)
        else:
            fresh.send(request, timeout)
        if fresh.hangs():
            self._kernel_overruns |= not fork.is_locked
            return fork
        if not fork.hangs(_DOUBT_SECONDS):
            return fork
        # A race, or a hang that needs earlier calls, would go away in any new process.
        with contextlib.ExitStack() as cleanup:
            with system.uninterrupted():
                again = starting.forked(self._serve)
                cleanup.callback(again.close)
            again.send(request, timeout)
            recurs = again.hangs(_DOUBT_SECONDS)
        if not recurs:
            return self._wait_in_doubt(fork, f"it did return in a new child; {_LOST_THREADS}")
        fork.close()
        self._needs_fresh = True
        return fresh

    def _wait_in_doubt(self, fork: Link, doubt: str) -> Link:
        if not fork.hangs(_GIVE_UP_SECONDS):
            return fork
        never_worked = self._advice is not None and not self._has_returned
        if fork.is_locked and (never_worked or fork.deadline == math.inf):
            raise RuntimeError(
                f"the kernel is stuck on a lock, which may not be its fault: {doubt}"
            )
        try:
            fork.result()
        except Death as death:
            raise Death(death.kind, f"{death.text} (this may not be its fault: {doubt})") from None
        return fork
