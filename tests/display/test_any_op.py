"""On every op of every dialect, NumPy confirms the expression, and every form can be made."""

import json
import math
from xml.etree import ElementTree

import numpy as np
import pytest

import pyslice as ps
from tests.display.drawing import CONSTRUCTORS, EFFORT, Draw, name_of

every_op = pytest.mark.parametrize("constructor", CONSTRUCTORS, ids=name_of)


def as_lists(result):
    pieces = result if isinstance(result, list) else [result]
    return isinstance(result, list), [
        (np.shape(each), np.asarray(each).tolist()) for each in pieces
    ]


def run(op, shape):
    x = np.arange(math.prod(shape)).reshape(shape)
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
    result = eval(explanation.expression, {"np": np, "x": x})
    assert as_lists(result) == as_lists(expected), (op, shape, explanation.expression)
    if not op._is_split:
        is_empty = any(warning.code == "empty" for warning in explanation.warnings)
        assert is_empty == (expected.size == 0) or len(op.ops) > 1, (op, shape)


def check_dynamic(op, shape, draw):
    dims = draw.loosen(shape)
    explanation = render(op.explain(dims))
    for each in [shape, *(draw.fit(dims, shape) for _ in range(6))]:
        x, expected = run(op, each)
        if isinstance(expected, ps.SliceError):
            continue
        assert explanation.refusal is None, (op, dims, each)
        if explanation.expression is not None:
            result = eval(explanation.expression, {"np": np, "x": x})
            assert as_lists(result) == as_lists(expected), (op, dims, each, explanation.expression)


@every_op
def test_one_op(constructor):
    draw = Draw(name_of(constructor))
    for _ in range(EFFORT * (12 if "Slice" in constructor.name else 4)):
        shape = draw.shape()
        op = draw.op(constructor, shape)
        check_concrete(op, shape)
        check_dynamic(op, shape, draw)
        ElementTree.fromstring(op._repr_html_())


@every_op
def test_unknown_values(constructor):
    draw = Draw(f"unknown {name_of(constructor)}")
    for _ in range(EFFORT * 3):
        shape = draw.shape()
        known = draw.op(constructor, shape)
        op = draw.forget(known)
        ElementTree.fromstring(op._repr_html_())
        for dims in (shape, draw.loosen(shape)):
            explanation = render(op.explain(dims))
            if not isinstance(run(known, shape)[1], ps.SliceError):
                assert explanation.refusal is None, (op, dims)


@pytest.mark.parametrize("seed", range(2))
def test_huge_lengths(seed):
    draw = Draw(seed)
    lengths = [1, 21, 10**9, 2**31 - 1, 2**31, 2**62, 2**62 + 1, 2**63 - 1]
    for _ in range(EFFORT * 30):
        small = draw.shape()
        op = draw.op(draw.choice(CONSTRUCTORS), small)
        shape = tuple(draw.choice(lengths) for _ in small)
        ranges = tuple(ps.Dim(n, draw.choice([None, min(n + 5, 2**63 - 1)])) for n in shape)
        render(op.explain(ranges))
        explanation = render(op.explain(shape))
        if not op._is_split and explanation.refusal is None:
            assert eval(explanation.expression, {"x": ps.index}).plan(shape) == op.plan(shape)


@pytest.mark.parametrize("seed", range(4))
def test_chains(seed):
    draw = Draw(seed)
    for _ in range(EFFORT * 20):
        shape = draw.shape()
        chain = draw.chain(shape)
        check_concrete(chain, shape)
        check_dynamic(chain, shape, draw)
        ElementTree.fromstring(chain._repr_html_())
        render(ps.Chain([draw.forget(chain.ops[0]), *chain.ops[1:]]).explain(shape))
        if not chain._is_split and not isinstance(run(chain, shape)[1], ps.SliceError):
            ElementTree.fromstring(chain.plan(shape)._repr_html_())
