"""Repeating calls on the functions as they were before the run, to learn what a new process does.

A run leaves caches and counters behind in a kernel, and nothing can take them out again. So a fork
is made before the first call, and lies idle unless something fails. Each replay is a fork of that
one, and is thrown away afterwards. It is cut off from the caller's files, pipes and sockets.
"""

import contextlib
import ctypes
import io
import itertools
import os
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from pyslice._arrays.kinds import Array
from pyslice.testing._budget import Budget
from pyslice.testing._memory import POISON
from pyslice.testing._running.failure import Call, FailedCall
from pyslice.testing._running.isolation import system
from pyslice.testing._running.isolation.child import Child, can_fork_safely
from pyslice.testing._running.isolation.link import Death
from pyslice.testing._running.isolation.worker import Timed
from pyslice.testing._running.subject import Subject

# A call that takes this many seconds more than a few times the run's slowest has stalled.
PATIENCE = 5.0
_SLOWEST_FACTOR = 4
_QUICK_CALL = 0.01  # A failed call is made again only if calls take fewer seconds than this.
_AGAIN = 6
_M_PERTURB = -6  # With this option, glibc fills new memory with the complement of a given byte.

_Work = TypeVar("_Work")
_Reply = TypeVar("_Reply")

_is_replaying = False  # A script may call `check`, which must not start replays of its own.


class Outcome(NamedTuple):
    """The way in which a replay ended: "passed", "died", "failed", or "unknown" if it cannot tell.

    `label` names the exception of a script that failed, or how the process died. If a call failed,
    `place` is its position among the calls, and `is_unsteady` says that it passed soon afterwards.
    """

    kind: str
    label: str = ""
    place: int = 0
    failure: FailedCall | None = None
    is_unsteady: bool = False


class Script(NamedTuple):
    """Python code, and the name by which it calls the function of each role."""

    code: str
    names: Mapping[str, str]


class _Request(NamedTuple):
    work: Script | Sequence[Call]
    seed: int  # This decides the addresses that new arrays get.
    again: int  # A call that fails is made this many more times.


@dataclass(frozen=True)
class _Server:
    subject: Subject

    def __call__(self, request: _Request, timed: Timed) -> Outcome:
        work, seed, again = request
        rng = random.Random(seed)
        _held = _stir_memory(rng)
        if isinstance(work, Script):
            return self._execute(work, timed)
        return self._repeat(work, again, timed, rng)

    def _execute(self, script: Script, timed: Timed) -> Outcome:
        options = self.subject.options
        known = {name: getattr(options, role) for role, name in script.names.items()}
        known |= {error.__name__: error for error in options.refusal_classes}
        try:
            with timed():
                exec(script.code, known)
        except BaseException as error:
            return Outcome("failed", type(error).__name__)
        return Outcome("passed")

    def _repeat(
        self, calls: Sequence[Call], again: int, timed: Timed, rng: random.Random
    ) -> Outcome:
        # A new process gets pages of zeros, on which an unwritten output could pass by luck.
        with contextlib.suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_M_PERTURB, POISON ^ 0xFF)
        for place, call in enumerate(calls):
            failure = self.subject.call_here(call, timed)
            if failure is not None and call == calls[-1]:
                held, is_unsteady = [], False
                for _ in range(again):
                    held += _stir_memory(rng)
                    is_unsteady |= self.subject.call_here(call, timed) is None
                return Outcome("failed", "", place, replace(failure, exception=None), is_unsteady)
        return Outcome("passed")


def _stir_memory(rng: random.Random) -> list[Array]:
    """Return arrays that give later ones other addresses while they live, as a new process does."""
    return [np.empty(int(2 ** rng.uniform(2, 14)), np.uint8) for _ in range(200)][::2]


class Untouched(Generic[_Work, _Reply]):
    """An idle fork, which runs each request in a new copy of itself. The caller must close it."""

    def __init__(self, serve: Callable[[_Work, Timed], _Reply]) -> None:
        self._serve, self._outlets = serve, dict[int, os.stat_result]()
        self._child: Child[_Work, _Reply] | None = None

    def open(self, is_urgent: bool) -> None:
        """Make the fork if that is safe. It can wait if this process never calls the functions."""
        if _is_replaying or not can_fork_safely():
            return
        self._outlets, self._child = system.outlets(), Child(self._muted)
        if is_urgent:
            try:
                self._child.start()
            except OSError:
                self._child = None

    def close(self) -> None:
        if self._child is not None:
            self._child.close()
            self._child = None

    def _muted(self, work: _Work, timed: Timed) -> _Reply:
        global _is_replaying
        _is_replaying = True
        system.cut_off(self._outlets)
        # The run has shown what the functions print.
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            return self._serve(work, timed)

    def call(self, work: _Work, timeout: float, is_hang: bool = False) -> _Reply | Death | None:
        """Return the reply, or how the copy died, or None if a fork cannot tell."""
        if self._child is None:
            return None
        try:
            reply = self._child.call(work, timeout)
        except Death as death:
            if death.kind != "timeout" or is_hang:
                return death
            self.close()  # The functions may be waiting for a thread that a fork lacks.
            return None
        except Exception:  # A run that has failed must get its report, even if no fork can be made.
            return None
        self._child.start().end_worker()
        return reply


class Replayer:
    """A source of untouched copies of the functions. Enter it before the subject's first call.

    Every outcome is "unknown" where a fork cannot run them, as on Windows, or once a GPU is in use.
    """

    def __init__(self, subject: Subject, budget: Budget) -> None:
        self._subject, self._budget = subject, budget
        self._fork = Untouched(_Server(subject))
        self._seeds = itertools.count()

    def __enter__(self) -> Self:
        if self._subject.may_be_forked:
            self._fork.open(is_urgent=not self._subject.options.is_isolated)
        return self

    def __exit__(self, *exception: object) -> None:
        self._fork.close()

    def run(self, request: Script | Sequence[Call], is_hang: bool = False) -> Outcome:
        """Run a script, or else make calls until one fails that is the same as the last of them.

        `is_hang` says that the functions are expected not to return.
        """
        if not self._budget.may_experiment:
            return Outcome("unknown")
        patience = min(PATIENCE, max(self._budget.seconds_left, 1.0))
        timeout = patience + _SLOWEST_FACTOR * self._subject.slowest_call
        if is_hang:
            timeout = min(timeout, self._subject.timeout)
        elif isinstance(request, Script):  # It may make several calls.
            timeout *= 2
        again = _AGAIN if self._subject.mean_call < _QUICK_CALL else 0
        reply = self._fork.call(_Request(request, next(self._seeds), again), timeout, is_hang)
        if isinstance(reply, Death):
            return Outcome("died", reply.kind)
        return reply or Outcome("unknown")
