import copy

import numpy as np
import pytest

import pyslice as ps
from tests.graphs.onnx_models import (
    constant,
    graph,
    model,
    node,
    tensor,
)
from tests.support import needs
from tests.support.arrays import as_list, numbered
from tests.support.compare import assert_same
from tests.support.runtimes import session

pytestmark = pytest.mark.external

X = {"x": (6, 1, 4)}


def read_last(proto):
    return ps.onnx.from_node(proto.graph.node[-1], proto)


@pytest.mark.parametrize(
    ("opset", "kind", "inputs", "outputs", "attributes", "initializers"),
    [
        (7, "Slice", "x", "y", {"starts": [1], "ends": [-1]}, {}),
        (9, "Slice", "x", "y", {"starts": [1, 0], "ends": [3, 99], "axes": [2, 0]}, {}),
        (10, "Slice", "x,s,e", "y", {}, {"s": [2], "e": [5]}),
        (13, "Slice", "x,s,e,,t", "y", {}, {"s": [-1], "e": [-99], "t": [-2]}),
        (21, "Slice", "x,s,e,a,t", "y", {}, {"s": [0], "e": [4], "a": [-1], "t": [3]}),
        (7, "Split", "x", "y,z,w", {}, {}),
        (11, "Split", "x", "y,z", {"split": [1, 3], "axis": -1}, {}),
        (13, "Split", "x", "y,z", {"axis": 2}, {}),
        (13, "Split", "x,s", "y,z,w", {}, {"s": [1, 0, 5]}),
        (18, "Split", "x,s", "y,z", {}, {"s": [4, 2]}),
        (18, "Split", "x", "y,z,w", {"num_outputs": 3}, {}),
        (11, "SplitToSequence", "x", "y", {"keepdims": 0, "axis": 2}, {}),
        (18, "SplitToSequence", "x,s", "y", {}, {"s": 4}),
        (18, "SplitToSequence", "x,s", "y", {}, {"s": [1, 5]}),
        (11, "Squeeze", "x", "y", {"axes": [-2]}, {}),
        (13, "Squeeze", "x", "y", {}, {}),
        (13, "Squeeze", "x,a", "y", {}, {"a": [1]}),
        (7, "Unsqueeze", "x", "y", {"axes": [0, 4]}, {}),
        (13, "Unsqueeze", "x,a", "y", {}, {"a": [-1, 1]}),
    ],
)
def test_op_does_what_onnxruntime_does(opset, kind, inputs, outputs, attributes, initializers):
    nodes = [node(kind, inputs, outputs, **attributes)]
    proto = model(nodes, X, outputs.split(","), opset, **initializers)
    x = numbered(X["x"])
    expected = session(proto).run(None, {"x": x})
    got = read_last(proto)(x)
    assert_same(as_list(got), expected[0] if kind == "SplitToSequence" else expected)


def test_every_kind_of_constant():
    nodes = [
        constant("s", [1]),
        node("Constant", "", "e", value_ints=[5]),
        node("Constant", "", "a", value=tensor([0], dtype=np.int32)),
        node("Slice", "x,s,e,a,t", "y"),
    ]
    assert read_last(model(nodes, X, t=[2])) == ps.onnx.Slice([1], [5], [0], [2])


def test_first_opset_takes_float_sizes_as_an_input():
    sizes = node("Constant", "", "s", value=tensor([2, 4], dtype=np.float32))
    proto = model([sizes, node("Split", "x,s", "y,z")], X, opset=1, ir_version=3)
    assert read_last(proto) == ps.onnx.Split([2, 4], opset=1)


def test_what_is_computed_or_fed_is_unknown():
    nodes = [node("Neg", "s", "n"), node("Slice", "x,n,e,a", "y")]
    proto = model(nodes, {**X, "e": (np.int64, (1,))}, s=[1], a=[2])
    assert read_last(proto) == ps.onnx.Slice(ps.UNKNOWN, ps.UNKNOWN, [2])


def test_counts_survive_unknown_values():
    fed = {**X, "s": (np.int64, (2,))}
    assert read_last(model([node("Slice", "x,s,s", "y")], fed)).args["ends"] == (ps.UNKNOWN,) * 2
    assert read_last(model([node("Split", "x,s", "y,z")], fed)).args["split"] == (ps.UNKNOWN,) * 2


