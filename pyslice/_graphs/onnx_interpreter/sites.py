"""A slicing node in its place in a model: its op, its input and what comes out."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from pyslice._chains import shapes_of, unknown_args
from pyslice._enums import OpKind, Role
from pyslice._graphs import onnx_read, onnx_schemas
from pyslice._graphs.onnx_interpreter.facts import MAX_ELEMENTS, Dims, Fact, as_length
from pyslice._graphs.onnx_interpreter.known import MAX_LENGTH, Known
from pyslice._graphs.onnx_interpreter.precision import Inexact
from pyslice._notation.shapes import shape_text
from pyslice._pyslice import UNKNOWN, Op, SliceError, constructors, list_params
from pyslice._shapes.dims import Dim
from pyslice._shapes.formula import Formula
from pyslice._shapes.reading import make_op
from pyslice._shapes.scope import Scope, hidden, is_hidden
from pyslice._shapes.several_names import Results, Shape, results_of
from pyslice._terms.algebra import (
    Condition,
    Polynomial,
    Ranges,
    Span,
    Term,
    TooComplexError,
    names_in,
    sole_name,
)
from pyslice._terms.lattice import shorten_quickly

# Refusals that say what cannot be worked out, not that the node is wrong.
_OPEN_QUESTIONS = frozenset(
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
    shape: Shape | None
    known: Known
    arguments: dict[str, Any] = field(default_factory=dict)  # bounds may be terms
    op: Op | None = None
    unreadable: Exception | None = None  # why there is no op
    refusal: str | None = None  # why the node is invalid
    doubt: str = ""  # why its results could not be worked out
    unknown: dict[str, list[Inexact]] = field(default_factory=dict)  # by operand, with the causes
    results: list[Shape | None] | None = None  # None if not even their number is known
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
        return str(self.node.name or next(iter(self.node.output), ""))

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

    def shape_in_onnxruntime(self) -> Dims | None:
        """Return the first result's dims there, which are not always the specification's."""
        specified = self.results[0] if self.results else None
        if self.is_slice:
            steps, lengths = self.argument(Role.STEP, []), self.shape or ()
            is_forwards = isinstance(steps, list) and all(
                isinstance(n, int) and n > 0 for n in steps
            )
            may_differ = not is_forwards or any(
                isinstance(n, int) and n > MAX_LENGTH for n in lengths
            )
        else:
            may_differ = self.node.op_type == "Squeeze" and self.arguments.get("axes") == []
        if not may_differ or specified is None:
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
        ours, others = (shape_text(as_texts(shape)) for shape in (self.results[0], theirs))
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
        if (
            self.shape is None
            or not isinstance(axis, int)
            or abs(2 * axis + 1) > 2 * len(self.shape)
        ):
            return None
        dims: list[Term | None] = list(self.shape)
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
            if error.code not in _OPEN_QUESTIONS:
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
                if error.code not in _OPEN_QUESTIONS:
                    raise
        by_dim: dict[Any, Term] = dict(zip(self.dims() or (), self.shape or (), strict=True))
        found = [
            shape and tuple([n if isinstance(n, int) else by_dim.get(n, _GUESS) for n in shape])
            for shape in shapes_of(op, self.dims())
        ]
        return Results(found, True)


@lru_cache(maxsize=1024)  # layers repeat
def _results(
    op: Op, shape: Shape, given: Condition, ranges: tuple[tuple[str, Span], ...]
) -> Results:
    return results_of(op, Scope(shape, given, dict(ranges)), shorten_quickly)


_GUESS = hidden("a length that is not known")


def _is_guessed(length: Term) -> bool:
    return any(map(is_hidden, names_in(length)))


def as_texts(shape: Any, limits: Ranges | None = None) -> tuple[int | str, ...] | None:
    """A name stays as it is, whatever it looks like."""
    if shape is None:
        return None
    return tuple(
        [n if isinstance(n, int) else sole_name(n) or Formula(n, limits or {}) for n in shape]
    )


def _operand(fact: Fact | None) -> Any:
    values = None if fact is None else fact.elements()
    if values is None:
        return UNKNOWN

    def convert(item: Any) -> Any:
        if isinstance(item, list):
            return [convert(inner) for inner in item]
        length = as_length(item)
        return (
            length
            if length is not None
            else float(item)
            if isinstance(item, np.floating)
            else UNKNOWN
        )

    return convert(values.tolist())


@lru_cache(maxsize=1024, typed=True)
def _with_terms(constructor: Any, arguments: tuple[Any, ...], limits: tuple[Any, ...]) -> Op:
    return make_op(constructor, dict(arguments), dict(limits))


def _make_op(site: Site, limits: Ranges) -> Op:
    """An expression that is too long for an op is unknown."""

    def numbers(value: Any) -> Any:
        if isinstance(value, list):
            return [numbers(item) for item in value]
        return UNKNOWN if isinstance(value, Polynomial) else value

    constructor: Any = _CONSTRUCTORS[site.node.op_type]
    plain = {name: numbers(value) for name, value in site.arguments.items()}
    if plain != site.arguments:
        site.arguments |= {name: plain[name] for name in ("axes", "steps") if name in plain}
        with suppress(SliceError, TypeError, TooComplexError):
            listed = (
                (k, tuple(v) if isinstance(v, list) else v) for k, v in site.arguments.items()
            )
            return _with_terms(constructor, tuple(listed), tuple(limits.items()))
        site.arguments = plain
    op: Op = constructor(**plain)
    return op


def _flaws(node: Any, opset: int, facts: Mapping[str, Fact]) -> Iterator[str]:
    """Yield how the node breaks its schema, whatever the values of its inputs."""
    schema = onnx_schemas.schema_of(node.op_type, opset)
    if schema is None:
        yield "there is no such op"
        return
    yield from onnx_schemas.departures(node, schema)
    yield from (f"nothing produces its input {n!r}" for n in node.input if n and n not in facts)
    types: dict[str, tuple[str, int]] = {}
    for place, (name, tensor) in enumerate(onnx_read.operands_of(node), 1):
        fact = facts[tensor] if tensor else Fact()
        variable = onnx_schemas.variable_at(schema.inputs, place)
        if fact.element_type:
            shown = f"{name} has the type {onnx_schemas.type_name(fact.element_type)}"
            if fact.element_type not in schema.types[variable]:
                allowed = " or ".join(map(onnx_schemas.type_name, sorted(schema.types[variable])))
                yield f"{shown}, but it must be {allowed}"
            first, kind = types.setdefault(variable, (name, fact.element_type))
            if kind != fact.element_type:
                yield f"{shown}, but it must have that of {first}, {onnx_schemas.type_name(kind)}"
        ranks = (1,) if node.op_type in ("Slice", "Split") else (0, 1)
        if fact.shape is not None and len(fact.shape) not in ranks:
            yield f"{name} has rank {len(fact.shape)}, but it must be a list, of rank 1"


def _unknown_operands(site: Site, facts: Mapping[str, Fact]) -> Iterator[tuple[str, list[Inexact]]]:
    for name, tensor in onnx_read.operands_of(site.node):
        value = site.arguments.get(name)
        if value is UNKNOWN or (isinstance(value, list) and UNKNOWN in value):
            values = facts.get(tensor, Fact()).values
            items: list[Any] = [] if values is None else list(values.flat)
            yield name, [item for item in items if isinstance(item, Inexact)]


def open_site(
    node: Any, path: tuple[str, ...], opset: int, facts: Mapping[str, Fact], known: Known
) -> Site:
    has_ends = bool(node.input and node.input[0] and node.output)
    data = facts.get(node.input[0], Fact()) if has_ends else Fact()
    site = Site(node, path, data.shape, known, dispute=data.dispute, lost_at=data.lost_at)
    try:
        if not has_ends:
            raise ValueError(f"onnx.{node.op_type}: the node lacks its input or its output")
        site.arguments = onnx_read.node_arguments(node, opset, lambda n: _operand(facts.get(n)))
        site.op = _make_op(site, known.limits)
    except (TypeError, ValueError) as error:
        site.unreadable = error
        if getattr(error, "code", None) in _OPEN_QUESTIONS:
            site.doubt = str(error)
            return site
        site.refusal = str(error)
    if flaw := next(_flaws(node, opset, facts), None):
        site.refusal = f"onnx.{node.op_type} at opset {opset}: {flaw}"
    site.unknown = dict(_unknown_operands(site, facts))
    return site
