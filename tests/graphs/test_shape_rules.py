"""Each op that the audit follows, against onnxruntime at many lengths."""

import functools
import itertools

import numpy as np
import pytest

import pyslice as ps
from tests.graphs.claims import check
from tests.graphs.onnx_models import INT64_MAX, model, node, sliced
from tests.support import needs

pytestmark = pytest.mark.external


def step(*args, **attributes):
    """A node that is built when its test runs, so that collecting the tests needs no onnx."""
    return functools.partial(node, *args, **attributes)


MICROSOFT = {"domain": "com.microsoft"}
SIZES = [step("Shape", "x", "s"), step("Gather", "s,i2", "h"), step("Gather", "s,i3", "w")]
ROWS = [step("Transpose", "x", "t", perm=[0, 2, 3, 1]), step("Reshape", "t,rows", "r")]
CONSTANTS = {
    **{f"i{n}": n for n in range(6)},
    "l0": [0],
    "l1": [1],
    "l3": [3],
    "rest": [-1],
    "rows": [0, -1, 4],
    "kernel": np.ones((4, 4, 3, 2), "f4"),
    "square": np.ones((4, 4), "f4"),
    "wide": np.ones((4, 12), "f4"),
    "bias": np.ones(4, "f4"),
    "bias3": np.ones(12, "f4"),
    "scales": np.array([1, 1, 1.5, 0.5], "f4"),
    "half": np.float32(0.5),
    "three": np.float32(3),
    "on_off": np.array([0, 1], "f4"),
}


def counting_to(*nodes):
    """Nodes that compute the scalar `v`, which becomes a length."""
    return [*SIZES, *nodes, step("Add", "v,i5", "limit"), step("Range", "i0,limit,i1", "p")]


def through_floats(kind, operand, rounding):
    return counting_to(
        step("Cast", "h", "f", to=1),
        step(kind, f"f,{operand}", "g"),
        step(rounding, "g", "k"),
        step("Cast", "k", "v", to=7),
    )


def pool(kind, **attributes):
    return [step(kind, "x", "p", kernel_shape=[3, 2], strides=[2, 3], **attributes)]


CASES = {
    "Conv": [step("Conv", "x,kernel", "p", strides=[2, 3], pads=[1, 0, 0, 1])],
    "MaxPool": pool("MaxPool"),
    "MaxPool, rounded up": pool("MaxPool", ceil_mode=1, pads=[1, 0, 1, 1]),
    "AveragePool, rounded up": pool("AveragePool", ceil_mode=1),
    "AveragePool, padded": pool("AveragePool", auto_pad="SAME_LOWER"),
    "Reshape with -1": [*ROWS, step("Identity", "r", "p")],
    "Resize by scales": [step("Resize", "x,,scales", "p")],
    "Resize to sizes": [
        step("Shape", "x", "s", start=2),
        step("Shape", "x", "front", end=2),
        step("Add", "s,l3", "more"),
        step("Concat", "front,more", "sizes", axis=0),
        step("Resize", "x,,,sizes", "p"),
    ],
    "Pad to a multiple": [
        step("Shape", "x", "w", start=3),
        step("Neg", "w", "minus"),
        step("Mod", "minus,l3", "after"),
        step("Concat", "l0,after", "pads", axis=0),
        step("Pad", "x,pads,,l3", "p"),
    ],
    "Expand through Where": [
        step("Shape", "x", "s", start=2),
        step("Concat", "rest,s", "asked", axis=0),
        step("Equal", "asked,rest", "keeps"),
        step("Where", "keeps,l1,asked", "target"),
        step("Expand", "half,target", "p"),
    ],
    "Where on lengths": counting_to(step("Less", "h,w", "c"), step("Where", "c,i3,w", "v")),
    "Div rounds towards 0": counting_to(step("Sub", "h,w", "d"), step("Div", "d,i2", "v")),
    "Mod": counting_to(step("Sub", "h,w", "d"), step("Mod", "d,i3", "v")),
    "Mod with fmod": counting_to(step("Sub", "h,w", "d"), step("Mod", "d,i3", "v", fmod=1)),
    "Clip": counting_to(step("Clip", "h,i2,i4", "v")),
    "Ceil of a quotient": through_floats("Div", "three", "Ceil"),
    "Floor of a product": through_floats("Mul", "half", "Floor"),
    "DepthToSpace": [step("DepthToSpace", "x", "p", blocksize=2)],
    "SpaceToDepth": [step("SpaceToDepth", "x", "p", blocksize=2)],
    "TopK": [step("Shape", "x", "k", start=2, end=3), step("TopK", "x,k", "values,p")],
    "OneHot": [*SIZES, step("OneHot", "s,h,on_off", "p", axis=0)],
    "Einsum": [step("Einsum", "x,x", "p", equation="...hw,...gw->...hg")],
    "A piece of a sequence": [
        step("SplitToSequence", "x,i2", "all", axis=1),
        step("SequenceAt", "all,i1", "p"),
    ],
    "FusedMatMul": [step("FusedMatMul", "x,x", "p", transA=1, **MICROSOFT)],
    "FusedMatMul, of batches": [
        step("FusedMatMul", "x,x", "p", transB=1, transBatchA=1, transBatchB=1, **MICROSOFT)
    ],
    "FusedConv": [step("FusedConv", "x,kernel", "p", activation="Relu", **MICROSOFT)],
    "BiasGelu": [*ROWS, step("BiasGelu", "r,bias", "p", **MICROSOFT)],
    "SkipLayerNormalization": [
        *ROWS,
        step("SkipLayerNormalization", "r,r,bias", "n,,,p", **MICROSOFT),
    ],
    "SimplifiedLayerNormalization": [*ROWS, step("SimplifiedLayerNormalization", "r,bias", "p")],
    "Attention": [*ROWS, step("Attention", "r,wide,bias3", "p", num_heads=2, **MICROSOFT)],
    "Attention's cache": [
        *ROWS,
        step("Attention", "r,wide,bias3", "a,past", num_heads=2, **MICROSOFT),
        step("Attention", "a,wide,bias3,,past", "b,p", num_heads=2, **MICROSOFT),
    ],
    "MultiHeadAttention's cache": [
        *ROWS,
        step("MultiHeadAttention", "r,r,r", "a,k,v", num_heads=2, **MICROSOFT),
        step("MultiHeadAttention", "a,a,a,,,,k,v", "b,key,p", num_heads=2, **MICROSOFT),
    ],
}


