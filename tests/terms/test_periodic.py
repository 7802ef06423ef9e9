"""The plain form of a condition on one name, against Python's own arithmetic."""

import random

from pyslice._terms.algebra import COMPARISONS, OPERATIONS, all_of, any_of, choose, named
from pyslice._terms.periodic import Cycle, plain_forms
from pyslice._terms.printing import condition_text


def random_term(rng, depth):
    """A term in n, and the same as Python text."""
    if depth == 0:
        return named("n"), "n"
    (a, left), number = random_term(rng, depth - 1), rng.randint(1, 6)
    sign = rng.choice(["+", "-", "*", "//", "//", "%", "min", "max", "if"])
    b, right = number, str(number)
    if sign not in ("*", "//", "%") and rng.random() < 0.5:
        b, right = random_term(rng, depth - 1)
    if sign == "if":
        test, text = random_test(rng, depth - 1)
        return choose(test, a, b), f"({left} if {text} else {right})"
    text = f"{sign}({left}, {right})" if sign.isalpha() else f"({left} {sign} {right})"
    return OPERATIONS[sign](a, b), text


def random_test(rng, depth):
    (a, left), (b, right) = random_term(rng, depth), random_term(rng, rng.randint(0, depth))
    sign, offset = rng.choice([*COMPARISONS, "=="]), rng.choice([0, 0, 1, -9, 40])
    return COMPARISONS[sign](a, b + offset), f"{left} {sign} {right} + {offset}"


def test_a_plain_form_says_the_same():
    rng, found = random.Random(0), 0
    for _ in range(300):
        (a, left), (b, right) = random_test(rng, 3), random_test(rng, 2)
        join, word = rng.choice([(all_of, "and"), (any_of, "or")])
        low, high = rng.choice([0, 1, 7]), rng.choice([9, 50, 2**31])
        known = rng.choice([Cycle(), Cycle(2, (0,)), Cycle(6, (1, 2))])
        if (plain := plain_forms(join(a, b), (low, high), known)) is None:
            continue
        found += 1
        forms, cycle = plain
        texts = f"{left} {word} {right}", condition_text(all_of(*forms))
        truth, claim = (eval(f"lambda n: {text}") for text in texts)
        for n in (*range(300), *range(10**6, 10**6 + 50)):
            if low <= n <= high and n % known.modulus in known.remainders:
                assert truth(n) == claim(n), (texts, n)
                assert not truth(n) or n % cycle.modulus in cycle.remainders
    assert found > 150


def test_nested_halves_are_one_multiple():
    halves = [named("h")]
    for _ in range(5):
        halves.append(OPERATIONS["//"](halves[-1], 2))
    doubled = [COMPARISONS["=="](halves[k], 2 * halves[k + 1]) for k in range(5)]
    forms, _ = plain_forms(all_of(*doubled), (0, 2**31), Cycle())
    assert [*map(condition_text, forms)] == ["h % 32 == 0"]
