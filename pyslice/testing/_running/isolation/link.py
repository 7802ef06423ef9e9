"""The caller's end: a keeper, its present worker, and the call that is under way."""

import contextlib
import math
import pickle
import signal
import socket
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from typing import Any, Literal

from pyslice.testing._running.isolation import keeper, system
from pyslice.testing._running.isolation.worker import Message

_LOOK_SECONDS = 0.2
_CLEAR_UP_SECONDS = 5


class Death(Exception):
    """The child ended during a call, or was ended for taking too long."""

    def __init__(self, kind: Literal["signal", "exit", "timeout"], text: str) -> None:
        super().__init__(kind, text)
        self.kind, self.text = kind, text

    def __str__(self) -> str:
        return self.text


class Link:
    def __init__(self, pid: int, descriptor: int, reap: Callable[[], object], loads: bool) -> None:
        """`loads` says that the keeper holds `serve` pickled, so that each worker must load it."""
        self._keeper, self._reap, self._loads = pid, reap, loads
        self._control = system.socket_of(descriptor)
        self._keeper_may_load = False
        self._worker: int | None = None
        self._connection: Connection | None = None
        self._worker_is_new = False
        self.is_closed = False
        self._expect(math.inf)

    def _expect(self, timeout: float, grace: float = 0) -> None:
        self._timeout, self._grace = timeout, grace
        self._entered: float | None = None
        self._outcome: Message | Death | None = None
        self._locked: tuple[int, float] | None = None  # at how many ticks, and since when
        self.longest_span = 0.0

    @property
    def is_locked(self) -> bool:
        """Whether the worker was waiting on a lock when it was last seen."""
        return self._locked is not None

    @property
    def deadline(self) -> float:
        return math.inf if self._entered is None else self._entered + self._timeout + self._grace

    def start_worker(self) -> None:
        if self._worker is not None:
            return
        if self._keeper_may_load:
            self._order(keeper.LOAD)
            self._loads = self._keeper_may_load = False
        self._order(keeper.START)
        wait([self._control])
        self._take_worker()
        if self._loads:
            self._expect(math.inf)
            started_threads = self.result()
            self._keeper_may_load = not started_threads

    @system.uninterrupted()
    def _take_worker(self) -> None:
        pid, descriptors = b"", list[int]()
        with contextlib.suppress(ConnectionError):
            pid, descriptors, _, _ = socket.recv_fds(self._control, keeper.NUMBER.size, 1)
        if not descriptors:
            raise RuntimeError("the child process could not be started")
        self._worker, self._worker_is_new = keeper.NUMBER.unpack(pid)[0], True
        self._connection = Connection(system.private_descriptor(descriptors[0]))

    def send(self, request: Any, timeout: float, warm_up: float = 0) -> None:
        """A worker's first call gets `warm_up` more seconds."""
        pickled = pickle.dumps(request, pickle.HIGHEST_PROTOCOL)
        self.start_worker()
        self._expect(timeout, warm_up if self._worker_is_new else 0)
        self._worker_is_new = False
        if self._connection is not None:
            with contextlib.suppress(ConnectionError):  # the keeper will tell how it died
                self._connection.send_bytes(pickled)

    def hangs(self, patience: float = math.inf) -> bool:
        """Waits for the call to end. True if it timed out, or has sat on a lock for this long."""
        while self._outcome is None:
            if not self._listen() and self._seconds_locked() >= patience:
                return True
        return isinstance(self._outcome, Death) and self._outcome.kind == "timeout"

    def result(self) -> Any:
        self.hangs()
        assert self._outcome is not None
        if isinstance(self._outcome, Death):
            raise Death(self._outcome.kind, self._outcome.text)
        if self._outcome.event == "raised":
            raise self._outcome.content
        return self._outcome.content

    @system.uninterrupted()
    def close(self) -> None:
        if self.is_closed:
            return
        self.is_closed = True
        with self._control:
            with contextlib.suppress(OSError):
                self._control.shutdown(socket.SHUT_WR)
                # A keeper with no worker has nothing to clear up, but may be busy loading.
                self._control.settimeout(_CLEAR_UP_SECONDS if self._worker else _LOOK_SECONDS)
                while self._control.recv(keeper.NUMBER.size):
                    pass
            self._hang_up()
        system.kill_group(self._keeper)
        self._reap()

    def _listen(self) -> bool:
        """Takes in one piece of news, if any comes soon."""
        now = time.monotonic()
        sources = [each for each in (self._connection, self._control) if each is not None]
        ready = wait(sources, max(0, min(self.deadline - now, _LOOK_SECONDS)))
        if self._connection in ready:
            self._read_message()
        elif ready:
            self._outcome = self._read_death()
        elif now >= self.deadline:
            self._time_out()
        return bool(ready) or self._outcome is not None

    def _read_message(self) -> None:
        assert self._connection is not None
        try:
            pickled = self._connection.recv_bytes()
        except (EOFError, OSError):
            self._hang_up()
            return
        message = Message(*pickle.loads(pickled))
        self._locked = None
        if message.event in ("stdout", "stderr"):
            _show(message)
        if message.time > self.deadline:
            self._time_out()
        elif message.event == "entered":
            self._entered = message.time
        elif message.event == "left" and self._entered is not None:
            self.longest_span = max(self.longest_span, message.time - self._entered)
            self._entered = None
        elif message.event in ("loaded", "returned", "raised"):
            self._outcome = message

    def _time_out(self) -> None:
        self._seconds_locked()
        self._order(keeper.KILL)
        self._read_death()
        self._outcome = Death("timeout", f"it had not returned after {self._timeout:g} s")

    def _read_death(self) -> Death:
        packed = b""
        with contextlib.suppress(ConnectionError):
            packed = self._control.recv(keeper.NUMBER.size, socket.MSG_WAITALL)
        worker, self._worker = self._worker, None
        self._hang_up()
        if not packed:
            assert worker is not None
            system.kill_group(worker)
            self.close()
            return Death("signal", "it was killed, together with the process that started it")
        code = keeper.NUMBER.unpack(packed)[0]
        if code >= 0:
            return Death("exit", f"it exited with status {code}")
        names = {each.value: each.name for each in signal.Signals}
        name = names.get(-code, f"signal {-code}")
        return Death("signal", f"it was killed by {name} ({signal.strsignal(-code)})")

    def _seconds_locked(self) -> float:
        assert self._worker is not None
        ticks, now = system.ticks_while_locked(self._worker), time.monotonic()
        if ticks is None:
            self._locked = None
        elif self._locked is None or self._locked[0] != ticks:
            self._locked = ticks, now
        return 0 if self._locked is None else now - self._locked[1]

    def _order(self, order: bytes) -> None:
        with contextlib.suppress(ConnectionError):  # the missing answer will show it
            self._control.sendall(order)

    def _hang_up(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


def _show(message: Message) -> None:
    stream = getattr(sys, message.event)
    if stream is not None:
        encoding = getattr(stream, "encoding", None) or "utf-8"
        stream.write(message.content.encode(encoding, "backslashreplace").decode(encoding))
