"""Each call is run with its first allocation failing, then its second, until none is left."""

import contextlib
import ctypes
import functools
import importlib.util
import itertools
import sys

import numpy as np
import pytest

import pyslice as ps
from tests.robustness import calls
from tests.robustness.child import isolated
from tests.robustness.growth import leaks, traced_memory

# Python gets over some failures, so one clean run does not show that the last one is past.
CLEAN_RUNS = 40
MULTIARRAY = np.empty.__self__  # its name differs between NumPy's versions


def ignore(frame, event, value):
    pass


def run_failing_objects(call, place):
    """Fails one of the allocations that Python and the core make."""
    import _testcapi

    fail, restore = _testcapi.set_nomemory, _testcapi.remove_mem_hooks
    # CPython loses an exception if it cannot make a frame object while unwinding. With a trace
    # function, it makes them on entry; but from 3.12 on, tracing itself cannot take a failure.
    sys.settrace(ignore if sys.version_info < (3, 12) else None)
    try:
        fail(place, place + 1)
        return call()
    finally:
        restore()
        sys.settrace(None)


def fail_each(call, run_failing, clean_runs=CLEAN_RUNS):
    """Count the runs that end in MemoryError. The others must give the undisturbed result."""
    expected = call()
    failures = last_failure = 0
    for place in itertools.count():
        if place > last_failure + clean_runs:
            return failures
        try:
            result = run_failing(call, place)
        except MemoryError:
            failures, last_failure = failures + 1, place
        else:
            np.testing.assert_equal(result, expected)


needs_hooks = pytest.mark.only_if(
    importlib.util.find_spec("_testcapi"), reason="some Pythons lack _testcapi"
)


@needs_hooks
@isolated
def test_failed_allocations_in_the_binding():
    for name, call in calls.NATIVE.items():
        print(name, flush=True)
        assert fail_each(call, run_failing_objects) > 0
        assert MULTIARRAY.get_handler_name() == "default_allocator"


@needs_hooks
@pytest.mark.external
@isolated
def test_failed_allocations_leak_nothing():
    with traced_memory():
        for name, call in calls.NATIVE.items():
            assert not leaks(functools.partial(fail_each, call, run_failing_objects, 12), 8), name


@needs_hooks
@pytest.mark.external
@pytest.mark.only_if(sys.version_info < (3, 12), reason="later Pythons fail under it")
@isolated
def test_failed_allocations_in_reasoning():
    """The core's own allocations also fail in turn under the fuzzer, with its sanitizers."""
    for name in (
        "index",
        "stored",
        "named dims",
        "requires",
        "simplify",
        "equivalent",
        "translate",
        "fused joins",
        "fused steps",
        "fused errstate",
        "new fused plan",
    ):
        print(name, flush=True)
        assert fail_each(calls.LAYERED[name], run_failing_objects) > 0


MALLOC = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
CALLOC = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)


class Handler(ctypes.Structure):
    """NumPy's PyDataMem_Handler."""

    _fields_ = (
        ("name", ctypes.c_char * 127),
        ("version", ctypes.c_uint8),
        ("context", ctypes.c_void_p),
        ("malloc", MALLOC),
        ("calloc", CALLOC),
        ("realloc", ctypes.c_void_p),
        ("free", ctypes.c_void_p),
    )


class FailingBuffers:
    """Installs, for good, an allocator of arrays' data that is NumPy's but for one failure."""

    SET_HANDLER, GET_HANDLER = 304, 305  # places in NumPy's C API
    CAPSULE_NAME = b"mem_handler"

    def __init__(self):
        pointer, text, python = ctypes.c_void_p, ctypes.c_char_p, ctypes.py_object
        unwrap = ctypes.PYFUNCTYPE(pointer, python, text)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        wrap = ctypes.PYFUNCTYPE(python, pointer, text, pointer)(
            ("PyCapsule_New", ctypes.pythonapi)
        )
        api = ctypes.cast(unwrap(MULTIARRAY._ARRAY_API, None), ctypes.POINTER(pointer))
        current = ctypes.PYFUNCTYPE(python)(api[self.GET_HANDLER])()
        original = Handler.from_address(unwrap(current, self.CAPSULE_NAME))
        self.successes_left = -1
        self.handler = Handler.from_buffer_copy(original)
        self.handler.malloc = MALLOC(functools.partial(self.allocate, original.malloc))
        self.handler.calloc = CALLOC(functools.partial(self.allocate, original.calloc))
        ctypes.pythonapi.Py_IncRef(python(self))
        install = ctypes.PYFUNCTYPE(python, python)(api[self.SET_HANDLER])
        install(wrap(ctypes.addressof(self.handler), self.CAPSULE_NAME, None))

    def allocate(self, original, *args):
        self.successes_left -= 1
        return None if self.successes_left == -1 else original(*args)

    def run(self, call, place):
        self.successes_left = place
        try:
            return call()
        finally:
            self.successes_left = -1


@isolated
def test_failed_buffers_leave_the_destination_alone():
    buffers = FailingBuffers()
    failing = {name for name, call in calls.NATIVE.items() if fail_each(call, buffers.run, 4)}
    assert failing >= {"copy", "cast", "split copies", "chain copies", "gradient", "join"}
    assert failing >= {"fused", "fused casts", "fused plan"}

    x = calls.X.copy()
    mirrored = x[::-1]
    outs, dys = np.split(mirrored, [1], axis=1), np.split(x, [1], axis=1)
    for write in (
        lambda: ps.index[::-1](x, out=x),
        lambda: ps.index[...].assign(x, mirrored),
        lambda: ps.index[::-1].grad(x, x.shape, out=x),
        lambda: calls.SPLIT(x, out=outs),
        lambda: ps.fuse(calls.MIRROR)(x, out=x),
        lambda: calls.RECAST(calls.X, out=dys),
        lambda: calls.SPLIT.grad(dys, x.shape, out=mirrored),
    ):
        for place in itertools.count():
            x[...] = calls.X
            with contextlib.suppress(MemoryError):
                buffers.run(write, place)
                break
            np.testing.assert_array_equal(x, calls.X)
        assert place > 0
        np.testing.assert_array_equal(x, calls.X[::-1])


@pytest.mark.parametrize("dtype", [np.uint8, np.float64, object])
def test_a_result_too_large_for_any_machine(dtype):
    one = np.zeros(1, dtype)
    huge = np.broadcast_to(one, (2**59,))
    for call in (
        lambda: ps.index[::-1](huge, copy=True),
        lambda: ps.split_v(huge, [1, -1], copy=True),
        lambda: ps.fuse(np.flip)(huge[::8]),
        lambda: ps.index[:1].grad(one, huge.shape),
        lambda: ps.split_v_grad([one, None], huge.shape, [1, -1]),
    ):
        with pytest.raises(MemoryError):
            call()
    with pytest.raises((MemoryError, ValueError)):
        ps.index[:1, 0].grad(one, (2**62, 2**62))
