"""The quick, seeded share of the differential tests."""

import pytest

from tests.differential.client import Framework, is_installed
from tests.differential.compare import differences
from tests.differential.runner import run
from tests.support import known, needs
from tests.support.cases import RUNNABLE
from tests.support.effort import EFFORT

pytestmark = pytest.mark.external
CASES = 1000 * EFFORT
WITH_KNOWN = {entry.dialect for entry in known.KNOWN}


@pytest.fixture(scope="module", params=RUNNABLE)
def dialect(request):
    return request.param


@pytest.fixture(scope="module")
def framework(dialect):
    if not is_installed(dialect):
        hint = f", here or in the Python named by {needs.PADDLE_PYTHON}" * (dialect == "paddle")
        needs.missing(f"the framework {dialect}{hint}")
    with Framework(dialect) as running:
        yield running


def test_no_difference_is_unexplained(dialect, framework):
    report = run(framework, dialect, CASES)
    assert not report.unexplained, "\n".join(map(repr, report.unexplained[:10]))
    assert report.outcomes["not empty"] > CASES / 2
    assert report.outcomes["refused"] > CASES / 50


@pytest.mark.parametrize(
    "dialect",
    [
        pytest.param(name, marks=pytest.mark.only_if(name in WITH_KNOWN, reason="has an entry"))
        for name in RUNNABLE
    ],
    indirect=True,
)
def test_each_known_difference_shows_in_its_smallest_case(dialect, framework):
    if framework.version.partition("+")[0] != known.VERSIONS[dialect]:
        pytest.skip(f"the table is of {dialect} {known.VERSIONS[dialect]}, not {framework.version}")
    stale = []
    for entry in (entry for entry in known.KNOWN if entry.dialect == dialect):
        found = differences(entry.case(), *framework.answer([entry.case()]))
        if not any(map(entry.explains, found)):
            stale.append((entry.title, found))
    assert not stale
