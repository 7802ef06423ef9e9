"""A case as an ONNX model of one node."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

INPUTS = ["starts", "ends", "axes", "steps", "split"]


def output_count(args):
    if args.get("num_outputs") is None:
        return len(args["split"])
    return args["num_outputs"]


def build(case, shape, fed=()):
    """The model, and values for the arguments in `fed`; the others are constants in it."""
    op, args = case["op"], {k: v for k, v in case["args"].items() if v is not None}
    outputs = [f"y{i}" for i in range(output_count(args))] if op == "Split" else ["y"]
    opset = args.pop("opset", 18)
    if opset < 18:
        args.pop("num_outputs", None)
    narrow = op == "Slice" and not case["wide"]
    tensors = {
        name: np.array(args.pop(name), np.int32 if narrow else np.int64)
        for name in INPUTS
        if name in args and opset >= 13
    }
    names = ["x", *tensors]
    if "steps" in tensors and "axes" not in tensors:
        names.insert(3, "")
    feeds = {name: array for name, array in tensors.items() if name in fed}
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)] + [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in feeds.items()
    ]
    declare = helper.make_tensor_value_info
    if op == "SplitToSequence":
        declare = helper.make_tensor_sequence_value_info
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, **args)],
        "case",
        inputs,
        [declare(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(a, name) for name, a in tensors.items() if name not in fed],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
    return model, feeds


def pieces(case, outputs):
    return outputs[0] if case["op"] == "SplitToSequence" else outputs
