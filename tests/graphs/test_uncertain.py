"""What the audit cannot tell, what it assumes, and the models that could mislead it."""

import numpy as np
import pytest

import pyslice as ps
from pyslice._cli import main
from tests.graphs.claims import assumed, check, refusals
from tests.graphs.onnx_models import INT64_MAX, graph, model, node, sliced, tensor
from tests.support import needs
from tests.support.runtimes import session

pytestmark = pytest.mark.external

N = {"x": ("n",)}
INT32, INT64, FLOAT, DOUBLE = 6, 7, 1, 11


@pytest.fixture(autouse=True)
def onnx():
    return needs.module("onnx")


def audit(proto, **dims):
    return ps.onnx.audit(proto, dims=dims).to_dict()


def kinds(entry):
    return [finding["kind"] for finding in entry["findings"]]


def right_on(proto, report, *shapes):
    """Whether onnxruntime runs the model on each shape of `x`, and agrees with the report."""
    feeds = ({"x": np.arange(np.prod(shape), dtype="f4").reshape(shape)} for shape in shapes)
    return check(proto, report, feeds) == ([], len(shapes))


def shape_behind(nodes, inputs, **options):
    """The model, its report, and what that says of the tensor `h`."""
    proto = model([*nodes, *sliced("h", "y", [1], [INT64_MAX], [-1])], inputs, **options)
    proto.opset_import.append(needs.module("onnx").helper.make_opsetid("com.microsoft", 1))
    report = audit(proto)
    return proto, report, report["nodes"][-1]["input_shape"]


@pytest.mark.parametrize("is_declared", [False, True])
def test_a_bound_behind_a_vendor_s_op_is_unjudged(onnx, tmp_path, capsys, is_declared):
    nodes = [node("Mystery", "cache", "m", domain="vendor"), node("Shape", "m", "past", start=1)]
    nodes += [node("Neg", "past", "start"), *sliced("x", "y", "start", [INT64_MAX], [1])]
    proto = model(nodes, {"x": (1, "total"), "cache": (1, "cached")})
    if is_declared:
        proto.graph.value_info.append(onnx.helper.make_tensor_value_info("m", FLOAT, [1, 5]))
    onnx.save(proto, path := tmp_path / "model.onnx")
    assert main(["audit", str(path), "--fail-on", "any"]) == 1
    assert "not fully checked: its starts could not be worked out" in capsys.readouterr().out


def test_a_bound_that_is_chosen_is_written_as_a_choice():
    nodes = [node("Shape", "x", "n"), node("Shape", "z", "m"), node("Less", "n,five", "short")]
    nodes += [node("Where", "short,m,two", "end"), *sliced("x", "y", [1], "end", [0])]
    (entry,) = audit(model(nodes, {**N, "z": ("m",)}, five=[5], two=[2]))["nodes"]
    assert " if " in entry["expression"]
    for n in range(8):
        x = np.arange(n)
        taken = eval(entry["expression"], {"x": x, "n": n, "m": 3})
        assert taken.tolist() == x[1 : 3 if n < 5 else 2].tolist()


def test_a_bound_is_judged_where_the_rank_of_the_data_is_lost():
    nodes = [node("Mystery", "x", "m", domain="vendor"), node("Shape", "x", "n")]
    nodes += [node("Neg", "n", "start"), *sliced("m", "y", "start", [INT64_MAX], [-1])]
    ((finding,),) = (entry["findings"] for entry in audit(model(nodes, N))["nodes"])
    assert (finding["kind"], finding["where"]) == ("differs_at_zero", ["n == 0"])
    assert "Use `x.shape[-1] - n:`" in finding["message"]


