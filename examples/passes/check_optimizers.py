"""Check five optimizers of ONNX models: `python check_optimizers.py onnxslim`.

Each function is all that `ps.testing.check_onnx_pass` needs. In a project's own tests, one of them
and the last call make the whole test.
"""

import sys
import tempfile
from pathlib import Path

import onnx

import pyslice as ps


def by_onnxscript(model):
    import onnxscript.optimizer

    return onnxscript.optimizer.optimize(model)


def by_onnxslim(model):
    import onnxslim

    return onnxslim.slim(model)


def by_onnxsim(model):
    import onnxsim

    return onnxsim.simplify(model)[0]


def by_onnxoptimizer(model):
    import onnxoptimizer

    return onnxoptimizer.optimize(model)


def by_onnxruntime(model):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, "after.onnx"))
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        return onnx.load(options.optimized_model_filepath)


if __name__ == "__main__":
    print(ps.testing.check_onnx_pass(globals()[f"by_{sys.argv[1]}"], isolate=True))
