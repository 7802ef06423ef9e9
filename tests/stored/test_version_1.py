"""What version 1 stored still opens, and means the same."""

import json
import pickle

import pytest

import pyslice as ps
from tests.stored import record
from tests.stored.record import read


def unpickle(name):
    return pickle.loads(read(f"{name}.pickle"))


IDS = json.loads(read("ids.json"))


def test_ops_as_json_and_as_pickles():
    stored = json.loads(read("ops.json"))
    assert {f"{each['dialect']}.{each['op']}" for each in stored} >= set(IDS)
    for data, op in zip(stored, unpickle("ops"), strict=True):
        assert ps.from_dict(data) == op
        assert op.to_dict() == data


def test_a_migraphx_slice_without_axes_loads_and_is_refused_on_a_shape():
    op = ps.migraphx.Slice([], [1], [3])
    for loaded in (ps.from_dict(op.to_dict()), pickle.loads(pickle.dumps(op))):
        assert loaded == op
        for shape in ((5,), ("n",), ()):
            with pytest.raises(ps.SliceError, match="axes is empty"):
                loaded.shape(shape)


def test_plans():
    for op, shape, plan in unpickle("plans"):
        assert plan == op.plan(shape)


def test_dims():
    for op, shape, piece, dim in unpickle("dims"):
        shapes = op.shape(shape)
        assert (shapes[piece] if isinstance(shapes, list) else shapes) == (dim,)
        for length in (12, 39):
            result = op(list(range(length)))
            assert dim.at(n=length) == len(result[piece] if isinstance(result, list) else result)


def test_verdicts_and_warnings():
    assert [verdict.counterexample for verdict in unpickle("verdicts")] == [None, (4,)]
    explanation, warnings = unpickle("warnings")
    assert [warning.code for warning in warnings] == ["other_dialect"]
    assert [(type(each), each.code) for each in explanation.warnings[:1]] == [
        (type(each), each.code) for each in warnings
    ]


def test_what_is_pickled_by_name():
    stored, current = unpickle("by_name"), record.by_name()
    assert [each for each in stored if each not in current] == []
    assert unpickle("index")[1:] == ps.index[1:]


def test_pickled_cases_keep_their_ids():
    assert {name: [case.id for case in cases] for name, cases in unpickle("cases").items()} == IDS


@pytest.mark.parametrize("name", ["tf.StridedSlice", "onnx.Split"])
def test_the_ids_in_old_vectors_still_name_their_cases(name):
    records = [json.loads(line) for line in read(f"{name}.jsonl").splitlines()]
    valid = [each for each in records if not each.get("error")]
    assert len(valid) > 10
    for each in valid:
        op = record.constructors()[name](**each["args"])
        assert ps.testing.case(op, each["shape"], each["dtype"]).id == each["id"]
