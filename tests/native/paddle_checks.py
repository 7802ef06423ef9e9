"""Run by test_paddle.py, in the Python that has Paddle."""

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


def traced(op, source):
    if source["declared"] is None:
        raise ps.SliceError("a static graph has a rank", "untranslatable")
    return as_graph(op, [dim if isinstance(dim, int) else -1 for dim in source["declared"]])


checks.check_eager("paddle", 300, paddle.to_tensor, paddle.Tensor.numpy)
check_gradients()
paddle.enable_static()
checks.check_dynamic("paddle graph", 60, traced)
with pytest.raises(ValueError, match="Assert"):
    as_graph(ps.tf.Slice([1], [4]), [-1])(numbered((4,)))
with pytest.raises(TypeError, match=r"op\.native\(x\)"):
    ps.index[0](paddle.static.data("x", [3]))
print("checked")
