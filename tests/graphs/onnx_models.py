"""Small ONNX models."""

import numpy as np

from tests.support import needs

INT64_MAX = 2**63 - 1


def node(kind, inputs, outputs, name=None, **attributes):
    """`inputs` and `outputs` are names separated by commas."""
    helper = needs.module("onnx").helper
    inputs = inputs.split(",") if inputs else []
    return helper.make_node(kind, inputs, outputs.split(","), name, **attributes)


def tensor(values, name="", dtype=None):
    dtype = dtype or getattr(values, "dtype", np.int64)
    return needs.module("onnx").numpy_helper.from_array(np.array(values, dtype), name)


def constant(name, values):
    return node("Constant", "", name, value=tensor(values))


def sliced(source, output, starts, ends, axes, steps=None):
    lists = {"s": starts, "e": ends, "a": axes, "t": steps or [1] * len(axes)}
    names = [v if isinstance(v, str) else f"{output}.{key}" for key, v in lists.items()]
    constants = [constant(n, v) for n, v in zip(names, lists.values(), strict=True) if n != v]
    return [*constants, node("Slice", ",".join([source, *names]), output)]


def graph(nodes, inputs=None, outputs=("y",), **initializers):
    """An input is a float tensor's shape, or a dtype and a shape."""
    helper = needs.module("onnx").helper
    declared = []
    for name, shape in (inputs or {}).items():
        dtype, shape = shape if shape and isinstance(shape[0], type) else (np.float32, shape)
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        declared.append(helper.make_tensor_value_info(name, element, shape))
    results = [helper.make_empty_tensor_value_info(name) for name in outputs]
    weights = [tensor(values, name) for name, values in initializers.items()]
    return helper.make_graph(nodes, "test", declared, results, weights)


def model(nodes, inputs=None, outputs=("y",), opset=18, ir_version=8, **initializers):
    helper = needs.module("onnx").helper
    return helper.make_model(
        graph(nodes, inputs, outputs, **initializers),
        opset_imports=[helper.make_opsetid("", opset)],
        ir_version=ir_version,
    )
