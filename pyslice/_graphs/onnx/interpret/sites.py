"""A slicing node in its place in a model: its op, its input and what comes out."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, NamedTuple

from pyslice._chains import shapes_of, unknown_args
from pyslice._enums import OpKind, Role
from pyslice._graphs.onnx.interpret.facts import MAX_ELEMENTS, Dims
from pyslice._graphs.onnx.interpret.known import MAX_LENGTH, Known
from pyslice._graphs.onnx.interpret.precision import Inexact
from pyslice._graphs.onnx.protos import label_of
from pyslice._notation.shapes import shape_text
from pyslice._pyslice import UNKNOWN, Op, SliceError, constructors, list_params
from pyslice._shapes.by_terms import Results, results_of
from pyslice._shapes.dims import Dim, as_dim
from pyslice._shapes.scope import Scope, hidden, is_hidden
from pyslice._terms.algebra import (
    Condition,
    Lengths,
    Ranges,
    Span,
    Term,
    names_in,
)
from pyslice._terms.quick import shorten_quickly

# Refusals that say what cannot be worked out, not that the node is wrong.
OPEN_QUESTIONS = frozenset(
    {"unknown_value", "undecidable", "limit_exceeded", "untranslatable", "unsupported_version"}
)


class Entry(NamedTuple):
    """What a slice takes of one axis. A bound is a term or UNKNOWN."""

    axis: int
    start: Any
    stop: Any
    step: Any


_CONSTRUCTORS = constructors["onnx"]
_ENTRY_ROLES = (Role.AXIS, Role.START, Role.STOP, Role.STEP)


@cache
def _names_by_role(op_type: str) -> dict[Role, str]:
    params = list_params(_CONSTRUCTORS[op_type])
    return {role: p.name for p in params for role in Role if p.roles & role}


@dataclass
class Site:
    node: Any
    path: tuple[str, ...]  # the nodes and attributes that lead to its graph
    shape: Lengths | None
    known: Known
    arguments: dict[str, Any] = field(default_factory=dict)  # bounds may be terms
    op: Op | None = None
    unreadable: Exception | None = None  # why there is no op
    refusal: str | None = None  # why the node is invalid
    doubt: str = ""  # why its results could not be worked out
    unknown: dict[str, list[Inexact]] = field(default_factory=dict)  # by operand, with the causes
    results: list[Lengths | None] | None = None  # None if not even their number is known
    feeder: "Site | None" = None  # the Slice whose result only this node reads
    dispute: str = ""  # why its input's rank depends on the runtime
    lost_at: str = ""  # the node at which its input's rank was lost
    requires: Condition = True

    @property
    def is_slice(self) -> bool:
        return bool(_CONSTRUCTORS[self.node.op_type]._kind == OpKind.RANGE)

    @property
    def is_split(self) -> bool:
        return bool(_CONSTRUCTORS[self.node.op_type]._kind == OpKind.SPLIT)

    @property
    def label(self) -> str:
        return label_of(self.node)

    def argument(self, role: Role, default: Any = None) -> Any:
        name = _names_by_role(self.node.op_type).get(role)
        return default if name is None else self.arguments.get(name, default)

    def has_unknown(self) -> bool:
        """Whether the op lacks a number, as it does where a bound is an expression."""
        return self.op is not None and bool(unknown_args(self.op))

    def has_many_pieces(self) -> bool:
        """Whether it makes too long a sequence to list, as a model of a few bytes can."""
        size, axis = self.argument(Role.PIECE_SIZES) or 1, self.argument(Role.AXIS, 0)
        if self.node.op_type != "SplitToSequence" or not isinstance(size, int):
            return False
        rank = len(shape := self.shape or ())
        length = shape[axis] if isinstance(axis, int) and -rank <= axis < rank else 0
        return isinstance(length, int) and length > size * MAX_ELEMENTS > 0

    def dims(self) -> tuple[int | Dim, ...] | None:
        """The input's shape as the core takes it, with a name and a range for each term."""
        return None if self.shape is None else tuple(map(self._stand_in, self.shape))

    def _stand_in(self, length: Term) -> int | Dim:
        if isinstance(length, int):
            return length
        low, high = (min(max(end, 0), MAX_LENGTH) for end in self.known.span(length))
        return Dim(low, high, name=f"axis{(self.shape or ()).index(length)}")

    def entries(self) -> list[Entry] | None:
        """Those of a slice, if its axes are known."""
        lists = [self.argument(role) for role in _ENTRY_ROLES]
        count = next((len(values) for values in lists if isinstance(values, list)), None)
        if count is None:
            return None
        defaults = (list(range(count)), None, None, [1] * count)
        axes, starts, stops, steps = (
            values
            if isinstance(values, list)
            else (values is None and default) or [UNKNOWN] * count
            for values, default in zip(lists, defaults, strict=True)
        )
        if not all(isinstance(axis, int) for axis in axes):
            return None
        return [Entry(*entry) for entry in zip(axes, starts, stops, steps, strict=True)]

    def alone(self, entry: Entry) -> "Site":
        """The slice with no other entry than this constant one."""
        names = _names_by_role(self.node.op_type)
        arguments = {names[role]: [value] for role, value in zip(_ENTRY_ROLES, entry, strict=True)}
        op = _CONSTRUCTORS[self.node.op_type](**arguments)
        return Site(self.node, self.path, self.shape, self.known, arguments, op)

    def in_onnxruntime(self) -> Op:
        assert self.op is not None
        op: Op = constructors["onnxruntime"][self.op.name](**self.op.args)
        return op

    def _may_differ_in_onnxruntime(self) -> bool:
        """It takes a far end for an open one, and a Squeeze's empty axes for missing ones."""
        if not self.is_slice:
            return self.node.op_type == "Squeeze" and self.arguments.get("axes") == []
        steps = self.argument(Role.STEP, [])
        if not isinstance(steps, list) or not all(isinstance(n, int) and n > 0 for n in steps):
            return True
        return any(isinstance(n, int) and n > MAX_LENGTH for n in self.shape or ())

    def shape_in_onnxruntime(self) -> Dims | None:
        """Return the first result's dims there, which are not always the specification's."""
        specified = self.results[0] if self.results else None
        if specified is None or not self._may_differ_in_onnxruntime():
            return specified
        with suppress(SliceError):
            assert self.op is not None
            ours, theirs = (
                self._results_of(op).shapes[0] for op in (self.op, self.in_onnxruntime())
            )
            return specified if ours == theirs else theirs
        return [None] * len(specified) if self.is_slice else None

    def new_dispute(self, theirs: Dims | None) -> str:
        """For a Squeeze, which the audit does not list, and whose effect so shows only later."""
        if self.is_slice or not self.results:
            return ""
        ours, others = (shape_text(as_dims(shape)) for shape in (self.results[0], theirs))
        return f"Squeeze {self.label} gives {ours} by the spec, but {others} in onnxruntime"

    def sequence_dispute(self) -> str:
        """Return how onnxruntime departs from the specification of this SplitToSequence."""
        sizes = self.argument(Role.PIECE_SIZES)
        if self.node.op_type != "SplitToSequence" or sizes is None:
            return ""
        if sizes == []:
            return "onnxruntime takes an empty `split` for a missing one"
        if self.arguments.get("keepdims") == 0 and not isinstance(sizes, list):
            return "onnxruntime obeys keepdims=0 beside a scalar `split`, and the spec does not"
        return ""

    def any_piece(self) -> Dims | None:
        """Return what all the pieces of a sequence have in common, however many there are."""
        axis, sizes = self.argument(Role.AXIS, 0), self.argument(Role.PIECE_SIZES)
        dims: list[Term | None] = list(self.shape or ())
        if not isinstance(axis, int) or not -len(dims) <= axis < len(dims):
            return None
        dims[axis] = 1 if sizes is None else None
        if sizes is None and self.arguments.get("keepdims") == 0:
            del dims[axis]
        return dims

    def scope(self) -> Scope:
        bounds = (
            () if self.op is None or self.op._bounds is None else self.op._bounds.terms.values()
        )
        return self.known.scope(self.shape or (), *bounds)

    def infer(self) -> list[Dims | None] | None:
        """The results' shapes. Sets `refusal` if the node is invalid."""
        if self.op is None or self.refusal:
            return None
        if self.has_many_pieces():
            self.doubt = (
                f"it makes more than {MAX_ELEMENTS:,} pieces, which is the most that is followed"
            )
            return None
        try:
            shapes, self.requires = self._results_of(self.op)
        except SliceError as error:
            if error.code not in OPEN_QUESTIONS:
                self.refusal = str(error)
            elif error.code != "unknown_value":  # as the number of pieces is on a named length
                self.doubt = str(error)
            return None
        if not self.sequence_dispute():
            self.known.need(self.requires)
        return [shape and [None if _is_guessed(n) else n for n in shape] for shape in shapes]

    def _results_of(self, op: Op) -> Results:
        if self.shape is not None and (
            op._bounds or not all(isinstance(n, int) for n in self.shape)
        ):
            try:
                scope = self.scope()
                return _results(op, scope.lengths, scope.given, tuple(scope.ranges.items()))
            except SliceError as error:
                if error.code not in OPEN_QUESTIONS:
                    raise
        by_dim: dict[Any, Term] = dict(zip(self.dims() or (), self.shape or (), strict=True))
        found = [
            shape and tuple([n if isinstance(n, int) else by_dim.get(n, _GUESS) for n in shape])
            for shape in shapes_of(op, self.dims())
        ]
        return Results(found, True)


@lru_cache(maxsize=1024)  # layers repeat
def _results(
    op: Op, shape: Lengths, given: Condition, ranges: tuple[tuple[str, Span], ...]
) -> Results:
    return results_of(op, Scope(shape, given, dict(ranges)), shorten_quickly)


_GUESS = hidden("a length that is not known")


def _is_guessed(length: Term) -> bool:
    return any(map(is_hidden, names_in(length)))


def as_dims(shape: Any, limits: Ranges | None = None) -> tuple[int | str | Dim, ...] | None:
    return None if shape is None else tuple([as_dim(length, limits or {}) for length in shape])
