"""Calling the functions under test on one case, and comparing what they give with the oracle."""

import operator
import reprlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from pyslice._pyslice import Plan
from pyslice.testing._case import Case
from pyslice.testing._values import Array, extreme_inputs, identifying_gradients

Aspect = Literal["result", "extreme values", "refusal", "gradient", "shape", "unknown dims"]
Function = Callable[..., Any]
Dims = tuple[int | None, ...]
SHAPE_ASPECTS = ("shape", "unknown dims")
_EXTREME_SHARE = 8  # one case in this many, since a call may be slow and any shape will do


class Difference(NamedTuple):
    kind: str
    text: str


@dataclass(frozen=True, eq=False)
class Failure:
    """How one function went wrong on one case."""

    __module__ = "pyslice.testing"

    case: Case
    aspect: Aspect
    problem: str
    exception: Exception | None
    _kind: str = field(repr=False)
    _given: Any = field(repr=False)
    # These two are lists also for a slice op. `_got` is None if there was no answer to read.
    _expected: list[Any] | None = field(repr=False)
    _got: list[Any] | None = field(repr=False)


@dataclass
class Subject:
    """The functions under test."""

    kernel: Function | None
    grad: Function | None
    shape: Function | None
    unknown_dims: bool
    # The first shape that each set of arguments met, which a kernel may wrongly remember.
    first_shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)

    def function(self, aspect: Aspect) -> Function | None:
        if aspect in SHAPE_ASPECTS:
            return self.shape if aspect == "shape" or self.unknown_dims else None
        return self.grad if aspect == "gradient" else self.kernel

    def aspects(self, case: Case) -> list[Aspect]:
        wanted: list[Aspect] = ["refusal"]
        if case.error is None:
            wanted = ["result", "gradient", "shape", "unknown dims"]
            if case._hash // len(case._dtypes) % _EXTREME_SHARE == 0:
                wanted.append("extreme values")
        return [aspect for aspect in wanted if self.function(aspect) is not None]

    def run(self, case: Case, aspects: Sequence[Aspect] | None = None) -> Failure | None:
        """The first failure on the case."""
        self.first_shapes.setdefault(case._call, case.shape)
        for aspect in self.aspects(case) if aspects is None else aspects:
            for given in _inputs(case, aspect):
                if failure := self._try(case, aspect, given):
                    return failure
        return None

    def _try(self, case: Case, aspect: Aspect, given: Any) -> Failure | None:
        function = self.function(aspect)
        assert function is not None
        expected = None if aspect == "refusal" else predict(case._plans, case, aspect, given)
        lent = given if aspect in SHAPE_ASPECTS else _copy(given)
        is_split = case._constructor._is_split
        arguments = (lent,) if aspect != "gradient" else (lent if is_split else lent[0], case.shape)

        def failure(
            difference: Difference, got: list[Any] | None = None, error: Exception | None = None
        ) -> Failure:
            return Failure(
                case, aspect, difference.text, error, difference.kind, given, expected, got
            )

        try:
            answer = function(*arguments, **case.args)
        except Exception as error:
            if aspect == "refusal":
                return None
            return failure(Difference("raised", f"it raised {_summary(error)}"), error=error)
        try:
            got = _read(answer, aspect, is_split and aspect != "gradient")
        except Exception as error:
            if aspect != "refusal":
                return failure(Difference("unreadable", f"its answer cannot be read: {error}"))
            got = None
        if expected is None:
            return failure(Difference("accepted", "it accepted invalid arguments"), got)
        if got is None:
            return None  # a shape function that cannot tell
        difference = compare(aspect, expected, got)
        if difference is None and aspect not in SHAPE_ASPECTS and _was_changed(lent, given):
            difference = Difference("modified", "it changed its input")
        return None if difference is None else failure(difference, got)


def _inputs(case: Case, aspect: Aspect) -> Iterator[Any]:
    if aspect == "result":
        yield from case.inputs
    elif aspect == "refusal":
        yield case.x
    elif aspect == "extreme values":
        yield from extreme_inputs(case.shape, case.dtype)
    elif aspect == "shape":
        yield case.shape
    elif aspect == "unknown dims":
        rank = len(case.shape)
        yield from ((*case.shape[:axis], None, *case.shape[axis + 1 :]) for axis in range(rank))
        yield from [(None,) * rank] * (rank > 1)
    elif case._plans and case._gradient_dtype is not None:  # no pieces, no dtype to go by
        yield from identifying_gradients([plan.shape for plan in case._plans], case._gradient_dtype)


