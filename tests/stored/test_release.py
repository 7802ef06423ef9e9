"""Every kind of thing that pyslice 0.1.0 could pickle still opens, and means the same."""

import itertools
import operator
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pyslice as ps
from tests.stored import record_2
from tests.stored.record import read
from tests.stored.record_release import LIMITS, RANGES, X
from tests.support import expressions as ex
from tests.support import needs
from tests.support.arrays import as_list, numbered

VALUES = [each for each in ex.all_values(3) if each["n"] >= LIMITS["n"][0]]


def unpickle(name):
    return pickle.loads(read(f"{name}.pickle", record_2.FOLDER))


@pytest.fixture(scope="module", params=["as stored", "stored again"])
def lengths(request):
    stored = unpickle("lengths")
    return stored if request.param == "as stored" else pickle.loads(pickle.dumps(stored))


def value_of(dim, values):
    """Return the dim's value, or None if it refuses these values of its names."""
    try:
        return dim.at(**values)
    except ps.SliceError:
        return None


def test_ranges(lengths):
    assert [(d.min, d.max, d.optimals, d.name) for d in lengths["ranges"]] == RANGES
    halves = {n: len(range(n)[1::2]) for n in range(2, 10)}
    dim = lengths["unnamed"]
    assert (dim.min, dim.max, dim.optimals) == (halves[2], halves[9], (halves[3], halves[8]))


def test_functions_of_one_name(lengths):
    for steps, is_bounded, piece, axis, dim in lengths["one_name"]:
        for dialect, name, args in steps:
            if (dialect, name) == ("nd4j", "StridedSlice"):
                args["is_running"] = False  # Its shapes leave out its kernel's check of the bounds.
        expected = {}
        for n in range(1, 12) if is_bounded else range(14):
            result = ex.expected(steps, ("n",), {"n": n})
            if result is not None:
                expected[n] = as_list(result)[piece].shape[axis]
            assert value_of(dim, {"n": n}) == expected.get(n), (steps, n)
        for n, length in expected.items():
            assert ex.value_of(str(dim), {"n": n}) == length, (steps, n)
        if is_bounded:
            assert (dim.min, dim.max) == (min(expected.values()), max(expected.values()))
            assert set(dim.optimals) == {expected[n] for n in (4, 9) if n in expected}


def test_arithmetic(lengths):
    for (text, dim), values in itertools.product(lengths["arithmetic"].items(), VALUES):
        divides_by_zero = text.endswith(("// b", "% b")) and values["b"] == 0
        assert value_of(dim, values) == (None if divides_by_zero else ex.value_of(text, values))
    assert value_of(lengths["arithmetic"]["a + b"], {"a": 0, "b": LIMITS["b"][1] + 1}) is None


def test_lengths_that_ops_computed(lengths):
    for (index, length, dim), values in itertools.product(lengths["computed"], VALUES):
        result = ex.expected([("numpy", "Index", {"index": index})], (length,), values)
        assert value_of(dim, values) == (None if result is None else len(result)), (index, length)


