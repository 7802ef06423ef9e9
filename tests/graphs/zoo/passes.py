"""`python -m tests.graphs.zoo.passes [NAME...]` verifies three optimizers on each architecture.

They move data and fold constants. Their fusions of arithmetic are left out, since a fused
node has no twin.
"""

import collections
import copy
import itertools
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import pyslice as ps
from tests.graphs.random_pairs import differs, feeds_of, runner
from tests.graphs.zoo.models import ARCHITECTURES, EXPORTERS, export, optimized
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
    """A word for the outcome, what pyslice said, and the seconds that it took."""
    start = time.perf_counter()
    try:
        verdict = ps.onnx.equivalent(before, after)
    except ps.SliceError as error:
        return "undecided", str(error), time.perf_counter() - start
    seconds = time.perf_counter() - start
    if verdict:
        return "proved", "", seconds
    shapes = verdict.counterexample if before.graph.input[1:] else [verdict.counterexample]
    assert differs(runner(before), runner(after), feeds_of(before, shapes)), verdict
    return "differs", repr(verdict), seconds


def main(names):
    counts, longest = collections.defaultdict(collections.Counter), 0
    for name, exporter in itertools.product(names, EXPORTERS):
        before = trained(export(ARCHITECTURES[name], exporter))
        for optimizer, optimize in PASSES.items():
            with tempfile.TemporaryDirectory() as folder:
                word, text, seconds = verified(before, optimize(before, Path(folder)))
            counts[optimizer][word] += 1
            longest = max(longest, seconds)
            if text:
                print(f"{name}, {exporter}, {optimizer}: {text}", flush=True)
    print("\n| Optimizer | Proved | Differ | Undecided |\n|---|---|---|---|")
    for optimizer, found in counts.items():
        print(f"| {optimizer} | {found['proved']} | {found['differs']} | {found['undecided']} |")
    print(f"\nThe longest took {longest:.1f} s.")


if __name__ == "__main__":
    main(sys.argv[1:] or ARCHITECTURES)
