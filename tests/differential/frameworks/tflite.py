"""LiteRT's built-in kernels, on models written directly: the converter would rewrite the op."""

import importlib.metadata

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tests.differential.frameworks import declared_lengths, describe, one_by_one, through
from tests.support.arrays import numbered

VERSION = importlib.metadata.version("ai-edge-litert")
# This gives each operator's code, and its inputs in order.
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


def arguments(case, shape):
    """`shape` is the declared one of the op's input, or None after another op."""
    op, args = case["op"], dict(case["args"])
    if op == "StridedSlice" and args.get("strides") is None:
        args["strides"] = [1] * len(args["begin"])
    if op == "SplitV":
        args["num_splits"] = len(args["size_splits"])
    if op == "Unpack" and args["num"] is None:
        args["num"] = shape[args["axis"]]
    return args


def build(steps, shape, signature=None):
    """Tensor 0 is the input. In a `signature`, the dims that may change are -1."""
    floats = {"type": schema.TensorType.FLOAT32}
    buffers, codes, operators = [table("Buffer")], [], []
    tensors = [table("Tensor", shape=shape, shape_signature=signature, **floats)]

    def constant(values):
        array, kind = np.array(values, np.int64), schema.TensorType.INT64
        if np.array_equal(array, array.astype(np.int32)):
            array, kind = array.astype(np.int32), schema.TensorType.INT32
        tensors.append(table("Tensor", shape=list(array.shape), type=kind, buffer=len(buffers)))
        buffers.append(table("Buffer", data=array.reshape(-1).view(np.uint8)))
        return len(tensors) - 1

    def apply(step, x):
        op, args = step["op"], arguments(step, None if x else signature or shape)
        code_name, names = OPERATORS[op]
        inputs = [x if name == "x" else constant(args.pop(name)) for name in names]
        count = args.get("num_splits", args.get("num", 1))
        outputs = list(range(len(tensors), len(tensors) + count))
        tensors.extend(table("Tensor", shape=[], **floats) for _ in outputs)
        operator = table(
            "Operator",
            opcode_index=len(codes),
            inputs=inputs,
            outputs=outputs,
            builtin_options_type=getattr(schema.BuiltinOptions, f"{op}Options"),
            builtin_options=table(f"{op}Options", **args),
        )
        operators.append(operator)
        code = getattr(schema.BuiltinOperator, code_name)
        codes.append(table("OperatorCode", builtin_code=code, deprecated_builtin_code=code))
        return outputs

    outputs = through(steps, 0, apply)
    graph = table("SubGraph", tensors=tensors, inputs=[0], outputs=outputs, operators=operators)
    model = table("Model", version=3, operator_codes=codes, subgraphs=[graph], buffers=buffers)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def load(model):
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    return Interpreter(model_content=model, experimental_op_resolver_type=resolver)


def invoke(interpreter, shape):
    interpreter.allocate_tensors()
    if 0 not in shape:
        interpreter.set_tensor(0, numbered(shape))
    interpreter.invoke()
    return describe(
        [
            np.empty(y["shape"]) if 0 in y["shape"] else interpreter.get_tensor(y["index"])
            for y in interpreter.get_output_details()
        ]
    )


def chain_value(job):
    interpreter = load(build(job["steps"], job["shapes"][0], declared_lengths(job, unknown=-1)))
    results = []
    for shape in job["shapes"]:
        interpreter.resize_tensor_input(0, shape, strict=bool(job["declared"]))
        results.append(invoke(interpreter, shape))
    return results


answers = one_by_one(value=lambda case: invoke(load(build([case], case["shape"])), case["shape"]))
chain_answers = one_by_one(value=chain_value)
