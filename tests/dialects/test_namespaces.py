import ast
import importlib
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import pyslice as ps
from pyslice._pyslice import constructors

DIALECTS = ["numpy", "tf", "nd4j", "migraphx", "paddle", "onnx", "onnxruntime", "torch", "jax"]
DIALECTS += ["tflite", "openvino"]


def test_the_registry_has_every_dialect():
    assert list(constructors) == DIALECTS


def stub_signature(function):
    """The text of the signature, without `cls` and the annotations."""
    arguments = function.args
    del arguments.args[0]
    for argument in arguments.args + arguments.kwonlyargs:
        argument.annotation = None
    return f"({ast.unparse(arguments)})"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_stubs_match_the_constructors(dialect):
    module = importlib.import_module(f"pyslice.{dialect}")
    stub = ast.parse(Path(module.__file__).with_suffix(".pyi").read_text())
    stubbed = {
        node.name: (stub_signature(node.body[0]), ast.unparse(node.bases[0]) == "SplitOp")
        for node in stub.body
        if isinstance(node, ast.ClassDef)
    }
    real = {
        name: (str(inspect.signature(op)), op._is_split)
        for name, op in constructors[dialect].items()
    }
    assert stubbed == real
    (exported,) = [node.value for node in stub.body if isinstance(node, ast.Assign)]
    assert sorted(ast.literal_eval(exported)) == sorted(module.__all__)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_namespace_lists_its_ops(dialect):
    module = getattr(ps, dialect)
    assert [name for name in dir(module) if not name.startswith("_")] == sorted(module.__all__)
    for name, op in constructors[dialect].items():
        assert getattr(module, name) is op
        assert (op.dialect, op.name, op.__module__) == (dialect, name, module.__name__)
        assert op.__doc__
    with pytest.raises(AttributeError, match=r"no attribute 'Gather'; it has .*Squeeze"):
        _ = module.Gather


def test_no_namespace_imports_its_framework_or_the_graph_readers():
    code = "\n".join(f"from pyslice.{dialect} import Squeeze" for dialect in DIALECTS)
    code += "\nimport sys; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    unwanted = {*DIALECTS[1:], "tensorflow", "ai_edge_litert", "pyslice._graphs"}
    assert not unwanted & set(loaded.stdout.split())
