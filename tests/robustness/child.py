"""Tests that change the whole process, or could end it, run in one of their own."""

import ctypes
import functools
import os
import subprocess
import sys

import pytest

from tests.support import needs

HANG_SECONDS = 600
IS_LINUX = sys.platform == "linux"
IS_SANITIZED = IS_LINUX and hasattr(ctypes.CDLL(None), "__asan_init")

linux_only = pytest.mark.only_if(IS_LINUX, reason="uses Linux's /proc or limits")
small_frames = pytest.mark.only_if(not IS_SANITIZED, reason="a sanitizer makes frames much larger")


def run_python(code, prefix=()):
    done = subprocess.run(
        [*prefix, sys.executable, "-X", "faulthandler", "-c", code],
        cwd=needs.ROOT,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"},
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
    )
    assert done.returncode == 0, f"{done.stdout[-2000:]}\n{done.stderr[-6000:]}"
    return done


def isolated(test):
    """Runs the test's body in a child process. Its parameters must be literals."""

    @functools.wraps(test)
    def run(**parameters):
        run_python(
            f"from {test.__module__} import {test.__name__} as test\n"
            f"test.__wrapped__(**{parameters!r})"
        )

    return run