@pytest.mark.parametrize("grows", [True, False])
def test_a_loop_keeps_only_the_lengths_that_its_body_keeps(grows):
    steps = [*sliced("all", "last", [-1], [INT64_MAX], [1]), node("Identity", "go", "again")]
    steps.append(
        node("Concat", "all,last", "more", axis=1) if grows else node("Neg", "all", "more")
    )
    inputs = {"i": (np.int64, ()), "go": (np.bool_, ()), "all": (1, 1)}
    loop = node("Loop", "three,,x", "h", body=graph(steps, inputs, ["again", "more"]))
    proto, report, _ = shape_behind([loop], {"x": (1, 1)}, three=3)
    inner, outer = report["nodes"]
    assert kinds(inner) == ([] if grows else ["no_op"])
    assert (inner["exact"], outer["exact"], outer["input_shape"][0]) == (True, True, 1)
    assert right_on(proto, report, (1, 1))


def resampled(element_type, times, over):
    """`x[:ceil(times * n / over)]`, computed in floats."""
    nodes = [node("Shape", "x", "n"), node("Cast", "n", "f", to=element_type)]
    nodes += [node("Mul", "f,times", "more"), node("Div", "more,over", "part")]
    nodes += [node("Ceil", "part", "whole"), node("Cast", "whole", "end", to=INT64)]
    dtype = "f4" if element_type == FLOAT else "f8"
    constants = {"times": np.array(times, dtype), "over": np.array(over, dtype)}
    return model(nodes + sliced("x", "y", [0], "end", [0]), N, **constants)


@pytest.mark.parametrize(
    ("arguments", "dims", "premises"),
    [
        ((FLOAT, 160, 441), {}, None),
        ((FLOAT, 160, 441), {"n": (0, 180_697)}, None),
        ((FLOAT, 160, 441), {"n": (0, 100_000)}, []),
        ((DOUBLE, 160, 441), {}, []),
        ((FLOAT, 2, 3), {}, [f"n <= {2**23}"]),
        ((FLOAT, 1, 2), {}, [f"n <= {2**24}"]),
        ((FLOAT, 1, 2), {"n": (0, 2**25)}, None),
        ((FLOAT, 0.9, 1), {}, None),
    ],
)
def test_floats_are_followed_as_far_as_they_are_exact(arguments, dims, premises):
    proto = resampled(*arguments)
    report = audit(proto, **dims)
    (entry,) = report["nodes"]
    if premises is None:
        assert (entry["exact"], kinds(entry)) == (False, ["unjudged"])
    else:
        assert (entry["exact"], assumed(report, "arithmetic")) == (True, premises)
    longest = dims["n"][1] if premises is not None and dims else 180_697
    assert right_on(proto, report, (0,), (441,), (longest,))


def test_an_op_from_a_model_refuses_a_length_that_a_float_would_round():
    (record,) = ps.onnx.from_model(resampled(FLOAT, 1, 2))
    assert record.op.bind(n=2**24).args["ends"] == (2**23,)
    with pytest.raises(ps.SliceError, match="out of its range"):
        record.op.bind(n=2**24 + 1)


@pytest.mark.parametrize(
    ("steps", "length"),
    [
        ([("Add", "n,most", "end")], 3),
        ([("Cast", "n", "s", INT32), ("Mul", "s,s", "p"), ("Div", "p,s", "q")], 46_341),
        ([("Cast", "most", "q", INT32)], 3),
        ([("Sub", "n,four", "d"), ("Cast", "d", "q", 12)], 3),
        ([("Cast", "n", "q", 3)], 128),
    ],
)
@pytest.mark.parametrize("is_static", [False, True])
def test_integers_that_wrap(steps, length, is_static):
    nodes = [node("Shape", "x", "n")]
    nodes += [node(*step[:3], to=step[3] if step[3:] else None) for step in steps]
    nodes += [] if steps[-1][2] == "end" else [node("Cast", "q", "end", to=INT64)]
    inputs = {"x": (length,)} if is_static else N
    proto = model(nodes + sliced("x", "y", [0], "end", [0]), inputs, most=[INT64_MAX], four=[4])
    report = audit(proto)
    (entry,) = report["nodes"]
    assert (kinds(entry), entry["exact"]) == (["overflow"], False)
    assert all(eval(each, {"n": length}) for each in entry["findings"][0]["where"])
    assert right_on(proto, report, (length,))


