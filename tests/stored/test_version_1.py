"""What version 1 stored still opens, and means the same."""

import hashlib
import json
import pickle

import pytest

import pyslice as ps
from pyslice.testing._generating.stream import released
from pyslice.testing._limits import Limits
from tests.stored import record
from tests.stored.record import read
from tests.support.effort import mostly_sweep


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


@pytest.mark.parametrize("name", mostly_sweep(IDS))
def test_a_seed_draws_the_same_cases(name):
    drawn = released(record.constructors()[name], *record.DRAWN.values(), Limits())
    if name in ("migraphx.Slice", "nd4j.Reverse"):  # version 1 erred on which are valid
        kept = [case.id for case in unpickle("cases")[name] if case.error is None]
        assert [case.id for case in drawn][: len(kept)] == kept
    else:
        assert [case.id for case in drawn] == IDS[name]


def test_a_default_run_starts_with_all_that_version_1_ran():
    """The digest is of the ids that commit c9c7820 lists."""
    ids = " ".join(case.id for case in ps.testing.cases(ps.onnx.Slice)[:1000])
    assert hashlib.sha256(ids.encode()).hexdigest().startswith("cd99e6f304441e48")


@pytest.mark.parametrize("name", record.VECTOR_FILES)
def test_vectors_are_written_as_they_were(name):
    assert record.vectors(name) == read(name).decode()
