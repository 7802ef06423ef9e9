"""The dialects' packages are loaded one at a time, and import no framework until a tensor comes."""

import subprocess
import sys

from pyslice._pyslice import constructors


def modules_loaded_by(code):
    script = f"import sys, pyslice as ps\n{code}\nprint(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split())


def dialects_in(modules):
    return {name for name in constructors if f"pyslice._dialects.{name}" in modules}


def test_a_translation_loads_only_its_own_dialects():
    modules = modules_loaded_by("ps.index[1:].to('onnx', ('n',))")
    assert dialects_in(modules) - {"numpy"} == {"onnx"}


def test_the_search_for_a_tensors_dialect_imports_no_framework():
    modules = modules_loaded_by("try: ps.index[1:].native([1, 2])\nexcept TypeError: pass")
    assert dialects_in(modules) == set(constructors)
    assert not modules & {"jax", "paddle", "tensorflow", "torch"}
