"""With unknown values, the core's boxes of valid shapes leave out no shape that can be valid."""

import random
from functools import partial

import pytest

import pyslice as ps
from pyslice import UNKNOWN, _pyslice
from tests.support.arrays import numbered
from tests.support.cases import RECIPES, draw_case
from tests.support.effort import EFFORT
from tests.support.ops import make_op
from tests.support.reference import REFERENCE, run


def hide_some(args, draw):
    """Replace some items of the lists, and some axes, by UNKNOWN."""
    hidden = {}
    for name, value in args.items():
        if isinstance(value, list) and not name.endswith("mask"):
            hidden[name] = [UNKNOWN if draw.random() < 0.3 else item for item in value]
        elif name in ("axis", "dim") and draw.random() < 0.5:
            hidden[name] = UNKNOWN
    return args | hidden


def is_member(length, ranges):
    return any(
        each.first <= length <= each.last and (length - each.phase) % each.period < each.width
        for each in ranges
    )


@pytest.mark.parametrize("dialect", RECIPES)
def test_a_shape_that_the_reference_accepts_lies_in_a_box(dialect):
    draw = random.Random(dialect)
    for number in range(200 * EFFORT):
        case = draw_case(dialect, "validity", number)
        model = partial(REFERENCE[dialect][case["op"]], **case["args"])
        if run([model], numbered(case["shape"])) is None:
            continue
        op = make_op(case | {"args": hide_some(case["args"], draw)})
        if number % 2:
            op = op.then(ps.numpy.Squeeze())
        any_lengths = tuple((axis, 0, 2**63 - 1, ()) for axis in range(len(case["shape"])))
        boxes = _pyslice.find_validity(_pyslice.encode_dims(any_lengths), op, True).boxes
        assert any(all(map(is_member, case["shape"], box)) for box in boxes), (op, case)
