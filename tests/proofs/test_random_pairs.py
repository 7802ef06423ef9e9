"""Verdicts on random pairs of functions, held against NumPy at every small value of the names."""

import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import pyslice as ps

# A line makes a new x, of rank 2, from the one before. Each {} is drawn from the list of its name.
CHOICES = {
    "bound": ["None", "0", "1", "2", "-1", "-2", "k", "-k", "k + 1", "n // 2", "n - k", "m"],
    "width": ["0", "1", "2", "k", "m", "n % 2"],
    "step": ["1", "1", "2", "3", "-1", "-2"],
    "axis": ["0", "1"],
    "mode": ["'constant'", "'edge'", "'reflect'", "'symmetric'", "'wrap'"],
    "count": ["1", "2", "3", "k", "m"],
}
LINES = [
    "x[{bound} : {bound} : {step}]",
    "x[:, {bound} : {bound} : {step}]",
    "x[{bound} :]",
    "x[:, : {bound}]",
    "x.T",
    "np.flip(x, {axis})",
    "np.roll(x, {width}, {axis})",
    "np.pad(x, (({width}, {width}), (0, 0)), {mode})",
    "np.pad(x, ((0, 0), ({width}, 1)), constant_values={axis})",
    "np.concatenate([x, x[::{step}]], {axis})",
    "np.concatenate([x[{bound} :], x[: {bound}]])",
    "np.concatenate([x, given], {axis})",
    "np.concatenate(np.array_split(x, 2, {axis})[::-1], {axis})",
    "x.reshape(x.shape[::-1])",
    "x.reshape(-1, {count})",
    "x.reshape(len_of(x) // 2, 2, x.shape[1])[:, {axis}]",
    "x.reshape(1, x.size)",
    "np.stack([x, x[::-1]], 1).reshape(2 * len_of(x), x.shape[1])",
    "np.repeat(x, {count}, {axis})",
    "np.tile(x, ({count}, 1))",
    "np.broadcast_to(x[:1], ({width}, x.shape[1]))",
    "sliding_window_view(x, {count}, {axis})[..., -1]",
    "ps.index[{bound} : {bound} : {step}].update(x, 7)",
    "ps.index[:, ::2].update(x, x[:, :1])",
]
# Each of these gives x again, at least on some shapes.
DETOURS = [
    "np.concatenate([x[: {bound}], x[{bound} :]])",
    "np.concatenate([x[:k], x[k:]])",
    "np.roll(np.roll(x, k, {axis}), -k, {axis})",
    "np.pad(x, ((1, 0), (0, 0)), {mode})[1:]",
    "np.pad(x, ((0, 0), (k, 0)))[:, k:]",
    "x.T.ravel().reshape(x.shape[::-1]).T",
    "np.flip(np.flip(x).ravel()).reshape(x.shape)",
    "np.repeat(x, 2, 0)[{axis} :: 2]",
    "np.tile(x, (1, {count}))[:, : x.shape[1]]",
    "x.reshape(len_of(x) // 2, 2, -1).reshape(x.shape)",
    "ps.index[{bound} :].update(x, x[{bound} :])",
]
POINTS = list(itertools.product(range(5), range(4), range(-2, 5)))
GUARDS = [None, None, "k >= 0", "0 < k <= n", "n % 2 == 0 and m > 0", "n > 1 and m > 1 and k > 0"]


def draw_line(rng, lines):
    """Fill in a line. A choice that comes twice in it is the same both times, or is drawn again."""
    line = rng.choice(lines)
    once = {name: rng.choice(choices) for name, choices in CHOICES.items()}
    repeats = rng.random() < (0.8 if lines is DETOURS else 0.2)
    for name, choices in CHOICES.items():
        while f"{{{name}}}" in line:
            line = line.replace(f"{{{name}}}", once[name] if repeats else rng.choice(choices), 1)
    return line


def draw_pair(rng):
    first = [draw_line(rng, LINES) for _ in range(rng.randint(1, 3))]
    second = list(first)
    place = rng.randrange(len(first))
    kind = rng.random()
    if kind < 0.6:
        second.insert(rng.randint(0, len(first)), draw_line(rng, DETOURS))
    elif kind < 0.85:
        second.insert(rng.randrange(len(first)), second.pop(place))
    else:
        second[place] = draw_line(rng, LINES)
    return first, second