@pytest.mark.parametrize("case", CASES)
def test_a_slice_behind_it_has_an_exact_shape(case):
    onnx = needs.module("onnx")
    nodes = [*(build() for build in CASES[case]), *sliced("p", "y", [1], [INT64_MAX], [-1])]
    proto = model(nodes, {"x": ("batch", 4, "height", "width")}, **CONSTANTS)
    proto.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    report = ps.onnx.audit(proto).to_dict()
    assert report["nodes"][-1]["exact"], report["nodes"][-1]
    sizes = itertools.product((1, 2), (4,), range(1, 9), range(1, 9))
    wrong, runs = check(proto, report, ({"x": np.ones(shape, "f4")} for shape in sizes))
    assert wrong == [] and runs >= 16


def test_a_wrong_claim_is_noticed():
    needs.module("onnx")
    proto = model(sliced("x", "y", [2], [INT64_MAX], [0]), {"x": ("n",)})
    report = ps.onnx.audit(proto).to_dict()
    report["nodes"][0]["output_shapes"] = [["n - 2"]]
    assert check(proto, report, [{"x": np.ones(1, "f4")}]) == (["y: ['n - 2'] is not (0,)"], 1)


@pytest.mark.parametrize("allowzero", [0, 1])
@pytest.mark.parametrize("target", ["b,l2,past,rest", "both,past,rest", "both,past,l3", "all,rest"])
def test_a_cache_is_never_assumed_to_hold_something(target, allowzero):
    needs.module("onnx")
    nodes = [
        node("Shape", "cache", name, start=i, end=i + 1) for i, name in ((0, "b"), (2, "past"))
    ]
    nodes += [node("Mul", "b,l2", "both"), node("Mul", "both,past", "all")]
    nodes += [
        node("Concat", target, "t", axis=0),
        node("Reshape", "cache,t", "r", allowzero=allowzero),
    ]
    nodes += sliced("r", "y", [1], [INT64_MAX], [-1])
    inputs = {"x": ("batch", "seq"), "cache": ("batch", 2, "cached", 3)}
    proto = model(nodes, inputs, l2=[2], l3=[3], rest=[-1])
    sizes = itertools.product((1, 2), (0, 1, 3))
    feeds = ({"x": np.ones((b, 1), "f4"), "cache": np.ones((b, 2, n, 3), "f4")} for b, n in sizes)
    wrong, runs = check(proto, ps.onnx.audit(proto).to_dict(), feeds)
    assert wrong == [] and runs >= 4
