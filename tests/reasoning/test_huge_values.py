"""Bounds, steps and lengths near the 64-bit limits, where Python's ranges are the model."""

import itertools

from hypothesis import strategies as st

import pyslice as ps
from tests.reasoning import models
from tests.reasoning.checks import check_equivalent, check_requires, check_shape, check_simplify
from tests.reasoning.models import LONGEST, REFUSED, run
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
