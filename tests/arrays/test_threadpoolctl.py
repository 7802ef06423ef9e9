import subprocess
import sys

import pytest

from tests.support import needs

CHECK = """
(pool,) = [each for each in threadpoolctl.threadpool_info() if each["user_api"] == "pyslice"]
assert (pool["num_threads"], pool["version"]) == (ps.get_num_threads(), ps.__version__)
ps.set_num_threads(3)
for api in (None, "pyslice"):
    with threadpoolctl.threadpool_limits(1, user_api=api):
        assert ps.get_num_threads() == 1
    assert ps.get_num_threads() == 3
with threadpoolctl.threadpool_limits(1, user_api="blas"):
    assert ps.get_num_threads() == 3
assert type(threadpoolctl.__loader__) is type(threadpoolctl.__spec__.loader) is type(ps.__loader__)
"""


@pytest.mark.external
@pytest.mark.parametrize(
    "imports",
    [
        "import threadpoolctl, pyslice as ps",
        "import pyslice as ps, threadpoolctl",
        "import pyslice as ps, importlib.util as u; u.find_spec('threadpoolctl'); "
        "import threadpoolctl",
    ],
)
def test_the_pool_is_seen_and_limited(imports):
    needs.module("threadpoolctl")
    subprocess.run([sys.executable, "-c", imports + CHECK], check=True)


def test_a_missing_threadpoolctl_is_still_missing():
    code = "import pyslice, sys; sys.path.clear(); import threadpoolctl"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "ModuleNotFoundError: No module named 'threadpoolctl'" in result.stderr
