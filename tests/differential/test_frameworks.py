"""The quick, seeded share of the differential tests."""

import math
import os

import pytest

from pyslice._dialects import dialect_named
from tests.differential import translations
from tests.differential.client import Framework, is_installed
from tests.differential.compare import differences
from tests.differential.frameworks import MOST_ELEMENTS
from tests.differential.recording import Recorder, Replay
from tests.differential.runner import run
from tests.support import known, needs
from tests.support.cases import RUNNABLE
from tests.support.effort import EFFORT
from tests.support.ops import example_case

pytestmark = pytest.mark.external
CASES, CHAINS = 1000, 250


@pytest.fixture(scope="module", params=RUNNABLE)
def dialect(request):
    return request.param


@pytest.fixture(scope="module")
def framework(dialect):
    if dialect == "migraphx" and (file := os.environ.get("PYSLICE_TEST_RECORD")):
        opened = Recorder(file)
    elif is_installed(dialect):
        opened = Framework(dialect)
    elif dialect == "migraphx":
        opened = Replay()
    else:
        hint = f", here or in the Python named by {needs.PADDLE_PYTHON}"
        needs.missing(f"the framework {dialect}{hint if dialect == 'paddle' else ''}")
    with opened as running:
        yield running


@pytest.fixture
def effort(framework):
    return 1 if isinstance(framework, Replay) else EFFORT


def test_no_difference_is_unexplained(dialect, framework, effort):
    count = CASES * effort
    report = run(framework, dialect, count)
    assert not report.unexplained, "\n".join(map(repr, report.unexplained[:10]))
    assert report.outcomes["not empty"] > count / 2
    assert report.outcomes["refused"] > count / 50


def test_translations_run(dialect, framework, effort):
    report = translations.run(framework, dialect, CHAINS * effort)
    assert not report.wrong, "\n".join(map(repr, report.wrong[:10]))
    assert min(report.ran["static"], report.ran["dynamic"]) > CHAINS / 25


def shows(fault, dialect, framework):
    case = example_case(dialect, fault)
    for entry in known.KNOWN:
        if (entry.dialect, entry.key) == (dialect, fault.key):
            found = differences(case, *framework.answer([case]))
            if (is_seen := any(map(entry.explains, found))) or not fault.example.declared:
                return is_seen
    # The others show only in a model of a dynamic shape.
    steps = [case | {"op": op, "args": args} for op, args in filter(None, [fault.example.after])]
    source = {"steps": [*steps, case], "declared": case["blur"]["shape"], "shapes": [case["shape"]]}
    job, expected = translations.job_for(source, source["steps"])
    return bool(translations.wrong_in(*framework.answer([job]), expected))


@pytest.mark.parametrize(
    "dialect",
    [
        pytest.param(
            name, marks=pytest.mark.only_if(bool(dialect_named(name).faults), reason="has a fault")
        )
        for name in RUNNABLE
    ],
    indirect=True,
)
def test_each_known_fault_shows_in_its_smallest_case(dialect, framework):
    listed = dialect_named(dialect)
    if framework.version.partition("+")[0] != listed.tested_on:
        pytest.skip(f"the list is of {listed.title}, not {framework.version}")
    small = (fault for fault in listed.faults if math.prod(fault.example.shape) < MOST_ELEMENTS)
    assert [fault.key for fault in small if not shows(fault, dialect, framework)] == []
