"""One test case: arguments, an input, and what the oracle makes of them."""

import functools
import hashlib
import math
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, TypeAlias, TypedDict

from numpy.typing import DTypeLike

from pyslice._chains import plans_of
from pyslice._dialects import spelling_of
from pyslice._dialects.common import Args, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._notation.ops import call_text, defaults_of, given_args
from pyslice._pyslice import Op, Plan, SliceError
from pyslice.testing._edges import edges_of
from pyslice.testing._limits import HIGHEST_RANK, Limits
from pyslice.testing._values import (
    MAX_ELEMENTS,
    Array,
    DType,
    dtype_name,
    has_gradient,
    identifying_inputs,
)

Constructor: TypeAlias = Any  # the class of an op; mypy takes `type[Any]` for unhashable

_MAX_PIECES = 512
_PICKLE_VERSION = 1


class Case:
    """Arguments for an op, with the shape and dtype of an input. `cases` makes them."""

    __module__ = "pyslice.testing"
    _check: ClassVar[Callable[..., None]]  # supplied by _check.py, which is built on cases

    def __init__(
        self,
        constructor: Constructor,
        sketch: sk.Sketch,
        dtypes: tuple[DType, ...],
        dtype: DType | None = None,
    ) -> None:
        self._constructor = constructor
        self._spelling = spelling_of(constructor)
        self._sketch = self._spelling.tidy(sketch)
        self._dtypes = dtypes
        self._args: Args = defaults_of(constructor) | self._spelling.write(self._sketch)
        self._op: Op | None = None
        self._error: SliceError | None = None
        self._plans: list[Plan] = []
        try:
            self._op = constructor(**self._args)
            self._args = dict(self._op.args)
            self._plans = plans_of(self._op, self.shape)
        except SliceError as error:
            self._error = error.with_traceback(None)
        # Defaults stay out, so that an id survives a new optional parameter.
        self._text = (
            f"{self._name} {sorted(given_args(constructor, self._args).items())} {self.shape}"
        )
        self._hash = int(_digest(self._text), 16)
        self._dtype = dtypes[self._hash % len(dtypes)] if dtype is None else dtype

    @functools.cached_property
    def id(self) -> str:
        """The op's name and a hash of the arguments, shape and dtype, and of nothing else."""
        return f"{self._name}-{_digest(f'{self._text} {dtype_name(self.dtype)}')}"

    @property
    def args(self) -> Mapping[str, Any]:
        """What the kernel gets as keywords: `op.args`, also where there is no op."""
        return MappingProxyType(self._args)

    @property
    def op(self) -> Op | None:
        """None if the constructor refuses the arguments."""
        return self._op

    @property
    def shape(self) -> tuple[int, ...]:
        return self._sketch.shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def error(self) -> SliceError | None:
        """Why the case must be refused; None if it is valid."""
        return self._error

    @property
    def inputs(self) -> list[Array]:
        """New tensors that together identify every element: one, if the dtype has the values."""
        return identifying_inputs(self.shape, self.dtype)

    @property
    def x(self) -> Array:
        """The first of `inputs`: 0, 1, 2, ... as far as the dtype goes."""
        return self.inputs[0]

    @property
    def expected(self) -> Any:
        """The result for `x`: an array, or a list for a split. Raises `error` if there is one."""
        return self._constructor(**self._args)(self.x, copy=True)

    @functools.cached_property
    def edges(self) -> frozenset[str]:
        """The names of the edge classes that the case belongs to."""
        if self._error is not None:
            return frozenset([f"refused: {self._error.code}"])
        return frozenset(edges_of(self._spelling, self._sketch, self._plans))

    def check(
        self,
        kernel: Callable[..., Any] | None,
        *,
        grad: Callable[..., Any] | None = None,
        shape: Callable[..., Any] | None = None,
        unknown_dims: bool = False,
    ) -> None:
        """What `ps.testing.check` does, on this case alone and without shrinking it."""
        __tracebackhide__ = True
        Case._check(self, kernel, grad, shape, unknown_dims)

    @property
    def __name__(self) -> str:
        """pytest names a parameter by this."""
        return self.id

    def __repr__(self) -> str:
        refused = ", to be refused" if self._error else ""
        return f"<Case {self.id}: {self._call} on {dtype_name(self.dtype)} {self.shape}{refused}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Case) and (self._text, self.dtype) == (other._text, other.dtype)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        shape, entries, options, form, values = self._sketch
        plain = tuple((*entry[:4], sorted(entry.marks)) for entry in entries)
        sketch = (shape, plain, sorted(options), form, values)
        return _restore, (_PICKLE_VERSION, self._constructor, sketch, self._dtypes, self.dtype)

    @property
    def _name(self) -> str:
        return f"{self._constructor.dialect}.{self._constructor.name}"

    @functools.cached_property
    def _call(self) -> str:
        """Like the repr of the op, which an invalid case may not have."""
        return call_text(self._constructor, self._args)

    @property
    def _gradient_dtype(self) -> DType | None:
        return next(filter(has_gradient, (self.dtype, *self._dtypes)), None)


