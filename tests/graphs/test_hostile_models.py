"""Small models that would be large, deep or slow to follow."""

import random

import numpy as np
import pytest

import pyslice as ps
from tests.graphs.onnx_models import INT64_MAX, constant, graph, model, node, sliced
from tests.support import needs

pytestmark = pytest.mark.external

X = {"x": ("batch", "seq", 6)}


def audit(proto):
    return ps.onnx.audit(proto).to_dict()


def nested_functions(depth, calls, innermost="Relu"):
    """Each function calls the one below it so many times."""
    helper = needs.module("onnx").helper
    imports = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]
    proto = model(
        [node(f"F{depth}", "x", "h", domain="local"), *sliced("h", "y", [1], [3], [2])], X
    )
    names = ["x", *(f"t{call}" for call in range(1, calls)), "y"]
    for level in range(depth + 1):
        kind = f"F{level - 1}" if level else innermost
        domain = "" if kind == "Relu" else "local"
        body = [node(kind, names[i], names[i + 1], domain=domain) for i in range(calls)]
        proto.functions.append(helper.make_function("local", f"F{level}", "x", "y", body, imports))
    return proto


@pytest.mark.parametrize(("depth", "calls"), [(6, 2), (99, 1)])
def test_shapes_pass_through_nested_functions(depth, calls):
    (entry,) = audit(nested_functions(depth, calls))["nodes"]
    assert entry["output_shapes"] == [["batch", "seq", 2]]


@pytest.mark.parametrize("read", [audit, ps.onnx.from_model])
@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ((14, 2), "when its functions are called"),
        ((90, 2), r"over 2\*\*64"),
        ((100, 1), "nested more than 100 deep"),
        ((3000, 2), "nested more than 100 deep"),
        ((0, 1, "F0"), "'F0' calls itself"),
        ((3, 2, "F2"), "'F2' calls itself"),
    ],
)
def test_functions_past_a_limit_are_refused(read, arguments, reason):
    with pytest.raises(ps.SliceError, match=reason):
        read(nested_functions(*arguments))


def passing_graphs(depth, *, by_default=False):
    """A function runs the graph that it is given twice, and each such graph calls it again."""
    onnx = needs.module("onnx")
    choice = node("If", "c", "y")
    for name in ("then_branch", "else_branch"):
        choice.attribute.add(name=name, ref_attr_name="body", type=onnx.AttributeProto.GRAPH)
    nodes = sliced("x", "y", [1], [3], [2])
    for _ in range(depth):
        nodes = [node("F", "x,c", "y", domain="local", body=graph(nodes))]
    proto = model(nodes, {**X, "c": (np.bool_, ())})
    function = onnx.helper.make_function("local", "F", "xc", "y", [choice], proto.opset_import)
    if by_default:
        again = graph([node("F", "x,c", "y", domain="local")])
        function.attribute_proto.append(onnx.helper.make_attribute("body", again))
    proto.functions.append(function)
    return proto


def test_a_graph_that_is_passed_to_a_function_counts_for_each_use():
    shapes = [entry["output_shapes"] for entry in audit(passing_graphs(3))["nodes"]]
    assert shapes == [[["batch", "seq", 2]]] * 2**3
    with pytest.raises(ps.SliceError, match="when its functions are called"):
        audit(passing_graphs(25))
    with pytest.raises(ps.SliceError, match="'F' calls itself"):
        audit(passing_graphs(1, by_default=True))


def test_a_long_run_of_slices():
    nodes = [n for i in range(1200) for n in sliced(f"t{i}", f"t{i + 1}", [1], [INT64_MAX], [0])]
    records = ps.onnx.from_model(model(nodes, {"t0": ("n",)}, ["t1200"]))
    assert len(records) == 1200
    for taken in (1, 2, 3):
        (length,) = records[taken].input_shape
        for n in range(1, 6):
            assert eval(str(length), {"n": n}) == length.at(n=n) == len(range(n)[taken:])


