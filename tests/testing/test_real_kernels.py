"""The kit on real kernels, with no hint of what to look for."""

import numpy as np
import pytest

import pyslice as ps
from tests.support import needs
from tests.support.runtimes import session
from tests.testing.reports import failure_of

pytestmark = pytest.mark.external


def slice_model(dtype, names):
    """Return a model of one Slice node, whose bounds are inputs."""
    onnx = needs.module("onnx")
    helper, declare = onnx.helper, onnx.helper.make_tensor_value_info
    element = helper.np_dtype_to_tensor_dtype(dtype)
    inputs = [declare(name, onnx.TensorProto.INT64, [None]) for name in names if name]
    node = helper.make_node("Slice", ["x", *names], ["y"])
    graph = helper.make_graph(
        [node], "slice", [declare("x", element, None), *inputs], [declare("y", element, None)]
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)


def kernel_on(load):
    sessions = {}

    def kernel(x, **args):
        key = (x.dtype, tuple("" if value is None else name for name, value in args.items()))
        if key not in sessions:
            sessions[key] = load(slice_model(*key))
        feeds = {name: np.array(args[name], np.int64) for name in key[1] if name}
        return sessions[key].run(None, {"x": x, **feeds})[0]

    return kernel


@pytest.fixture
def runtime_kernel():
    needs.module("onnxruntime")
    return kernel_on(session)


def test_the_reference_evaluator_departs_from_the_spec():
    kernel = kernel_on(needs.module("onnx.reference").ReferenceEvaluator)
    report = failure_of(kernel, ps.onnx.Slice)
    print(report)
    assert report.causes[0].startswith("behaves as numpy does")
    ps.testing.check(kernel, ps.onnx.Slice, known_failures="start < -D (backward)")


def test_onnxruntime_departs_from_the_spec(runtime_kernel):
    report = failure_of(runtime_kernel, ps.onnx.Slice)
    print(report)
    assert report.causes[0].startswith("behaves as onnxruntime does")
    report = failure_of(runtime_kernel, ps.onnx.Slice, min_rank=1)
    print(report)
    assert report.smallest.case.op == ps.onnx.Slice([0], [2**31 - 1], [0], [-1])


def test_onnxruntime_passes_as_itself(runtime_kernel):
    assert ps.testing.check(runtime_kernel, ps.onnxruntime.Slice, refusals=True).missed == ()


def test_torch_passes_with_its_gradients():
    torch = needs.module("torch")

    def kernel(x, **args):
        return torch.narrow(torch.from_numpy(x), **args)

    def grad(dy, shape, **args):
        x = torch.zeros(shape, dtype=torch.from_numpy(dy).dtype, requires_grad=True)
        return torch.autograd.grad(torch.narrow(x, **args), x, torch.from_numpy(dy))[0]

    ps.testing.check(kernel, ps.torch.Narrow, grad=grad, refusals=True)
