"""Each answer about a partial shape, compared with brute force over the shapes that fit it."""

import math

import pytest

import pyslice as ps
from tests.shapes.models import REFUSED, from_indexes, run, shapes_of
from tests.support.ops import fitting
from tests.support.steps import chain


def length_of(dim, names):
    """By `at`, and by running the printed expression."""
    if isinstance(dim, str):
        return names[dim]
    assert dim.at(**names) == eval(str(dim), dict(names))
    return dim.at(**names)


def is_named(dim):
    return isinstance(dim, str) or (isinstance(dim, ps.Dim) and "ps.Dim" not in str(dim))


def check_dim(dim, seen, complete):
    lengths = [length for length, _ in seen]
    if isinstance(dim, int):
        assert set(lengths) == {dim}
        return
    assert len(set(lengths)) > 1
    if is_named(dim):
        assert [length_of(dim, names) for _, names in seen] == lengths
    if isinstance(dim, ps.Dim) and complete:
        assert (dim.min, dim.max) == (min(lengths), max(lengths))


def check_shape(steps, shape, longest=math.inf):
    """Without `longest`, the dims are bounded, and ranges must be tight."""
    op, complete = chain(steps), longest == math.inf
    results = [(run(steps, concrete), names) for concrete, names in fitting(shape, longest)]
    valid = [(shapes_of(result), names) for result, names in results if result != REFUSED]
    if len({len(pieces) for pieces, _ in valid}) != 1:
        with pytest.raises(ps.SliceError) as refusal:
            op.shape(shape)
        assert (refusal.value.code == "unknown_value") == bool(valid)
        return
    inferred = op.shape(shape)
    inferred = inferred if isinstance(inferred, list) else [inferred]
    assert len(inferred) == len(valid[0][0])
    for piece, dims in enumerate(inferred):
        ranks = {len(pieces[piece]) for pieces, _ in valid}
        assert ranks == {len(dims)} if dims is not None else len(ranks) > 1
        for axis, dim in enumerate(dims or ()):
            check_dim(dim, [(pieces[piece][axis], names) for pieces, names in valid], complete)


def check_requires(steps, shape, longest=math.inf):
    cases = [(c, names, run(steps, c) != REFUSED) for c, names in fitting(shape, longest)]
    if not any(valid for _, _, valid in cases):
        with pytest.raises(ps.SliceError):
            chain(steps).requires(shape)
        return
    conditions = chain(steps).requires(shape)
    assert not conditions or not all(valid for _, _, valid in cases)
    test = compile(" and ".join(f"({text})" for text in conditions) or "True", "requires", "eval")
    for concrete, names, valid in cases:
        assert eval(test, {**names, "shape": concrete}) == valid, (conditions, concrete)


def check_equivalent(a, b, shape, longest=math.inf):
    """Returns whether they are equivalent where `a` is valid."""
    results = [(c, run(a, c), run(b, c)) for c, _ in fitting(shape, longest)]
    for refusals in (True, False):
        differing = [c for c, x, y in results if x != y and (refusals or x != REFUSED)]
        smallest = min(differing, key=lambda concrete: (sum(concrete), concrete), default=None)
        verdict = ps.equivalent(chain(a), chain(b), shape, refusals=refusals)
        assert verdict.counterexample == smallest, refusals
        assert bool(verdict) == (smallest is None)
    return smallest is None


def check_simplify(steps, shape, longest=math.inf):
    """Returns the simplified chain, or None if no shape is valid."""
    results = [(concrete, run(steps, concrete)) for concrete, _ in fitting(shape, longest)]
    valid = [(concrete, result) for concrete, result in results if result != REFUSED]
    if not valid:
        with pytest.raises(ps.SliceError):
            chain(steps).simplify(shape)
        return None
    simplified = chain(steps).simplify(shape)
    kept = {step.op: step for step in steps}
    simple = [kept.get(op) or from_indexes(op)[0] for op in simplified.ops]
    for concrete, result in valid:
        assert run(simple, concrete) == result, (simplified, concrete)
    if all(step.op.name == "Index" for step in steps):
        assert len(simplified.ops) <= len(steps)
    if all(result == run([], concrete) for concrete, result in valid):
        assert simplified.ops == ()
    return simplified
