"""Several axes, chains and huge values."""

import contextlib

from hypothesis import assume
from hypothesis import strategies as st

import pyslice as ps
from tests.support import small_ops
from tests.support.arrays import positions
from tests.support.effort import for_all
from tests.support.ops import fitting_shapes, outcome
from tests.translation.brute import checked

targets = st.sampled_from(small_ops.DIALECTS)
limits = st.fixed_dictionaries(
    {}, optional={"negative_steps": st.just(False), "masks": st.just(False)}
)
small = st.integers(-5, 5)
huge = st.builds(
    lambda base, sign, near: max(min(sign * base + near, 2**63 - 1), -(2**63)),
    st.sampled_from([0, 2**31, 2**40, 2**62, 2**63]),
    st.sampled_from([1, -1]),
    st.integers(-2, 2),
)
dims = st.one_of(
    st.integers(0, 5),
    st.sampled_from([None, "a", "b", ps.Dim(1, 3), ps.Dim(2, None)]),
)


def indices(values):
    bound = st.none() | values
    ranges = st.builds(slice, bound, bound, st.none() | values.filter(bool))
    entry = st.one_of(ranges, ranges, st.just(slice(None)), st.integers(-2, 2), st.none())
    return st.lists(entry, max_size=3).map(tuple)


@for_all(
    st.lists(indices(small), min_size=1, max_size=3),
    st.lists(dims, max_size=3),
    targets,
    limits,
    examples=200,
)
def test_chains_do_what_numpy_does(steps, shape, target, options):
    op = ps.Chain([ps.index[index] for index in steps])
    shapes = fitting_shapes(shape, 5)
    chain = checked(op, target, tuple(shape), shapes, **options)
    if chain == "untranslatable":
        cannot_reverse = target.startswith("onnx") and "negative_steps" in options
        is_dynamic = len(shapes) > 1 and (target == "jax" or (target == "nd4j" and options))
        assert cannot_reverse or is_dynamic
    for concrete in () if isinstance(chain, str) else shapes[:: 1 + len(shapes) // 8]:
        x = expected = positions(concrete)
        with contextlib.suppress(IndexError):
            for index in steps:
                expected = expected[(*index, ...)]
            assert outcome(chain, x.shape) == (expected.shape, expected.tolist())


def taken_by(chain, length):
    plan = chain.plan((length,))
    (start,), (count,), (step,) = plan.starts, plan.counts, plan.steps
    return range(start, start + count * step, step)


@for_all(
    st.lists(st.tuples(huge, huge, huge.filter(bool)), min_size=1, max_size=2),
    st.sampled_from(["numpy", "tf", "onnxruntime"]),  # no fault of theirs is in the way
    st.lists(huge.map(lambda n: min(abs(n), 2**63 - 1)), min_size=5, max_size=5),
)
def test_huge_bounds_do_what_python_does(parts, target, lengths):
    op = ps.Chain([ps.index[slice(*part)] for part in parts])
    chain = op.to(target, ("n",))
    for length in lengths:
        expected = range(length)
        for part in parts:
            expected = expected[slice(*part)]
        assert taken_by(chain, length) == expected
        assert taken_by(op.to(target, (length,)), length) == expected


splits = st.one_of(
    st.builds(ps.tf.SplitV, st.sampled_from([[1, -1], [2, 1], [0, 2, -1]]), st.integers(-1, 1)),
    st.builds(ps.tf.Split, st.integers(1, 2), st.integers(-1, 1)),
    st.builds(ps.nd4j.SplitV, st.just([1, 1]), st.integers(-1, 1)),
    st.builds(ps.torch.Unbind, st.integers(-1, 1)),
    st.builds(ps.torch.Chunk, st.integers(1, 3), st.integers(-1, 1)),
    st.builds(ps.torch.Split, st.integers(1, 3), st.integers(-1, 1)),
)


@for_all(indices(small), splits, indices(small), st.lists(dims, min_size=2, max_size=3), targets)
def test_chains_around_a_split(before, split, after, shape, target):
    op = ps.Chain([ps.index[before], split, ps.index[after]])
    shapes = fitting_shapes(shape, 4)
    assume(any(outcome(op, concrete) for concrete in shapes))
    if checked(op, target, tuple(shape), shapes) == "untranslatable":
        assert len(shapes) > 1 or target in ("migraphx", "jax")


@for_all(
    indices(small),
    indices(small),
    targets.filter(lambda name: name not in ("jax", "paddle", "migraphx", "nd4j", "openvino")),
    examples=50,
)
def test_unknown_rank(front, back, target):
    op = ps.index[(*front, ..., *back)]
    shapes = [(4, 3, 5, 3, 4, 3, 3)[:rank] for rank in range(8)]
    chain = checked(op, target, None, shapes)
    assert isinstance(chain, ps.Chain)
