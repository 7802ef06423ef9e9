"""The generator, the reference and the known bugs must share no mistake with the product."""

import subprocess
import sys

from tests.support import needs


def test_they_load_without_pyslice():
    names = ", ".join(f"tests.support.{name}" for name in ("cases", "known", "reference"))
    code = f"import sys; sys.modules['pyslice'] = None; import {names}"
    subprocess.run([sys.executable, "-c", code], cwd=needs.ROOT, check=True)
