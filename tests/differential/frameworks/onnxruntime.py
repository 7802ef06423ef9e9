"""onnxruntime's CPU kernels. Shapes and bounds come at run time, so ONNX's checks stay out."""

import onnxruntime

from tests.differential.frameworks import describe, one_by_one, onnx_models
from tests.support.arrays import numbered

VERSION = onnxruntime.__version__
onnxruntime.disable_telemetry_events()


def value(case):
    model, feeds = onnx_models.build(case, None, fed=onnx_models.INPUTS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    outputs = session.run(None, {"x": numbered(case["shape"]), **feeds})
    return describe(onnx_models.pieces(case, outputs))


answers = one_by_one(value=value)
