"""The core and the terms are held against each other, and each axis gets one engine's answer."""

import itertools
import random
from functools import partial

import numpy as np
import pytest

import pyslice as ps
from pyslice._answers import CannotTell, NoAnswer, Refusal, ask
from pyslice._shapes.by_terms import conditions_of, results_of
from pyslice._shapes.questions import does_the_same
from pyslice._shapes.scope import read_scope
from pyslice._terms.algebra import LONGEST, at_least, named
from pyslice._terms.solver import Budget
from tests.shapes import models
from tests.support import reference
from tests.support.reference import REFERENCE
from tests.support.steps import chain

K, N = ps.Dim(0, None, name="k"), ps.Dim(0, None, name="n")
LENGTHS = (*range(14), 1000, 2**40 + 1)
FIRST_AXIS_DIMS = [
    "n",
    ps.Dim(1, 12, optimals=[4, 8], name="n"),
    ps.Dim(2, 9, optimals=[3]),
    ps.Dim(0, None),
    None,
    *ps.index[1::2].shape((ps.Dim(0, 30, optimals=[9], name="n"),)),
]


def as_list(shapes):
    return shapes if isinstance(shapes, list) else [shapes]


def drawn(seed, count):
    rng = random.Random(seed)
    return [chain(models.draw_steps(rng, split=rng.random() < 0.3)) for _ in range(count)]


def test_the_engines_agree_on_shapes_and_conditions(tier):
    compared = 0
    for op in drawn(0, tier.count(400)):
        scope = read_scope((N,), op)
        by_core, by_terms = ask(op.shape, (N,)), ask(results_of, op, scope)
        if isinstance(by_core, NoAnswer) or isinstance(by_terms, NoAnswer):
            # Where no length is valid, terms that are not shown to be false are no mistake.
            assert isinstance(by_core, NoAnswer) or isinstance(by_terms, CannotTell), op
            continue
        for sample in scope.samples(LENGTHS, len(LENGTHS)):
            is_valid = all_hold(op.requires((N,)), sample.values)
            assert sample.decides(conditions_of(op, scope)) == is_valid, (op, sample)
            for dims, lengths in zip(as_list(by_core), by_terms.shapes, strict=True):
                if is_valid and dims is not None and lengths is not None:
                    expected = [n if isinstance(n, int) else n.at(**sample.values) for n in dims]
                    assert list(map(sample.value_of, lengths)) == expected, (op, sample)
                    compared += 1
    assert compared


def test_the_engines_agree_on_verdicts(tier):
    ops = drawn(1, tier.count(200))
    pairs = [*itertools.pairwise(ops), *[(op, ask(op.simplify, (N,))) for op in ops]]
    verdicts = set()
    for a, b in pairs:
        if not isinstance(b, NoAnswer):
            verdict = bool(ps.equivalent(a, b, (N,), refusals=False))
            assert does_the_same(a, b, read_scope((N,), a, b), Budget()) == verdict, (a, b)
            verdicts.add(verdict)
    assert verdicts == {True, False}


def described(dim):
    return (dim, repr(dim), dim.min, dim.max, dim.optimals) if isinstance(dim, ps.Dim) else dim


@pytest.mark.parametrize(
    ("neighbour", "other"),
    [("k:", "m"), ("k", "m"), ("1:", ps.Dim(0, None, name="m") * 2)],
    ids=str,
)
def test_an_axis_has_one_answer_whatever_another_holds(tier, neighbour, other):
    rng = random.Random(2)
    ends = [ps.index[2], ps.tf.Split(3), ps.onnx.Split(num_outputs=3), ps.torch.Narrow(0, 1, 2)]
    for _ in range(tier.count(200)):
        op = chain([models.draw_range(rng) for _ in range(rng.randint(1, 2))])
        op = op.then(rng.choice(ends)) if rng.random() < 0.5 else op
        dim = rng.choice(FIRST_AXIS_DIMS)
        both = ps.numpy.Index(f":, {neighbour}").then(op)
        alone = ask(op.shape, (dim,))
        if isinstance(alone, Refusal):
            assert isinstance(ask(both.shape, (dim, other)), Refusal), op
            continue
        for own, shared in zip(as_list(alone), as_list(both.shape((dim, other))), strict=True):
            assert [*map(described, shared[: len(own)])] == [*map(described, own)], (op, dim)
        others = ps.numpy.Index(f":, {neighbour}").requires((1, other))
        shared = [text for text in both.requires((dim, other)) if text not in others]
        for sample in read_scope((dim,)).samples(range(14), 14):
            values = {**sample.values, "shape": sample.lengths}
            assert all_hold(shared, values) == all_hold(op.requires((dim,)), values), (op, dim)


