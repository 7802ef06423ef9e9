"""What version 2 stored still opens, and means the same."""

import json
import pickle

from pyslice.testing._vectors import version_2
from tests.stored import record_2
from tests.stored.record import read

RECORDS = [json.loads(line) for line in read("numpy.Split.jsonl", record_2.FOLDER).splitlines()]


def test_pickled_cases_are_written_as_they_were():
    cases = pickle.loads(read("cases.pickle", record_2.FOLDER))
    assert len({case.layout for case in cases}) == 6
    for case, stored in zip(cases, RECORDS, strict=True):
        assert set(stored["edges"]) <= case.edges
        assert version_2.record(case, grad=True) | {"edges": stored["edges"]} == stored


def test_the_header_is_written_as_it_was():
    assert record_2.header(RECORDS) == read("numpy.Split.h", record_2.FOLDER).decode()


def test_a_report_keeps_its_groups():
    report = pickle.loads(read("report.pickle", record_2.FOLDER))
    raised, long = report.groups
    assert isinstance(raised.smallest.exception, ValueError)
    assert long.smallest.case.expected.shape == (32769,)
    assert raised.count + long.count == len(report.failures)
    assert "Group 2 of 2" in repr(report) and "Group 2 of 2" in report._repr_html_()