def test_a_condition_survives_arithmetic(lengths):
    for values in VALUES:
        a, b, n = (values[name] for name in "abn")
        assert value_of(lengths["stage_then_sum"], values) == (None if n % 3 else n // 3 + b)
        third = None if (a + b) % 3 else (a + b) // 3
        assert value_of(lengths["sum_then_stage"], values) == third


def test_an_op_and_the_plans_of_each_class():
    for steps, constructor, op, shape, plans in unpickle("op_classes"):
        ((dialect, name, _),) = steps
        assert type(op) is constructor is getattr(getattr(ps, dialect), name)
        x, expected = numbered(shape), ex.expected(steps, shape, {})
        assert ex.comparable(op(x)) == ex.comparable(expected)
        assert ex.comparable([p(x) for p in as_list(plans)]) == ex.comparable(as_list(expected))


def test_verdicts_and_errors():
    answers = unpickle("answers")
    same, longer, shifted = answers["verdicts"]
    assert same
    assert same.values is None
    assert (longer.counterexample, longer.values) == ((4,), {"n": 4})
    assert (shifted.counterexample, shifted.values) == ((1,), {"n": 1, "k": 0})
    codes = [(type(each), each.code) for each in answers["errors"]]
    assert codes == [
        (ps.SliceError, c) for c in ("out_of_bounds", "unknown_value", "invalid_shape")
    ]
    assert "9" in str(answers["errors"][0])


def test_explanations_and_comparisons():
    answers = unpickle("answers")
    flip, of_array, computed, with_goal, refused = answers["explanations"]
    x = np.arange(5)
    assert_array_equal(eval(flip.expression), x[:1])
    assert "shape_is_array" in [each.code for each in of_array.warnings]
    assert_array_equal(eval(computed.expression, {"x": X}), X[1:])
    assert with_goal.suggestions[0](x).shape == (3,)
    assert refused.refusal.code == "out_of_bounds"
    assert [type(answers["comparison"]), type(answers["warnings"][0])] == answers["classes"]
    assert "onnx.Slice" in repr(answers["comparison"])
    assert answers["warnings"][0].code == "other_dialect"
    assert type(answers["warnings"][0]) is type(flip.warnings[0])


def test_chains_plans_and_methods():
    answers = unpickle("answers")
    assert_array_equal(answers["translated"](X), X[-2::-2, 0], strict=True)
    assert_array_equal(answers["emptied_plan"](X), X[None][:0], strict=True)
    native, update, grad = answers["methods"]
    assert_array_equal(native(X), X[1:], strict=True)
    assert_array_equal(update(X, 0), np.pad(X[:1], [(0, 3), (0, 0)]), strict=True)
    assert_array_equal(grad(X[1:]), np.pad(X[1:], [(1, 0), (0, 0)]), strict=True)


def test_what_is_pickled_by_name():
    stored = unpickle("by_name")
    assert pickle.loads(stored.pop("index"))[1:](X).tolist() == X[1:].tolist()
    for name, content in stored.items():
        assert pickle.loads(content) is operator.attrgetter(name)(ps), name


def test_what_the_kit_gives():
    kit = unpickle("kit")
    assert_array_equal(kit["given"].expected, kit["given"].x[1:3, 2:5], strict=True)
    assert kit["failure"].case == kit["given"]
    assert "(2, 3)" in kit["failure"].problem
    assert kit["group"].smallest.case.op.name == "Slice"
    assert f"Group of {len(kit['group'].failures)}" in repr(kit["group"])
    assert isinstance(kit["error"], AssertionError)
    assert "cases failed" in str(kit["error"])
    assert kit["known"].failures == ()
    assert kit["given"] in [each.case for each in kit["known"].known_failures]
    assert "known" in repr(kit["known"])


def test_the_ops_and_shapes_of_a_model():
    """The release stored a computed length as its text, which is one name."""
    (rest, both), (head, alone), (halves, _) = unpickle("model_shapes")
    assert (both, alone) == (("a + n",), ("a",))
    x = np.arange(6)
    assert_array_equal(rest.bind(n=4)(x), x[1:4])
    assert_array_equal(head(x), x[:1])
    assert_array_equal(halves(x), np.split(x, 2))


@pytest.mark.external
def test_the_records_of_a_model():
    onnx = needs.module("onnx")
    records = unpickle("model_records")
    assert [each.node.op_type for each in records] == ["Slice", "Slice", "Split"]
    assert [(each.op, each.input_shape) for each in records] == unpickle("model_shapes")
    (fresh,) = ps.onnx.from_model(ps.onnx.to_model(ps.onnx.Slice([1], [2]), (3,)))
    assert type(records[0]) is type(fresh)
    assert isinstance(records[0].node, onnx.NodeProto)


@pytest.mark.external
def test_dask_arrays():
    """The pickle also holds private classes of Dask 2026.11, which a later Dask may not read."""
    needs.module("dask.array")
    taken = np.zeros(X.shape, bool)
    taken[1:, ::-2] = True
    expected = {
        "slice": X[1:, ::-2].astype("float32"),
        "empty": X[:0],
        "piece": X[:, 3:],
        "grad": np.where(taken, X, 0),
        "update": np.where(taken, -1, X),
        "scalar": X.sum()[None],
    }
    for name, array in unpickle("dask").items():
        assert_array_equal(array.compute(scheduler="sync"), expected[name], strict=True)
