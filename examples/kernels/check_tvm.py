"""Checks ONNX's ops as TVM imports and compiles them. Needs `pip install apache-tvm onnx`."""

import checks
import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx


def run(model, feed):
    machine = relax.VirtualMachine(tvm.compile(from_onnx(model), "llvm"), tvm.cpu())
    results = machine["main"](*map(tvm.runtime.tensor, feed.values()))
    return [y.numpy() for y in ([results] if isinstance(results, tvm.runtime.Tensor) else results)]


if __name__ == "__main__":
    checks.run_onnx(run, isolate=True, budget=120)
