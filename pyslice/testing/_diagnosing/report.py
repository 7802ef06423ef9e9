"""What `check` returns or raises."""

from dataclasses import dataclass
from typing import Any

from pyslice.testing._diagnosing.findings import Findings
from pyslice.testing._diagnosing.text import report_text


@dataclass(frozen=True, repr=False, eq=False)
class Report(Findings):
    """The outcome of `check`. It prints as text, and shows as HTML in a notebook."""

    __module__ = "pyslice.testing"

    def __repr__(self) -> str:
        return report_text(self)

    def _repr_html_(self) -> str:
        from pyslice.testing._diagnosing.html import report_html

        return report_html(self)


class CheckError(AssertionError):
    """A failed check. `report` has the details."""

    __module__ = "pyslice.testing"

    def __init__(self, report: Report) -> None:
        super().__init__(repr(report))
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process sends the text back; the kernel's own exceptions may not pickle."""
        return AssertionError, self.args
