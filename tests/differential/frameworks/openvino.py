"""OpenVINO: a model compiled for the CPU, the core's own evaluation, and its shape inference."""

import functools
import sys

import numpy as np

from tests.differential.frameworks import counting, describe, one_by_one

# Importing OpenVINO's converter reports to its makers. These make both imports fail.
sys.modules["openvino_telemetry"] = sys.modules["openvino.tools.ovc"] = None

import openvino as ov  # noqa: E402
from openvino import opset13 as ops  # noqa: E402
from openvino.utils.node_factory import NodeFactory  # noqa: E402

VERSION = ov.__version__.split("-")[0]
MASKS = ["begin_mask", "end_mask", "new_axis_mask", "shrink_axis_mask", "ellipsis_mask"]
INPUTS = ["begin", "end", "strides", "start", "stop", "step", "axes", "axis", "split_lengths"]
SETTINGS = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}


@functools.cache
def factory(op):
    return NodeFactory("opset1" if op == "Reverse" else "opset13")


@functools.cache
def core():
    return ov.Core()


def node(case, x, unknown=()):
    op, args = case["op"], {k: v for k, v in case["args"].items() if v is not None}
    if op == "StridedSlice":
        args = {mask: [] for mask in MASKS} | args
    if op == "Reverse":
        args["mode"] = "index"
    inputs = [x]
    for name in (name for name in INPUTS if name in args):
        array = np.array(args.pop(name), np.int64 if case["wide"] else np.int32)
        hide = name in unknown
        inputs.append(ops.parameter(array.shape, array.dtype) if hide else ops.constant(array))
    return factory(op).create(op, inputs, args)


def model(case):
    x = ops.parameter(case["shape"], np.float32)
    return ov.Model(node(case, x).outputs(), [x])


def value(case):
    request = core().compile_model(model(case), "CPU", SETTINGS).create_infer_request()
    request.infer([counting(case["shape"])])
    return describe([tensor.data for tensor in request.output_tensors])


def folded(case):
    graph = model(case)
    outputs = [ov.Tensor(ov.Type.f32, output.shape) for output in graph.outputs]
    if not graph.evaluate(outputs, [ov.Tensor(counting(case["shape"]))]):
        return None
    return describe([tensor.data for tensor in outputs])


def dims(shape):
    if shape.rank.is_dynamic:
        return None
    return [[dim.min_length, None if dim.max_length < 0 else dim.max_length] for dim in shape]


def static(case):
    shape = [-1 if dim is None else dim for dim in case["blur"]["shape"]]
    shape = [ov.Dimension(*dim) if isinstance(dim, list) else ov.Dimension(dim) for dim in shape]
    x = ops.parameter(ov.PartialShape(shape), np.float32)
    outputs = node(case, x, case["blur"]["unknown"]).outputs()
    return [dims(output.get_partial_shape()) for output in outputs]


answers = one_by_one(value=value, folded=folded, static=static)
