"""The audit's symbolic integers, against plain arithmetic at every small value of the names."""

import itertools
import operator

from hypothesis import assume, given
from hypothesis import strategies as st

from pyslice._shapes import polynomials as lengths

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


@given(trees)
def test_text_and_bound_hold_on_every_length(tree):
    symbols = {name: lengths.named(name) for name in "ab"}
    try:
        symbolic = value_of(tree, SYMBOLIC, symbols)
        reread = lengths.substitute(str(symbolic), symbols)
    except lengths.TooComplexError:
        assume(False)
    bound = lengths.lower_bound(symbolic)
    for a, b in itertools.product(range(1, 7), repeat=2):
        expected = value_of(tree, PLAIN, {"a": a, "b": b})
        assert eval(str(symbolic), {"a": a, "b": b}) == expected
        assert eval(str(reread), {"a": a, "b": b}) == expected
        assert bound is None or bound <= expected


def test_products_divide_exactly():
    n = lengths.named("n")
    assert lengths.floor_divide(2 * n * n + n - 1, n + 1) == 2 * n - 1
    assert lengths.maximum(n, lengths.minimum(n, 512)) == n
