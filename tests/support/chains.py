"""Random chains of every dialect's ops, each with a declared shape and inputs that fit it."""

import itertools
from functools import partial

import numpy as np

from tests.support import reference
from tests.support.arrays import as_list, numbered
from tests.support.cases import RECIPES, draw_op
from tests.support.drawing import Draw

OPTIONS = [{"negative_steps": False}, {"masks": False}, {"index_bits": 32}]
MOST_INPUTS = 4


def result_of(steps, shape):
    """What the reference makes of `numbered(shape)`; None if it refuses."""
    models = [partial(reference.REFERENCE[s["dialect"]][s["op"]], **s["args"]) for s in steps]
    return reference.run(models, numbered(shape))


def draw_step(draw):
    dialect = draw.choice([*RECIPES, *["numpy"] * 4])
    op, args = draw_op(draw, dialect)
    return {"dialect": dialect, "op": op, "args": args}


def draw_steps(draw):
    """One to three ops, of which one may split, and a shape on which they are valid."""
    while result_of(steps := [draw_step(draw)], shape := list(draw.shape)) is None:
        draw.shape = draw.any_shape()
    for _ in range(draw.choice([0, 0, 0, 1, 1, 2])):
        result = result_of(steps, shape)
        if not as_list(result):
            break
        draw.shape = list(as_list(result)[0].shape)
        step = draw_step(draw)
        splits_again = isinstance(result, list) and isinstance(result_of([step], draw.shape), list)
        if not splits_again and result_of([*steps, step], shape) is not None:
            steps.append(step)
    return steps, shape


def draw_dim(draw, length):
    """A length, or [least, most], where the most may be None."""
    bounded = [draw.randint(0, length), length + draw.randint(1, 4)]
    return draw.choice(
        [length, length, length, [0, None], [0, None], [min(length, 1), None], bounded]
    )


def draw_length(draw, dim):
    if isinstance(dim, int):
        return dim
    least, most = dim[0], 7 if dim[1] is None else dim[1]
    return draw.choice([least, least, least + 1, most, draw.randint(least, most)])


def draw_chain(seed, number):
    """Every other one has a dynamic shape. A `declared` of None leaves even the rank open."""
    draw = Draw(f"chain {seed} {number}", may_be_wide=True)
    draw.faulty = False
    steps, shape = draw_steps(draw)
    declared, others = shape, []
    if number % 2 and draw.chance(0.06):
        declared, others = None, [draw.any_shape() for _ in range(12)]
    elif number % 2:
        declared = [draw_dim(draw, length) for length in shape]
        others = [[draw_length(draw, dim) for dim in declared] for _ in range(12)]
    shapes = map(list, dict.fromkeys(map(tuple, [shape, *others])))
    valid = [each for each in shapes if result_of(steps, each) is not None]
    options = draw.choice(OPTIONS) if draw.chance(0.15) else {}
    return {"steps": steps, "declared": declared, "shapes": valid[:MOST_INPUTS], "options": options}


def valid_chains(seed, count, *, splits=True):
    """The first `count` that `draw_chain` gives, with or without those that split."""
    drawn = (draw_chain(seed, number) for number in itertools.count())
    kept = (
        c for c in drawn if splits or not isinstance(result_of(c["steps"], c["shapes"][0]), list)
    )
    return itertools.islice(kept, count)


def updated(steps, x, value):
    """By brute force: the reference says which positions the steps take."""
    result = x.copy()
    result.reshape(-1)[np.asarray(result_of(steps, x.shape), np.intp) - 1] = value
    return result
