"""Named dims compute as integers do, and inside a trace they never guess."""

import contextlib
import math
import operator
import pickle
import random

import numpy as np
import pytest

import pyslice as ps
from pyslice._shapes.dims import TRACE, dim_of_term
from pyslice._terms.algebra import signed
from pyslice._terms.rewriting import Substitution

N, K = ps.Dim(0, None, name="n"), dim_of_term(signed("k"), {})
FORMS = [
    *[f"({{}} {symbol} {{}})" for symbol in ("+", "-", "*", "//", "%")],
    *["np.minimum({}, {})", "np.maximum({}, {})", "divmod({}, {})[0]", "divmod({}, {})[1]"],
    *["abs({})", "np.abs({})", "(+{})", "(-{})", "({} ** 2)"],
]


class At:
    """A trace that knows the values of some names."""

    def __init__(self, **values):
        self.put_in, self.raises = Substitution(values).condition, False

    def decide(self, condition):
        verdict = self.put_in(condition)
        return verdict if isinstance(verdict, bool) else None

    def require(self, condition):
        self.raises = self.raises or self.put_in(condition) is False


@contextlib.contextmanager
def traced(**values):
    token = TRACE.set(At(**values))
    try:
        yield TRACE.get()
    finally:
        TRACE.reset(token)


def draw(rng, depth):
    if depth == 0:
        return rng.choice(["n", "k", "n", "k", "2", "(-3)", "np.int64(5)", "np.int32(-2)"])
    return rng.choice(FORMS).format(draw(rng, rng.randrange(depth)), draw(rng, depth - 1))


def value_of(text, **names):
    """Return None where it divides by 0."""
    with contextlib.suppress(ZeroDivisionError, FloatingPointError), np.errstate(divide="raise"):
        return eval(text, {"np": np, **names})


def test_arithmetic_and_comparisons_are_those_of_integers(tier):
    rng = random.Random(0)
    for _ in range(tier.count(600)):
        text, values = draw(rng, 3), {"n": rng.randrange(4), "k": rng.randint(-3, 3)}
        expected = value_of(text, **values)
        with traced(**values) as trace:
            dim = value_of(text, n=N, k=K)
            assert (trace.raises or dim is None) == (expected is None), (text, values)
            if expected is None:
                continue
            assert bool(dim) == bool(expected)
            for name in ("lt", "le", "gt", "ge", "eq", "ne"):
                compare, other = getattr(operator, name), rng.choice([0, np.int64(1), True])
                assert compare(dim, other) == compare(expected, other), (text, values)
                assert compare(other, dim) == compare(other, expected), (text, values)
                assert compare(K, dim) == compare(values["k"], expected), (text, values)
        if isinstance(dim, ps.Dim):
            assert pickle.loads(pickle.dumps(dim)).at(**values) == expected, (text, values)
            assert dim.min <= expected <= (math.inf if dim.max is None else dim.max)
            assert eval(str(dim), dict(values)) == expected, (text, values)


@pytest.mark.parametrize("text", ["n < k", "min(n, k)", "n == 2", "np.int64(2) != n", "not k"])
def test_an_open_comparison_is_refused(text):
    with traced(), pytest.raises(ps.SliceError, match=r"cannot be decided.*`given`") as refusal:
        value_of(text, n=N, k=K)
    assert refusal.value.code == "unknown_value"


@pytest.mark.parametrize(
    "text",
    ["hash(d)", "int(d)", "float(d)", "range(d)", "[0] * d", "d / 2", "2 / d", "d == 2.0"],
)
def test_a_dim_is_never_taken_for_one_number(text):
    with traced(n=1), pytest.raises(ps.SliceError, match=r"n \+ 1 stands for many integers"):
        value_of(text, d=N + 1)


def test_outside_a_trace_a_dim_is_an_ordinary_object():
    assert N and N != 0 and N != K and len({N, N + 0, K}) == 2
    for text in ("n < 1", "n >= n", "int(n)", "range(n)", "n / 2", "np.minimum(n, 0.5)"):
        with pytest.raises(TypeError):
            value_of(text, n=N)
    assert [each.at(n=3) for each in np.array([2, 5]) * N] == [6, 15]
    assert [each.at(n=3) for each in np.minimum([2, 5], N)] == [2, 3]


def test_an_argument_that_must_be_a_number_still_refuses_a_dim():
    with pytest.raises(TypeError, match=r"strides\[0\] must be an integer, not Dim"):
        ps.tf.StridedSlice([0], [1], [N])
    with pytest.raises(TypeError, match=r"end_mask must be an integer or .*, not Dim"):
        ps.tf.StridedSlice([0], [1], [1], end_mask=N)
    with pytest.raises(TypeError, match="bind: k must be an integer, not Dim"):
        ps.index[:K].bind(k=N)


def test_an_op_is_made_of_dims_inside_a_trace():
    with traced():
        op = ps.index[K : N - 1].then(ps.tf.StridedSlice([K], [N], [1]))
    assert op.bind(k=-3, n=5)(np.arange(5)).tolist() == np.arange(5)[-3:4][-3:5].tolist()
