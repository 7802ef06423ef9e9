"""What becomes of a floating-point fault that NumPy reports."""

import sys
import warnings

import numpy as np


def faults_that_raise() -> tuple[bool, ...]:
    """Whether that of an invalid value, an overflow and an underflow may be an exception."""
    modes = np.geterr()
    harmless = ("ignore", "print") if _warning_may_raise() else ("ignore", "print", "warn")
    return tuple(mode not in harmless for mode in (modes["invalid"], modes["over"], modes["under"]))


def _warning_may_raise() -> bool:
    if getattr(sys.flags, "context_aware_warnings", False):  # whose filters are private
        return True
    return getattr(warnings.showwarning, "__module__", None) != "warnings" or any(
        action == "error" and issubclass(RuntimeWarning, category)
        for action, _, category, _, _ in warnings.filters
    )
