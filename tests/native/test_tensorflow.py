"""`op.native` on TensorFlow's tensors."""

import numpy as np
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


def function_of(tf, op, dims, **options):
    return tf.function(op.native, [tf.TensorSpec(dims)], **options).get_concrete_function()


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


@pytest.mark.parametrize(("count", "jit_compile"), [(100, False), (15, True)])
def test_functions_with_unknown_dims(tf, count, jit_compile):
    def traced(op, source):
        declared = source["declared"]
        dims = declared and [dim if isinstance(dim, int) else None for dim in declared]
        return function_of(tf, op, dims, jit_compile=jit_compile)

    checks.check_dynamic("tf function", count, traced, errors=tf.errors.InvalidArgumentError)


def test_a_graph_refuses_what_the_op_refuses(tf):
    function = function_of(tf, ps.torch.Narrow(0, 1, 4), [None])
    assert function(numbered((5,))).numpy().tolist() == [2, 3, 4, 5]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"shape\[0\] >= 5"):
        function(numbered((4,)))


@pytest.mark.parametrize("jit_compile", [False, True])
@pytest.mark.parametrize("dims", [[2, None], None])
def test_no_graph_gives_a_short_result(tf, dims, jit_compile):
    function = function_of(tf, ps.torch.Narrow(-1, 1, 3), dims, jit_compile=jit_compile)
    assert function.structured_outputs.shape == tf.TensorShape(dims)
    assert_same(function(numbered((2, 4))).numpy(), numbered((2, 4))[:, 1:])
    for call in (function, tf.function(function, [tf.TensorSpec(dims)])):
        with pytest.raises(tf.errors.InvalidArgumentError, match="pyslice"):
            call(numbered((2, 3)))


def test_the_gradient_passes_through_the_check(tf):
    @tf.function(input_signature=[tf.TensorSpec([None])], jit_compile=True, autograph=False)
    def gradient(x):
        return tf.gradients(ps.torch.Narrow(0, 1, 3).native(x), x)[0]

    assert gradient(tf.ones(5)).numpy().tolist() == [0, 1, 1, 1, 0]
    with pytest.raises(tf.errors.InvalidArgumentError, match="pyslice"):
        gradient(tf.ones(3))


@pytest.mark.parametrize(
    ("op", "index"),
    [
        (ix[1:, None, ..., -1, ::-1], np.s_[1:, None, ..., -1, ::-1]),
        (ix[:, 1:1], np.s_[:, 1:1]),
        (ps.tf.Slice([0] * 8 + [1], [1] + [-1] * 8), np.s_[:1, ..., 1:]),
        (ps.numpy.Flip(1), np.s_[:, ::-1]),
    ],
)
def test_a_rank_that_the_kernels_lack(tf, op, index):
    x = numbered((2,) * 8 + (3,))
    variable, expected = tf.Variable(x), np.zeros_like(x)
    expected[index] = 1
    with tf.GradientTape() as tape:
        y = op.native(variable)
    assert_same(y.numpy(), x[index])
    assert_same(tf.convert_to_tensor(tape.gradient(y, variable)).numpy(), expected)
    assert_same(function_of(tf, op, [None] * 9)(x).numpy(), x[index])


def test_refusals(tf):
    with refused("invalid_split"):
        ps.tf.Split(2).native(tf.ones(3))
    with pytest.raises(TypeError, match=r"op\.native\(x\)"):
        tf.function(lambda x: ix[0](x), autograph=False)(tf.ones(3))
