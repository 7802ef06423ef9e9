"""Runs what may crash in a child process, on arrays that lie against unreadable pages."""

import ctypes
import faulthandler
import math
import mmap
import os
import resource
import signal
import traceback

import numpy as np

from .trials import JUNK

ERROR = 70
protect = ctypes.CDLL(None).mprotect
protect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]


def fenced(shape, dtype, *, at_end=True):
    """Return an array of junk that ends, or starts, where its memory does."""
    size, page = math.prod(shape) * np.dtype(dtype).itemsize, mmap.PAGESIZE
    room = -(-size // page) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page, mmap.MAP_PRIVATE), np.uint8)
    for start in 0, page + room:
        if protect(memory.ctypes.data + start, page, 0):
            raise OSError("mprotect failed")
    raw = memory[page + (room - size if at_end else 0) :][:size]
    raw[:] = JUNK
    return raw.view(dtype).reshape(shape)


def fenced_copy(x, *, at_end=True):
    """Return a fenced copy of x, or x itself if it is huge or a copy would change its layout."""
    if isinstance(x, list):
        return [fenced_copy(piece, at_end=at_end) for piece in x]
    if x is None or not (x.flags.c_contiguous and x.flags.aligned) or x.size >= 2**24:
        return x
    copy = fenced(x.shape, x.dtype, at_end=at_end)
    copy[...] = x
    return copy


def outcome(passes, seconds):
    """Calls `passes` in a fork. Returns "passed", "wrong", "crashed", "hung" or "error"."""
    child = os.fork()
    if child == 0:
        status = ERROR
        try:
            faulthandler.disable()
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(seconds)
            status = 0 if passes() else 1
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return {0: "passed", 1: "wrong", ERROR: "error", -signal.SIGALRM: "hung"}.get(status, "crashed")
