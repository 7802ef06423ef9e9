"""A condition's text means what Python makes of it, and is false where Python divides by 0."""

import itertools
import random

import numpy as np
import pytest

import pyslice as ps
from pyslice._notation.reading_conditions import read_condition, sides_at
from pyslice._shapes.scope import read_scope
from pyslice._terms.algebra import name_in, named, signed
from pyslice._terms.printing import condition_text
from pyslice._terms.rewriting import Substitution
from tests.notation.test_pasted import pasted

NAMES = {"k": signed("k"), "n": named("n")}
POINTS = [{"k": k, "n": n} for k in range(-3, 4) for n in range(5)]


def draw_side(rng, depth):
    if depth == 0:
        return rng.choice(["k", "n", "k", "n", "0", "1", "2", "-3"])
    a, b = draw_side(rng, depth - 1), draw_side(rng, rng.randrange(depth))
    if rng.random() < 0.1:
        return f"({a} if {draw_condition(rng, 0)} else {b})"
    forms = ["{} + {}", "{} - ({})", "{} * {}", "({}) // {}", "{} % ({})", "min({}, {})"]
    return rng.choice([*forms, "abs({})", "({}) ** 2"]).format(a, b)


def draw_condition(rng, depth):
    if depth == 0:
        text = draw_side(rng, rng.randrange(3))
        for _ in range(rng.choice([1, 1, 2])):
            text += f" {rng.choice(['<', '<=', '>', '>=', '==', '!='])} {draw_side(rng, 1)}"
        return rng.choice(["True", "False"]) if rng.random() < 0.05 else text
    form = rng.choice(["{} and {}", "{} or {}", "not {}", "not ({})", "({}) and ({})"])
    return form.format(draw_condition(rng, depth - 1), draw_condition(rng, rng.randrange(depth)))


def by_python(text, values):
    try:
        return eval(text, dict(values))
    except ZeroDivisionError:
        return False


def assert_means(text, python):
    condition = read_condition(text, "given", NAMES)
    for values in POINTS:
        assert Substitution(values).condition(condition) is by_python(python, values), (
            text,
            values,
        )
    return condition


def test_random_conditions_and_their_printed_forms(tier):
    rng = random.Random(0)
    for _ in range(tier.count(120)):
        text = draw_condition(rng, rng.randrange(3))
        assert_means(condition_text(assert_means(text, text)), text)
        values = rng.choice(POINTS)
        for item in sides_at(text, "given", values):
            side, value = item.rsplit(" = ", 1)
            assert eval(side, dict(values)) == int(value), (text, values)


def test_the_sides_are_those_that_python_computes():
    text = "0 <= k + 1 <= n < 2**31 and n % 2 == 1 and (k == 0 or n // k > 1)"
    assert sides_at(text, "given", {"k": 0, "n": 3}) == ["k + 1 = 1", "n % 2 = 1"]


def test_pasted_text_and_other_languages():
    text = "-2 <= k - 1 <= n and n % 2 == 0 or k != 1 and n >= 3"
    spellings = [
        {"<=": "\u2264", ">=": "\u2265", "!=": "\u2260", "and": "\u2227", "or": "\u2228"},
        {"and": "&&", "or": "||", " ": ""},
        {"and": "&", "or": "|", "==": "="},
    ]
    texts = list(pasted(text))
    for spelling in spellings:
        texts.append(text)
        for old, new in spelling.items():
            texts[-1] = texts[-1].replace(old, new)
    assert {read_condition(each, "given", NAMES) for each in texts} == {assert_means(text, text)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k > 0, n > 0", "write `and` between"),
        ("(k > 0, n > 0)", "write `and` between"),
        ("k > 0 n > 0", "at 'n > 0'"),
        ("k > m", "unknown name m; the names are k, n"),
        ("n & 1 == 0", "'n' is a number"),
        ("not n % 2", "'n % 2' is a number"),
        ("!(k > 0)", "write `not`"),
        ("k => 0", "write >="),
        ("k =< 0", "write <="),
        ("k === 0", "write =="),
        ("k in range(n)", "write a range as"),
        ("n / 2 > k", "write //"),
        ("2 ** k > n", "exponent must be a number"),
        ("(not k) + 1 > 0", "at 'not k"),
        ("(k > 0) + 1 > 0", "at 'k > 0"),
        ("k >=", "ends too early"),
        ("", "ends too early"),
        ("not " * 40 + "k > 0", "nested too deeply"),
    ],
)
def test_a_mistake_gets_a_hint(text, message):
    with pytest.raises(ps.SliceError, match=message) as refusal:
        read_condition(text, "given", NAMES)
    assert str(refusal.value).startswith("given")


@pytest.mark.parametrize("length", [None, "n", "past + 1", "max", "none", "INT_MAX", "a:0\n"])
@pytest.mark.parametrize("index", ["2", "k - 2", "(k + 3) // k", "min(k, 3) % 2 - k"])
def test_what_requires_prints_is_read_back(length, index):
    op = ps.numpy.Index(index)
    ranges = read_scope((length,), op).ranges
    names = {name: name_in(name, ranges) for name in ranges}
    conditions = [read_condition(text, "given", names) for text in op.requires((length,))]
    for n, k in itertools.product(range(6), repeat=2):
        values = Substitution(dict(zip(ranges, (n, k), strict=False)))
        try:
            is_valid = np.arange(n)[eval(index, {"k": k})] is not None
        except (IndexError, ZeroDivisionError):
            is_valid = False
        assert all(map(values.condition, conditions)) == is_valid, (n, k)
