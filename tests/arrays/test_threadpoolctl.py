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
"""


@pytest.mark.external
@pytest.mark.parametrize(
    "imports", ["import threadpoolctl, pyslice as ps", "import pyslice as ps, threadpoolctl"]
)
def test_the_pool_is_seen_and_limited(imports):
    needs.module("threadpoolctl")
    subprocess.run([sys.executable, "-c", imports + CHECK], check=True)


@pytest.mark.parametrize("module", ["None", "type(sys)('threadpoolctl')"], ids=["missing", "old"])
def test_pyslice_does_without_threadpoolctl(module):
    code = f"import sys; sys.modules['threadpoolctl'] = {module}; import pyslice"
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)


def test_the_import_leaves_no_finder_behind():
    code = "import sys; before = [*sys.meta_path]; import pyslice; assert sys.meta_path == before"
    subprocess.run([sys.executable, "-c", code], check=True)
