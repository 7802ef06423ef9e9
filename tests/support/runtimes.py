"""What runs an ONNX model."""

import os

from tests.support import needs


def reference_evaluator(proto):
    return needs.module("onnx.reference").ReferenceEvaluator(proto)


def session(proto, *, optimize=False):
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    runtime = needs.module("onnxruntime")
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    if not optimize:
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return runtime.InferenceSession(proto.SerializeToString(), options, ["CPUExecutionProvider"])
