"""The audit on lengths and ranks that are not known, against plain arithmetic and NumPy."""

import numpy as np
import pytest

import pyslice as ps
from tests.graphs.onnx_models import constant, model, node
from tests.support import needs


def test_a_nested_expression_keeps_its_brackets():
    rest = ps.index[7:].then(ps.onnx.Split(num_outputs=5)).shape(("n",))[-1]
    (half,), _ = ps.tf.Split(2).shape(rest)
    # ONNX cuts these 20, 32 and 36 elements into four pieces of 4, 7 and 8, and the rest.
    assert [eval(str(half), {"n": n}) for n in (27, 39, 43)] == [4 // 2] * 3


@pytest.mark.external
@pytest.mark.parametrize("axis", [-3, -2, -1, 0, 1])
def test_an_unknown_rank_keeps_a_slice_on_its_axis(axis):
    needs.module("onnx")
    bounds = [constant("s", [1]), constant("e", [3]), constant("a", [axis])]
    (entry,) = ps.onnx.audit(
        model([*bounds, node("Slice", "x,s,e,a", "y")], {"x": None})
    ).to_dict()["nodes"]
    x = np.arange(4**4).reshape(4, 4, 4, 4)
    assert eval(entry["expression"], {"x": x}).tolist() == np.take(x, [1, 2], axis).tolist()
    assert entry["findings"] == []
