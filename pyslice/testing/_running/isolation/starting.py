"""The two ways to make a keeper: as a fork of this process, or as a fresh interpreter."""

import contextlib
import ctypes
import os
import subprocess
import sys
import tempfile

from pyslice.testing._running.isolation import keeper, system
from pyslice.testing._running.isolation.link import Death, Link
from pyslice.testing._running.isolation.worker import Serve

_PROGRAM = f"""\
import sys
descriptor, caller, *sys.path[:] = sys.argv[1:]
del sys.argv[1:]
from {keeper.__name__} import keep_pickled
keep_pickled(int(descriptor), int(caller))
"""


class CannotSpawn(Exception):
    """Its text is advice."""


def forked(serve: Serve) -> Link:
    caller = os.getpid()
    ours, theirs = system.socket_pair()

    def become_keeper() -> None:
        os.close(ours)
        keeper.keep(serve, theirs, caller)

    ctypes.CDLL(None).fflush(None)  # or the child would print it again
    try:
        pid = system.fork(become_keeper)
    except BaseException:
        os.close(ours)
        raise
    finally:
        os.close(theirs)
    return Link(pid, ours, lambda: system.reap(pid), loads=False)


def spawned(serve: Serve) -> Link:
    """Its first worker is running, so `serve` is known to load."""
    pickled = _pickled(serve)
    with contextlib.ExitStack() as on_failure:
        with system.uninterrupted():
            link = _interpreter(pickled)
            on_failure.callback(link.close)
        try:
            link.start_worker()
        except Exception as error:
            raise CannotSpawn(
                f"make the kernel load in a fresh interpreter ({_summary(error)})"
            ) from error
        on_failure.pop_all()
    return link


def _pickled(serve: Serve) -> bytes:
    try:
        from pyslice.testing._running.isolation.pickling import dumps
    except ImportError as error:
        raise CannotSpawn(
            "install cloudpickle (pip install cloudpickle), so that a fresh interpreter can be used"
        ) from error
    try:
        return dumps(serve)
    except Exception as error:
        raise CannotSpawn(
            f"let the kernel itself create what cannot be pickled ({_summary(error)}), so that a "
            "fresh interpreter can be used"
        ) from error


def _interpreter(pickled: bytes) -> Link:
    ours, theirs = system.socket_pair()
    arguments = [str(theirs), str(os.getpid()), *map(str, sys.path)]
    try:
        with tempfile.TemporaryFile() as source:
            source.write(pickled)
            source.seek(0)
            process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *arguments],
                stdin=source,
                pass_fds=[theirs],
                env=os.environ | _settings(),
                start_new_session=True,
            )
    except OSError as error:
        os.close(ours)
        raise CannotSpawn(f"let a fresh interpreter start ({_summary(error)})") from error
    finally:
        os.close(theirs)
    return Link(process.pid, ours, process.wait, loads=True)


def _settings() -> dict[str, str]:
    """JAX is what most often needs a fresh interpreter, and these change its results."""
    config = getattr(sys.modules.get("jax"), "config", None)
    values = {name: getattr(config, name, None) for name in ("jax_enable_x64", "jax_platforms")}
    return {name.upper(): str(value) for name, value in values.items() if value is not None}


def _summary(error: Exception) -> str:
    return error.text if isinstance(error, Death) else f"{type(error).__name__}: {error}"
