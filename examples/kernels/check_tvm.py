"""Checks ONNX's ops as TVM imports and compiles them. Needs `pip install apache-tvm onnx`."""

import checks
import numpy as np
import tvm
from onnx import helper, numpy_helper
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

import pyslice as ps


def run_node(node, inputs, constants):
    def declare(name, x):
        return helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape
        )

    graph = helper.make_graph(
        [node],
        "graph",
        [declare(name, x) for name, x in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in node.output],
        [numpy_helper.from_array(x, name) for name, x in constants.items()],
    )
    module = from_onnx(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]))
    machine = relax.VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())
    results = machine["main"](*map(tvm.runtime.tensor, inputs.values()))
    return [y.numpy() for y in ([results] if len(node.output) == 1 else results)]


def slicing(constant_bounds):
    def kernel(x, **args):
        bounds = {name: np.array(v, np.int64) for name, v in args.items() if v is not None}
        node = helper.make_node("Slice", ["x", *(n if n in bounds else "" for n in args)], ["y"])
        if constant_bounds:
            return run_node(node, {"x": x}, bounds)[0]
        return run_node(node, {"x": x, **bounds}, {})[0]

    return kernel


def split(x, split, axis, num_outputs, opset):
    sizes = {} if split is None else {"split": np.array(split, np.int64)}
    outputs = [f"y{number}" for number in range(num_outputs or len(split))]
    node = helper.make_node("Split", ["x", *sizes], outputs, axis=axis, num_outputs=num_outputs)
    return run_node(node, {"x": x}, sizes)


CHECKS = {
    "slice": (slicing(constant_bounds=True), ps.onnx.Slice, {}),
    "dynamic_slice": (slicing(constant_bounds=False), ps.onnx.Slice, {}),
    "split": (split, ps.onnx.Split, {"where": lambda case: case.args["opset"] >= 18}),
}

if __name__ == "__main__":
    checks.run(CHECKS, cases=200, min_rank=1)
