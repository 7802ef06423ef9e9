"""A test case as the kit works with it: the arguments, the input, and the oracle's plans."""

import functools
import hashlib
import math
from typing import Any, Self, TypeAlias

from pyslice._arrays.kinds import Array, DType
from pyslice._chains import Shape, plans_of
from pyslice._dialects import spelling_of
from pyslice._dialects.common import Args, Entry, Sketch, Spelling
from pyslice._enums import OpKind
from pyslice._notation.writing import call_text, defaults_of, given_args
from pyslice._pyslice import Op, Plan, SliceError
from pyslice.testing._edges import REPEATS, argument_edges, move_edges
from pyslice.testing._forms import form_among
from pyslice.testing._layouts import CONTIGUOUS, Placement, laid_out, shifts_of
from pyslice.testing._values import (
    DENSE_SIZE,
    base_of,
    count_digits,
    counting,
    dtype_name,
    has_gradient,
    sparse_input,
)

Constructor: TypeAlias = Any  # the class of an op; mypy takes `type[Any]` for unhashable

# A case as plain data: its constructor, sketch, dtypes, dtype, layout, notes and given arguments.
# Users' pickles hold this, so a change needs a new version of `Case`'s state.
_PlainEntry: TypeAlias = tuple[int, int, int, int, list[str]]
_PlainSketch: TypeAlias = tuple[Shape, tuple[_PlainEntry, ...], list[str], str, tuple[int, ...]]
PlainCase: TypeAlias = tuple[
    Constructor, _PlainSketch, tuple[DType, ...], DType, str, tuple[str, ...], Args | None
]

# A case's notes are these three, the names in `REPEATS`, and a `Form`'s. Pickles hold their text.
GIVEN = "given"  # The user made the case, so it runs on every kind of input.
READ_ONLY = "read only"  # No function may be asked for an array as large as the case's input.
NO_DIM_PAST = "no dim past 2**{}"  # The limits keep such a dim from a shape function.