def function_of(lines):
    body = "".join(f"    x = {line}\n" for line in lines)
    names = {"np": np, "ps": ps, "sliding_window_view": sliding_window_view}
    names["len_of"] = lambda x: x.shape[0]
    exec(f"def f(x, *, k):\n    given, (n, m) = x, x.shape\n{body}    return x", names)
    return names["f"]


def result_at(function, n, m, k):
    try:
        result = function(np.arange(10, 10 + n * m).reshape(n, m), k=k)
    except (ValueError, IndexError):
        return None
    return result.shape, result.tolist()


def differ_at(a, b, point, refusals):
    first = result_at(a, *point)
    return (refusals or first is not None) and first != result_at(b, *point)


def allows(guard, point):
    return guard is None or eval(guard, dict(zip("nmk", point, strict=True)))


def check_pair(seed):
    """Return "proved", "refuted" or "undecidable" for one pair, after checking the verdict."""
    rng = random.Random(seed)
    lines = draw_pair(rng)
    a, b = map(function_of, lines)
    guard, refusals = rng.choice(GUARDS), rng.random() < 0.5
    try:
        verdict = ps.equivalent(a, b, ("n", "m"), given=guard, refusals=refusals)
    except ps.SliceError as error:
        assert error.code == "undecidable", (seed, lines)
        return "undecidable"
    if verdict:
        wrong = [p for p in POINTS if allows(guard, p) and differ_at(a, b, p, refusals)]
        assert not wrong, (seed, lines, guard, refusals)
        return "proved"
    point = tuple(verdict.values[name] for name in "nmk")
    assert allows(guard, point) and differ_at(a, b, point, refusals), (seed, lines, verdict)
    assert verdict.counterexample == point[:2]
    return "refuted"


def check_concrete_pair(seed):
    rng = random.Random(seed)
    lines = draw_pair(rng)
    n, m, k = rng.randint(1, 12), rng.randint(1, 12), rng.randint(-1, 4)
    a, b = (lambda x, f=f: f(x, k=k) for f in map(function_of, lines))
    expected = not differ_at(*map(function_of, lines), (n, m, k), refusals=True)
    assert bool(ps.equivalent(a, b, (n, m))) == expected, (seed, lines, n, m, k)


def check_shape_and_conditions(seed):
    """Return whether the function's shape could be worked out, after checking it."""
    lines, _ = draw_pair(random.Random(seed))
    function = function_of(lines)
    results = {point: result_at(function, *point) for point in POINTS}
    try:
        shape, conditions = (
            ps.fuse(function).shape(("n", "m")),
            ps.fuse(function).requires(("n", "m")),
        )
    except (ValueError, IndexError) as error:
        is_open = getattr(error, "code", None) == "undecidable"
        assert is_open or not any(results.values()), (seed, lines)
        return not is_open
    for point, result in results.items():
        values = dict(zip("nmk", point, strict=True))
        assert all(eval(each, dict(values)) for each in conditions) == (result is not None), (
            seed,
            lines,
            values,
        )
        if result is not None:
            found = [
                values[d] if isinstance(d, str) else d if isinstance(d, int) else d.at(**values)
                for d in shape
            ]
            assert tuple(found) == result[0], (seed, lines, values)
    return True


@pytest.mark.parametrize(
    "seeds", [range(30), pytest.param(range(30, 300), marks=pytest.mark.sweep)]
)
def test_verdicts_agree_with_brute_force(seeds):
    counts = Counter(map(check_pair, seeds))
    print(counts)
    assert min(counts["proved"], counts["refuted"]) >= len(seeds) // 5
    assert counts["undecidable"] <= math.ceil(len(seeds) / 100)


@pytest.mark.parametrize(
    "seeds", [range(150), pytest.param(range(150, 2000), marks=pytest.mark.sweep)]
)
def test_verdicts_on_concrete_shapes_agree_with_numpy(seeds):
    for seed in seeds:
        check_concrete_pair(seed)


@pytest.mark.parametrize(
    "seeds", [range(15), pytest.param(range(15, 120), marks=pytest.mark.sweep)]
)
def test_shapes_and_conditions_agree_with_brute_force(seeds):
    assert sum(map(check_shape_and_conditions, seeds)) >= 0.9 * len(seeds)
