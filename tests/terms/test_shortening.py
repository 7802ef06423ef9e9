"""A short form has the value that Python computes for the long one."""

import itertools
import random

from pyslice._terms.algebra import OPERATIONS, at_least, name_in, named, span_of, within
from pyslice._terms.printing import text_of, tree_of
from pyslice._terms.shortening import holds, shorten


def draw(rng, ranges, depth):
    """Return a random term, and the Python text that it was made from."""
    if depth == 0:
        leaf = rng.choice([*ranges, *ranges, *range(-3, 5)])
        return (name_in(leaf, ranges) if leaf in ranges else leaf), f"({leaf})"
    symbol = rng.choice(["min", "max", "max", "+", "-", "-", "//", "%", "*"])
    a, a_text = draw(rng, ranges, depth - 1)
    b, b_text = (3, "3") if symbol in ("//", "%") else draw(rng, ranges, rng.randrange(depth))
    text = f"{symbol}({a_text}, {b_text})" if symbol.isalpha() else f"({a_text} {symbol} {b_text})"
    return OPERATIONS[symbol](a, b), text


def test_short_forms_keep_their_values(tier):
    rng = random.Random(0)
    shortened = 0
    for _ in range(tier.count(1500)):
        names = rng.choice(["n", "n", "mn"])
        ranges = {name: (rng.randint(-4, 3), rng.randint(3, 9)) for name in names}
        term, text = draw(rng, ranges, rng.randint(1, 4))
        low, high = span_of(term, ranges)
        is_never_negative = holds(at_least(term, 0), within(ranges))
        short = shorten(term, within(ranges))
        shortened += short != term
        for values in itertools.product(*[range(low, high + 1) for low, high in ranges.values()]):
            scope = dict(zip(names, values, strict=True))
            assert (0 if is_never_negative else low) <= eval(text, scope) <= high, (text, ranges)
            for written in (text_of(short), tree_of(short, plainly=True).text):
                assert eval(written, scope) == eval(text, scope), (text, ranges, written)
    assert shortened


def test_a_run_of_clamps_stays_one_clamp():
    length = named("n")
    for taken in range(1, 40):
        rest = OPERATIONS["max"](length - OPERATIONS["min"](length, 1), 0)
        length = shorten(rest, within({"n": (0, 99)}))
        assert text_of(length) == f"max(n - {taken}, 0)"
