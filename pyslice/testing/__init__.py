"""Test a slice or split kernel against the oracle.

`check(kernel, ps.onnx.Slice)` is the whole of most tests. `check_onnx` does the same for a back end
that runs ONNX models, and `check_onnx_pass` tests an optimizer of them. `cases` lists what `check`
runs, for `pytest.mark.parametrize`, and `strategy` draws cases for Hypothesis. None of pytest,
Hypothesis and onnx is needed to import this package.

To learn how it works, read `_runs.py` first. It draws cases (`_generating`), calls the kernel on
each (`_running`), and explains the failures (`_diagnosing`). Those parts pass each other a
`ResolvedCase`, a `FailedCall`, a `Diagnosis` and `Findings`. Users see them only through the four
public classes of `_objects.py`: `Case`, `Failure`, `Group` and `Report`.
"""

from pyslice._notation.reading import parse_index
from pyslice.testing._check import case, cases, check
from pyslice.testing._check_onnx import check_onnx
from pyslice.testing._check_pass import check_onnx_pass
from pyslice.testing._memory import empty
from pyslice.testing._objects import Case, CheckError, Failure, Group, Report
from pyslice.testing._strategy import strategy

__all__ = [
    "Case",
    "CheckError",
    "Failure",
    "Group",
    "Report",
    "case",
    "cases",
    "check",
    "check_onnx",
    "check_onnx_pass",
    "empty",
    "parse_index",
    "strategy",
]
