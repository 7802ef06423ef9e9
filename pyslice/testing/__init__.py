"""Test a slice or split kernel against the oracle.

`check(kernel, ps.onnx.Slice)` is the whole of most tests. `cases` lists what it runs, for
`pytest.mark.parametrize`, and `strategy` draws cases for Hypothesis. Neither pytest nor Hypothesis
is needed to import this package.
"""

from pyslice._notation.index import parse_index
from pyslice.testing._case import Case
from pyslice.testing._check import check
from pyslice.testing._diagnosing.group import Group
from pyslice.testing._diagnosing.report import CheckError, Report
from pyslice.testing._given import case
from pyslice.testing._memory import empty
from pyslice.testing._running.failure import Failure
from pyslice.testing._strategy import strategy
from pyslice.testing._suite import cases

__all__ = [
    "Case",
    "CheckError",
    "Failure",
    "Group",
    "Report",
    "case",
    "cases",
    "check",
    "empty",
    "parse_index",
    "strategy",
]
