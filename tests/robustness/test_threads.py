"""The thread pool among the host's threads, forks and exit."""

import ctypes
import os
import platform
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import pyslice as ps
from tests.robustness import calls
from tests.robustness.child import (
    HANG_SECONDS,
    IS_SANITIZED,
    isolated,
    linux_only,
    run_python,
    small_frames,
)

# Large enough for the pool to share out.
IMAGE = np.arange(1024 * 512 * 3, dtype=np.int32).reshape(1024, 512, 3)
FLIP = np.s_[::-1, :, ::-1]
FLIPPED = IMAGE[FLIP].copy()


def copy_is_right():
    return np.array_equal(ps.index[FLIP](IMAGE, copy=True), FLIPPED)


def thread_count():
    return len(list(Path("/proc/self/task").iterdir()))


def at_once(work, threads):
    barrier = threading.Barrier(threads)

    def run(place):
        barrier.wait()
        return work(place)

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, range(threads)))


@isolated
def test_many_callers_from_the_first_use():
    """The pool's start and the lazy imports are raced for too."""

    def work(place):
        results = [call() for call in calls.CALLS.values()]
        for turn in range(3):
            ps.set_num_threads(1 + (place + turn) % 4)
            assert copy_is_right()
        return results

    for results in at_once(work, 8):
        np.testing.assert_equal(results, [call() for call in calls.CALLS.values()])


def test_callers_that_own_neighbouring_bytes():
    """A move that wrote back the bytes between its elements would undo another's work."""
    out = np.zeros((100_000, 4), np.uint8)

    def work(column):
        for value in range(1, 40):
            ps.index[:, column].assign(out, np.full(len(out), value, np.uint8))
            assert (out[:, column] == value).all()

    at_once(work, 4)


def test_a_list_that_another_thread_is_changing():
    begin, done = [1, 1], threading.Event()
    x = np.arange(9).reshape(3, 3)

    def work(place):
        while place == 0 and not done.is_set():
            begin[:] = [1000 + len(begin)] * 300
            begin[:] = [1, 1]
        try:
            for _ in range(3000 * place):
                try:
                    assert ps.slice(x, begin, [1, 1]).item() == x[1, 1]
                except IndexError as error:
                    assert "begin" in str(error) or "out of range" in str(error)
        finally:
            done.set()

    at_once(work, 2)


def test_rows_of_a_list_that_another_thread_is_replacing():
    rows, done = [[1.0] * 50 for _ in range(20)], threading.Event()

    def work(place):
        while place == 0 and not done.is_set():
            rows[:] = [[float(len(row) // 50) for _ in row] for row in rows]
        try:
            for _ in range(3000 * place):
                assert ps.index[::-1](rows).sum() == 1000
        finally:
            done.set()

    at_once(work, 2)


def cast_every_way(x, _):
    """These have the most buffers on the stack."""
    op, split = ps.index[::-1, ::2, ::-1], ps.numpy.Split([1, 2], -1)
    part = op(x, dtype="f8")
    assert np.array_equal(part, x[::-1, ::2, ::-1])
    whole = op.grad(part, x.shape, dtype="f4")
    op.grad(op(x), x.shape, out=whole, dtype="f4", accumulate=True)
    assert np.array_equal(whole[:, ::2], 2 * x[:, ::2])
    assert np.array_equal(split.grad(split(x, dtype="f8"), x.shape, dtype="i8"), x)


@small_frames
@isolated
def test_a_thread_with_a_small_stack():
    threading.stack_size(256 << 10)
    assert at_once(lambda _: [call() for call in calls.CALLS.values()] and copy_is_right(), 1)[0]
    for x in (IMAGE[:20, :30], IMAGE, IMAGE.T):
        at_once(partial(cast_every_way, x), 1)


@pytest.mark.only_if(platform.libc_ver()[0] == "glibc", reason="sets glibc's default stack size")
@isolated
def test_threads_that_fail_to_start():
    libc = ctypes.CDLL(None)

    def set_default_stack(size):
        attributes = (ctypes.c_uint64 * 16)()
        assert libc.pthread_attr_init(attributes) == 0
        assert libc.pthread_attr_setstacksize(attributes, ctypes.c_size_t(size)) == 0
        assert libc.pthread_setattr_default_np(attributes) == 0

    alone = thread_count()
    for limit, stack, workers in [(4, 2**60, 0), (2, 2**20, 1), (4, 2**60, 1), (4, 2**20, 3)]:
        ps.set_num_threads(limit)
        set_default_stack(stack)
        assert copy_is_right()
        assert thread_count() == alone + workers


def fork_and_copy():
    child = os.fork()
    if child == 0:
        signal.alarm(HANG_SECONDS // 2)
        os._exit(0 if copy_is_right() and thread_count() > 1 else 1)
    assert os.waitpid(child, 0)[1] == 0


@linux_only
@pytest.mark.only_if(not IS_SANITIZED, reason="the sanitizer's own locks do not survive a fork")
@isolated
def test_fork_with_an_idle_pool_and_during_a_copy():
    ps.set_num_threads(3)
    assert copy_is_right()
    fork_and_copy()
    done = threading.Event()

    def work(place):
        out, flip = np.empty_like(IMAGE), ps.index[FLIP]
        try:
            for _ in range(12 if place == 0 else 0):
                fork_and_copy()
            while place > 0 and not done.is_set():
                flip(IMAGE, out=out)
        finally:
            done.set()
        assert np.array_equal(flip(IMAGE, out=out), FLIPPED)

    at_once(work, 2)


EXITING = """
import atexit, sys, threading
import numpy as np
import pyslice as ps

ps.set_num_threads(3)
x = np.arange(2**21)
flip = ps.index[::-1]
atexit.register(lambda: print(np.array_equal(flip(x, copy=True), x[::-1])))
started = threading.Event()

def copy_for_ever(flip=flip, x=x, out=np.empty_like(x)):
    while True:
        flip(x, out=out)
        started.set()
"""


@pytest.mark.parametrize(
    "ending",
    [
        "flip(x, copy=True)",
        "threading.Thread(target=copy_for_ever, daemon=True).start(); started.wait(); sys.exit()",
    ],
    ids=["idle", "copying"],
)
def test_exit_while_the_pool_is_alive(ending):
    assert run_python(f"{EXITING}\n{ending}").stdout == "True\n"
