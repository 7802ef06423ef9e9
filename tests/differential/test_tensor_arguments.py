"""A framework's own tensors work as index arguments. Each framework runs in its own process."""

import subprocess

import pytest

from tests.differential.client import environment, is_installed, python_for
from tests.support import needs

pytestmark = pytest.mark.external

CHECKS = """
import pyslice as ps

for dtype in ("int32", "int64"):
    assert ps.onnx.Slice(tensor([1, -2], dtype), [tensor(3, dtype), 9]).args == {
        "starts": (1, -2), "ends": (3, 9), "axes": None, "steps": None
    }
    assert ps.torch.Select(tensor(0, dtype), tensor(-1, dtype)).args == {"dim": 0, "index": -1}
    assert ps.torch.Split(tensor(2, dtype)).args["split_size_or_sections"] == 2
    assert ps.torch.Split(tensor([2], dtype)).args["split_size_or_sections"] == (2,)
    assert ps.tf.StridedSlice([0], [1], end_mask=tensor(2, dtype)).args["end_mask"] == 2
    assert ps.tf.StridedSlice([0], [1], end_mask=tensor([1], dtype)).args["end_mask"] == 1
try:
    ps.tf.Slice(tensor([1.5], "float32"), [1])
except TypeError:
    print("checked")
"""
MAKERS = {
    "torch": "import torch; tensor = lambda v, t: torch.tensor(v, dtype=getattr(torch, t))",
    "jax": "from jax.numpy import array as tensor",
    "tf": "from tensorflow import constant as tensor",
}


@pytest.mark.parametrize("dialect", MAKERS)
def test_tensors_are_index_arguments(dialect):
    if not is_installed(dialect):
        needs.missing(f"the framework {dialect}")
    command = [python_for(dialect), "-c", MAKERS[dialect] + CHECKS]
    result = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert result.stdout.strip() == "checked", result.stderr[-2000:]
