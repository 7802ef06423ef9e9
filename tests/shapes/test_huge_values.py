"""Bounds, steps and lengths near the 64-bit limits, where Python's ranges are the model."""

import itertools
import re

import pytest
from hypothesis import strategies as st

import pyslice as ps
from tests.shapes import models
from tests.shapes.checks import check_equivalent, check_requires, check_shape, check_simplify
from tests.shapes.models import LONGEST, REFUSED, run
from tests.support.effort import for_all
from tests.support.steps import chain, index

CENTRES = [0, 2**31, 2**61, 2**62, 3 * 2**61, LONGEST]

lengths = st.builds(
    lambda centre, offset: min(max(centre + offset, 0), LONGEST),
    st.sampled_from(CENTRES),
    st.integers(-4, 4),
)
bounds = st.one_of(st.integers(-4, 4), lengths, lengths.map(lambda length: -1 - length))
steps = st.one_of(st.sampled_from([1, 1, -1, 2, -3]), bounds.filter(bool))
counts = st.integers(1, 4)
dims = st.builds(
    lambda low, name: ps.Dim(min(low, LONGEST - 5), min(low, LONGEST - 5) + 5, name=name),
    lengths,
    st.just("n"),
)


def slices(axes):
    ends = st.none() | bounds
    return st.one_of(
        st.builds(models.ranged, ends, ends, steps, axes),
        st.builds(models.ranged, ends, st.none(), steps, axes),
        st.builds(models.onnx_slice, bounds, bounds, steps, axes),
        st.builds(models.narrow, bounds, lengths, axes),
    )


def splits(axes):
    kinds = [models.equal_split, models.balanced_split, models.ceiling_split, models.chunk]
    return st.one_of(
        *[st.builds(kind, counts, axes) for kind in kinds],
        st.builds(models.sized_split, lengths.filter(lambda size: size > 2**60), axes),
        st.builds(models.split_at, st.lists(bounds, max_size=2), axes),
    )


def chains(axes, extra=()):
    some = st.lists(st.one_of(slices(axes), *extra), max_size=2)
    middle = st.one_of(slices(axes), splits(axes))
    return st.builds(lambda before, step, after: [*before, step, *after[:1]], some, middle, some)


one_axis = chains(
    st.just(0),
    [
        st.builds(models.dynamic_slice, bounds, lengths),
        st.builds(models.extent, bounds, bounds, steps),
        st.builds(index, bounds),
    ],
)
two_axes = chains(st.integers(0, 1))


@for_all(one_axis, dims)
def test_a_short_range_of_lengths(drawn, dim):
    check_shape(drawn, (dim,))
    check_requires(drawn, (dim,))
    check_simplify(drawn, (dim,))


@for_all(two_axes, slices(st.integers(0, 1)), dims, lengths)
def test_two_axes(drawn, added, dim, low):
    shape = (dim, ps.Dim(max(low - 2, 0), low))
    check_shape(drawn, shape)
    check_equivalent(drawn, [*drawn, added], shape)


PROBES = sorted(
    {
        length
        for a, b in itertools.product(CENTRES, repeat=2)
        for centre in (a + b, a - b)
        for length in range(centre - 2, centre + 7, 2 if a and b else 1)
        if 0 <= length <= LONGEST
    }
)[::3]


@for_all(one_axis, slices(st.just(0)))
def test_verdicts_on_every_length(a, added):
    b = [added, *a]
    verdict = ps.equivalent(chain(a), chain(b), ("n",))
    first = LONGEST + 1 if verdict else verdict.counterexample[0]
    assert verdict or run(a, (first,)) != run(b, (first,))
    for n in [first - 1, *PROBES]:
        assert not 0 <= n < first or run(a, (n,)) == run(b, (n,))


@for_all(st.lists(slices(st.just(0)), min_size=1, max_size=3))
def test_expressions_and_fusion_on_every_length(drawn):
    results = {n: result for n in PROBES if (result := run(drawn, (n,))) != REFUSED}
    if not results:
        return
    op = chain(drawn)
    text = compile(str(op.shape(("n",))[0]), "dim", "eval")
    kept = {step.op: step for step in drawn}
    simple = [kept.get(part) or models.from_indexes(part)[0] for part in op.simplify(("n",)).ops]
    for n, result in results.items():
        assert (eval(text, {"n": n}),) == result[0]
        assert run(simple, (n,)) == result


@pytest.mark.parametrize("longest", [LONGEST, 2**31 - 1])
@pytest.mark.parametrize(
    ("start", "short_by", "step"),
    [(3, 0, -1), (-1, 0, -1), (-3, 0, -2), (3, 1, -1), (7, 100, -3), (3, 1, 1), ("k", 0, -1)],
)
def test_the_usual_length_comes_first(start, short_by, step, longest):
    end = (longest - short_by) * (1 if step > 0 else -1)
    op = ps.onnx.Slice([start], [end], [0], [step])
    (length,) = op.shape((ps.Dim(0, longest, name="n"),))
    usual, condition, _ = re.split(" if | else ", str(length), maxsplit=2)
    assert not re.search(r"\d{3}", usual) and condition.startswith("n < 2**")
    for n, k in itertools.product([*range(12), *range(longest - 110, longest + 1)], (0, 5)):
        step_at_k = models.onnx_slice(k if start == "k" else start, end, step, 0)
        assert (eval(str(length), {"n": n, "k": k}),) == run([step_at_k], (n,))[0]
        assert (length.at(n=n, k=k),) == run([step_at_k], (n,))[0]


def test_an_end_one_short_of_the_limit():
    op = ps.onnx.Slice([3], [-LONGEST], [0], [-1])
    assert str(op.shape(("N",))[0]) == "min(N, 4) if N < 2**63 - 1 else 3"
    total = ps.Dim(0, None, name="a") + ps.Dim(0, None, name="b")
    assert str(op.shape((total,))[0]).startswith("min(a + b, 4) if a + b < 2**63 - 1 else")


@pytest.mark.parametrize("bound", [2**62 + 5, LONGEST - 1, LONGEST, -LONGEST, -LONGEST - 1])
def test_an_explanation_s_expression_on_the_longest_axes(bound):
    for start, end, step in ((3, bound, 1), (bound, 5, 1), (3, bound, -1), (bound, 3, -1)):
        expression = ps.onnx.Slice([start], [end], [0], [step]).explain(("n",)).expression
        for n in (1, 9, 2**62 + 9, LONGEST - 1, LONGEST):
            taken = eval(expression.replace("x.shape[0]", "n"), {"x": range(n), "n": n})
            assert (len(taken),) == run([models.onnx_slice(start, end, step, 0)], (n,))[0]
