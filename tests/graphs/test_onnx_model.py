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


def parsed(text, opset=18):
    head = f'<ir_version: 9, opset_import: ["": {opset}, "local": 1]>'
    return needs.module("onnx").parser.parse_model(head + text)


def put_back(proto, change=lambda op: op):
    """The model with each record's node replaced by what `to_nodes` writes for its op."""
    onnx = needs.module("onnx")
    proto = onnx.load_from_string(proto.SerializeToString())
    for record in ps.onnx.from_model(proto):
        old = record.node
        outputs = old.output[0] if old.op_type == "Slice" else list(old.output)
        nodes = ps.onnx.to_nodes(change(record.op), record.input_shape, old.input[0], outputs)
        holders = [proto.graph, *proto.functions]
        for holder in holders:
            holders += [a.g for each in holder.node for a in each.attribute if a.HasField("g")]
            if old in holder.node:
                del holder.node[place := list(holder.node).index(old)]
                for new in reversed(nodes):
                    holder.node.insert(place, new)
                break
    onnx.checker.check_model(proto, full_check=True)
    return proto


HEAD = """g (float[n] x, float[m] w, int32 k) => (float[?] y)
<int64[1] zero = {0}, int64[1] one = {1}, int64[1] back = {-1}, int64[1] far = {99}>"""
BOUNDS = {
    "another input's dim": "{ m = Shape(w)  start = Neg(m)  y = Slice(x, start, far) }",
    "an int32 input": "{ wide = Cast<to=7>(k)  end = Reshape(wide, one)  y = Slice(x, zero, end) }",
    "a step backwards": "{ m = Shape(w)  y = Slice(x, far, m, zero, back) }",
    "the sizes of a split": """{ all = Concat<axis=0>(w, x)  m = Shape(w)  n = Shape(x)
        sizes = Concat<axis=0>(n, m)  y, rest = Split(all, sizes) }""",
    "a length that depends on the data": """{ found = NonZero(w)  size = Shape(found)
        count = Gather(size, one)  end = Add(count, one)  y = Slice(x, zero, end) }""",
    "a loop's counter": """{ rounds = Size(w)  y = Loop(rounds, "", x) <body = b(
        int64 i, bool go, float[?] some) => (bool again, float[?] more) {
            again = Identity(go)  start = Reshape(i, one)  m = Shape(w)
            part = Slice(x, start, m)  more = Concat<axis=0>(some, part) }> }""",
    "a function that sees only a sum": """{ m = Shape(w)  n = Shape(x)  sum = Add(m, n)
        many = Concat<axis=0>(x, x, x)  y = local.Cut(many, one, sum) }
        <domain: "local", opset_import: ["": 17]> Cut (a, s, e) => (b) { b = Slice(a, s, e) }""",
}


@pytest.mark.parametrize("kind", BOUNDS)
def test_an_op_goes_back_into_its_model(kind):
    proto = parsed(HEAD + BOUNDS[kind], opset=17)
    before, after = session(proto), session(put_back(put_back(proto)))
    for n, m, k in np.ndindex(5, 4, 2):
        feeds = {"x": numbered((n,), "f4"), "w": -numbered((m,), "f4"), "k": np.array(k, "i4")}
        assert_same(after.run(None, feeds)[0], before.run(None, feeds)[0])


def test_another_op_takes_the_place_of_a_record_s_own():
    proto = put_back(parsed(HEAD + "{ y = Slice(x, one, far) }"), lambda op: ps.index["k:n - m"])
    feeds = {"x": numbered((7,), "f4"), "w": np.zeros(2, "f4"), "k": np.array(1, "i4")}
    assert_same(session(proto).run(None, feeds)[0], feeds["x"][1:5])


def test_away_from_its_model_a_name_is_a_scalar():
    (record,) = ps.onnx.from_model(parsed(HEAD + BOUNDS["another input's dim"]))
    nodes = ps.onnx.to_nodes(record.op, record.input_shape, "other")
    read = {name for each in nodes for name in each.input}
    assert "m" in read and "w" not in read


def test_shapes():
    proto = parsed(
        HEAD + "{ all = Concat<axis=0>(w, x)  list = SplitToSequence(x)  y = local.Odd(x) }"
    )
    shapes = ps.onnx.shapes(proto, dims={"m": 3})
    assert (shapes["x"], shapes["k"], shapes["far"], shapes["y"]) == (("n",), (), (1,), None)
    assert shapes["all"][0].at(n=4) == 7 and "list" not in shapes


@pytest.mark.parametrize("name", ["audit", "from_model", "shapes", "equivalent"])
def test_a_model_may_be_a_path_or_an_export(name, tmp_path):
    onnx, program = needs.module("onnx"), needs.module("torch").onnx.ONNXProgram
    proto = parsed(HEAD + BOUNDS["another input's dim"])
    onnx.save(proto, path := tmp_path / "model.onnx")
    exported = program(needs.module("onnx_ir").from_proto(proto), None)
    read = getattr(ps.onnx, name)
    forms = (proto, path, str(path), exported)
    answers = [read(each, proto) if name == "equivalent" else read(each) for each in forms]
    if name == "from_model":
        answers = [[record.op for record in records] for records in answers]
    assert len(set(map(repr, answers))) == 1
