"""Starts a worker process for a framework, and sends it cases."""

import json
import os
import subprocess
import sys
import tempfile

from tests.differential.frameworks import DRIVER_FOLDER
from tests.support import needs

MODULES = {"tf": "tensorflow", "tflite": "ai_edge_litert"}
SETTINGS = {
    "JAX_PLATFORMS": "cpu",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ENABLE_ONEDNN_OPTS": "0",
}


def environment():
    return os.environ | SETTINGS


def python_for(dialect):
    other = os.environ.get(needs.PADDLE_PYTHON) if dialect == "paddle" else None
    return os.path.abspath(other) if other else sys.executable


def is_installed(dialect):
    """Return whether the framework is installed. Only the worker may import it."""
    if dialect == "migraphx":
        return DRIVER_FOLDER in os.environ
    module = MODULES.get(dialect, dialect)
    code = f"import importlib.util as u, sys; sys.exit(u.find_spec({module!r}) is None)"
    return subprocess.run([python_for(dialect), "-c", code]).returncode == 0


class Framework:
    def __init__(self, dialect):
        self.log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.process = subprocess.Popen(
            [python_for(dialect), "-m", "tests.differential.worker", dialect],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            cwd=needs.ROOT,
            env=environment(),
            text=True,
        )
        self.version = self.receive()

    def receive(self):
        line = self.process.stdout.readline()
        if not line:
            self.log.seek(0)
            raise RuntimeError(f"the worker ended:\n{self.log.read()[-3000:]}")
        return json.loads(line)

    def answer(self, cases):
        """Return {aspect: answer} for each case. Every call starts from a clean process."""
        print(json.dumps(cases), file=self.process.stdin, flush=True)
        return [{k: v for k, v in answers.items() if v} for answers in self.receive()]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.communicate()
        self.log.close()
