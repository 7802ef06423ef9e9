"""The functions under test, and what is asked of them."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pyslice.testing._case import Constructor, Errors, Function, Refusals
from pyslice.testing._limits import read_flag, read_function
from pyslice.testing._values import DType, has_gradient

Aspect = Literal[
    "result",
    "extreme values",
    "refusal",
    "gradient",
    "shape",
    "unknown dims",
    "update",
    "update gradient",
]
SHAPE_ASPECTS = ("shape", "unknown dims")
# The option that holds the function of each aspect.
ROLES: dict[Aspect, str] = {
    "result": "kernel",
    "extreme values": "kernel",
    "refusal": "kernel",
    "gradient": "grad",
    "shape": "shape",
    "unknown dims": "shape",
    "update": "update",
    "update gradient": "update_grad",
}
DEFAULT_TIMEOUT = 60.0
# These show a broken kernel, whatever its arguments were.
ACCIDENTS = (NameError, AttributeError, ImportError, MemoryError, TimeoutError)


@dataclass(frozen=True)
class Options:
    kernel: Function | None
    grad: Function | None = None
    shape: Function | None = None
    update: Function | None = None
    update_grad: Function | None = None
    unknown_dims: bool | Literal["exact"] = False
    missing_grads: bool = False
    view: bool | None = None
    refusals: Refusals = False
    thorough: bool = False
    isolate: bool = False
    timeout: float | None = None
    unsupported: Errors = ()

    @property
    def is_isolated(self) -> bool:
        return self.isolate or self.timeout is not None

    def function(self, aspect: Aspect) -> Function | None:
        function: Function | None = getattr(self, ROLES[aspect])
        return function if aspect != "unknown dims" or self.unknown_dims else None

    def is_refusal(self, error: BaseException) -> bool:
        if isinstance(self.refusals, bool):
            return not isinstance(error, ACCIDENTS)
        return isinstance(error, self.refusals)

    def validate(self, constructor: Constructor, dtypes: Sequence[DType]) -> None:
        roles = dict.fromkeys(ROLES.values())
        for role in roles:
            read_function(role, getattr(self, role))
        for name in ("missing_grads", "thorough", "isolate"):
            read_flag(name, getattr(self, name))
        if not isinstance(self.unknown_dims, bool) and self.unknown_dims != "exact":
            raise TypeError(
                f"unknown_dims must be True or False, or 'exact', not {self.unknown_dims!r}"
            )
        if self.view is not None and not isinstance(self.view, bool):
            raise TypeError(f"view must be True, False or None, not {self.view!r}")
        _read_timeout(self.timeout)
        if not _are_errors(self.unsupported):
            raise TypeError(
                "unsupported must be a subclass of Exception, or a tuple of them, "
                f"not {self.unsupported!r}"
            )
        if all(getattr(self, role) is None for role in roles):
            raise ValueError(f"{', '.join(roles)} are all None, so there is nothing to check")
        self._validate_needs(constructor, dtypes)

    def _validate_needs(self, constructor: Constructor, dtypes: Sequence[DType]) -> None:
        name = f"{constructor.dialect}.{constructor.name}"
        if wants_refusals(self.refusals) and self.kernel is None:
            raise ValueError("kernel is None, but refusals are checked on the kernel")
        if self.view is not None and self.kernel is None:
            raise ValueError(f"kernel is None, but view={self.view} is checked on the kernel")
        if self.unknown_dims and self.shape is None:
            raise ValueError(
                f"unknown_dims is {self.unknown_dims!r}, but there is no shape function to give "
                "them to"
            )
        if self.missing_grads and self.grad is None:
            raise ValueError("missing_grads is True, but there is no grad function")
        if self.missing_grads and not constructor._is_split:
            raise ValueError(f"missing_grads is True, but {name} is no split, so it has one dy")
        for role in ("update", "update_grad"):
            if getattr(self, role) is not None and constructor._is_split:
                raise ValueError(f"{role} is given, but {name} is a split, which has no update")
        for role in ("grad", "update_grad"):
            if getattr(self, role) is not None and not any(map(has_gradient, dtypes)):
                raise ValueError(
                    f"{role} needs float16, bfloat16, float32 or float64 among the dtypes"
                )


def _are_errors(given: object) -> bool:
    classes = given if isinstance(given, tuple) else (given,)
    return all(isinstance(each, type) and issubclass(each, Exception) for each in classes)


def wants_refusals(given: object) -> bool:
    if _are_errors(given) and given:
        return True
    if not isinstance(given, bool):
        raise TypeError(
            "refusals must be True or False, a subclass of Exception, or a tuple of them, "
            f"not {given!r}"
        )
    return given


def _read_timeout(given: object) -> None:
    if given is None:
        return
    if isinstance(given, bool) or not isinstance(given, numbers.Real):
        raise TypeError(f"timeout must be a number of seconds or None, not {given!r}")
    if not 0 < float(given) <= math.inf:
        raise ValueError(f"timeout is {given}, but it must be more than 0 seconds")
