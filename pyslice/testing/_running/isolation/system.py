"""Forking, and what the system tells of processes. Only Linux tells anything."""

import contextlib
import ctypes
import os
import re
import signal
import socket
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

IS_LINUX = sys.platform == "linux"
SET_PARENT_DEATH_SIGNAL, SET_CHILD_SUBREAPER = 1, 36
# No kernel waits for the threads of a notebook, a test runner or a progress bar.
_BYSTANDERS = {"IPython", "execnet", "ipykernel", "tqdm"}
_EXITING = 0x4
_OMP_PAUSE_SOFT = 1
_LONGEST_ALARM = 10**8  # seconds; macOS refuses more


def fork(run: Callable[[], object]) -> int:
    """Starts a process that runs this and nothing else: no caller's cleanup, no exit handlers."""
    flush_output()
    # Until the child is inside its `try`, Ctrl-C would send it up through the caller's code.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        with warnings.catch_warnings(action="ignore"):  # Python and JAX warn of lost threads
            pid = os.fork()
        if pid == 0:
            try:
                run()
                os._exit(0)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return pid


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Puts Ctrl-C off, so that a new process or descriptor is never left with no owner."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    put_off = []
    signal.signal(signal.SIGINT, lambda _, frame: put_off.append(frame))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if put_off:
            handler(signal.SIGINT, put_off[0])


@contextlib.contextmanager
def interrupted_after(seconds: float) -> Iterator[None]:
    """Raises TimeoutError in a block that takes longer. Only the main thread can be interrupted."""
    handler = signal.getsignal(signal.SIGALRM)
    is_main = threading.current_thread() is threading.main_thread()
    is_taken = handler is None or signal.getitimer(signal.ITIMER_REAL)[0] > 0
    if not is_main or is_taken or seconds > _LONGEST_ALARM:
        yield
        return

    def interrupt(*_: object) -> None:
        raise TimeoutError(f"it had not returned after {seconds:g} s")

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)


def reap(pid: int) -> None:
    with contextlib.suppress(ChildProcessError):  # where SIGCHLD is ignored
        os.waitpid(pid, 0)


def kill_group(leader: int) -> None:
    for kill in (os.kill, os.killpg):  # it may not have made its group yet
        with contextlib.suppress(ProcessLookupError, PermissionError):
            kill(leader, signal.SIGKILL)


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with contextlib.suppress(AttributeError, OSError, ValueError):  # absent or closed
            stream.flush()  # type: ignore[union-attr]


def set_process_option(option: int, value: int) -> None:
    if IS_LINUX:
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def private_descriptor(descriptor: int) -> int:
    """Moves it out of the way of output, even if the standard streams are closed."""
    import fcntl

    try:
        return fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, 3)
    finally:
        os.close(descriptor)


def socket_pair() -> tuple[int, int]:
    one, other = socket.socketpair()
    for end in (one, other):
        end.setblocking(True)  # whatever socket.setdefaulttimeout says
    return private_descriptor(one.detach()), private_descriptor(other.detach())


def socket_of(descriptor: int) -> socket.socket:
    wrapped = socket.socket(fileno=descriptor)
    wrapped.setblocking(True)
    return wrapped


def has_mapped(pattern: str) -> bool:
    return re.search(pattern, _read(Path("/proc/self/maps"))) is not None


def stop_openmp_pools() -> None:
    """GNU OpenMP, which PyTorch uses, hangs in a fork if its pool has started. It starts a new one
    when it is next used. A fork from another thread would lose this one's thread-local settings."""
    for path in set(re.findall(r"/.*/libgomp[^/\n]*", _read(Path("/proc/self/maps")))):
        with contextlib.suppress(OSError, AttributeError):  # it was deleted, or is older than GCC 9
            ctypes.CDLL(path).omp_pause_resource_all(_OMP_PAUSE_SOFT)


def fork_loses_threads() -> bool:
    """Whether this process has threads that a kernel might wait for in vain in a fork."""
    if not _native_threads():  # the system does not tell
        return True
    if not all(map(_is_bystander, threading.enumerate())):
        return True
    pythons = len(sys._current_frames())  # also those that `threading` does not know, as xdist's
    if _native_threads() > pythons:
        reap(fork(lambda: None))  # pools that can start again, such as OpenBLAS's, stop for it
    return _native_threads() > pythons


def _is_bystander(thread: threading.Thread) -> bool:
    if thread in (threading.current_thread(), threading.main_thread()):
        return True
    task = getattr(thread, "_target", None) or thread
    package = str(getattr(task, "__module__", "")).partition(".")[0]
    return package in _BYSTANDERS or isinstance(thread, threading._DummyThread)


def _native_threads() -> int:
    states = filter(None, map(_state, _threads(os.getpid())))
    return sum(not (state[0].startswith("ZMQbg") or int(state[7]) & _EXITING) for state in states)


def ticks_while_locked(pid: int) -> int | None:
    """The processor time that it has used, if every thread of it is now waiting on a lock."""
    state = _state(Path(f"/proc/{pid}"))
    if state and all("futex" in _read(thread / "wchan") for thread in _threads(pid)):
        return int(state[12]) + int(state[13])
    return None


def own_children() -> list[int]:
    states = {int(each.name): _state(each) for each in _entries("/proc") if each.name.isdigit()}
    return [pid for pid, state in states.items() if state and int(state[2]) == os.getpid()]


def _threads(pid: int) -> list[Path]:
    return _entries(f"/proc/{pid}/task")


def _state(task: Path) -> list[str]:
    """The fields of proc_pid_stat(5) from the second, the name. Empty if the task is gone."""
    name, _, rest = _read(task / "stat").partition("(")[2].rpartition(")")
    return [name, *rest.split()] if rest else []


def _entries(folder: str) -> list[Path]:
    try:
        return list(Path(folder).iterdir())
    except OSError:
        return []


def _read(path: Path) -> str:
    try:
        return path.read_text("ascii", "replace")
    except OSError:
        return ""
