"""What version 2 stored still opens, and means the same."""

import itertools
import json
import pickle
import re

import pyslice as ps
from pyslice.testing._objects import resolved
from pyslice.testing._vectors.records import record
from tests.stored import record_2
from tests.stored.record import read
from tests.stored.record_names import NAMES
from tests.support import expressions as ex
from tests.support.arrays import numbered

RECORDS = [json.loads(line) for line in read("numpy.Split.jsonl", record_2.FOLDER).splitlines()]


def test_pickled_cases_are_written_as_they_were():
    cases = pickle.loads(read("cases.pickle", record_2.FOLDER))
    assert len({case.layout for case in cases}) == 6
    for case, stored in zip(cases, RECORDS, strict=True):
        assert set(stored["edges"]) <= case.edges
        assert record(resolved(case), grad=True) | {"edges": stored["edges"]} == stored


def test_the_header_is_written_as_it_was_with_two_more_members_at_the_end():
    added = r'    const char \*(parameters|edges);.*\n|,\n +"indices_or_sections; axis", ".*"(?=})'
    header = re.sub(added, "", record_2.header(RECORDS))
    assert header == read("numpy.Split.h", record_2.FOLDER).decode()


def test_a_report_keeps_its_groups():
    report = pickle.loads(read("report.pickle", record_2.FOLDER))
    raised, long = report.groups
    assert isinstance(raised.smallest.exception, ValueError)
    assert long.smallest.case.expected.shape == (32769,)
    assert raised.count + long.count == len(report.failures)
    assert "Group 2 of 2" in repr(report) and "Group 2 of 2" in report._repr_html_()


def test_ops_with_expressions_do_what_they_did():
    stored = json.loads(read("ops.json", record_2.FOLDER))
    pickled, _, _ = pickle.loads(read("expressions.pickle", record_2.FOLDER))
    for (steps, data), op in zip(stored, pickled, strict=True):
        assert ps.from_dict(data) == op
        for values, result in ex.valid_results(steps, (2, "n"))[::5]:
            got = op.bind(**values)(numbered((2, values["n"])))
            assert ex.comparable(got) == ex.comparable(result)


def test_dims_and_verdicts_in_several_names():
    _, dims, verdict = pickle.loads(read("expressions.pickle", record_2.FOLDER))
    for (text, dim), values in itertools.product(dims.items(), ex.all_values(3)):
        assert (dim.at(**values),) == ex.expected(
            [("numpy", "Index", {"index": text})], ("n",), values
        ).shape
    assert (verdict.counterexample, verdict.values) == ((1,), {"n": 1, "a": 0})


def test_names_and_sizes_that_typed_text_refuses():
    ops, as_json = pickle.loads(read("names.pickle", record_2.FOLDER))
    assert ops == [ps.from_dict(each) for each in json.loads(as_json)]
    assert ops == pickle.loads(pickle.dumps(ops))
    *named, chain, split = ops
    x = numbered((4097,))
    for place, name in enumerate(NAMES):
        three = named[3 * place : 3 * place + 3]
        results = [op.bind(**{name: 2})(x).tolist() for op in three]
        assert results == [x[2], x[:2].tolist(), x[2:5].tolist()]
        assert [eval(repr(op)) for op in three] == three
    assert chain.bind(**{f"a{i}": 1 for i in range(257)})(x).tolist() == x[257:].tolist()
    assert [piece.tolist() for piece in split.bind(k=1)(x)] == x[:, None].tolist()
