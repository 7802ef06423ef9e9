"""test_paddle.py runs these checks in the Python that has Paddle."""

import tempfile

import numpy as np
import paddle
import pytest

import pyslice as ps
from tests.native import checks
from tests.support.arrays import as_list, numbered


def check_gradients():
    for op, source in checks.drawn("paddle gradient", 100):
        shape = source["shapes"][0]
        x = paddle.to_tensor(numbered(shape), stop_gradient=False)
        sum((piece * piece).sum() / 2 for piece in [*as_list(op.native(x)), 0 * x]).backward()
        assert np.array_equal(x.grad.numpy(), checks.expected_gradient(source, shape)), source


def as_graph(op, dims):
    with paddle.static.program_guard(program := paddle.static.Program()):
        result = op.native(paddle.static.data("x", dims))

    def run(x):
        pieces = paddle.static.Executor().run(program, {"x": x}, as_list(result))
        return pieces if isinstance(result, list) else pieces[0]

    return run


def check_saved_model(folder):
    executor = paddle.static.Executor()
    with paddle.static.program_guard(program := paddle.static.Program()):
        x = paddle.static.data("x", [-1, 2])
        y = ps.torch.Narrow(0, 1, 3).native(x)
        paddle.static.save_inference_model(f"{folder}/model", [x], [y], executor, program=program)
    assert list(y.shape)[1:] == [2]
    loaded, _, outputs = paddle.static.load_inference_model(f"{folder}/model", executor)
    (found,) = executor.run(loaded, {"x": numbered((5, 2))}, outputs)
    assert np.array_equal(found, numbered((5, 2))[1:4])
    for length in (0, 3):
        with pytest.raises(ValueError, match="ReshapeOp"):
            executor.run(loaded, {"x": numbered((length, 2))}, outputs)


def traced(op, source):
    if source["declared"] is None:
        raise ps.SliceError("a static graph has a rank", "untranslatable")
    return as_graph(op, [dim if isinstance(dim, int) else -1 for dim in source["declared"]])


checks.check_eager("paddle", 300, paddle.to_tensor, paddle.Tensor.numpy)
check_gradients()
paddle.enable_static()
checks.check_dynamic("paddle graph", 60, traced, errors=ValueError)
with pytest.raises(ValueError, match="Assert"):
    as_graph(ps.tf.Slice([1], [4]), [-1])(numbered((4,)))
with tempfile.TemporaryDirectory() as folder:
    check_saved_model(folder)
with pytest.raises(TypeError, match=r"op\.native\(x\)"):
    ps.index[0](paddle.static.data("x", [3]))
print("checked")