def test_a_product_that_fits_on_the_given_lengths_is_followed():
    nodes = [node("Shape", "x", "n"), node("Cast", "n", "s", to=INT32), node("Mul", "s,s", "p")]
    proto = model([*nodes, node("Slice", "x,s,p", "y")], N)
    report = audit(proto, n=(0, 46_340))
    assert report["nodes"][0]["expression"] == "x[n:n * n]" and right_on(proto, report, (46_340,))


@pytest.mark.parametrize("shape", [("n",), None, (6,)])
@pytest.mark.parametrize("bounds", [(-9, -20), (-2, -INT64_MAX), (-7, -7), (-1, -9), (-9, 0)])
def test_a_printed_expression_takes_what_its_node_takes(shape, bounds):
    proto = model(sliced("x", "y", [bounds[0]], [bounds[1]], [0], [-1]), {"x": shape})
    (entry,) = audit(proto)["nodes"]
    for n in [6] if shape == (6,) else range(12):
        x = np.arange(n, dtype="f4")
        (y,) = session(proto).run(None, {"x": x})
        assert eval(entry["expression"], {"x": x, "n": n}).tolist() == y.tolist()


@pytest.mark.parametrize("rank", [2, 4, 5])
def test_axes_from_both_ends_may_pass_each_other(rank):
    proto = model(sliced("x", "y", [1, 2], [2, 4], [1, -2]), {"x": None})
    assert right_on(proto, audit(proto), (4,) * rank)


@pytest.mark.parametrize("length", [0, 4, 5])
def test_a_printed_sequence_has_its_node_s_pieces(length):
    proto = model([node("SplitToSequence", "x,two", "y")], N, two=2)
    assert right_on(proto, audit(proto), (length,))


@pytest.mark.parametrize(("default", "expression"), [(-2, "x[?:]"), (2, "x[k:]")])
def test_an_input_with_a_negative_default_is_no_length(default, expression):
    nodes = [node("Unsqueeze", "k,zero", "start"), *sliced("x", "y", "start", [INT64_MAX], [0])]
    report = audit(model(nodes, {**N, "k": (np.int64, ())}, k=default, zero=[0]))
    assert report["nodes"][0]["expression"] == expression
    assert assumed(report, "scalar_inputs") == ([] if default < 0 else ["k"])


@pytest.mark.parametrize(
    ("a", "transposed"), [((2, 3, 5), 0), ((2, 5, 3), 1), ((5,), 0), ((5,), 1)]
)
def test_gemm_at_opset_29(a, transposed):
    nodes = [node("Gemm", "x,w", "h", transA=transposed)]
    *_, shape = shape_behind(nodes, {"x": a, "w": (5, 4)}, opset=29)
    x = np.ones(a)
    assert (
        tuple(shape)
        == ((x.swapaxes(-1, -2) if transposed and a[1:] else x) @ np.ones((5, 4))).shape
    )


def test_nothing_is_claimed_at_an_opset_that_nobody_knows():
    proto = model([node("Relu", "x", "h"), *sliced("h", "y", [0], [9], [0])], {"x": (4,)}, opset=99)
    (entry,) = audit(proto)["nodes"]
    assert (entry["input_shape"], entry["op"], kinds(entry)) == (None, None, ["unjudged"])
    for read in (ps.onnx.from_model, lambda m: ps.onnx.from_node(m.graph.node[-1], m)):
        with pytest.raises(ps.SliceError, match="opset 99") as caught:
            read(proto)
        assert caught.value.code == "unsupported_version"


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes"),
    [
        ("Relu", "x", {"halve": 1}),
        ("Relu", "x,x", {}),
        ("Gelu", "x", {"domain": "com.microsoft", "halve": 1}),
        ("Gelu", "x,x", {"domain": "com.microsoft"}),
    ],
)
def test_no_rule_is_used_on_a_node_that_it_was_not_written_for(kind, inputs, attributes):
    assert shape_behind([node(kind, inputs, "h", **attributes)], N)[2] is None


