"""`op.native` on TensorFlow's tensors."""

import pytest

import pyslice as ps
from tests.native import checks
from tests.support import needs
from tests.support.arrays import as_list, numbered
from tests.support.compare import assert_same, refused

pytestmark = pytest.mark.external
ix = ps.index


@pytest.fixture
def tf():
    return needs.module("tensorflow")


def function_of(tf, op, dims):
    return tf.function(op.native, [tf.TensorSpec(dims)]).get_concrete_function()


def test_eager(tf):
    checks.check_eager("tf", 300, tf.constant)


def test_gradient_tape(tf):
    for op, source in checks.drawn("tf tape", 100):
        shape = source["shapes"][0]
        x = tf.Variable(numbered(shape))
        with tf.GradientTape() as tape:
            pieces = [*as_list(op.native(x)), 0 * x]
            loss = sum(tf.reduce_sum(piece**2) / 2 for piece in pieces)
        found = tape.gradient(loss, x).numpy()
        assert_same(found[...], checks.expected_gradient(source, shape), source)


def test_functions_with_unknown_dims(tf):
    def traced(op, source):
        declared = source["declared"]
        dims = declared and [dim if isinstance(dim, int) else None for dim in declared]
        return function_of(tf, op, dims)

    checks.check_dynamic("tf function", 100, traced)


def test_a_graph_refuses_what_the_op_refuses(tf):
    function = function_of(tf, ps.torch.Narrow(0, 1, 4), [None])
    assert function(numbered((5,))).numpy().tolist() == [2, 3, 4, 5]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"shape\[0\] >= 5"):
        function(numbered((4,)))


def test_refusals(tf):
    with refused("invalid_split"):
        ps.tf.Split(2).native(tf.ones(3))
    with pytest.raises(TypeError, match=r"op\.native\(x\)"):
        tf.function(lambda x: ix[0](x), autograph=False)(tf.ones(3))
