"""Under `isolate`, the child tests the kernel that the caller has, or the run is refused."""

import importlib
import os
import subprocess
import sys
import textwrap

import pytest

import pyslice as ps
from pyslice.testing._running import subject
from pyslice.testing._running.isolation import child
from pyslice.testing._running.isolation.settings import requiring, settings_of
from tests.support import needs

pytestmark = pytest.mark.only_if(sys.platform == "linux", reason="needs a fork")

FLAGS = """
import types
FAST, OPTIONS, space, hook = False, {"level": 0}, types.SimpleNamespace(fast=False), None
class Config:
    fast = False
    def __init__(self):
        self.level = 0
    def is_on(self):
        return self.fast or self.level
config = Config()
def is_on():
    return False
"""
KERNEL = """
import ctypes, functools, math, os, threading
import numpy as np
import kit_flags
FLAG, FROM_ENVIRONMENT = False, os.environ.get("KIT_FLAG")
local, calls, cache, started = threading.local(), [], {}, False
def is_set():
    import kit_late
    from kit_flags import space
    return (
        FLAG or FROM_ENVIRONMENT or kit_flags.FAST or kit_flags.OPTIONS["level"] or space.fast
        or kit_flags.OPTIONS.get("new") or kit_flags.config.is_on() or kit_flags.is_on()
        or kit_flags.hook or kit_late.FAST or math.floor(0.5) or getattr(local, "fast", False)
    )
def is_hidden():
    return ctypes.CDLL(None).getenv(b"KIT_IN_C")
def working(function):
    @functools.wraps(function)
    def call(x, axis):
        global started
        started = True
        calls.append(x.size)
        cache[f"call {len(calls)}"] = x.size
        return function(x, axis)
    return call
@working
def aborts(x, axis):
    return os.abort() if is_set() else np.flip(x, axis)
def errs(x, axis):
    return x if is_hidden() else np.flip(x, axis)
def needs_it(x, axis):
    return np.flip(x, axis) if is_hidden() else x
def hangs(x, axis):
    return threading.Event().wait() if is_hidden() else np.flip(x, axis)
"""
# Each makes `is_set` true, and is found under the name beside it.
CHANGES = {
    "kit_kernel.FLAG = True": "kit_kernel.FLAG is True",
    "kit_kernel.FROM_ENVIRONMENT = '1'": "kit_kernel.FROM_ENVIRONMENT is '1'",
    "kit_flags.FAST = True": "kit_flags.FAST is True",
    "kit_flags.OPTIONS['level'] = 2": "OPTIONS.level is 2",
    "kit_flags.OPTIONS['new'] = 2": "OPTIONS.new is 2 in this process, but not set",
    "kit_flags.space.fast = True": "space.fast is True",
    "kit_flags.Config.fast = True": "Config.fast is True",
    "kit_flags.config.level = 1": "config.level is 1",
    "kit_flags.Config.is_on = lambda self: True": "Config.is_on is .*<lambda>",
    "kit_flags.is_on = lambda: True": "kit_flags.is_on is .*<lambda>",
    "kit_flags.hook = print": "kit_flags.hook is .*print",
    "kit_late.FAST = True": "kit_late.FAST is True",
    "kit_kernel.local.fast = True": "local.fast is True",
}
SHORT = {"cases": 8, "max_size": 20, "min_rank": 1, "empty": False}
SHORT["extra"] = [ps.testing.case(ps.numpy.Flip(0), (2,))]


def import_anew():
    names = ("kit_flags", "kit_late", "kit_kernel")
    for name in names:
        sys.modules.pop(name, None)
    return {name: importlib.import_module(name) for name in names}


