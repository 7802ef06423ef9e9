"""The two ways in which a question can go without an answer, as values.

A user gets a `SliceError` for both. Code in the package must usually tell them apart, since an op
that is refused is certainly invalid, while one of which pyslice cannot tell may be valid. So its
own questions return `T | NoAnswer`, and `ask` turns a call that raises into such a question:

    shapes = ask(op.shape, ("seq",))
    if isinstance(shapes, Refusal): ...
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from pyslice._errors import SliceError

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


class NoAnswer:
    """A `Refusal` or a `CannotTell`. It is false, so it never passes for a proof."""

    __slots__ = ("error",)

    def __init__(self, error: SliceError) -> None:
        self.error = error

    @property
    def code(self) -> str:
        return self.error.code

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        return str(self.error)


class Refusal(NoAnswer):
    """The op is invalid on the shape, or the request cannot be met."""

    __slots__ = ()


class CannotTell(NoAnswer):
    """The answer depends on a value that is not known, or is too hard to work out."""

    __slots__ = ()


def ask(
    question: Callable[_Arguments, _Answer], /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> _Answer | NoAnswer:
    """Return the result of a call, or what its `SliceError` stands for."""
    try:
        return question(*args, **kwargs)
    except SliceError as error:
        is_open = error.code in ("unknown_value", "undecidable")
        return CannotTell(error) if is_open else Refusal(error)


def answer_of(result: _Answer | NoAnswer) -> _Answer:
    """Return an answer, or raise the error that a user should get in its place."""
    if isinstance(result, NoAnswer):
        raise result.error
    return result