def all_hold(conditions, values):
    return all(eval(text, dict(values)) for text in conditions)


def test_conditions_read_the_same_beside_an_expression():
    op = ps.tf.Split(3).then(ps.index[0])
    both = ps.numpy.Index(":, k").then(op)
    assert both.requires(("n", "m")) == ("k < m", *op.requires(("n",)))


@pytest.mark.parametrize(
    ("op", "first"),
    [
        (ps.index["k:k + 1"].then(ps.torch.Unbind(1)).then(ps.index[1]), 5),
        (ps.index["k:k + 2"].then(ps.numpy.Squeeze()).then(ps.index[..., 2]), K + 5),
        (ps.nd4j.StridedSlice([0, 0, 2, 0, 0], [0, 0], ["k + 6", 0], [1, 1]), 5),
    ],
)
def test_an_expression_can_bring_a_condition_on_another_axis(op, first):
    conditions = op.requires((first, "n"))
    for k, n in itertools.product(range(4), range(5)):
        x = np.zeros((first if isinstance(first, int) else first.at(k=k), n))
        runs = not isinstance(ask(op.bind(k=k), x), NoAnswer)
        assert all_hold(conditions, {"k": k, "n": n}) == runs, (k, n, conditions)


def test_a_length_is_undefined_where_its_input_is():
    (piece,) = ps.tf.Split(4).shape((2 * N,))[1]
    for dim, lengths in [(N - 2, {2: 0, 5: 2, 0: None}), (piece, {2: 1, 6: 2, 1: None})]:
        (length,) = ps.index[::2].shape((dim,))
        for n, expected in lengths.items():
            found = ask(length.at, n=n)
            assert isinstance(found, Refusal) if expected is None else found == expected


def test_an_unknown_bound_keeps_its_range_beside_an_expression():
    assert ps.index["?:3, k:"].shape((ps.Dim(1, 8), "m"))[0] == ps.Dim(0, 3)


def test_a_bound_with_one_value_keeps_the_name():
    (length,) = ps.index["k:; k=3:3"].shape((ps.Dim(0, 9, name="n"),))
    assert [length.at(n=n, k=3) for n in range(10)] == [len(range(n)[3:]) for n in range(10)]


def test_an_axis_that_an_expression_cuts_keeps_its_conditions():
    op = ps.paddle.Split(["-min(a, 2) - 1", 1])
    (length,), _ = op.shape(("n",))
    with pytest.raises(ps.SliceError):
        op.bind(a=0).shape((1,))
    with pytest.raises(ps.SliceError, match="n = 1 is refused"):
        length.at(n=1)


@pytest.mark.parametrize("stride", [1, -2])
def test_libnd4js_check_of_far_bounds_is_made_on_expressions(stride):
    args = {"iargs": [0] * 5, "strides": [stride]}
    conditions = ps.nd4j.StridedSlice(begin=["a - 6"], end=["b - 6"], **args).requires(("n",))
    for a, b, n in itertools.product(range(13), range(13), range(5)):
        known = {"begin": [a - 6], "end": [b - 6], **args}
        result = reference.run([partial(REFERENCE["nd4j"]["StridedSlice"], **known)], np.arange(n))
        holds = all(eval(text, {"a": a, "b": b, "n": n}) for text in conditions)
        assert holds == (result is not None), (a, b, n, conditions)


def test_samples_stay_within_the_ranges_and_the_facts():
    scope = read_scope((ps.Dim(2, 9, name="a") - ps.Dim(0, 5, name="b"),))
    corners = [(each.values, each.lengths) for each in scope.samples((0, LONGEST), 9)]
    assert corners == [({"a": a, "b": b}, (a - b,)) for a in (2, 9) for b in (0, 5) if a >= b]
    assert next(scope.samples([3], 1)).decides(at_least(named("c"), 1)) is None
