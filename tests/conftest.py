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
    """Runs a test twice: on a share of its cases, and as a sweep on all of them."""
    return request.param


def pytest_collection_modifyitems(config, items):
    """What cannot run on this platform is deselected, so that a skip always means something."""
    kept, dropped = [], []
    for item in items:
        applies = all(mark.args[0] for mark in item.iter_markers("only_if"))
        (kept if applies else dropped).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept
