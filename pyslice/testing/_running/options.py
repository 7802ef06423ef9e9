"""The functions under test, what is asked of them, and what their exceptions mean."""

import contextlib
import sys
import unittest
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NoReturn, TypeAlias

from pyslice._arrays.kinds import DType
from pyslice._dialects.common import Spelling
from pyslice._enums import OpKind
from pyslice.testing._budget import read_seconds
from pyslice.testing._limits import read_flag, read_function
from pyslice.testing._resolved import name_of
from pyslice.testing._values import has_gradient

Function: TypeAlias = Callable[..., Any]  # one of the user's functions
Errors: TypeAlias = type[BaseException] | tuple[type[BaseException], ...]
Refusals: TypeAlias = bool | Errors

# An aspect is one thing that is checked on a case.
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
# An aspect's role is the name of the option that holds its function.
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
# These exceptions show a broken kernel, whatever its arguments were, so they are no refusals.
ACCIDENTS = (NameError, AttributeError, ImportError, MemoryError, TimeoutError)


@dataclass(frozen=True)
class Options:
    """The arguments of `check` that say which functions to call, and how to judge them."""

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

    @property
    def refusal_classes(self) -> tuple[type[BaseException], ...]:
        """Return the exceptions that alone count as refusals, if the user has named any."""
        if isinstance(self.refusals, bool):
            return ()
        return self.refusals if isinstance(self.refusals, tuple) else (self.refusals,)

    def function(self, aspect: Aspect) -> Function | None:
        """Return the function that the aspect is checked on, or None if it is not checked."""
        function: Function | None = getattr(self, ROLES[aspect])
        return function if aspect != "unknown dims" or self.unknown_dims else None

    def is_refusal(self, error: BaseException) -> bool:
        if isinstance(self.refusals, bool):
            return not isinstance(error, ACCIDENTS)
        return isinstance(error, self.refusals)

    def validate(self, spelling: Spelling, dtypes: Sequence[DType]) -> None:
        """Raise if an option is wrong, or does not fit the op, the dtypes or another option."""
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
        read_seconds("timeout", self.timeout)
        read_unsupported(self.unsupported)
        if all(getattr(self, role) is None for role in roles):
            raise ValueError(f"{', '.join(roles)} are all None, so there is nothing to check")
        self._validate_needs(spelling, dtypes)

    def _validate_needs(self, spelling: Spelling, dtypes: Sequence[DType]) -> None:
        name, is_split = name_of(spelling.constructor), spelling.kind == OpKind.SPLIT
        if wants_refusals(self.refusals) and self.kernel is None:
            raise ValueError("kernel is None, but refusals are checked on the kernel")
        if self.view is not None and self.kernel is None and (self.view or self.update is None):
            raise ValueError(f"kernel is None, but view={self.view} is checked on the kernel")
        if self.unknown_dims and self.shape is None:
            raise ValueError(
                f"unknown_dims is {self.unknown_dims!r}, but there is no shape function to give "
                "them to"
            )
        if self.missing_grads and self.grad is None:
            raise ValueError("missing_grads is True, but there is no grad function")
        if self.missing_grads and not is_split:
            raise ValueError(f"missing_grads is True, but {name} is no split, so it has one dy")
        for role in ("update", "update_grad"):
            if getattr(self, role) is not None and is_split:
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


def read_unsupported(given: object) -> None:
    if not _are_errors(given):
        raise TypeError(
            f"unsupported must be a subclass of Exception, or a tuple of them, not {given!r}"
        )


def skip_classes() -> tuple[type[BaseException], ...]:
    """Return the exceptions that skip a test. In a function under test, they skip only its case."""
    pytest = sys.modules.get("pytest")  # If it is not loaded, it has raised nothing.
    others = () if pytest is None else (pytest.skip.Exception, pytest.xfail.Exception)
    return unittest.SkipTest, *others


def is_pytest_exit(error: BaseException) -> bool:
    pytest = sys.modules.get("pytest")
    return pytest is not None and isinstance(error, pytest.exit.Exception)


def skip_test(error: BaseException | None, reason: str) -> NoReturn:
    """Skip the test of one case, with the kernel's own exception if that is a skip."""
    __tracebackhide__ = True
    hypothesis = sys.modules.get("hypothesis")
    if hypothesis is not None and hypothesis.currently_in_test_context():
        hypothesis.reject()  # A skip would end the test of all its examples.
    if isinstance(error, skip_classes()):
        raise error
    raise unittest.SkipTest(reason) from error


@contextlib.contextmanager
def refusing_skips() -> Iterator[None]:
    """Make a skip in `where` or `known_failures` an error, or it would hide the run's failures."""
    try:
        yield
    except skip_classes() as error:
        raise TypeError(
            f"where and known_failures must return True or False, but one raised {error!r}"
        ) from error
