"""The exceptions with which a test is skipped. In a function under test they skip only its case."""

import contextlib
import sys
import unittest
from collections.abc import Iterator
from typing import NoReturn


def skip_classes() -> tuple[type[BaseException], ...]:
    pytest = sys.modules.get("pytest")  # if it is not loaded, it has raised nothing
    others = () if pytest is None else (pytest.skip.Exception, pytest.xfail.Exception)
    return unittest.SkipTest, *others


def is_pytest_exit(error: BaseException) -> bool:
    pytest = sys.modules.get("pytest")
    return pytest is not None and isinstance(error, pytest.exit.Exception)


def skip_test(error: BaseException | None, reason: str) -> NoReturn:
    """Skips the test of one case, with the kernel's own exception if that is a skip."""
    __tracebackhide__ = True
    hypothesis = sys.modules.get("hypothesis")
    if hypothesis is not None and hypothesis.currently_in_test_context():
        hypothesis.reject()  # a skip would end the test of all its examples
    if isinstance(error, skip_classes()):
        raise error
    raise unittest.SkipTest(reason) from error


@contextlib.contextmanager
def refusing_skips() -> Iterator[None]:
    """A skip from a function that chooses cases would end the run, and lose its failures."""
    try:
        yield
    except skip_classes() as error:
        raise TypeError(
            f"where and known_failures must return True or False, but one raised {error!r}"
        ) from error