class ResolvedCase:
    """A sketch that has been spelled as an op's arguments, and planned on its shape.

    A valid case has an `op`, and a plan for each piece of its result. An invalid case has an
    `error` and no plans, and has an `op` only if the constructor accepts the arguments.

    `digest` is a hash of the arguments and the shape. Every choice that looks random for a case,
    such as its dtype, is taken from the digest, so it is the same in every run.
    """

    def __init__(
        self,
        constructor: Constructor,
        sketch: Sketch,
        dtypes: tuple[DType, ...],
        dtype: DType | None = None,
        layouts: tuple[str, ...] = (CONTIGUOUS,),
        notes: tuple[str, ...] = (),
        args: Args | None = None,
    ) -> None:
        """Resolve the sketch. Give `args` for a user's op, which a sketch may only approximate."""
        self.constructor = constructor
        self.spelling = spelling_of(constructor)
        self.sketch = self.spelling.tidy(sketch)
        self.shape: Shape = self.sketch.shape
        self.size = math.prod(self.shape)
        self.dtypes = dtypes
        self.notes = notes
        self.form = form_among(notes)  # Only a case of `check_onnx` has one.
        self.args: Args = args or defaults_of(constructor) | self.spelling.write(self.sketch)
        self.op: Op | None = None
        self.error: SliceError | None = None
        self.plans: list[Plan] = []
        try:
            self.op = constructor(**self.args)
            self.args = dict(self.op.args)
            self.plans = plans_of(self.op, self.shape)
        except SliceError as error:
            self.error = error.with_traceback(None)
        # Defaults are left out, so that an id does not depend on them.
        written = sorted(given_args(constructor, self.args).items())
        self.args_text = f"{name_of(constructor)} {written}"
        self._text = f"{self.args_text} {self.shape}"
        self.digest = int(_hex_digest(self._text), 16)
        self.dtype = dtypes[self.digest % len(dtypes)] if dtype is None else dtype
        self.layout = layouts[(self.digest >> 24) % len(layouts)]

    @functools.cached_property
    def id(self) -> str:
        layout = "" if self.layout == CONTIGUOUS else f" {self.layout}"
        described = f"{self._text} {dtype_name(self.dtype)}{layout}"
        return f"{name_of(self.constructor)}-{_hex_digest(described)}"

    @functools.cached_property
    def argument_edges(self) -> frozenset[str]:
        """Return the edge classes that are about what the arguments mean."""
        if self.error is not None:
            return frozenset([f"refused: {self.error.code}"])
        return frozenset(argument_edges(self.spelling, self.sketch, self.plans))

    @functools.cached_property
    def edges(self) -> frozenset[str]:
        """Return all the edge classes, including those about how the data moves."""
        formal = self.form.edges if self.form else ()
        if self.error is not None:
            return self.argument_edges.union(formal)
        repeats = (note for note in self.notes if note in REPEATS)
        moves = move_edges(self.shape, self.plans, self.dtype.itemsize, self.layout)
        return self.argument_edges.union(moves, repeats, formal)

    @functools.cached_property
    def call_text(self) -> str:
        """Return the text of the op's repr, even if the constructor refuses to make the op."""
        return call_text(self.constructor, self.args)

    @property
    def input_text(self) -> str:
        layout = "" if self.layout == CONTIGUOUS else f"{self.layout} "
        form = f", with {self.form}" if self.form else ""
        return f"{layout}{dtype_name(self.dtype)} {self.shape}{form}"

    @property
    def is_split(self) -> bool:
        return self.spelling.kind == OpKind.SPLIT

    @property
    def is_sparse(self) -> bool:
        return self.size > DENSE_SIZE

    @property
    def result_size(self) -> int:
        """Return the number of elements in all the pieces of the result together."""
        return sum(math.prod(plan.shape) for plan in self.plans)

    @property
    def digits(self) -> int:
        """Return how many inputs of this dtype it takes to tell all the elements apart."""
        return 1 if self.is_sparse else count_digits(self.size, base_of(self.dtype))

    @property
    def gradient_dtype(self) -> DType | None:
        """Return the case's dtype if it has gradients, or else the run's first dtype that does."""
        return next(filter(has_gradient, (self.dtype, *self.dtypes)), None)

    def make_input(self, digit: int) -> Array:
        """Return a new input, in which each element holds one digit of its own position."""
        if self.is_sparse:
            return sparse_input(self.shape, self.dtype, self.plans).build()
        values = counting(self.size, self.dtype, digit).reshape(self.shape)
        if self.layout == CONTIGUOUS:
            return values.copy()
        placement = Placement(shifts_of(self.layout, self.dtype)[0])
        array, _ = laid_out(values, self.layout, 0, placement)
        return array

    def to_plain(self) -> PlainCase:
        shape, entries, options, form, values = self.sketch
        plain_entries = tuple((e.axis, e.start, e.stop, e.step, sorted(e.marks)) for e in entries)
        sketch = (shape, plain_entries, sorted(options), form, values)
        args = self.args if GIVEN in self.notes else None
        return self.constructor, sketch, self.dtypes, self.dtype, self.layout, self.notes, args

    @classmethod
    def from_plain(cls, plain: PlainCase) -> Self:
        constructor, plain_sketch, dtypes, dtype, layout, notes, args = plain
        shape, plain_entries, options, form, values = plain_sketch
        entries = tuple(Entry(*entry[:4], frozenset(entry[4])) for entry in plain_entries)
        sketch = Sketch(shape, entries, frozenset(options), form, values)
        return cls(constructor, sketch, dtypes, dtype, (layout,), notes, args)

    def __reduce__(self) -> tuple[object, ...]:
        return ResolvedCase.from_plain, (self.to_plain(),)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ResolvedCase) or self.form != other.form:
            return False
        return (self._text, self.dtype, self.layout) == (other._text, other.dtype, other.layout)

    def __hash__(self) -> int:
        return self.digest


def name_of(constructor: Constructor) -> str:
    """Return an op's full name, such as "onnx.Slice"."""
    return f"{constructor.dialect}.{constructor.name}"


def read_constructor(constructor: Constructor) -> Spelling:
    """Check that a user gave the class of an op, and return its spelling."""
    is_class = isinstance(constructor, type) and issubclass(constructor, Op)
    if not is_class or not isinstance(getattr(constructor, "dialect", None), str):
        raise TypeError(
            f"constructor must be the class of an op, such as ps.onnx.Slice, not {constructor!r}"
        )
    return spelling_of(constructor)


def _hex_digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()
