"""onnxruntime's CPU kernels.

A case's shape and bounds come at run time, so ONNX's checks stay out. A chain is loaded as users
load a model: checked and optimized.
"""

import onnxruntime

from tests.differential.frameworks import describe, one_by_one, onnx_models
from tests.support.arrays import numbered
from tests.support.runtimes import session

VERSION = onnxruntime.__version__
onnxruntime.disable_telemetry_events()


def value(case):
    model, feeds = onnx_models.build(case, None, fed=onnx_models.INPUTS)
    outputs = session(model).run(None, {"x": numbered(case["shape"]), **feeds})
    return describe(onnx_models.pieces(case, outputs))


answers = one_by_one(value=value)
chain_answers = one_by_one(
    value=lambda job: onnx_models.run_chain(job, session),
    optimized=lambda job: onnx_models.run_chain(job, lambda model: session(model, optimize=True)),
)