class LimitOptions(TypedDict, total=False):
    min_rank: int
    max_rank: int | None
    dtypes: Iterable[DTypeLike] | DTypeLike
    negative_steps: bool
    masks: bool
    index_bits: int
    empty: bool
    where: Callable[[Case], object] | None


def read_constructor(constructor: Any) -> Spelling:
    is_class = isinstance(constructor, type) and issubclass(constructor, Op)
    if not is_class or not isinstance(getattr(constructor, "dialect", None), str):
        raise TypeError(
            f"constructor must be the class of an op, such as ps.onnx.Slice, not {constructor!r}"
        )
    return spelling_of(constructor)


def _restore(version: object, *state: Any) -> Case:
    if version != _PICKLE_VERSION:
        raise SliceError(
            f"a pickled Case has version {version!r}; {_PICKLE_VERSION} is known",
            "unsupported_version",
        )
    constructor, (shape, plain, options, form, values), dtypes, dtype = state
    entries = tuple(sk.Entry(*numbers).marked(*marks) for *numbers, marks in plain)
    sketch = sk.Sketch(shape, entries, frozenset(options), form, values)
    return Case(constructor, sketch, dtypes, dtype)


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()


def is_drawable(sketch: sk.Sketch, limits: Limits) -> bool:
    """The part of the limits that is cheap to test, and that keeps planning cheap."""
    bound = 2 ** (limits.index_bits - 1)
    values = [*sketch.split_values, *(value for entry in sketch.entries for value in entry[:4])]
    return (
        limits.min_rank <= len(sketch.shape) <= limits.top_rank
        and math.prod(length or 1 for length in sketch.shape) <= MAX_ELEMENTS
        and (limits.empty or 0 not in sketch.shape)
        and all(-bound <= value < bound for value in values)
        and not (sketch.split_form == sk.COUNT and sketch.split_values[0] > _MAX_PIECES)
    )


def is_within(case: Case, limits: Limits) -> bool:
    """The rest of the limits, but for `where`."""
    sketch, plans = case._sketch, case._plans
    if case.error is not None and case.error.code == "limit_exceeded":
        return False  # pyslice's own limits bind no kernel
    if not limits.negative_steps and any(entry.step < 0 for entry in sketch.entries):
        return False
    if case._spelling.has_masks:
        is_marked = any(entry.marks for entry in sketch.entries)
        if not limits.masks and (is_marked or sketch.options & sk.STRAY_BITS.keys()):
            return False
        if len(sketch.entries) >= limits.index_bits - 1:  # a mask must fit in an index
            return False
    if not limits.empty and any(0 in plan.shape for plan in plans):
        return False
    highest = HIGHEST_RANK if limits.max_rank is None else limits.max_rank
    return all(len(plan.shape) <= highest for plan in plans[:1])


def admit(
    constructor: Constructor, sketch: sk.Sketch, limits: Limits, dtype: DType | None = None
) -> Case | None:
    """The case of a sketch, if the limits allow it."""
    if not is_drawable(sketch, limits):
        return None
    case = Case(constructor, sketch, limits.dtypes, dtype)
    allowed = is_within(case, limits) and (limits.where is None or limits.where(case))
    return case if allowed else None
