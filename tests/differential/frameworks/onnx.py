"""The onnx package: its strict shape inference decides refusals, its evaluator gives values."""

import onnx
from onnx.reference import ReferenceEvaluator

from tests.differential.frameworks import describe, one_by_one, onnx_models
from tests.support.arrays import numbered

VERSION = onnx.__version__


def infer(case, shape, unknown=()):
    model, _ = onnx_models.build(case, shape, unknown)
    onnx.checker.check_node(model.graph.node[0], context(model))
    outputs = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph.output
    if case["op"] == "SplitToSequence":  # A sequence has one shape for all its pieces.
        return None
    return [dims(output.type.tensor_type) for output in outputs]


def context(model):
    result = onnx.checker.C.CheckerContext()
    result.ir_version = model.ir_version
    result.opset_imports = {"": model.opset_import[0].version}
    return result


def dims(tensor):
    if not tensor.HasField("shape"):
        return None
    return [dim.dim_value if dim.HasField("dim_value") else None for dim in tensor.shape.dim]


def shape(case):
    shapes = infer(case, case["shape"])
    return None if shapes == [None] else shapes  # Inference gives a scalar's slice no shape.


def value(case):
    infer(case, case["shape"])
    model, _ = onnx_models.build(case, case["shape"])
    outputs = ReferenceEvaluator(model).run(None, {"x": numbered(case["shape"])})
    return describe(onnx_models.pieces(case, outputs))


def checked_evaluator(model):
    onnx.shape_inference.infer_shapes(model, strict_mode=True)
    return ReferenceEvaluator(model)


answers = one_by_one(
    value=value,
    shape=shape,
    static=lambda case: infer(case, case["blur"]["shape"], case["blur"]["unknown"]),
)
chain_answers = one_by_one(value=lambda job: onnx_models.run_chain(job, checked_evaluator))
