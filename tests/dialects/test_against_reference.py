"""Every op agrees with the reference on the differential tests' cases, with no framework."""

import collections
import random
from functools import partial

import numpy as np
import pytest

import pyslice as ps
from pyslice._pyslice import constructors
from tests.support.arrays import as_list, numbered
from tests.support.cases import RECIPES, draw_case
from tests.support.compare import assert_same
from tests.support.effort import EFFORT
from tests.support.ops import make_op, shapes_of, within
from tests.support.reference import REFERENCE, run

every_dialect = pytest.mark.parametrize("dialect", list(constructors))


def expected(case):
    """Return the reference's result, or None if it refuses."""
    model = partial(REFERENCE[case["dialect"]][case["op"]], **case["args"])
    return run([model], numbered(case["shape"]))


@every_dialect
def test_every_op_has_a_recipe_and_a_reference(dialect):
    assert set(constructors[dialect]) == set(RECIPES[dialect]) == set(REFERENCE[dialect])


@pytest.mark.sweep
@every_dialect
def test_values_and_refusals(dialect):
    outcomes = collections.defaultdict(collections.Counter)
    for number in range(2000 * EFFORT):
        case = draw_case(dialect, "reference", number)
        want = expected(case)
        try:
            got = make_op(case)(numbered(case["shape"]))
        except ps.SliceError:
            assert want is None, case
            outcomes[case["op"]]["refused"] += 1
            continue
        assert want is not None, case
        assert_same(got, want, case)
        outcomes[case["op"]]["full" if any(np.size(y) for y in as_list(want)) else "empty"] += 1
    for op in constructors[dialect]:
        assert outcomes[op]["full"] > outcomes[op].total() / 2, (op, outcomes[op])
        assert outcomes[op]["refused"], op


def hide(rng, name, value):
    if (
        isinstance(value, bool | str | None)
        or name.endswith("mask")
        or name in {"opset", "keepdims"}
    ):
        return value
    if isinstance(value, list) and rng.random() < 0.6:
        return [ps.UNKNOWN if rng.random() < 0.3 else item for item in value]
    return ps.UNKNOWN if rng.random() < 0.6 else value


@every_dialect
def test_inference_with_unknown_arguments_allows_the_real_result(dialect, tier):
    rng = random.Random(dialect)
    for number in range(tier.count(800)):
        case = draw_case(dialect, "unknown", number)
        want = expected(case)
        if want is None:
            continue
        op = make_op(case, **{name: hide(rng, name, v) for name, v in case["args"].items()})
        shape = [rng.choice([d, d, None, ps.Dim(d // 2, d + 2)]) for d in case["shape"]]
        try:
            inferred = shapes_of(op, shape)
        except ps.SliceError as error:
            # Only a split may refuse, and only because it cannot count its pieces.
            assert isinstance(want, list) and error.code == "unknown_value", (op, shape, error)
            continue
        assert within([y.shape for y in as_list(want)], inferred), (op, shape, inferred, case)
