"""Each op that the audit follows, against onnxruntime at many lengths."""

import itertools

import numpy as np
import pytest

import pyslice as ps
from tests.graphs.onnx_models import INT64_MAX, model, node, sliced
from tests.graphs.zoo.checking import check
from tests.support import needs

pytestmark = pytest.mark.external

MICROSOFT = {"domain": "com.microsoft"}
SIZES = [node("Shape", "x", "s"), node("Gather", "s,i2", "h"), node("Gather", "s,i3", "w")]
ROWS = [node("Transpose", "x", "t", perm=[0, 2, 3, 1]), node("Reshape", "t,rows", "r")]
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
    return [*SIZES, *nodes, node("Add", "v,i5", "limit"), node("Range", "i0,limit,i1", "p")]


def through_floats(kind, operand, rounding):
    return counting_to(
        node("Cast", "h", "f", to=1),
        node(kind, f"f,{operand}", "g"),
        node(rounding, "g", "k"),
        node("Cast", "k", "v", to=7),
    )


def pool(kind, **attributes):
    return [node(kind, "x", "p", kernel_shape=[3, 2], strides=[2, 3], **attributes)]


CASES = {
    "Conv": [node("Conv", "x,kernel", "p", strides=[2, 3], pads=[1, 0, 0, 1])],
    "MaxPool": pool("MaxPool"),
    "MaxPool, rounded up": pool("MaxPool", ceil_mode=1, pads=[1, 0, 1, 1]),
    "AveragePool, rounded up": pool("AveragePool", ceil_mode=1),
    "AveragePool, padded": pool("AveragePool", auto_pad="SAME_LOWER"),
    "Reshape with -1": [*ROWS, node("Identity", "r", "p")],
    "Resize by scales": [node("Resize", "x,,scales", "p")],
    "Resize to sizes": [
        node("Shape", "x", "s", start=2),
        node("Shape", "x", "front", end=2),
        node("Add", "s,l3", "more"),
        node("Concat", "front,more", "sizes", axis=0),
        node("Resize", "x,,,sizes", "p"),
    ],
    "Pad to a multiple": [
        node("Shape", "x", "w", start=3),
        node("Neg", "w", "minus"),
        node("Mod", "minus,l3", "after"),
        node("Concat", "l0,after", "pads", axis=0),
        node("Pad", "x,pads,,l3", "p"),
    ],
    "Expand through Where": [
        node("Shape", "x", "s", start=2),
        node("Concat", "rest,s", "asked", axis=0),
        node("Equal", "asked,rest", "keeps"),
        node("Where", "keeps,l1,asked", "target"),
        node("Expand", "half,target", "p"),
    ],
    "Where on lengths": counting_to(node("Less", "h,w", "c"), node("Where", "c,i3,w", "v")),
    "Div rounds towards 0": counting_to(node("Sub", "h,w", "d"), node("Div", "d,i2", "v")),
    "Mod": counting_to(node("Sub", "h,w", "d"), node("Mod", "d,i3", "v")),
    "Mod with fmod": counting_to(node("Sub", "h,w", "d"), node("Mod", "d,i3", "v", fmod=1)),
    "Clip": counting_to(node("Clip", "h,i2,i4", "v")),
    "Ceil of a quotient": through_floats("Div", "three", "Ceil"),
    "Floor of a product": through_floats("Mul", "half", "Floor"),
    "DepthToSpace": [node("DepthToSpace", "x", "p", blocksize=2)],
    "SpaceToDepth": [node("SpaceToDepth", "x", "p", blocksize=2)],
    "TopK": [node("Shape", "x", "k", start=2, end=3), node("TopK", "x,k", "values,p")],
    "OneHot": [*SIZES, node("OneHot", "s,h,on_off", "p", axis=0)],
    "Einsum": [node("Einsum", "x,x", "p", equation="...hw,...gw->...hg")],
    "A piece of a sequence": [
        node("SplitToSequence", "x,i2", "all", axis=1),
        node("SequenceAt", "all,i1", "p"),
    ],
    "FusedMatMul": [node("FusedMatMul", "x,x", "p", transA=1, **MICROSOFT)],
    "FusedMatMul, of batches": [
        node("FusedMatMul", "x,x", "p", transB=1, transBatchA=1, transBatchB=1, **MICROSOFT)
    ],
    "FusedConv": [node("FusedConv", "x,kernel", "p", activation="Relu", **MICROSOFT)],
    "BiasGelu": [*ROWS, node("BiasGelu", "r,bias", "p", **MICROSOFT)],
    "SkipLayerNormalization": [
        *ROWS,
        node("SkipLayerNormalization", "r,r,bias", "n,,,p", **MICROSOFT),
    ],
    "SimplifiedLayerNormalization": [*ROWS, node("SimplifiedLayerNormalization", "r,bias", "p")],
    "Attention": [*ROWS, node("Attention", "r,wide,bias3", "p", num_heads=2, **MICROSOFT)],
    "Attention's cache": [
        *ROWS,
        node("Attention", "r,wide,bias3", "a,past", num_heads=2, **MICROSOFT),
        node("Attention", "a,wide,bias3,,past", "b,p", num_heads=2, **MICROSOFT),
    ],
    "MultiHeadAttention's cache": [
        *ROWS,
        node("MultiHeadAttention", "r,r,r", "a,k,v", num_heads=2, **MICROSOFT),
        node("MultiHeadAttention", "a,a,a,,,,k,v", "b,key,p", num_heads=2, **MICROSOFT),
    ],
}


@pytest.mark.parametrize("case", CASES)
def test_a_slice_behind_it_has_an_exact_shape(case):
    onnx = needs.module("onnx")
    nodes = [*CASES[case], *sliced("p", "y", [1], [INT64_MAX], [-1])]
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