SAME = {"auto_pad": "SAME_UPPER"}


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "length", "expected"),
    [
        ("Resize", "x,,scales", {}, 20, "n1"),
        ("Resize", "x,,scales", {}, 25, 22),
        ("MaxPool", "x", {**SAME, "kernel_shape": [2], "dilations": [2]}, "n", "n1"),
        ("ConvTranspose", "x,w", {**SAME, "strides": [2], "output_padding": [1]}, 5, 10),
        ("ConvTranspose", "x,w", {**SAME, "strides": [4]}, 5, "n1"),
        ("MaxPool", "x", {"auto_pad": "VALID", "ceil_mode": 1, "kernel_shape": [1]}, 2, 1),
        ("MaxPool", "x", {"auto_pad": "VALID", "ceil_mode": 1, "kernel_shape": [2]}, 3, "n1"),
    ],
)
def test_a_layer_on_which_the_runtimes_may_differ(kind, inputs, attributes, length, expected):
    attributes = {"strides": [2], **attributes} if "ceil_mode" in attributes else attributes
    constants = {"scales": np.array([1, 1, 0.9], "f4"), "w": np.ones((1, 1, 3), "f4")}
    nodes = [node(kind, inputs, "h", **attributes)]
    proto, report, shape = shape_behind(nodes, {"x": (1, 1, length)}, **constants)
    assert shape == [1, 1, expected]
    assert right_on(proto, report, (1, 1, 7 if length == "n" else length))


@pytest.mark.parametrize(("transposed", "width"), [(1, 32), (0, 16)])
def test_a_packed_product(transposed, width):
    sizes = {"K": 32, "N": 16, "block_size": 16, "quant_type": 1, "transB": transposed}
    nodes = [node("MatMulBnb4", "x,w,most", "h", domain="com.microsoft", **sizes)]
    constants = {"w": np.ones(256, "u1"), "most": np.ones(32, "f4")}
    proto, report, _ = shape_behind(nodes, {"x": ("n", width)}, **constants)
    assert report["nodes"][0]["exact"] and right_on(proto, report, (3, width))


