"""`op.native` on Paddle's tensors."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import needs


@pytest.mark.external
def test_eager_gradients_and_static_graphs():
    packages = Path(sys.modules["pyslice._pyslice"].__file__).parent.parent
    done = subprocess.run(
        [needs.paddle_python(), "-m", "tests.native.paddle_checks"],
        cwd=needs.ROOT,
        env=os.environ | {"PYTHONPATH": str(packages)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.endswith("checked\n"), done.stderr[-3000:]
