"""One test case: arguments, an input, and what the oracle makes of them."""

import functools
import hashlib
import math
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Literal, TypeAlias, TypedDict

from numpy.typing import DTypeLike

from pyslice._chains import plans_of
from pyslice._dialects import spelling_of
from pyslice._dialects.common import Args, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._notation.ops import call_text, defaults_of, given_args
from pyslice._pyslice import Op, Plan, SliceError
from pyslice.testing._edges import argument_edges
from pyslice.testing._layouts import CONTIGUOUS, Placement, laid_out, shifts_of
from pyslice.testing._move_edges import REPEATS, move_edges
from pyslice.testing._sparse import DENSE_SIZE, sparse_input
from pyslice.testing._values import (
    Array,
    DType,
    base_of,
    count_digits,
    counting,
    dtype_name,
    has_gradient,
)

Constructor: TypeAlias = Any  # the class of an op; mypy takes `type[Any]` for unhashable
Function: TypeAlias = Callable[..., Any]
Errors: TypeAlias = type[BaseException] | tuple[type[BaseException], ...]
Refusals: TypeAlias = bool | Errors

# Notes on a case, beside the names of the repeats. A pickle holds them.
GIVEN = "given"  # by the user, so it gets every kind of input, and not a share of them
READ_ONLY = "read only"  # no function may be asked for an array as large as its input

_PICKLE_VERSION = 2


