"""What the names in a model refer to, which `from_node` and `from_model` must agree on."""

import random

import numpy as np
import pytest

import pyslice as ps
from pyslice._graphs.onnx.resolver import Model
from tests.graphs.onnx_models import constant, graph, model, node, sliced, tensor
from tests.graphs.random_models import random_model
from tests.support import needs

pytestmark = pytest.mark.external

X = {"x": (6, 4)}


def node_pairs(ours, theirs):
    """Each node of the resolver with the same node of onnx-ir, in subgraphs too."""
    for mine, other in zip(ours.nodes, theirs, strict=True):
        yield mine, other
        for name, subgraph in mine.subgraphs:
            yield from node_pairs(subgraph, other.attributes[name].as_graph())


@pytest.mark.parametrize("seed", range(30))
def test_values_and_constants_are_those_of_onnx_ir(seed):
    ir, to_array = needs.module("onnx_ir"), needs.module("onnx").numpy_helper.to_array
    ours = Model(random_model(random.Random(seed))).graph
    theirs = ir.from_proto(random_model(random.Random(seed))).graph
    pairs = {
        pair
        for mine, other in node_pairs(ours, theirs)
        for pair in zip([*mine.inputs, *mine.outputs], [*other.inputs, *other.outputs], strict=True)
    }
    assert len(pairs) == len({mine for mine, _ in pairs}) == len({other for _, other in pairs})
    for mine, other in pairs - {(None, None)}:
        expected = ir.convenience.get_const_tensor(other)
        assert (mine.constant() is None) == (expected is None)
        if expected is not None:
            np.testing.assert_array_equal(to_array(mine.constant()), expected.numpy(), strict=True)


def sparse(name):
    helper = needs.module("onnx").helper
    return helper.make_sparse_tensor(tensor([2], name), tensor([0]), [1])


def test_a_model_with_a_map_and_a_sparse_constant():
    onnx = needs.module("onnx")
    nodes = [node("Constant", "", "c", sparse_value=sparse("c")), *sliced("x", "y", [1], [3], [0])]
    proto = model(nodes, X)
    floats = onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [])
    table = onnx.helper.make_map_type_proto(onnx.TensorProto.INT64, floats)
    proto.graph.input.append(onnx.helper.make_value_info("table", table))
    (record,) = ps.onnx.from_model(proto)
    assert record.op == ps.onnx.from_node(record.node, proto) == ps.onnx.Slice([1], [3], [0], [1])


def test_a_sparse_initializer_hides_an_outer_constant():
    branch = graph([node("Slice", "x,s,e", "r")], outputs=["r"])
    branch.sparse_initializer.append(sparse("s"))
    choice = node("If", "c", "y", then_branch=branch, else_branch=branch)
    proto = model([choice], {**X, "c": (np.bool_, ())}, s=[1], e=[5])
    record = ps.onnx.from_model(proto)[0]
    assert record.op == ps.onnx.from_node(record.node, proto) == ps.onnx.Slice(ps.UNKNOWN, [5])


def calling(body, outputs, imports, **attributes):
    """A model that calls one function, which has the inputs x and a, with x alone."""
    helper = needs.module("onnx").helper
    proto = model([node("F", "x", ",".join(outputs), domain="local", **attributes)], X, outputs)
    imports = [helper.make_opsetid("", opset) for opset in imports]
    proto.functions.append(helper.make_function("local", "F", "xa", outputs, body, imports))
    return proto


@pytest.mark.parametrize(("imports", "opset"), [([13], 13), ([], 18)])
def test_a_function_without_an_opset_has_the_model_s(imports, opset):
    proto = calling([constant("s", [2, 4]), node("Split", "x,s", "y,z")], "yz", imports)
    (record,) = ps.onnx.from_model(proto)
    assert record.op == ps.onnx.from_node(record.node, proto) == ps.onnx.Split([2, 4], opset=opset)


def test_a_node_is_copied_only_if_its_call_changes_it():
    split = node("Split", "x", "p,q", num_outputs=2)
    split.attribute.add(name="axis", ref_attr_name="along", type=split.attribute[0].INT)
    body = [*sliced("x", "y", [1], [3], [0]), node("Slice", "x,y.s,y.e,a", "z"), split]
    proto = calling(body, "yzpq", [18], along=1)
    before = proto.SerializeToString()
    plain, without_axes, with_axis = (record.node for record in ps.onnx.from_model(proto))
    assert plain is proto.functions[0].node[4]
    assert without_axes.input == ["x", "y.s", "y.e", ""]
    assert [(item.name, item.i) for item in with_axis.attribute] == [
        ("num_outputs", 2),
        ("axis", 1),
    ]
    assert proto.SerializeToString() == before
