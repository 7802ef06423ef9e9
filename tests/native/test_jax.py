"""`op.native` on JAX's arrays."""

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
def jax():
    return needs.module("jax")


def test_eager(jax):
    checks.check_eager("jax", 15, jax.numpy.asarray)


def test_jit_grad_and_vmap(jax):
    def aspects(op, x):
        def loss(x):
            return sum((piece**2).sum() / 2 for piece in as_list(op.native(x))) + 0 * x.sum()

        batched = jax.vmap(op.native)(jax.numpy.stack([0 * x, x]))
        return op.native(x), jax.grad(loss)(x), jax.tree.map(lambda y: y[1], batched)

    drawn = checks.drawn("jax transforms", 60)
    together = jax.jit(lambda xs: [aspects(op, x) for (op, _), x in zip(drawn, xs, strict=True)])
    results = together([numbered(source["shapes"][0]) for _, source in drawn])
    for (_, source), (value, gradient, batched) in zip(drawn, results, strict=True):
        shape = source["shapes"][0]
        checks.check_result(value, source, shape)
        checks.check_result(batched, source, shape)
        assert_same(np.asarray(gradient), checks.expected_gradient(source, shape), source)


def test_symbolic_shapes(jax):
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 4"), np.float32)
    exported = jax.export.export(jax.jit(ix[1:, ::-2].native))(spec)
    for x in (numbered((1, 4)), numbered((5, 4))):
        assert_same(np.asarray(exported.call(x)), x[1:, ::-2])


def test_updates_agree_with_at_and_its_gradient(jax):
    x, index = numbered((4, 5, 3)), np.s_[-2::-1, None, 1::2, 0]
    for shape in [(3, 1, 2), (2,), (3, 1, 1), ()]:
        value = -numbered(shape)
        updated, pull_back = jax.vjp(lambda x, v: x.at[index].set(v), jax.numpy.asarray(x), value)
        assert_same(ix[index].update(x, value), np.asarray(updated))
        assert_same(list(ix[index].update_grad(x, shape)), [*map(np.asarray, pull_back(x))])


def test_refusals(jax):
    with refused("out_of_bounds"):
        jax.jit(ix[3].native)(np.ones(3))
    with pytest.raises(TypeError, match=r"op\.native\(x\)"):
        jax.jit(lambda x: ix[0](x))(np.ones(3))
