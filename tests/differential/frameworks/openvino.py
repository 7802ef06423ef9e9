"""OpenVINO: a model compiled for the CPU, the core's own evaluation, and its shape inference."""

import functools
import itertools
import sys

import numpy as np

from tests.differential.frameworks import CRASHED, attempt, describe, one_by_one, through
from tests.support.arrays import numbered

# Importing OpenVINO's converter reports to its makers. These make both imports fail.
sys.modules["openvino_telemetry"] = sys.modules["openvino.tools.ovc"] = None

import openvino as ov  # noqa: E402
from openvino import opset13 as ops  # noqa: E402
from openvino.utils.node_factory import NodeFactory  # noqa: E402

VERSION = ov.__version__.split("-")[0]
MASKS = ["begin_mask", "end_mask", "new_axis_mask", "shrink_axis_mask", "ellipsis_mask"]
INPUTS = ["begin", "end", "strides", "start", "stop", "step", "axes", "axis", "split_lengths"]
CASES_A_MODEL = 25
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


def model(cases):
    """Return one model for all the cases, and the number of outputs of each."""
    inputs = [ops.parameter(case["shape"], np.float32) for case in cases]
    outputs = [node(case, x).outputs() for case, x in zip(cases, inputs, strict=True)]
    return ov.Model(list(itertools.chain(*outputs)), inputs), [len(each) for each in outputs]


def values(cases):
    graph, counts = model(cases)
    request = core().compile_model(graph, "CPU", SETTINGS).create_infer_request()
    request.infer([numbered(case["shape"]) for case in cases])
    results = iter(describe([tensor.data for tensor in request.output_tensors]))
    return [list(itertools.islice(results, count)) for count in counts]


def folded(case):
    graph, _ = model([case])
    outputs = [ov.Tensor(ov.Type.f32, output.shape) for output in graph.outputs]
    for tensor in outputs:
        tensor.data[...] = -1  # An element that is left unwritten must not be right by chance.
    if not graph.evaluate(outputs, [ov.Tensor(numbered(case["shape"]))]):
        return None
    return describe([tensor.data for tensor in outputs])


def dims(shape):
    if shape.rank.is_dynamic:
        return None
    return [[dim.min_length, None if dim.max_length < 0 else dim.max_length] for dim in shape]


def parameter(shape):
    ranges = (dim if isinstance(dim, list) else [dim] for dim in shape)
    dims = [ov.Dimension(*(-1 if end is None else end for end in each)) for each in ranges]
    return ops.parameter(ov.PartialShape(dims), np.float32)


def static(case):
    x = parameter(case["blur"]["shape"])
    outputs = node(case, x, case["blur"]["unknown"]).outputs()
    return [dims(output.get_partial_shape()) for output in outputs]


def answers(cases):
    """Compiling costs far more than an op does, so the cases that fold share one model."""
    ordinary = []
    for number, case in enumerate(cases):
        yield number, "value", CRASHED
        if "result" in (attempt(folded, case) or {}):
            ordinary.append(case)
        yield number, "value", None
    compiled = {}

    def value(case):
        if id(case) not in compiled and case in ordinary:
            group = ordinary[ordinary.index(case) :][:CASES_A_MODEL]
            results = attempt(values, group).get("result", [None] * len(group))
            compiled.update(zip(map(id, group), results, strict=True))
        return compiled.get(id(case)) or values([case])[0]

    yield from one_by_one(value=value, folded=folded, static=static)(cases)


def chain_value(job):
    @functools.cache
    def request(rank):
        """The CPU plugin compiles only a model of a known rank."""
        x = parameter([None] * rank if job["declared"] is None else job["declared"])
        outputs = through(job["steps"], x.output(0), lambda step, x: node(step, x).outputs())
        return core().compile_model(ov.Model(outputs, [x]), "CPU", SETTINGS).create_infer_request()

    results = []
    for shape in job["shapes"]:
        request(len(shape)).infer([numbered(shape)])
        results.append(describe([tensor.data for tensor in request(len(shape)).output_tensors]))
    return results


chain_answers = one_by_one(value=chain_value)
