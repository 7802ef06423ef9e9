import numpy as np
import pytest

import pyslice as ps
from tests.graphs.onnx_models import graph, model, node, sliced
from tests.support import needs
from tests.support.arrays import as_list, numbered
from tests.support.compare import assert_same
from tests.support.runtimes import session

pytestmark = pytest.mark.external


def test_each_op_does_what_its_node_does():
    nodes = [
        node("Shape", "x", "shape"),
        node("Gather", "shape,one", "width"),
        node("Sub", "width,one", "end"),
        *sliced("x", "h", [1], "end", [1]),
        node("Split", "h,sizes", "a,b", axis=-1),
        node("Squeeze", "a,one", "y"),
    ]
    proto = model(nodes, {"x": ("batch", 6)}, ["h", "a", "b"], one=[1], sizes=[1, 3])
    first, second = ps.onnx.from_model(proto)
    assert [first.node.op_type, second.node.op_type] == ["Slice", "Split"]
    assert [first.input_shape, second.input_shape] == [("batch", 6), ("batch", 4)]
    x = numbered((3, 6), np.float32)
    h, *pieces = session(proto).run(None, {"x": x})
    assert_same(first.op(x), h)
    assert_same(as_list(second.op(h)), pieces)


def test_a_subgraph_and_a_bound_that_is_an_input():
    branch = graph(sliced("x", "r", [1], "end", [0]), outputs=["r"])
    choice = node("If", "c", "y", then_branch=branch, else_branch=branch)
    inputs = {"x": None, "c": (np.bool_, ()), "end": (np.int64, (1,))}
    records = ps.onnx.from_model(model([choice], inputs))
    assert [(each.op.args["ends"], each.input_shape) for each in records] == [
        ((ps.UNKNOWN,), None)
    ] * 2


def test_a_function_is_read_for_each_call():
    onnx = needs.module("onnx")
    split = node("SplitToSequence", "x", "y")
    split.attribute.add(name="keepdims", ref_attr_name="keep", type=onnx.AttributeProto.INT)
    calls = [node("F", "x", f"y{keep}", domain="local", keep=keep) for keep in (0, 1)]
    proto = model(calls, {"x": (2, 3)})
    function = onnx.helper.make_function("local", "F", "x", "y", [split], proto.opset_import)
    proto.functions.append(function)
    shapes = [each.op.shape(each.input_shape) for each in ps.onnx.from_model(proto)]
    assert shapes == [[(3,)] * 2, [(1, 3)] * 2]


def test_refusals():
    with pytest.raises(TypeError, match=r"onnx\.ModelProto, a path .* not NoneType; with dynamo"):
        ps.onnx.from_model(None)
    with pytest.raises(ps.SliceError, match=r"node 'y': .*step"):
        ps.onnx.from_model(model(sliced("x", "y", [0], [1], [0], [0]), {"x": (4,)}))
