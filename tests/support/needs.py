"""What a test needs beyond NumPy, pytest and Hypothesis.

A test that calls any of these carries the `external` mark. Where the thing is missing the test is
skipped, unless PYSLICE_TEST_EXTERNAL is set, as it is in CI: then it fails.
"""

import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PADDLE_PYTHON = "PYSLICE_TEST_PADDLE_PYTHON"
REQUIRED = bool(os.environ.get("PYSLICE_TEST_EXTERNAL"))


def missing(what):
    if REQUIRED:
        pytest.fail(f"{what} is required when PYSLICE_TEST_EXTERNAL is set", pytrace=False)
    pytest.skip(f"needs {what}")


def module(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        missing(f"the module {name}")


def paddle_python():
    """Paddle may need an environment of its own."""
    python = os.environ.get(PADDLE_PYTHON, sys.executable)
    probe = "import importlib.util as u; raise SystemExit(u.find_spec('paddle') is None)"
    if subprocess.run([python, "-c", probe]).returncode:
        missing(f"the module paddle ({PADDLE_PYTHON})")
    return python


def program(name):
    return shutil.which(name) or missing(f"the program {name}")


def outside_cases():
    """They are not in the repository, so an empty PYSLICE_TEST_CASES says to do without them."""
    if os.environ.get("PYSLICE_TEST_CASES") == "":
        pytest.skip("PYSLICE_TEST_CASES is empty")
    folder = Path(os.environ.get("PYSLICE_TEST_CASES", ROOT.parent / "shared" / "cases"))
    return folder if folder.is_dir() else missing("a folder of cases (PYSLICE_TEST_CASES)")


def outside_file(name):
    """The lines of a JSON Lines file, which is named from the folder of the outside cases."""
    path = outside_cases() / name
    if not path.is_file():
        missing(f"the file {path}")
    return [json.loads(line) for line in path.read_text().splitlines()]


def model_file(repository, name):
    """Downloads only on request, so that a plain test run never touches the network."""
    if not REQUIRED:
        pytest.skip(f"set PYSLICE_TEST_EXTERNAL to download {repository}")
    return Path(module("huggingface_hub").hf_hub_download(repository, name))
