"""What becomes of a floating-point fault that NumPy reports."""

import sys
import warnings
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

Faults: TypeAlias = tuple[bool, bool, bool]  # an invalid value, an overflow and an underflow
# What the report of a fault raises, under `np.errstate` and under a warnings filter.
REPORTS = (FloatingPointError, RuntimeWarning)

# NumPy 2 keeps its error state in a context variable, which is much quicker to read than geterr.
_variable = getattr(sys.modules.get("numpy._core.umath"), "_extobj_contextvar", None)
_error_state: Callable[[], object] = np.geterr if _variable is None else _variable.get
_last_answer: tuple[object, Faults] = (None, (True, True, True))


def faults_that_raise() -> Faults:
    """Small casts ask this too, so the answer is kept for as long as the settings stay the same."""
    global _last_answer
    settings, answer = _last_answer
    if settings != (_error_state(), warnings.showwarning, warnings.filters):
        settings = (_error_state(), warnings.showwarning, list(warnings.filters))
        modes = np.geterr()
        harmless = ("ignore", "print") if _warning_may_raise() else ("ignore", "print", "warn")
        invalid, over, under = (modes[key] not in harmless for key in ("invalid", "over", "under"))
        answer = (invalid, over, under)
        _last_answer = (settings, answer)
    return answer


def _warning_may_raise() -> bool:
    if getattr(sys.flags, "context_aware_warnings", False):  # whose filters are private
        return True
    return getattr(warnings.showwarning, "__module__", None) != "warnings" or any(
        action == "error" and issubclass(RuntimeWarning, category)
        for action, _, category, _, _ in warnings.filters
    )
