import ast
import importlib
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import pyslice as ps
from pyslice._pyslice import constructors

RELEASED = ["numpy", "tf", "nd4j", "migraphx", "paddle", "onnx", "onnxruntime", "torch", "jax"]
RELEASED += ["tflite", "openvino"]


def test_the_registry_keeps_every_released_dialect_in_order():
    assert [name for name in constructors if name in RELEASED] == RELEASED


def stub_signature(function):
    """Return the text of the signature, without `cls` and the annotations."""
    arguments = function.args
    del arguments.args[0]
    for argument in arguments.args + arguments.kwonlyargs:
        argument.annotation = None
    return f"({ast.unparse(arguments)})"


@pytest.mark.parametrize("dialect", constructors)
def test_stubs_match_the_constructors(dialect):
    module = importlib.import_module(f"pyslice.{dialect}")
    stub = ast.parse(Path(module.__file__).with_suffix(".pyi").read_text())
    stubbed = {
        node.name: (
            {stub_signature(each) for each in node.body[1:] if each.name == "__new__"},
            node.bases[0].value.id,
        )
        for node in stub.body
        if isinstance(node, ast.ClassDef)
    }
    real = {
        name: ({str(inspect.signature(op))}, "SplitOp" if op._is_split else "SliceOp")
        for name, op in constructors[dialect].items()
    }
    assert stubbed == real
    (exported,) = [node.value for node in stub.body if isinstance(node, ast.Assign)]
    assert sorted(ast.literal_eval(exported)) == sorted(module.__all__)


@pytest.mark.parametrize("dialect", constructors)
def test_a_namespace_lists_its_ops(dialect):
    module = getattr(ps, dialect)
    assert [name for name in dir(module) if not name.startswith("_")] == sorted(module.__all__)
    for name, op in constructors[dialect].items():
        assert getattr(module, name) is op
        assert (op.dialect, op.name, op.__module__) == (dialect, name, module.__name__)
        assert op.__doc__
    with pytest.raises(AttributeError, match=f"no attribute 'Gather'; it has .*{name}"):
        _ = module.Gather


def modules_loaded_by(code):
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def test_the_package_loads_its_larger_parts_on_first_use():
    parts = {"pyslice._explain", "pyslice._shapes", "pyslice._library"}
    assert not parts & modules_loaded_by("import pyslice")
    assert parts <= modules_loaded_by("from pyslice import *")


def test_the_classes_of_answers_are_public():
    op = ps.index[1:]
    assert type(op.explain((3,))) is ps.Explanation
    assert type(ps.equivalent(op, op, (3,))) is ps.Verdict


def test_no_namespace_imports_its_framework_or_the_graph_readers():
    code = "\n".join(f"from pyslice.{name} import {min(ops)}" for name, ops in constructors.items())
    unwanted = {*constructors, "tensorflow", "ai_edge_litert", "pyslice._graphs"} - {"numpy"}
    assert not unwanted & modules_loaded_by(code)
