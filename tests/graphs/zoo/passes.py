"""The passes of three optimizers that move data or fold constants, and what pyslice says of them.

Their fusions of arithmetic are left out, since a fused node has no twin.
"""

import copy
import time

import numpy as np

import pyslice as ps
from tests.graphs.zoo.models import optimized
from tests.support import needs

_SLIM_FUSIONS = "ConvAdd ConvBN ConvMul Gemm GemmAdd GemmMul PadConv Reduce"
_SCRIPT_RULES = (
    "collapse_slice collapse_slice2 flatten_to_reshape materialize_reshape_shape no_op_cast "
    "no_op_expand no_op_transpose reshape_reshape slice_split squeeze_reshape_1d "
    "transpose_transpose unsqueeze_unsqueeze"
)
_RUNTIME_FUSIONS = (
    "ConvAddFusion ConvBNFusion ConvMulFusion DivMulFusion GeluFusionL1 GemmSumFusion "
    "GemmTransposeFusion LayerNormFusionL1 MatMulAddFusion NoopElimination NotWhereFusion "
    "Pad_Fusion"
)


def trained(model):
    """New biases are 0 and new scales are 1. An optimizer drops those, but not trained ones."""
    helper, rng = needs.module("onnx").numpy_helper, np.random.default_rng(0)
    for tensor in model.graph.initializer:
        x = helper.to_array(tensor)
        if x.dtype == np.float32 and x.size > 1 and x.min() == x.max():
            tensor.CopyFrom(helper.from_array(x + rng.random(x.shape, "f4") / 8, tensor.name))
    return model


def by_onnxslim(model, folder):
    skipped = [f"Fusion{name}" for name in _SLIM_FUSIONS.split()]
    return needs.module("onnxslim").slim(copy.deepcopy(model), skip_fusion_patterns=skipped)


def by_onnxscript(model, folder):
    optimizer, rewriter = needs.module("onnxscript.optimizer"), needs.module("onnxscript.rewriter")
    common = needs.module("onnxscript.rewriter.rules.common")
    model = needs.module("onnx").shape_inference.infer_shapes(model)
    optimizer.fold_constants(model)
    return rewriter.rewrite(model, [getattr(common, f"{n}_rule") for n in _SCRIPT_RULES.split()])


def by_onnxruntime(model, folder):
    return optimized(model, folder, level="ORT_ENABLE_BASIC", disabled=_RUNTIME_FUSIONS.split())


PASSES = {"onnxslim": by_onnxslim, "onnxscript": by_onnxscript, "onnxruntime": by_onnxruntime}


def verified(before, after):
    """The verdict or the error, and the seconds that it took. No dim but a cache's may be 0."""
    names = {
        dim.dim_param for item in before.graph.input for dim in item.type.tensor_type.shape.dim
    }
    dims = {name: (0 if name == "past" else 1, 4096) for name in names if name}
    start = time.perf_counter()
    try:
        found = ps.onnx.equivalent(before, after, dims=dims)
    except ps.SliceError as error:
        found = error
    return found, time.perf_counter() - start
