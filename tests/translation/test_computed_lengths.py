"""Constant ops on lengths such as `2 * n`, which leave out some of the numbers in their range."""

import itertools
import random
import sys

import numpy as np
import pytest

import pyslice as ps
from tests.support.arrays import numbered
from tests.support.effort import mostly_sweep
from tests.support.ops import fault_warnings, outcome
from tests.support.small_ops import DIALECTS

ix = ps.index
N, M = (ps.Dim(0, None, name=name) for name in "nm")
FROM_THE_END = [np.s_[::-1], np.s_[::2], np.s_[::-1]]
# Each of these gives a shape from dims or from integers.
SHAPES = {
    "even": lambda n, m: (2 * n,),
    "odd": lambda n, m: (2 * n + 1,),
    "thirds": lambda n, m: (3 * n + 2,),
    "two names": lambda n, m: (2 * n + 4 * m,),
    "product": lambda n, m: (2 * n * m,),
}
SLICES = [slice(*each) for each in itertools.product((None, 1, -2), (None, -1), (1, 2, -1, -2, 3))]


@pytest.fixture(autouse=True)
def without_the_solver(monkeypatch):
    monkeypatch.setitem(sys.modules, "z3", None)


def chain_of(indexes):
    return ps.Chain([ix[each] for each in indexes])


def concrete_shapes(shape_of):
    return sorted({shape_of(n, m) for n in range(8) for m in range(4)})


def by_numpy(indexes, shape):
    x = numbered(shape)
    for each in indexes:
        x = x[each]
    return x.shape, x.tolist()


def checked(indexes, dialect, shape_of):
    """Return the ops of the translation, once they have given NumPy's result on small shapes."""
    chain = chain_of(indexes).to(dialect, shape_of(N, M))
    for shape in concrete_shapes(shape_of):
        y = chain(numbered(shape))
        assert (y.shape, y.tolist()) == by_numpy(indexes, shape), (indexes, chain, shape)
    return chain.ops


def length_in(dialect, op, shape):
    """Return the number of ops in the translation, which is infinite if there is none."""
    try:
        return len(op.to(dialect, shape).ops)
    except ps.SliceError as error:
        assert error.code == "untranslatable"
        return np.inf


@pytest.mark.parametrize(
    ("indexes", "shape_of", "expected"),
    [
        (FROM_THE_END, SHAPES["even"], np.s_[1::2]),
        (FROM_THE_END, SHAPES["odd"], np.s_[::2]),
        (FROM_THE_END, SHAPES["two names"], np.s_[1::2]),
        ([np.s_[::-3], np.s_[::-1]], SHAPES["thirds"], np.s_[1::3]),
        ([np.s_[::2], np.s_[::-1]], SHAPES["even"], np.s_[-2::-2]),
        ([np.s_[::-2], np.s_[-1]], SHAPES["odd"], np.s_[0]),
        (
            [np.s_[1:, ::-2, 0], np.s_[None, :, ::-1]],
            lambda n, m: (m, 2 * n, 3),
            np.s_[None, 1:, 1::2, 0],
        ),
    ],
)
def test_a_chain_becomes_one_index(indexes, shape_of, expected):
    assert checked(indexes, "numpy", shape_of) == (ix[expected],)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gets_what_it_would_for_the_one_index(dialect):
    wanted = length_in(dialect, ix[1::2], ("n",))
    assert length_in(dialect, chain_of(FROM_THE_END), (2 * N,)) <= wanted
    if wanted < np.inf:
        ops = checked(FROM_THE_END, dialect, SHAPES["even"])
        assert not fault_warnings(ps.Chain(ops), (2 * N,))


def test_a_bound_that_is_only_exact_on_these_lengths():
    """ONNX would clamp this start differently on a length of 1."""
    assert length_in("onnxruntime", ix[-2::-1], ("n",)) == 2
    assert len(checked([np.s_[-2::-1]], "onnxruntime", SHAPES["even"])) == 1


def test_an_axis_that_cannot_be_fused_does_not_hold_up_another():
    indexes = [np.s_[:3, ::-2], np.s_[-2:, ::-1]]
    ops = checked(indexes, "torch", lambda n, m: (m, 2 * n))
    assert ps.torch.Slice(1, 1, None, 2) in ops


@pytest.mark.parametrize(
    ("op", "dialect", "count"),
    [
        (ps.numpy.ArraySplit(2), "tf", 1),
        (chain_of(FROM_THE_END).then(ps.numpy.Split([2])), "torch", 2),
        (ps.numpy.Split(2).then(chain_of(FROM_THE_END)), "torch", 2),
        (ps.numpy.Squeeze(), "torch", 0),
    ],
    ids=str,
)
def test_splits_and_squeezes(op, dialect, count):
    chain = op.to(dialect, (4 * N + 4,))
    assert len(chain.ops) == count
    for length in range(4, 24, 4):
        assert outcome(chain, (length,)) == outcome(op, (length,))


@pytest.mark.parametrize("dialect", mostly_sweep(DIALECTS))
def test_random_chains_are_exact_and_no_longer_than_on_any_length(dialect):
    rng = random.Random(dialect)
    for shape_of, _ in itertools.product(SHAPES.values(), range(12)):
        indexes = rng.choices(SLICES, k=rng.randint(1, 3))
        op, (dim,) = chain_of(indexes), shape_of(N, M)
        length = length_in(dialect, op, (dim,))
        assert length <= length_in(dialect, op, (ps.Dim(dim.min, dim.max),)), (op, dim)
        if length < np.inf:
            checked(indexes, dialect, shape_of)


@pytest.mark.parametrize("name", mostly_sweep(list(SHAPES)))
def test_one_index_is_found_wherever_brute_force_finds_one(name):
    rng, shapes = random.Random(name), concrete_shapes(SHAPES[name])
    ends = (None, *range(-8, 9))

    def results(indexes):
        taken = [range(length) for (length,) in [*shapes, SHAPES[name](50, 7)]]
        for each in indexes:
            taken = [positions[each] for positions in taken]
        return tuple(taken)

    steps = (1, 2, 3, 4, 6, 9, -1, -2, -3, -4, -6, -9)
    single = {results([slice(*each)]) for each in itertools.product(ends, ends, steps)}
    for indexes in (rng.choices(SLICES, k=2) for _ in range(40)):
        if results(indexes) in single:
            assert len(checked(indexes, "numpy", SHAPES[name])) <= 1, indexes
