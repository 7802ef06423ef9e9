"""LiteRT's built-in kernels, on models written directly: the converter would rewrite the op."""

import importlib.metadata

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tests.differential.frameworks import describe, one_by_one
from tests.support.arrays import numbered

VERSION = importlib.metadata.version("ai-edge-litert")
# The operator's code, and its inputs in order.
OPERATORS = {
    "StridedSlice": ("STRIDED_SLICE", ["x", "begin", "end", "strides"]),
    "Slice": ("SLICE", ["x", "begin", "size"]),
    "SplitV": ("SPLIT_V", ["x", "size_splits", "axis"]),
    "Split": ("SPLIT", ["axis", "x"]),
    "Unpack": ("UNPACK", ["x"]),
    "Squeeze": ("SQUEEZE", ["x"]),
    "ExpandDims": ("EXPAND_DIMS", ["x", "axis"]),
    "ReverseV2": ("REVERSE_V2", ["x", "axis"]),
}


def table(name, **fields):
    result = getattr(schema, f"{name}T")()
    for field, value in fields.items():
        first, *rest = field.split("_")
        attribute = first + "".join(word.title() for word in rest)
        assert hasattr(result, attribute), attribute
        setattr(result, attribute, value)
    return result


def arguments(case):
    op, args = case["op"], dict(case["args"])
    if op == "StridedSlice" and args.get("strides") is None:
        args["strides"] = [1] * len(args["begin"])
    if op == "SplitV":
        args["num_splits"] = len(args["size_splits"])
    if op == "Unpack" and args["num"] is None:
        args["num"] = case["shape"][args["axis"]]
    return args


def build(case):
    op, args = case["op"], arguments(case)
    code_name, inputs = OPERATORS[op]
    buffers, tensors = [table("Buffer")], []
    for name in inputs:
        if name == "x":
            tensors.append(table("Tensor", shape=case["shape"], type=schema.TensorType.FLOAT32))
            continue
        array = np.array(args.pop(name), np.int32)
        kind = schema.TensorType.INT32
        tensors.append(table("Tensor", shape=list(array.shape), type=kind, buffer=len(buffers)))
        buffers.append(table("Buffer", data=array.reshape(-1).view(np.uint8)))
    count = args.get("num_splits", args.get("num", 1))
    outputs = list(range(len(tensors), len(tensors) + count))
    tensors += [table("Tensor", shape=[], type=schema.TensorType.FLOAT32) for _ in outputs]
    operator = table(
        "Operator",
        inputs=list(range(len(inputs))),
        outputs=outputs,
        builtin_options_type=getattr(schema.BuiltinOptions, f"{op}Options"),
        builtin_options=table(f"{op}Options", **args),
    )
    graph = table(
        "SubGraph",
        tensors=tensors,
        inputs=[inputs.index("x")],
        outputs=outputs,
        operators=[operator],
    )
    code = getattr(schema.BuiltinOperator, code_name)
    codes = [table("OperatorCode", builtin_code=code, deprecated_builtin_code=code)]
    model = table("Model", version=3, operator_codes=codes, subgraphs=[graph], buffers=buffers)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output()), inputs.index("x"), outputs


def value(case):
    model, x, outputs = build(case)
    interpreter = Interpreter(
        model_content=model,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    interpreter.allocate_tensors()
    if 0 not in case["shape"]:
        interpreter.set_tensor(x, numbered(case["shape"]))
    interpreter.invoke()
    shapes = [details["shape"] for details in interpreter.get_output_details()]
    return describe(
        [
            np.empty(shape) if 0 in shape else interpreter.get_tensor(output)
            for output, shape in zip(outputs, shapes, strict=True)
        ]
    )


answers = one_by_one(value=value)