@pytest.mark.parametrize(("bits", "dtype"), [(4, "u1"), (8, "i1")])
def test_a_quantized_cache(bits, dtype):
    settings = {"num_heads": 1, "kv_num_heads": 1, "kv_cache_bit_width": bits}
    settings |= {"k_quant_type": "PER_TENSOR", "v_quant_type": "PER_TENSOR"}
    inputs = "x,x,x,past,past,filled,total,,,,,,scale,scale"
    nodes = [node("GroupQueryAttention", inputs, "a,h,v", domain="com.microsoft", **settings)]
    constants = {"past": np.ones((1, 1, 2, 32 * bits // 8), dtype), "scale": np.ones(1, "f4")}
    constants |= {"filled": np.array([2], "i4"), "total": np.int32(3)}
    proto, report, shape = shape_behind(nodes, {"x": (1, 1, 32)}, **constants)
    assert isinstance(shape[-1], int) and right_on(proto, report, (1, 1, 32))


def test_a_length_on_which_a_slice_s_runtimes_differ_is_unknown_behind_it():
    nodes = sliced("x", "h", [-1], [INT64_MAX], [0], [-1])
    proto, report, _ = shape_behind(nodes, N)
    assert "always_empty" not in kinds(report["nodes"][1]) and right_on(proto, report, (0,), (5,))


def test_runtimes_that_differ_only_on_long_inputs():
    nodes = [node("Shape", "far", "m"), node("Sub", "hundred,m", "start")]
    nodes += sliced("x", "y", "start", [-INT64_MAX], [0], [-1])
    (entry,) = audit(model(nodes, {"x": (4,), "far": ("m",)}, hundred=[100]))["nodes"]
    (where,) = (each["where"] for each in entry["findings"] if each["kind"] == "runtimes_differ")
    # The specification takes one element from any start below the axis, and NumPy takes none.
    for m in (104, 105):
        assert all(eval(each, {"m": m}) for each in where) == (not [*range(4)][100 - m :: -1])


@pytest.mark.parametrize(
    ("opset", "kind", "inputs", "attributes", "reason"),
    [
        (18, "Slice", "x,narrow,list", {}, "ends has the type int64, but it must have that of"),
        (18, "Slice", "x,list,list,narrow", {}, "axes has the type int32"),
        (18, "Slice", "x,floats,floats", {}, "it must be int32 or int64"),
        (18, "Slice", "x,scalar,list", {}, "starts has rank 0"),
        (18, "Slice", "x,list,fed", {}, "ends has rank 2"),
        (18, "Slice", "x,list,nowhere", {}, "nothing produces its input 'nowhere'"),
        (18, "Slice", "nowhere,list,list", {}, "nothing produces"),
        (11, "Slice", "x", {"starts": [0], "ends": [1]}, "no attribute 'ends'"),
        (9, "Slice", "x,list,list", {}, "at most 1"),
        (13, "Split", "x,narrow", {}, "it must be int64"),
        (13, "Split", "x", {"split": [4]}, "no attribute 'split'"),
        (13, "Split", "x", {"num_outputs": 1}, "no attribute 'num_outputs'"),
        (13, "Split", "x", {"axis": 0.0}, "wrong type"),
        (10, "SplitToSequence", "x", {}, "no such op"),
    ],
)
def test_a_node_that_breaks_its_schema(opset, kind, inputs, attributes, reason):
    constants = {
        "list": [4],
        "scalar": 4,
        "narrow": np.array([4], "i4"),
        "floats": np.ones(1, "f4"),
    }
    declared = {"x": (4,), "fed": (np.int64, (1, 1))}
    proto = model([node(kind, inputs, "y", **attributes)], declared, opset=opset, **constants)
    (entry,) = audit(proto)["nodes"]
    assert kinds(entry) == ["invalid"] and reason in entry["findings"][0]["message"]
    with pytest.raises(refusals()):
        session(proto).run(None, {"x": np.ones(4, "f4"), "fed": np.ones((1, 1), "i8")})


def test_nodes_out_of_order_are_not_invalid():
    nodes = [node("Slice", "x,s,e", "y"), node("Constant", "", "e", value=tensor([3]))]
    proto = model(nodes, N, s=[1])
    report = audit(proto)
    assert kinds(report["nodes"][0]) == ["unjudged"] and right_on(proto, report, (5,))


def test_a_table_that_is_assumed_to_last_is_listed():
    nodes = [
        node("Shape", "x", "seq"),
        node("Shape", "cache", "past"),
        node("Add", "past,seq", "e"),
    ]
    nodes += [*sliced("table", "rows", "past", "e", [0]), node("Add", "x,rows", "h")]
    nodes += sliced("h", "y", [1], [INT64_MAX], [0])
    proto = model(nodes, {"x": ("seq",), "cache": ("past",)}, table=np.ones(8, "f4"))
    report = audit(proto, seq=(1, 64))
    assert assumed(report, "tables") == ["past <= 7"]
    feeds = ({"x": np.ones(1, "f4"), "cache": np.ones(past, "f4")} for past in range(12))
    assert check(proto, report, feeds) == ([], 8)


@pytest.mark.parametrize("dims", [{}, {"rows": (0, 9), "columns": (0, 9)}])
def test_inputs_are_assumed_to_hold_something_only_if_dims_does_not_say(dims):
    nodes = [node("Shape", "x", "rows", end=1), node("Shape", "x", "columns", start=1)]
    nodes += [node("Concat", "columns,rows", "turned", axis=0), node("Reshape", "x,turned", "h")]
    proto = model(nodes + sliced("h", "y", [1], [9], [0]), {"x": ("rows", "columns")})
    report = audit(proto, **dims)
    assert assumed(report, "nonempty") == ([] if dims else ["columns >= 1", "rows >= 1"])
    feeds = ({"x": np.ones(shape, "f4")} for shape in [(0, 0), (2, 3)])
    assert check(proto, report, feeds) == ([], 2 if dims else 1)
