"""Builds an ONNX model of one node for a case, and of several nodes for a chain."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from tests.differential.frameworks import describe, through
from tests.support.arrays import numbered

INPUTS = ["starts", "ends", "axes", "steps", "split"]


def output_count(args):
    if args.get("num_outputs") is None:
        return len(args["split"])
    return args["num_outputs"]


def make_node(case, x, prefix=""):
    """Return the node, and the arrays for its other inputs."""
    op, args = case["op"], {k: v for k, v in case["args"].items() if v is not None}
    outputs = [f"{prefix}y{i}" for i in range(output_count(args) if op == "Split" else 1)]
    opset = args.pop("opset", 18)
    if opset < 18:
        args.pop("num_outputs", None)
    narrow = op == "Slice" and not case["wide"]
    tensors = {
        prefix + name: np.array(args.pop(name), np.int32 if narrow else np.int64)
        for name in INPUTS
        if name in args and opset >= 13
    }
    names = [x, *tensors]
    if prefix + "steps" in tensors and prefix + "axes" not in tensors:
        names.insert(3, "")
    return helper.make_node(op, names, outputs, **args), tensors


def make_model(nodes, inputs, outputs, constants, opset):
    initializers = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    graph = helper.make_graph(nodes, "case", inputs, outputs, initializers)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def build(case, shape, fed=()):
    """Return the model, and values for the arguments in `fed`. The others are constants."""
    node, tensors = make_node(case, "x")
    feeds = {name: array for name, array in tensors.items() if name in fed}
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)] + [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in feeds.items()
    ]
    declare = helper.make_tensor_value_info
    if case["op"] == "SplitToSequence":
        declare = helper.make_tensor_sequence_value_info
    outputs = [declare(name, TensorProto.FLOAT, None) for name in node.output]
    constants = {name: array for name, array in tensors.items() if name not in fed}
    return make_model([node], inputs, outputs, constants, case["args"].get("opset", 18)), feeds


def pieces(case, outputs):
    return outputs[0] if case["op"] == "SplitToSequence" else outputs


def build_chain(job, count):
    """Return a model that outputs `count` pieces. If they form a sequence, its length is first."""
    nodes, constants, outputs = [], {}, []

    def add(kind, *inputs):
        nodes.append(helper.make_node(kind, inputs, [f"{len(nodes)}/y"]))
        return nodes[-1].output[0]

    def apply(step, x):
        node, tensors = make_node(step, x, prefix=f"{len(nodes)}/")
        nodes.append(node)
        constants.update(tensors)
        if step["op"] != "SplitToSequence":
            return list(node.output)
        length = add("SequenceLength", node.output[0])
        outputs.append(helper.make_tensor_value_info(length, TensorProto.INT64, []))
        constants.update({f"at{i}": np.array(i) for i in range(count)})
        return [add("SequenceAt", node.output[0], f"at{i}") for i in range(count)]

    # Only a split differs between the opsets from 13 on, and so an older one is spelled as 13's.
    opset = max(min((step["args"].get("opset", 18) for step in job["steps"]), default=18), 13)
    steps = [s | {"args": s["args"] | {"opset": opset}} for s in job["steps"]]
    for name in through(steps, "x", apply):
        outputs.append(
            helper.make_tensor_value_info(add("Identity", name), TensorProto.FLOAT, None)
        )
    declared = job["declared"] and [
        dim if isinstance(dim, int) else f"d{axis}" for axis, dim in enumerate(job["declared"])
    ]
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, declared)]
    return make_model(nodes, inputs, outputs, constants, opset)


def run_chain(job, load):
    """Run a chain. `load` turns a model into an object that has a session's `run` method."""
    sessions = {count: load(build_chain(job, count)) for count in set(job["counts"])}
    results = []
    for shape, count in zip(job["shapes"], job["counts"], strict=True):
        outputs = sessions[count].run(None, {"x": numbered(shape)})
        if any(step["op"] == "SplitToSequence" for step in job["steps"]):
            assert outputs.pop(0) == count, "the number of pieces"
        results.append(describe(outputs))
    return results