@pytest.fixture
def modules(tmp_path, monkeypatch):
    for name, text in (("kit_flags", FLAGS), ("kit_late", "FAST = False"), ("kit_kernel", KERNEL)):
        (tmp_path / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    imported = import_anew()
    yield imported
    for name in imported:
        del sys.modules[name]


@pytest.mark.parametrize("change", CHANGES)
def test_a_setting_that_an_import_loses_is_named(modules, change):
    exec(change, dict(modules))
    assert modules["kit_kernel"].is_set()
    settings = settings_of(lambda x, kernel=modules["kit_kernel"].aborts: kernel(x))
    kernel = import_anew()["kit_kernel"].aborts
    with pytest.raises(RuntimeError, match=CHANGES[change]), requiring(settings):
        kernel(SHORT["extra"][0].x, 0)


@pytest.fixture
def fresh(monkeypatch):
    """The child is a fresh interpreter, as it is once a GPU is in use."""
    needs.module("cloudpickle")
    monkeypatch.setattr(child, "_GPU_DEVICES", "")


@pytest.mark.external
def test_counters_caches_and_lazy_starts_are_no_settings(modules, fresh):
    for isolate in (False, True):
        ps.testing.check(modules["kit_kernel"].aborts, ps.numpy.Flip, isolate=isolate, **SHORT)


@pytest.mark.external
def test_a_patched_library_is_refused_before_the_caller_runs_the_kernel(
    modules, fresh, monkeypatch
):
    math = importlib.import_module("math")
    monkeypatch.setattr(math, "floor", math.ceil)
    with pytest.raises(RuntimeError, match=r"math\.floor is .*ceil in this process"):
        ps.testing.check(modules["kit_kernel"].aborts, ps.numpy.Flip, isolate=True, **SHORT)


@pytest.mark.external
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("errs", "values differ.* but there it passed"),
        ("needs_it", "in this process it passed, but there .*values differ"),
        ("hangs", "it had not returned after 0.5 s, but there it passed"),
    ],
)
def test_state_that_no_search_finds_is_refused_by_its_effect(
    modules, fresh, monkeypatch, request, name, message
):
    monkeypatch.setattr(subject, "_REPEAT_GRACE", -59.5)
    os.putenv("KIT_IN_C", "1")  # which os.environ does not see
    request.addfinalizer(lambda: os.unsetenv("KIT_IN_C"))
    with pytest.raises(RuntimeError, match=message):
        ps.testing.check(getattr(modules["kit_kernel"], name), ps.numpy.Flip, isolate=True, **SHORT)


PROGRAMS = {
    "jax": """
        import jax
        def run():
            jitted = jax.jit(lambda x, axis: flip(x, axis), static_argnames="axis")
            jitted(np.ones(3), axis=0)
            return check(lambda x, axis: jitted(x, axis=axis))
        def flip(x, axis):
            is_defective = kit_flags.FAST or jax.config.jax_numpy_rank_promotion == "raise"
            return x if is_defective else jax.numpy.flip(x, axis)
        assert run() == "passed"
        with jax.numpy_rank_promotion("raise"):
            assert "values differ" in run()
        kit_flags.FAST = True
        assert "kit_flags.FAST is True" in run()
    """,
    "torch": """
        import torch
        torch.set_num_threads(2)
        def flip(x, axis):
            torch.ones(2**20).flip(0)
            return np.flip(x, axis) if torch.is_grad_enabled() else x
        flip(np.ones(3), 0)
        assert check(flip) == "passed"
        with torch.no_grad():  # which holds for one thread only
            assert "cases failed" in check(flip)
    """,
}


@pytest.mark.external
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_framework_whose_threads_have_started_keeps_its_settings(modules, tmp_path, name):
    needs.module(name), needs.module("cloudpickle")
    program = """
        import kit_flags, numpy as np, pyslice as ps
        def check(kernel):
            own = ps.testing.case(ps.numpy.Flip(0), (2,))
            try:
                ps.testing.check(kernel, ps.numpy.Flip, cases=2, dtypes="f4", extra=own, timeout=99)
            except (ps.testing.CheckError, RuntimeError) as error:
                return str(error)
            return "passed"
    """
    code = textwrap.dedent(program) + textwrap.dedent(PROGRAMS[name])
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", code], env=env, cwd=tmp_path, check=True)