@pytest.mark.parametrize(("ir_version", "starts"), [(3, [1]), (8, ps.UNKNOWN)])
def test_initializer_that_a_caller_may_override(ir_version, starts):
    fed = {**X, "s": (np.int64, (1,))}
    proto = model([node("Slice", "x,s,e", "y")], fed, ir_version=ir_version, s=[1], e=[3])
    assert read_last(proto) == ps.onnx.Slice(starts, [3])


def test_external_data_is_not_opened():
    onnx = needs.module("onnx")
    proto = model([node("Slice", "x,s,e", "y")], X, s=[1], e=[3])
    onnx.external_data_helper.set_external_data(proto.graph.initializer[0], "missing.bin")
    proto.graph.initializer[0].ClearField("raw_data")
    assert read_last(proto) == ps.onnx.Slice(ps.UNKNOWN, [3])


def test_each_branch_has_its_own_names():
    branches = {
        name: graph([constant("s", [start]), node("Slice", "x,s,e", "r")], outputs=["r"])
        for name, start in (("else_branch", 1), ("then_branch", 2))
    }
    proto = model([node("If", "c", "y", **branches)], {**X, "c": (np.bool_, ())}, e=[5])
    inner = [item.g.node[1] for item in proto.graph.node[0].attribute]
    assert [ps.onnx.from_node(n, proto) for n in inner] == [
        ps.onnx.Slice([1], [5]),
        ps.onnx.Slice([2], [5]),
    ]
    with pytest.raises(ValueError, match="copy of nodes in 2 graphs"):
        ps.onnx.from_node(copy.deepcopy(inner[0]), proto)


def test_function_does_not_see_the_main_graph():
    helper = needs.module("onnx").helper
    body = [constant("e", [3]), node("Slice", "x,s,e", "y")]
    proto = model([node("Crop", "x,t", "y", domain="local")], X, s=[1], t=[2])
    imports = [helper.make_opsetid("", 13)]
    proto.functions.append(helper.make_function("local", "Crop", ["x", "s"], ["y"], body, imports))
    assert ps.onnx.from_node(proto.functions[0].node[1], proto) == ps.onnx.Slice(ps.UNKNOWN, [3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("Relu", "x", "y"), "is a Relu, not one of"),
        (("Slice", "x,s", "y"), "has no ends"),
        (("Split", "x,s", "y,z"), "1 pieces, but has 2 outputs"),
        (("Slice", "x,s,s,s,s", "y"), "steps"),
    ],
)
def test_bad_nodes_are_refused(arguments, message):
    with pytest.raises(ps.SliceError, match=message):
        read_last(model([node(*arguments)], X, s=[0]))


def test_other_domains_and_types_are_refused():
    proto = model([node("Slice", "x,s,s", "y", domain="vendor")], X, s=[0])
    with pytest.raises(ps.SliceError, match=r"vendor\.Slice"):
        read_last(proto)
    with pytest.raises(TypeError, match="ModelProto"):
        ps.onnx.from_node(proto.graph.node[0], proto.graph)
    with pytest.raises(TypeError, match="NodeProto"):
        ps.onnx.from_node("Slice", proto)


def test_a_scalar_is_a_list_of_one_axis():
    proto = model([node("Unsqueeze", "x,a", "y")], X, a=1)
    x = numbered(X["x"])
    assert_same(read_last(proto)(x), session(proto).run(None, {"x": x})[0])


@pytest.mark.parametrize(("given", "keepdims"), [([0, 0], 0), ([None], 1), ([0, 1], None)])
def test_keepdims_is_taken_from_a_function_s_callers(given, keepdims):
    onnx = needs.module("onnx")
    split = node("SplitToSequence", "x", "y")
    split.attribute.add(name="keepdims", ref_attr_name="keep", type=onnx.AttributeProto.INT)
    calls = [node("F", "x", f"y{i}", domain="local", keep=each) for i, each in enumerate(given)]
    proto = model(calls, X)
    function = onnx.helper.make_function("local", "F", "x", "y", [split], proto.opset_import)
    proto.functions.append(function)
    if keepdims is None:
        with pytest.raises(ps.SliceError, match="keepdims"):
            ps.onnx.from_node(proto.functions[0].node[0], proto)
    else:
        assert ps.onnx.from_node(proto.functions[0].node[0], proto).args["keepdims"] == keepdims
