"""Checks ONNX's ops in IREE. Needs `pip install iree-base-compiler iree-base-runtime onnx`."""

import checks
from iree import compiler, runtime
from iree.compiler.extras.onnx_importer import ModelInfo, NodeImporter
from iree.compiler.ir import Context

CPU = {"target_backends": ["llvm-cpu"], "extra_args": ["--iree-llvmcpu-target-cpu=host"]}


def run(model, feed):
    info = ModelInfo(model)
    module = info.create_module(context=Context()).operation
    NodeImporter.define_function(info.main_graph, module).import_all()
    binary = compiler.compile_str(str(module), input_type="onnx", **CPU)
    results = runtime.load_vm_flatbuffer(binary, driver="local-sync")[model.graph.name](
        *feed.values()
    )
    return [y.to_host() for y in (results if isinstance(results, tuple) else [results])]


if __name__ == "__main__":
    # IREE imports only newer opsets, and its results do not say whether they are signed.
    checks.run_onnx(run, opset=18, dtypes=["float32", "float16", "int32"], isolate=True, budget=120)
