"""A printed reproducer fails for a new copy of the wrong function, and passes for the right one."""

import functools
import itertools
import os
import pickle
import random
import subprocess
import sys
import threading

import numpy as np
import pytest

import pyslice as ps
from pyslice.testing._running import replay
from tests.testing import kernels
from tests.testing.kernels import torch_copy, torch_update, torch_view
from tests.testing.reports import failure_of, reproduces

pytestmark = pytest.mark.only_if(sys.platform == "linux", "only Linux forks safely")

SLICE = ps.torch.Slice
SHORT = {"cases": 150, "max_size": 300}
torch_grad = kernels.gradient_of(torch_copy)


def forgetting(name, right=torch_copy):
    """Return a function that uses an argument of an earlier call with the same shapes."""
    cache = {}

    def kernel(x, *others, **args):
        shape = others[0] if right is torch_grad else x.shape
        key = shape, args["dim"], torch_view(np.empty(shape), **args).shape
        first = cache.setdefault(key, args)
        return right(x, *others, **(first if first[name] != args[name] else args))

    return kernel


def wearing_out(calls, right=torch_copy):
    counter = itertools.count(1)
    return lambda *values, **args: right(*values, **args) if next(counter) <= calls else 1 / 0


def overflowing_a_table():
    seen = set()

    def kernel(x, **args):
        seen.add((x.shape, *args.values()))
        return torch_copy(x, **args) if len(seen) <= 40 else None

    return kernel


def spoiled_by_a_refusal():
    refused = []

    def kernel(x, **args):
        try:
            return None if refused else torch_copy(x, **args)
        except ValueError:
            refused.append(args)
            raise

    return kernel


def crashing_on_a_second_dtype():
    first = []

    def kernel(x, **args):
        first.append(x.dtype)
        return torch_copy(x, **args) if x.dtype == first[0] else os._exit(3)

    return kernel


def spoiled_by_an_empty_result():
    sizes = [1]

    def kernel(x, **args):
        y = torch_copy(x, **args)
        sizes.append(y.size)
        return y if sizes[-2] else np.zeros_like(y)

    return kernel


STATEFUL = {
    "no cache": (spoiled_by_an_empty_result, "kernel", {}, "state that it keeps"),
    "start": (lambda: forgetting("start"), "kernel", {}, "that differs in its start"),
    "gradient": (lambda: forgetting("start", torch_grad), "grad", {}, "a stale cache"),
    "update": (lambda: forgetting("start", torch_update), "update", {}, "a stale cache"),
    "layout": (lambda: forgetting("start"), "kernel", {"layouts": "strided"}, "a stale cache"),
    "count": (lambda: wearing_out(60), "kernel", {}, "the same call passes 60 times"),
    "updates": (lambda: wearing_out(9, torch_update), "update", {}, "passes 9 times"),
    "table": (overflowing_a_table, "kernel", {}, "some other calls"),
    "refusal": (spoiled_by_a_refusal, "kernel", {"refusals": True}, "in a new process"),
    "crash": (crashing_on_a_second_dtype, "kernel", {"isolate": True}, "dtype"),
}
RIGHT = {"kernel": torch_copy, "grad": torch_grad, "update": torch_update}


def status_in_a_new_process(snippet, name):
    program = f"""
from tests.testing.test_reproducers import STATEFUL
kernel = grad = update = STATEFUL[{name!r}][0]()
import sys
sys.excepthook = lambda kind, *_: print(kind.__name__)
{snippet}
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "NameError" not in done.stdout and not done.stderr
    return done.returncode


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if name == "start" else pytest.mark.sweep) for name in STATEFUL],
)
def test_a_reproducer_holds_the_earlier_calls_that_it_needs(name):
    make, role, options, words = STATEFUL[name]
    report = failure_of(constructor=SLICE, **{"kernel": None, role: make()}, **SHORT, **options)
    assert words in report.causes[0]
    assert report.snippet.startswith("#") == (name == "table"), "only that repeats the whole run"
    assert status_in_a_new_process(report.snippet, name) != 0
    assert not any(reproduces(group, RIGHT[role]) for group in report.groups)
    assert pickle.loads(pickle.dumps(report)).snippet == report.snippet


def test_the_fork_neither_warns_nor_writes_to_the_callers_files():
    program = """
import os, pyslice as ps
reading, writing = os.pipe()
calls = []
def kernel(x, **args):
    calls.append(os.write(1, b"1") + os.write(writing, b"."))
try:
    ps.testing.check(kernel, ps.torch.Unsqueeze, cases=5, max_size=9)
except AssertionError as error:
    assert "#" not in error.report.snippet and len(os.read(reading, 9999)) == len(calls)
    print("", len(calls))
"""
    command = [sys.executable, "-W", "error", "-c", program]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.stderr
    printed, calls = done.stdout.split()
    assert len(printed) == int(calls)


def test_a_failure_that_needs_no_earlier_call_gets_none():
    report = failure_of(lambda x, **args: np.flip(torch_copy(x, **args)), SLICE, **SHORT)
    assert report.snippet.count("kernel(") == 1 and "#" not in report.snippet


@pytest.mark.sweep
def test_a_failure_at_random_gets_no_cause_and_says_that_it_may_not_come_again():
    def kernel(x, **args):
        return torch_copy(x, **args) if os.getpid() != parent or random.random() < 0.9 else None

    parent, _ = os.getpid(), random.seed(0)
    report = failure_of(kernel, SLICE, **SHORT)
    assert report.causes == () and report.snippet.startswith("# No short script was found")
    report = failure_of(kernel, SLICE, where=lambda case: True, **SHORT)
    assert report.snippet.startswith("# This may pass in a new process")


def test_a_kernel_that_stalls_in_a_fork_is_reported_all_the_same(monkeypatch):
    def kernel(x, **args):
        return None if os.getpid() == parent else threading.Event().wait()

    parent = os.getpid()
    monkeypatch.setattr(replay, "PATIENCE", 0.05)
    report = failure_of(kernel, SLICE, cases=5, max_size=300)
    assert report.snippet.startswith("# This was not tried in a new process")


def test_one_case_alone_says_that_it_was_not_tried():
    with pytest.raises(ps.testing.CheckError, match="not tried in a new process"):
        ps.testing.case(SLICE(), (3,)).check(lambda x, **args: x[1:])


class Refused(Exception):
    pass


@pytest.mark.sweep
def test_a_reproducer_imports_the_class_of_a_refusal():
    report = failure_of(torch_copy, SLICE, cases=20, refusals=Refused, max_size=300)
    for group in report.groups:
        with pytest.raises((ValueError, AssertionError)):
            exec(group.snippet, {"torch_copy": torch_copy})


def test_an_unwritten_output_is_not_taken_for_state():
    @functools.wraps(torch_grad)
    def grad(dy, shape, **args):
        dx = np.empty(shape, dy.dtype)
        torch_view(dx, **args)[...] = dy
        return dx if dx.size > 2**16 else torch_grad(dy, shape, **args)

    own = [ps.testing.case(SLICE(0, 0, 5), (2**18 + more,)) for more in range(3)]
    report = failure_of(None, SLICE, grad=grad, extra=own, cases=1, max_failures=1)
    assert "new process" not in repr(report) and "case.check(" in report.snippet
