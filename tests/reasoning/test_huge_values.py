"""Bounds, steps and lengths near the 64-bit limits, where Python's ranges are the model."""

import itertools

from hypothesis import given
from hypothesis import strategies as st

import pyslice as ps
from tests.reasoning import models
from tests.reasoning.checks import check_equivalent, check_requires, check_shape, check_simplify
from tests.reasoning.models import LONGEST, REFUSED, run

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
        st.builds(models.index, bounds),
    ],
)
two_axes = chains(st.integers(0, 1))


@given(one_axis, dims)
def test_a_window_of_lengths(chain, dim):
    check_shape(chain, (dim,))
    check_requires(chain, (dim,))
    check_simplify(chain, (dim,))


@given(two_axes, slices(st.integers(0, 1)), dims, lengths)
def test_two_axes(chain, added, dim, low):
    shape = (dim, ps.Dim(max(low - 2, 0), low))
    check_shape(chain, shape)
    check_equivalent(chain, [*chain, added], shape)


PROBES = sorted(
    {
        length
        for a, b in itertools.product(CENTRES, repeat=2)
        for centre in (a + b, a - b)
        for length in range(centre - 2, centre + 7, 2 if a and b else 1)
        if 0 <= length <= LONGEST
    }
)[::3]


@given(one_axis, slices(st.just(0)))
def test_verdicts_on_every_length(a, added):
    b = [added, *a]
    verdict = ps.equivalent(models.chain(a), models.chain(b), ("n",))
    first = LONGEST + 1 if verdict else verdict.counterexample[0]
    assert verdict or run(a, (first,)) != run(b, (first,))
    for n in [first - 1, *PROBES]:
        assert not 0 <= n < first or run(a, (n,)) == run(b, (n,))


@given(st.lists(slices(st.just(0)), min_size=1, max_size=3))
def test_expressions_and_fusion_on_every_length(chain):
    results = {n: result for n in PROBES if (result := run(chain, (n,))) != REFUSED}
    if not results:
        return
    op = models.chain(chain)
    text = compile(str(op.shape(("n",))[0]), "dim", "eval")
    kept = {step.op: step for step in chain}
    simple = [kept.get(part) or models.from_indexes(part)[0] for part in op.simplify(("n",)).ops]
    for n, result in results.items():
        assert (eval(text, {"n": n}),) == result[0]
        assert run(simple, (n,)) == result
