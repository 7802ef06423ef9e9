"""Loops, branches, sequences, floats and quantized layers, against onnxruntime."""

import random
import re

import numpy as np
import pytest

import pyslice as ps
from tests.graphs import claims
from tests.graphs.loop_models import FROM_PYTORCH
from tests.graphs.onnx_models import INT64_MAX, model, node, sliced
from tests.graphs.random_loops import random_loop
from tests.graphs.zoo.models import optimized
from tests.support import needs
from tests.support.effort import EFFORT
from tests.support.runtimes import session

pytestmark = pytest.mark.external


def unknown(shapes):
    """The names that pyslice has made up for lengths."""
    return set(re.findall(r"\bn\d+", " ".join(map(str, shapes))))


def test_random_loops():
    exact = runs = 0
    for seed in range(count := 50 * EFFORT):
        rng = random.Random(seed)
        proto, lengths = random_loop(rng), (0, 1, 2, 3, 5, 7)
        feeds = [
            {name: np.ones(rng.choice(lengths), "f4") for name in "xw"} | {"k": np.array(k % 5)}
            for k in range(8)
        ]
        wrong, checked = claims.wrong_shapes(proto, feeds)
        assert wrong == {}, f"seed {seed}"
        shapes = ps.onnx.shapes(proto)
        assert None not in shapes.values(), f"seed {seed}"
        exact, runs = exact + (not unknown(shapes["last"])), runs + checked
    assert exact > count // 2 and runs > 5 * count


# The decoder stops where the data says, and the runtimes disagree on a Resize by 0.7.
UNKNOWABLE = {"greedy decoder": 1, "pyramid, QLinear": 2, "pyramid, QDQ": 2}


@pytest.mark.parametrize("name", FROM_PYTORCH)
def test_real_models(name, tmp_path):
    architecture = FROM_PYTORCH[name]
    exported = architecture.build()
    for proto in (exported, optimized(exported, tmp_path)):
        shapes = ps.onnx.shapes(proto).values()
        assert None not in shapes and len(unknown(shapes)) == UNKNOWABLE.get(name, 0)
        feeds = [architecture.feeds(sample) for sample in architecture.samples]
        assert claims.wrong_shapes(proto, feeds) == ({}, len(feeds))
    assert claims.check(exported, ps.onnx.audit(exported).to_dict(), feeds) == ([], len(feeds))


def parsed(inputs, constants, nodes):
    head = f'<ir_version: 9, opset_import: ["": 18]> g ({inputs}) => (float[?] y)'
    return needs.module("onnx").parser.parse_model(f"{head} <{constants}> {{ {nodes} }}")


def test_a_while_loop_as_tf2onnx_writes_it():
    """It counts in int32, compares in float, and writes 10**9 for "to the end"."""
    proto = parsed(
        "float[n] x",
        "int32[1] zero = {0}, int32[1] one = {1}, int32[1] end = {1000000000}",
        """size = Shape(x)  n32 = Cast<to=6>(size)  limit = Cast<to=1>(n32)
        from = Cast<to=1>(zero)  begins = Less(from, limit)  none = Slice(x, zero, zero)
        count, all = Loop("", begins, zero, none) <body = body(
            int64 i, bool[1] go, int32[1] t, float[?] some
        ) => (bool[1] again, int32[1] next, float[?] more) {
            next = Add(t, one)  row = Slice(x, t, next)  more = Concat<axis=0>(some, row, row)
            reached = Cast<to=1>(next)  again = Less(reached, limit)
        }>
        y = Slice(all, count, end)""",
    )
    shapes = ps.onnx.shapes(proto)
    assert [str(shapes[name][0]) for name in ("row", "some", "all", "y")] == [
        "1",
        "2 * i1",
        "2 * n",
        "n",
    ]
    assert claims.wrong_shapes(proto, [{"x": np.ones(n, "f4")} for n in range(5)]) == ({}, 5)


def test_a_loop_that_may_not_run_keeps_only_a_rank_that_its_body_declares():
    proto = parsed(
        "float[n] x, int64 k",
        "bool yes = {1}",
        """y = Loop(k, yes) <body = body(int64 i, bool go) => (bool again, float[?] row) {
            again = Identity(go)  row = Identity(x)
        }>""",
    )
    assert ps.onnx.shapes(proto)["y"] == ("k", "n2")
    assert ps.onnx.shapes(proto, dims={"k": (1, 9)})["y"] == ("k", "n")
    feeds = [{"x": np.ones(3, "f4"), "k": np.array(k)} for k in range(3)]
    assert claims.wrong_shapes(proto, feeds) == ({}, 3)
    proto.graph.node[0].attribute[0].g.output[1].type.tensor_type.ClearField("shape")
    assert ps.onnx.shapes(proto)["y"] is None


