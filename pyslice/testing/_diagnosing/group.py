"""One kind of failure in a report."""

from dataclasses import dataclass

from pyslice.testing._case import Case
from pyslice.testing._running.failure import Failure


@dataclass(frozen=True, eq=False, repr=False)
class Group:
    """The failures that seem to come from one fault."""

    __module__ = "pyslice.testing"

    failures: tuple[Failure, ...]
    smallest: Failure
    snippet: str
    _causes: tuple[str, ...]
    _origin: Case  # the drawn case that `smallest` came from
    _patterns: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return len(self.failures)

    @property
    def cause(self) -> str:
        """The likeliest; empty if nothing that is known fits."""
        return self._causes[0] if self._causes else ""

    @property
    def _title(self) -> str:
        if self.smallest.case == self._origin:
            return f"{'The' if self.count == 1 else 'Smallest'} failing case, {self._origin.id}"
        return f"Smallest failing case, shrunk from {self._origin.id}"

    def __repr__(self) -> str:
        case, cause = self.smallest.case, self.cause or self.smallest.problem
        return f"<Group of {self.count}: {case._call} on {case._input_text}: {cause}>"