class Case:
    """Arguments for an op, with the shape, dtype and layout of an input. `cases` makes them."""

    __module__ = "pyslice.testing"
    _check: ClassVar[Callable[..., None]]  # supplied by _check.py, which is built on cases

    def __init__(
        self,
        constructor: Constructor,
        sketch: sk.Sketch,
        dtypes: tuple[DType, ...],
        dtype: DType | None = None,
        layouts: tuple[str, ...] = (CONTIGUOUS,),
        notes: tuple[str, ...] = (),
        args: Args | None = None,  # a user's own, which the sketch may only come close to
    ) -> None:
        self._constructor = constructor
        self._spelling = spelling_of(constructor)
        self._sketch = self._spelling.tidy(sketch)
        self._dtypes = dtypes
        self._notes = notes
        self._args: Args = args or defaults_of(constructor) | self._spelling.write(self._sketch)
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
        self._args_text = f"{self._name} {sorted(given_args(constructor, self._args).items())}"
        self._text = f"{self._args_text} {self.shape}"
        self._hash = int(_digest(self._text), 16)
        self._dtype = dtypes[self._hash % len(dtypes)] if dtype is None else dtype
        self._layout = layouts[(self._hash >> 24) % len(layouts)]
        self._size = math.prod(self.shape)

    @functools.cached_property
    def id(self) -> str:
        """The op's name and a hash of the arguments, shape, dtype and layout, and nothing else."""
        layout = "" if self.layout == CONTIGUOUS else f" {self.layout}"
        return f"{self._name}-{_digest(f'{self._text} {dtype_name(self.dtype)}{layout}')}"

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
    def layout(self) -> str:
        return self._layout

    @property
    def inputs(self) -> list[Array]:
        """New tensors that together identify every element: one, if the dtype has the values."""
        return [self._input(digit) for digit in range(self._digits)]

    @property
    def x(self) -> Array:
        """The first of `inputs`: 0, 1, 2, ... as far as the dtype goes, unless it is sparse."""
        return self._input(0)

    @property
    def expected(self) -> Any:
        """The result for `x`: an array, or a list for a split. Raises `error` if there is one."""
        return self._constructor(**self._args)(self.x, copy=True)

    @functools.cached_property
    def edges(self) -> frozenset[str]:
        """The names of the edge classes that the case belongs to."""
        if self._error is not None:
            return self._argument_edges
        repeats = (note for note in self._notes if note in REPEATS)
        moves = move_edges(self.shape, self._plans, self.dtype.itemsize, self.layout)
        return self._argument_edges.union(moves, repeats)

    def check(
        self,
        kernel: Function | None,
        *,
        grad: Function | None = None,
        shape: Function | None = None,
        update: Function | None = None,
        update_grad: Function | None = None,
        unknown_dims: bool | Literal["exact"] = False,
        missing_grads: bool = False,
        view: bool | None = None,
        refusals: Refusals = False,
        thorough: bool = False,
        isolate: bool = False,
        timeout: float | None = None,
        unsupported: Errors = (),
    ) -> None:
        """What `ps.testing.check` does, on this case alone and without shrinking it.

        A case that is unsupported or skipped does not pass: the calling test is skipped, or under
        Hypothesis the example is rejected.
        """
        __tracebackhide__ = True
        Case._check(
            self,
            kernel=kernel,
            grad=grad,
            shape=shape,
            update=update,
            update_grad=update_grad,
            unknown_dims=unknown_dims,
            missing_grads=missing_grads,
            view=view,
            refusals=refusals or self._error is not None,
            thorough=thorough,
            isolate=isolate,
            timeout=timeout,
            unsupported=unsupported,
        )

    @property
    def __name__(self) -> str:
        """pytest names a parameter by this."""
        return self.id

    def __repr__(self) -> str:
        refused = ", to be refused" if self._error else ""
        return f"<Case {self.id}: {self._call} on {self._input_text}{refused}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Case) and self._key == other._key

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        shape, entries, options, form, values = self._sketch
        plain = tuple((*entry[:4], sorted(entry.marks)) for entry in entries)
        sketch = (shape, plain, sorted(options), form, values)
        state = (self._constructor, sketch, self._dtypes, self.dtype, self.layout, self._notes)
        return _restore, (_PICKLE_VERSION, *state, self._args if GIVEN in self._notes else None)

    @property
    def _key(self) -> tuple[str, DType, str]:
        return self._text, self._dtype, self._layout

    @property
    def _name(self) -> str:
        return f"{self._constructor.dialect}.{self._constructor.name}"

    @functools.cached_property
    def _call(self) -> str:
        """Like the repr of the op, which an invalid case may not have."""
        return call_text(self._constructor, self._args)

    @property
    def _input_text(self) -> str:
        layout = "" if self.layout == CONTIGUOUS else f"{self.layout} "
        return f"{layout}{dtype_name(self.dtype)} {self.shape}"

    @functools.cached_property
    def _argument_edges(self) -> frozenset[str]:
        if self._error is not None:
            return frozenset([f"refused: {self._error.code}"])
        return frozenset(argument_edges(self._spelling, self._sketch, self._plans))

    @property
    def _is_sparse(self) -> bool:
        return self._size > DENSE_SIZE

    @property
    def _digits(self) -> int:
        return 1 if self._is_sparse else count_digits(self._size, base_of(self.dtype))

    def _input(self, digit: int) -> Array:
        if self._is_sparse:
            return sparse_input(self.shape, self.dtype, self._plans).build()
        values = counting(self._size, self.dtype, digit).reshape(self.shape)
        if self.layout == CONTIGUOUS:
            return values.copy()
        return laid_out(values, self.layout, 0, Placement(shifts_of(self.layout, self.dtype)[0]))[0]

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
    max_size: int
    layouts: Iterable[str] | str
    in_bounds: bool
    multiple_of: Iterable[int] | int
    where: Callable[[Case], object] | None


def read_constructor(constructor: Any) -> Spelling:
    is_class = isinstance(constructor, type) and issubclass(constructor, Op)
    if not is_class or not isinstance(getattr(constructor, "dialect", None), str):
        raise TypeError(
            f"constructor must be the class of an op, such as ps.onnx.Slice, not {constructor!r}"
        )
    return spelling_of(constructor)


def _restore(version: object, *state: Any) -> Case:
    if version == 1:
        state = (*state, CONTIGUOUS, (), None)
    elif version != _PICKLE_VERSION:
        raise SliceError(
            f"a pickled Case has version {version!r}; 1 to {_PICKLE_VERSION} are known",
            "unsupported_version",
        )
    constructor, (shape, plain, options, form, values), dtypes, dtype, layout, notes, args = state
    entries = tuple(sk.Entry(*numbers).marked(*marks) for *numbers, marks in plain)
    sketch = sk.Sketch(shape, entries, frozenset(options), form, values)
    return Case(constructor, sketch, dtypes, dtype, (layout,), notes, args)


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()