@pytest.mark.parametrize("rounding", ["Floor", "Ceil", "Round"])
def test_a_length_times_a_float_is_exact_only_where_float32_agrees(rounding):
    exact = []
    for factor in np.float32(
        [0.1, 0.3, 0.35, 0.5, 0.6, 0.7, 0.75, 0.875, 0.9, 1 / 3, 1.1, 0.70001]
    ):
        nodes = [node("Shape", "x", "size"), node("Cast", "size", "real", to=1)]
        nodes += [node("Mul", "by,real", "part"), node(rounding, "part", "whole")]
        nodes += [node("Cast", "whole", "count", to=7), node("ConstantOfShape", "count", "y")]
        (length,) = ps.onnx.shapes(model(nodes, {"x": ("n",)}, by=factor))["y"]
        if not unknown([length]):
            n = np.arange(2**20)
            rounded = getattr(np, rounding.lower())(n.astype("f4") * factor)
            assert np.array_equal(eval(str(length), {"n": n}), rounded), factor
            exact.append(factor)
    assert np.float32(0.75 if rounding == "Round" else 0.7) in exact


def resized(scale):
    nodes = [node("Resize", "x,,by", "a"), node("Neg", "x", "m"), node("Resize", "m,,by", "b")]
    return model([*nodes, node("Add", "a,b", "y")], {"x": ("n",)}, by=np.float32([scale]))


@pytest.mark.parametrize("scale", [0.3, 0.6, 0.8, 1.1, 1.2])
def test_a_resize_on_which_both_precisions_agree(scale):
    (length,) = ps.onnx.shapes(resized(scale))["y"]
    n, scale = np.arange(2**20), np.float32(scale)
    for dtype in ("f4", "f8"):
        assert np.array_equal(eval(str(length), {"n": n}), (n.astype(dtype) * scale).astype("i8"))


def test_resizes_that_are_alike_share_their_unknown_length():
    assert ps.onnx.shapes(resized(0.7))["y"] == ("n1",)
    assert session(resized(0.7)).run(None, {"x": np.ones(10, "f4")})[0].shape == (7,)
    assert int(10 * float(np.float32(0.7))) == 6  # which is what the specification says


@pytest.mark.parametrize("is_sliced", [True, False])
def test_bounds_that_feed_each_other_stay_exact(is_sliced):
    nodes = [node("Shape", "cache", "past")]
    for i in range(32):
        nodes += [
            node("Concat", f"cache,t{i}", f"all{i}", axis=0),
            node("Shape", f"all{i}", f"e{i}"),
        ]
        nodes += sliced("mask", f"m{i}", [0], f"e{i}", [0])
        nodes.append(node("Add", f"all{i},{f'm{i}' if is_sliced else 'mask'}", f"sum{i}"))
        nodes += sliced(f"sum{i}", f"t{i + 1}", "past", [INT64_MAX], [0])
    inputs = {"t0": ("seq",), "cache": ("cached",), "mask": ("total",)}
    proto = model(nodes, inputs, ["t32"])
    assert ps.onnx.audit(proto).to_dict()["summary"]["exact"] == 64
    feeds = [
        {name: np.ones(n, "f4") for name, n in zip(inputs, sizes, strict=True)}
        for sizes in np.ndindex(3, 3, 4)
    ]
    wrong, runs = claims.wrong_shapes(proto, feeds)
    assert wrong == {} and runs > 15


_BYTES, _SCALE, _ZERO = (np.uint8, ("n", 4)), np.float32(1), np.uint8(0)
VENDOR_NODES = {
    "QLinearWhere": (
        "c,x,s,z,w,s,z,s,z",
        {"x": _BYTES, "c": (np.bool_, (2, 1, 1))},
        {"w": np.ones(4, "u1"), "s": _SCALE, "z": _ZERO},
        {},
    ),
    "NhwcMaxPool": ("x", {"x": (np.uint8, (1, "n", 6, 3))}, {}, {"kernel_shape": [2, 3]}),
    "GatherBlockQuantized": (
        "table,x,s",
        {"x": (np.int64, ("n",))},
        {"table": np.ones((5, 16), "u1"), "s": np.ones((5, 2), "f4")},
        {"block_size": 16},
    ),
    "CropAndResize": (
        "x,boxes,images,size",
        {"x": (1, 2, 6, 6), "boxes": ("n", 4), "images": (np.int32, ("n",))},
        {"size": np.int32([3, 5])},
        {},
    ),
    "Inverse": ("x", {"x": ("n", 1, 1)}, {}, {}),
}


@pytest.mark.parametrize("kind", VENDOR_NODES)
def test_ops_of_onnxruntime_that_the_real_models_lack(kind):
    operands, inputs, weights, attributes = VENDOR_NODES[kind]
    proto = model(
        [node(kind, operands, "y", domain="com.microsoft", **attributes)], inputs, **weights
    )
    proto.opset_import.add(domain="com.microsoft", version=1)
    feeds = {}
    for name, shape in inputs.items():
        dtype, shape = shape if isinstance(shape[0], type) else (np.float32, shape)
        feeds[name] = np.zeros([7 if n == "n" else n for n in shape], dtype)
    shape = ps.onnx.shapes(proto, dims={"n": 7})["y"]
    assert shape == session(proto).run(None, feeds)[0].shape