@pytest.mark.parametrize(("repeats", "rank"), [(5, 33), (6, None), (200, None)])
def test_a_rank_that_doubles(repeats, rank):
    nodes = [node("Gather", f"t{i},t{i}", f"t{i + 1}") for i in range(repeats)]
    nodes += sliced(f"t{repeats}", "y", [0], [1], [0])
    (record,) = ps.onnx.from_model(model(nodes, {"t0": (np.int64, (2, 2))}))
    assert record.input_shape == (rank and (2,) * rank)


@pytest.mark.parametrize(
    ("length", "size", "shapes"),
    [(4096, 1, [[1]] * 4096), (4097, 1, None), (2**24, 1, None), (2**24, 2**23, [[2**23]] * 2)],
)
def test_a_long_sequence(length, size, shapes):
    proto = model([node("SplitToSequence", "x,size", "y")], {"x": (length,)}, size=size)
    (entry,) = audit(proto)["nodes"]
    assert entry["output_shapes"] == shapes
    found = [(each["kind"], "4,096" in each["message"]) for each in entry["findings"]]
    assert found == ([] if shapes else [("unjudged", True)])


@pytest.mark.parametrize("read", [audit, ps.onnx.from_model])
def test_a_length_past_64_bits_is_refused(read):
    nodes = [node("Tile", f"t{i},times", f"t{i + 1}") for i in range(3000)]
    proto = model(nodes + sliced("t3000", "y", [0], [1], [0]), {"t0": (2,)}, times=[INT64_MAX])
    with pytest.raises(ps.SliceError, match=r"'t1' makes axis 0 .* 2\*\*63 - 1") as caught:
        read(proto)
    assert caught.value.code == "limit_exceeded"


def random_step(rng, source, result):
    """A few nodes from one tensor to the next, which may make its shape grow."""
    number = rng.choice([-3, -1, 0, 1, 2, 7, 2**31, INT64_MAX])
    axis, step = rng.choice([-1, 0, 1]), rng.choice([-2, -1, 1, 3])
    shape, operand = f"{result}.shape", f"{result}.operand"
    measured = [node("Shape", source, shape), constant(operand, [number])]
    computed = node(rng.choice(["Mul", "Add", "Div"]), f"{shape},{shape}", f"{result}.new")
    end = node("Gather", f"{shape},{operand}", f"{result}.end")
    return rng.choice(
        [
            sliced(source, result, [number], [rng.choice([-1, 5, INT64_MAX])], [axis], [step]),
            [node("Concat", f"{source},{source}", result, axis=axis)],
            [node("Gather", f"{source},{source}", result)],
            [node("Split", source, f"{result},{result}.rest", axis=axis, num_outputs=2)],
            [constant(operand, [axis]), node("Unsqueeze", f"{source},{operand}", result)],
            [node("SplitToSequence", source, operand), node("Identity", source, result)],
            [*measured, node("Tile", f"{source},{shape}", result)],
            [*measured, computed, node("Expand", f"{source},{result}.new", result)],
            [*measured, computed, node("Reshape", f"{source},{result}.new", result)],
            [*measured, end, *sliced(source, result, [1], f"{result}.end", [axis])],
        ]
    )


@pytest.mark.parametrize("seed", range(40))
def test_random_layers_repeated(seed):
    rng = random.Random(seed)
    layer = [rng.random() for _ in range(rng.randint(1, 3))]
    nodes = []
    for place, step in enumerate(layer * 70):
        nodes += random_step(random.Random(step), f"t{place}", f"t{place + 1}")
    shape = rng.choice([("n",), ("n", "m"), (5, "n", 3), (4, 4)])
    try:
        report = audit(model(nodes, {"t0": (np.int64, shape)}, [f"t{place + 1}"]))
    except ps.SliceError as error:
        assert "longer than 2**63 - 1" in str(error)
        return
    slicing = [each.output[0] for each in nodes if each.op_type.startswith(("Slice", "Split"))]
    assert [entry["name"] for entry in report["nodes"]] == slicing
