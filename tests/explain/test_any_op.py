"""On every op of every dialect, NumPy confirms the expression, and every form can be made."""

import json
import random
from xml.etree import ElementTree

import numpy as np
import pytest

import pyslice as ps
from tests.support import steps
from tests.support.arrays import positions
from tests.support.compare import assert_same
from tests.support.drawing import Draw
from tests.support.ops import CONSTRUCTORS, interval, name_of, with_unknown

every_op = pytest.mark.parametrize("constructor", CONSTRUCTORS, ids=name_of)


def draw_op(constructor, seed):
    draw = Draw(f"{name_of(constructor)} {seed}", may_be_wide=True)
    return draw, steps.draw_step(draw, constructor).op, tuple(draw.shape)


def loosen(draw, shape):
    """Return a dynamic shape that `shape` fits."""
    if draw.chance(0.1):
        return None
    return tuple(
        draw.choice(
            [n, None, f"d{i}", ps.Dim(n // 2, n + 3)]
            + [ps.Dim(n, most, name=f"d{i}") for most in (None, n, n + 1)]
        )
        for i, n in enumerate(shape)
    )


def fit(draw, dims, shape):
    """Return another concrete shape that fits `dims`."""
    if dims is None:
        return draw.choice([shape, tuple(draw.length(6) for _ in range(draw.randint(0, 4)))])
    return tuple(draw.randint(*interval(dim, unbounded=9)) for dim in dims)


def evaluate(expression, x):
    """Return the value of NumPy code, with arrays where NumPy gives scalars."""
    result = eval(expression, {"np": np, "x": x})
    return list(map(np.asarray, result)) if isinstance(result, list) else np.asarray(result)


def run(op, shape):
    x = positions(shape)
    try:
        return x, op(x)
    except ps.SliceError as error:
        return x, error


def render(explanation):
    text, html = str(explanation), explanation._repr_html_()
    assert text.isascii()
    assert text.startswith(explanation.expression or ("Refused: ", "No single"))
    assert len(html) < 40_000
    ElementTree.fromstring(html)
    assert json.loads(json.dumps(explanation.to_dict()))["expression"] == explanation.expression
    return explanation


def check_concrete(op, shape):
    explanation = render(op.explain(shape))
    x, expected = run(op, shape)
    if isinstance(expected, ps.SliceError):
        assert explanation.refusal is not None, (op, shape)
        assert str(explanation.refusal) == str(expected), (op, shape)
        return
    assert explanation.refusal is None, (op, shape)
    if explanation.expression is None:
        assert len(op.ops) > 1, (op, shape)
        return
    assert_same(evaluate(explanation.expression, x), expected, (op, shape, explanation.expression))
    if not op._is_split:
        is_empty = any(warning.code == "empty" for warning in explanation.warnings)
        assert is_empty == (expected.size == 0) or len(op.ops) > 1, (op, shape)


def check_dynamic(op, shape, draw):
    dims = loosen(draw, shape)
    explanation = render(op.explain(dims))
    for each in [shape, *(fit(draw, dims, shape) for _ in range(6))]:
        x, expected = run(op, each)
        if isinstance(expected, ps.SliceError):
            continue
        assert explanation.refusal is None, (op, dims, each)
        if explanation.expression is not None:
            assert_same(
                evaluate(explanation.expression, x),
                expected,
                (op, dims, each, explanation.expression),
            )


@every_op
def test_one_op(constructor, tier):
    for seed in range(tier.count(12 if "Slice" in constructor.name else 4)):
        draw, op, shape = draw_op(constructor, seed)
        check_concrete(op, shape)
        check_dynamic(op, shape, draw)
        ElementTree.fromstring(op._repr_html_())


@every_op
def test_unknown_values(constructor, tier):
    for seed in range(tier.count(3)):
        draw, known, shape = draw_op(constructor, f"unknown {seed}")
        op = with_unknown(draw, known)
        ElementTree.fromstring(op._repr_html_())
        for dims in (shape, loosen(draw, shape)):
            explanation = render(op.explain(dims))
            if not isinstance(run(known, shape)[1], ps.SliceError):
                assert explanation.refusal is None, (op, dims)


def test_huge_lengths(tier):
    lengths = [1, 21, 10**9, 2**31 - 1, 2**31, 2**62, 2**62 + 1, 2**63 - 1]
    for seed in range(tier.count(60)):
        draw, op, small = draw_op(random.Random(seed).choice(CONSTRUCTORS), f"huge {seed}")
        shape = tuple(draw.choice(lengths) for _ in small)
        ranges = tuple(ps.Dim(n, draw.choice([None, min(n + 5, 2**63 - 1)])) for n in shape)
        render(op.explain(ranges))
        explanation = render(op.explain(shape))
        if not op._is_split and explanation.refusal is None:
            assert eval(explanation.expression, {"x": ps.index}).plan(shape) == op.plan(shape)


def test_chains(tier):
    for seed in range(tier.count(80)):
        draw = Draw(seed, may_be_wide=True)
        drawn, shape = steps.draw_steps(draw, draw.randint(2, 4), CONSTRUCTORS)
        chain = steps.chain(drawn)
        check_concrete(chain, shape)
        check_dynamic(chain, shape, draw)
        ElementTree.fromstring(chain._repr_html_())
        render(ps.Chain([with_unknown(draw, chain.ops[0]), *chain.ops[1:]]).explain(shape))
        if not chain._is_split and not isinstance(run(chain, shape)[1], ps.SliceError):
            ElementTree.fromstring(chain.plan(shape)._repr_html_())
