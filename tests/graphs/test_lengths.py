"""The audit on lengths and ranks that are not known, against plain arithmetic and NumPy."""

import itertools
import operator

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import pyslice as ps
from pyslice._graphs.audit import audit
from pyslice._shapes import expression, several_names
from pyslice._shapes import polynomials as lengths
from tests.graphs.onnx_models import constant, model, node
from tests.support import needs

SYMBOLIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": lengths.floor_divide,
    "min": lengths.minimum,
    "max": lengths.maximum,
}
PLAIN = {**SYMBOLIC, "//": operator.floordiv, "min": min, "max": max}

trees = st.recursive(
    st.sampled_from(["a", "b"]) | st.integers(-3, 4),
    lambda inner: st.tuples(st.sampled_from(list(SYMBOLIC)), inner, inner),
    max_leaves=7,
)


def value_of(tree, functions, names):
    if isinstance(tree, tuple):
        return functions[tree[0]](*(value_of(part, functions, names) for part in tree[1:]))
    return names.get(tree, tree)


def expression_of(tree):
    if not isinstance(tree, tuple):
        return expression.leaf(tree)
    function, left, right = tree[0], expression_of(tree[1]), expression_of(tree[2])
    if function in ("min", "max"):
        return expression.extreme(function, [left, right])
    return expression.binary(left, function, right)


@given(trees)
def test_text_and_bound_hold_on_every_length(tree):
    symbols = {name: lengths.named(name) for name in "ab"}
    try:
        symbolic = value_of(tree, SYMBOLIC, symbols)
        swapped = lengths.substitute(expression_of(tree), {"a": symbols["b"], "b": symbols["a"]})
    except lengths.TooComplexError:
        assume(False)
    bound = lengths.lower_bound(symbolic)
    for a, b in itertools.product(range(1, 7), repeat=2):
        expected = value_of(tree, PLAIN, {"a": a, "b": b})
        assert eval(str(symbolic), {"a": a, "b": b}) == expected
        assert eval(expression_of(tree).text, {"a": a, "b": b}) == expected
        assert eval(str(swapped), {"a": b, "b": a}) == expected
        assert bound is None or bound <= expected


def test_products_divide_exactly():
    n = lengths.named("n")
    assert lengths.floor_divide(2 * n * n + n - 1, n + 1) == 2 * n - 1
    assert lengths.maximum(n, lengths.minimum(n, 512)) == n


@pytest.mark.parametrize("index", [np.s_[3:], np.s_[::-2], np.s_[-3:4], np.s_[2:-5:3], np.s_[:]])
def test_an_op_takes_a_polynomial_as_a_length(index):
    a, b = map(lengths.named, "ab")
    ((length,),) = several_names.result_shapes(ps.index[index], (a * b + a - 2,))
    for a, b in itertools.product(range(1, 7), repeat=2):
        assert eval(str(length), {"a": a, "b": b}) == len(range(a * b + a - 2)[index])


def test_a_nested_expression_keeps_its_brackets():
    rest = ps.index[7:].then(ps.onnx.Split(num_outputs=5)).shape(("n",))[-1]
    (half,), _ = ps.tf.Split(2).shape(rest)
    # ONNX cuts these 20, 32 and 36 elements into four pieces of 4, 7 and 8, and the rest.
    assert [eval(str(half), {"n": n}) for n in (27, 39, 43)] == [4 // 2] * 3


@pytest.mark.external
@pytest.mark.parametrize("axis", [-3, -2, -1, 0, 1])
def test_an_unknown_rank_keeps_a_slice_on_its_axis(axis):
    needs.module("onnx")
    bounds = [constant("s", [1]), constant("e", [3]), constant("a", [axis])]
    (entry,) = audit(model([*bounds, node("Slice", "x,s,e,a", "y")], {"x": None}))["nodes"]
    x = np.arange(4**4).reshape(4, 4, 4, 4)
    assert eval(entry["expression"], {"x": x}).tolist() == np.take(x, [1, 2], axis).tolist()
    assert entry["findings"] == []
