import gc

import pytest
from hypothesis import HealthCheck, settings

from tests.support.effort import PLAIN, SWEEP

pytest.register_assert_rewrite("tests.support.compare")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(
    params=[
        pytest.param(PLAIN, id="plain"),
        pytest.param(SWEEP, marks=pytest.mark.sweep, id="sweep"),
    ]
)
def tier(request):
    """Runs a test on a share of its cases in a plain run, and on all of them as a sweep."""
    return request.param


def _case_of(item):
    """What a test's two tiers have in common."""
    others = {name: value for name, value in item.callspec.params.items() if name != "tier"}
    return item.parent.nodeid, item.originalname, repr(others)


def _tier_of(item):
    return item.callspec.params.get("tier") if hasattr(item, "callspec") else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Deselects what cannot run on this platform, so that a skip always means something; and a
    share of cases whose whole sweep is to run. The kit's tests go first, since they fork often,
    and a fork takes longer once other tests have made the process large."""
    swept = {_case_of(item) for item in items if _tier_of(item) is SWEEP}
    kept, dropped = [], []
    for item in items:
        applies = all(mark.args[0] for mark in item.iter_markers("only_if"))
        repeats = _tier_of(item) is PLAIN and _case_of(item) in swept
        (kept if applies and not repeats else dropped).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = sorted(kept, key=lambda item: not item.nodeid.startswith("tests/testing/"))


def pytest_collection_finish(session):
    """Collecting garbage can take a tenth of the time. Only external tests have huge arrays."""
    if not any(item.get_closest_marker("external") for item in session.items):
        gc.freeze()
        gc.set_threshold(20_000)