def predict(plans: Sequence[Plan], case: Case, aspect: Aspect, given: Any) -> list[Any]:
    """What a function that follows these plans gives."""
    if aspect in SHAPE_ASPECTS:
        return [plan.shape for plan in plans]
    if aspect != "gradient":
        return [plan(given) for plan in plans]
    total = np.zeros(case.shape, case._gradient_dtype)
    for plan, dy in zip(plans, given, strict=True):
        plan.grad(dy, out=total, accumulate=True)
    return [total]


def _copy(given: Array | list[Array]) -> Any:
    return [piece.copy() for piece in given] if isinstance(given, list) else given.copy()


def _was_changed(lent: Any, given: Any) -> bool:
    pairs = zip(lent, given, strict=False) if isinstance(given, list) else [(lent, given)]
    return any(a.shape != b.shape or _unequal(a, b) is not None for a, b in pairs)


def _summary(error: Exception) -> str:
    message = " ".join(str(error).split())
    return f"{type(error).__name__}: {message[:300]}" if message else type(error).__name__


def _read(answer: Any, aspect: Aspect, as_pieces: bool) -> list[Any] | None:
    if answer is None and aspect == "unknown dims":
        return None
    if as_pieces and not isinstance(answer, list | tuple):
        raise TypeError(f"a list or tuple of pieces is needed, not {type(answer).__name__}")
    read = _read_dims if aspect in SHAPE_ASPECTS else _read_array
    return [read(piece) for piece in (answer if as_pieces else [answer])]


def _read_array(answer: Any) -> Array:
    if answer is None or isinstance(answer, list | tuple):
        raise TypeError(f"an array is needed, not {reprlib.repr(answer)}")
    return np.asarray(answer).copy()  # the kernel may use its buffer again


def _read_dims(answer: Any) -> Dims:
    try:
        return tuple(None if dim is None else operator.index(dim) for dim in answer)
    except TypeError:
        raise TypeError(f"a sequence of integers is needed, not {reprlib.repr(answer)}") from None


def compare(aspect: Aspect, expected: list[Any], got: list[Any]) -> Difference | None:
    if len(got) != len(expected):
        return Difference("pieces", f"it gave {len(got)} pieces, not {len(expected)}")
    for number, (right, given) in enumerate(zip(expected, got, strict=True)):
        if aspect in SHAPE_ASPECTS:
            difference = _compare_dims(right, given, aspect == "unknown dims")
        else:
            difference = _compare_dims(right.shape, given.shape) or _compare_data(right, given)
        if difference is not None:
            where = f"in piece {number}, " if len(expected) > 1 else ""
            return difference._replace(text=where + difference.text)
    return None


def _compare_dims(right: Dims, given: Dims, may_be_unknown: bool = False) -> Difference | None:
    unknown = (None, -1) if may_be_unknown else ()
    if given == right:
        return None
    if len(given) == len(right) and all(
        dim == length or dim in unknown for dim, length in zip(given, right, strict=True)
    ):
        return None
    return Difference("shape", f"the shape is {given}, not {right}")


def _compare_data(right: Array, given: Array) -> Difference | None:
    # A string type's width is not part of its values.
    if given.dtype != right.dtype and not (given.dtype.kind == right.dtype.kind in "US"):
        return Difference("dtype", f"the dtype is {given.dtype}, not {right.dtype}")
    wrong = _unequal(right, given)
    if wrong is None:
        return None
    first = tuple(np.argwhere(wrong)[0].tolist())
    return Difference(
        "values",
        f"{np.count_nonzero(wrong)} of {wrong.size} values differ; "
        f"the one at {list(first)} is {given[first]}, not {right[first]}",
    )


def _unequal(right: Array, given: Array) -> Array | None:
    """Where they differ, if anywhere. The sign of a zero counts; the payload of a NaN does not."""
    if not right.dtype.hasobject and right.tobytes() == given.tobytes():
        return None
    wrong = right != given
    if issubclass(right.dtype.type, np.inexact):
        wrong |= np.signbit(right.real) != np.signbit(given.real)
        wrong &= ~(np.isnan(right) & np.isnan(given))
    return np.asarray(wrong) if np.any(wrong) else None
