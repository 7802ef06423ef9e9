"""A slicing node in its place in a model: its op, its input and what comes out.

`open_site` makes a `Site` from a node and from what is known of its inputs. The walk then calls
`Site.infer` for the shapes of its results.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pyslice._answers import NoAnswer, Refusal, answer_of, ask
from pyslice._chains import unknown_args
from pyslice._dialects.same_numbers import read_by
from pyslice._graphs.onnx import read, schemas
from pyslice._graphs.onnx.interpret.facts import (
    MAX_ELEMENTS,
    Element,
    Fact,
    OutputShapes,
    PartialLengths,
    as_length,
)
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.precision import Inexact
from pyslice._graphs.onnx.resolver import Node, Value
from pyslice._graphs.onnx.widths import MAX_LENGTH
from pyslice._notation.writing import shape_text
from pyslice._pyslice import UNKNOWN, Op, SliceError, constructors
from pyslice._shapes.binding import Argument, make_op, terms_of
from pyslice._shapes.by_terms import Results
from pyslice._shapes.dims import Dim
from pyslice._shapes.questions import result_lengths
from pyslice._shapes.scope import Scope, is_hidden
from pyslice._terms.algebra import (
    Condition,
    Lengths,
    Polynomial,
    Ranges,
    Span,
    Term,
    TooComplexError,
    names_in,
    sole_name,
    span_of,
)
from pyslice._terms.printing import text_of
from pyslice._unknown import Unknown


class AxisSlice(NamedTuple):
    """What a Slice takes of one axis."""

    axis: int
    start: Term | Unknown
    stop: Term | Unknown
    step: int | Unknown

    @property
    def is_forwards(self) -> bool:
        return isinstance(self.step, int) and self.step > 0


@dataclass
class Site:
    """A node that slices, splits, indexes or squeezes, with all that is known of it."""

    node: Node
    path: tuple[str, ...]  # the nodes and attributes that lead to its graph
    shape: Lengths | None  # of its input
    known: Known
    arguments: dict[str, Argument] = field(default_factory=dict)  # bounds may be terms
    op: Op | None = None
    unreadable: NoAnswer | None = None  # why there is no op
    refusal: str | None = None  # why the node is invalid
    doubt: str = ""  # why its results could not be worked out
    unknown: dict[str, list[Inexact]] = field(default_factory=dict)  # by operand, with the causes
    results: list[Lengths | None] | None = None  # None if not even their number is known
    feeder: Site | None = None  # the Slice whose result only this node reads
    dispute: str = ""  # why its input's rank depends on the runtime
    lost_at: str = ""  # the node at which its input's rank was lost
    requires: Condition = True

    @property
    def is_slice(self) -> bool:
        return self.node.op_type == "Slice"

    @property
    def is_split(self) -> bool:
        return self.node.op_type in ("Split", "SplitToSequence")

    @property
    def is_index(self) -> bool:
        return self.node.op_type == "Gather"

    @property
    def label(self) -> str:
        return self.node.label

    @property
    def split_axis(self) -> int | None:
        """This is the axis of a split, or None if it is not known."""
        axis = self.arguments.get("axis", 0)
        return axis if isinstance(axis, int) else None

    def lacks_a_number(self) -> bool:
        """Return whether some argument of the op is an expression, or is not known."""
        return self.op is not None and bool(unknown_args(self.op))

    def scope(self) -> Scope:
        """Return the input's lengths, with what is known of their names and of the bounds'."""
        return self.known.scope(self.shape or (), *([] if self.op is None else terms_of(self.op)))

    def dims(self) -> tuple[int | Dim, ...] | None:
        """Return the input's shape with a named range in place of each computed length."""
        if self.shape is None:
            return None
        return _as_ranges(self.shape, self.known.ranges_of(names_in(*self.shape)))

    def axis_slices(self) -> list[AxisSlice] | None:
        """Return what a Slice takes of each axis that it names, or None if those are not known."""
        if self.is_index:
            index = self.arguments["index"]
            return [AxisSlice(self.arguments["dim"], index, index + 1, 1)]
        given = [self.arguments.get(name) for name in ("axes", "starts", "ends", "steps")]
        count = next((len(values) for values in given if isinstance(values, list)), None)
        if count is None:
            return None
        axes, starts, stops, steps = (
            values if isinstance(values, list) else [UNKNOWN] * count for values in given
        )
        if "axes" not in self.arguments:
            axes = list(range(count))
        if "steps" not in self.arguments:
            steps = [1] * count
        if not all(isinstance(axis, int) for axis in axes):
            return None
        return list(map(AxisSlice._make, zip(axes, starts, stops, steps, strict=True)))

    def alone(self, taken: AxisSlice) -> Site:
        """Return the site of a Slice that takes only this, which must hold plain numbers."""
        axes, starts, ends, steps = ([number] for number in taken)
        arguments = {"axes": axes, "starts": starts, "ends": ends, "steps": steps}
        op = constructors["onnx"]["Slice"](**arguments)
        return Site(self.node, self.path, self.shape, self.known, arguments, op)

    def infer(self) -> OutputShapes | None:
        """Return the results' shapes. Where there are none, set `refusal` or `doubt` to say why."""
        shapes = self._infer()
        if self.refusal:
            self.known.need(False)
        elif self.doubt or self.op is None:
            self.known.cannot_tell(self.doubt)
        elif shapes is not None and not self.sequence_dispute():
            self.known.need(self.requires)
        return shapes

    def _infer(self) -> OutputShapes | None:
        if self.op is None or self.refusal:
            return None
        if self._has_many_pieces():
            self.doubt = (
                f"it makes more than {MAX_ELEMENTS:,} pieces, which is the most that is followed"
            )
            return None
        results = self._results_of(self.op)
        if isinstance(results, NoAnswer):
            if _is_invalid(results):
                self.refusal = str(results)
            elif results.code != "unknown_value":  # as the number of pieces is on a named length
                self.doubt = str(results)
            return None
        self.requires = results.valid
        return [None if shape is None else _without_guesses(shape) for shape in results.shapes]

    def _has_many_pieces(self) -> bool:
        """Return whether it makes too long a sequence to list, as a model of a few bytes can."""
        size, axis, shape = self.arguments.get("split") or 1, self.split_axis, self.shape or ()
        if self.node.op_type != "SplitToSequence" or not isinstance(size, int):
            return False
        length = shape[axis] if axis is not None and -len(shape) <= axis < len(shape) else 0
        return isinstance(length, int) and length > size * MAX_ELEMENTS > 0

    def _results_of(self, op: Op) -> Results | NoAnswer:
        if self.shape is None:
            return result_lengths(op, None)
        scope = self.scope()
        return ask(_cached_results, op, scope.lengths, scope.given, tuple(scope.ranges.items()))

    def any_piece(self) -> PartialLengths | None:
        """Return what all the pieces of a sequence have in common, however many there are."""
        axis, sizes = self.split_axis, self.arguments.get("split")
        dims: list[Term | None] = list(self.shape or ())
        if axis is None or not -len(dims) <= axis < len(dims):
            return None
        dims[axis] = 1 if sizes is None else None
        if sizes is None and self.arguments.get("keepdims") == 0:
            del dims[axis]
        return dims

    def _may_differ_in_onnxruntime(self) -> bool:
        """Return False if onnxruntime surely gives the specification's shape.

        It takes a very large end for an open one, and a Squeeze's empty `axes` for missing ones.
        """
        if not self.is_slice:
            return self.node.op_type == "Squeeze" and self.arguments.get("axes") == []
        steps = self.arguments.get("steps", [])
        if not isinstance(steps, list) or not all(isinstance(n, int) and n > 0 for n in steps):
            return True
        return any(isinstance(n, int) and n > MAX_LENGTH for n in self.shape or ())

    def shape_in_onnxruntime(self) -> PartialLengths | None:
        """Return the first result's shape in onnxruntime, which is not always the specified one."""
        specified = self.results[0] if self.results else None
        if self.op is None or specified is None or not self._may_differ_in_onnxruntime():
            return specified
        reading = read_by("onnxruntime", self.op, self.dims())
        ours = self._results_of(self.op)
        theirs = reading if isinstance(reading, NoAnswer) else self._results_of(reading)
        if isinstance(ours, NoAnswer) or isinstance(theirs, NoAnswer):
            return [None] * len(specified) if self.is_slice else None
        return specified if ours.shapes[0] == theirs.shapes[0] else theirs.shapes[0]

    def squeeze_dispute(self, theirs: PartialLengths | None) -> str:
        """Say how onnxruntime's shape, `theirs`, departs from the specification of this Squeeze.

        The audit does not list a Squeeze, so this text is passed on to the nodes that read it.
        """
        if self.is_slice or not self.results:
            return ""
        ours, others = _shape_text(self.results[0]), _shape_text(theirs)
        return f"Squeeze {self.label} gives {ours} by the spec, but {others} in onnxruntime"

    def sequence_dispute(self) -> str:
        """Say how onnxruntime departs from the specification of this SplitToSequence."""
        sizes = self.arguments.get("split")
        if self.node.op_type != "SplitToSequence" or sizes is None:
            return ""
        if sizes == []:
            return "onnxruntime takes an empty `split` for a missing one"
        if self.arguments.get("keepdims") == 0 and not isinstance(sizes, list):
            return "onnxruntime obeys keepdims=0 beside a scalar `split`, and the spec does not"
        return ""


def _is_invalid(answer: NoAnswer) -> bool:
    """Return whether the node is wrong. One that only exceeds a limit of pyslice is not."""
    return isinstance(answer, Refusal) and answer.code != "limit_exceeded"


@lru_cache(maxsize=1024)  # since the layers of a model repeat
def _cached_results(
    op: Op, shape: Lengths, given: Condition, named_ranges: tuple[tuple[str, Span], ...]
) -> Results:
    """This raises where there is no answer, since a cached error would keep the model alive."""
    ranges = dict(named_ranges)
    return answer_of(result_lengths(op, Scope(shape, given, ranges, _as_ranges(shape, ranges))))


def _as_ranges(shape: Lengths, ranges: Ranges) -> tuple[int | Dim, ...]:
    """Return a shape with a range in place of each term. Equal terms get one name."""

    def as_range(length: Term) -> int | Dim:
        if isinstance(length, int):
            return length
        low, high = (min(max(end, 0), MAX_LENGTH) for end in span_of(length, ranges))
        return Dim(low, high, name=f"axis{shape.index(length)}")

    return tuple(map(as_range, shape))


def _without_guesses(shape: Lengths) -> PartialLengths:
    """Return a shape with None for each length that depends on a value that is not known."""
    return [None if any(map(is_hidden, names_in(length))) else length for length in shape]


def plain_length(length: Term) -> int | str:
    """Return a length as a report gives it: an integer, a name, or Python text."""
    return length if isinstance(length, int) else sole_name(length) or text_of(length)


def _shape_text(shape: PartialLengths | None) -> str:
    dims = None if shape is None else [None if n is None else plain_length(n) for n in shape]
    return shape_text(dims)


def open_site(node: Node, path: tuple[str, ...], facts: Mapping[Value, Fact], known: Known) -> Site:
    """Return the site of a node that `read.is_readable` accepts."""
    source = node.inputs[0] if node.inputs and node.outputs else None
    data = Fact() if source is None else facts[source]
    site = Site(node, path, data.shape, known, dispute=data.dispute, lost_at=data.lost_at)
    try:
        if source is None:
            raise ValueError(f"onnx.{node.op_type}: the node lacks its input or its output")
        op = _read_op(site, facts)
    except (TypeError, ValueError) as error:  # a damaged file may hold anything, anywhere
        op = Refusal(SliceError(str(error), "invalid_argument"))
    if isinstance(op, NoAnswer):
        site.unreadable = op
        if not _is_invalid(op):
            site.doubt = str(op)
            return site
        site.refusal = str(op)
    else:
        site.op = op
    if flaw := next(_flaws(node, facts), None):
        site.refusal = f"onnx.{node.op_type} at opset {node.graph.opset}: {flaw}"
    site.unknown = dict(_unknown_operands(site, facts))
    return site


def open_index(
    node: Node, path: tuple[str, ...], facts: Sequence[Fact | None], known: Known
) -> Site | None:
    """Return the site of a Gather of one known index, which is how `x[:, 5]` is exported.

    `facts` are those of its two inputs, and then of its output.
    """
    if node.op_type != "Gather" or not node.is_standard or len(facts) != 3 or not all(facts):
        return None
    data, indices, result = filter(None, facts)
    index = _as_argument(indices) if indices.shape == () else UNKNOWN
    axis = next((item.i for item in node.proto.attribute if item.name == "axis"), 0)
    if not isinstance(index, int | Polynomial):
        return None
    arguments, limits = (("dim", axis), ("index", index)), tuple(known.limits.items())
    try:
        op = ask(_op_with_terms, "torch", "Select", arguments, limits)
    except (TypeError, TooComplexError):
        return None
    if isinstance(op, NoAnswer):
        return None
    site = Site(node, path, data.shape, known, dict(arguments), op, lost_at=data.lost_at)
    site._infer()
    if site.refusal:
        site.refusal = "onnx.Gather: " + site.refusal.partition(": ")[2]
    else:
        site.results = [result.shape]
    return site


def _as_argument(fact: Fact) -> Argument:
    """Return a tensor's elements as nested lists, with UNKNOWN for each that is not known."""

    def convert(item: Element | list[Element]) -> Argument:
        if isinstance(item, list):
            return [convert(inner) for inner in item]
        if (length := as_length(item)) is not None:
            return length
        return float(item) if isinstance(item, np.floating) else UNKNOWN

    elements = fact.elements()
    return UNKNOWN if elements is None else convert(elements.tolist())


def _without_terms(argument: Argument) -> Argument:
    if isinstance(argument, list):
        return [_without_terms(item) for item in argument]
    return UNKNOWN if isinstance(argument, Polynomial) else argument


def _read_op(site: Site, facts: Mapping[Value, Fact]) -> Op | NoAnswer:
    """Set the site's arguments, and return its op. A term that no op can hold becomes UNKNOWN."""
    arguments = read.node_arguments(site.node, lambda value: _as_argument(facts[value]))
    if isinstance(arguments, NoAnswer):
        return arguments
    kind = site.node.op_type
    site.arguments = plain = {name: _without_terms(each) for name, each in arguments.items()}
    if plain != arguments:
        arguments |= {name: plain[name] for name in ("axes", "steps") if name in plain}
        hashable = tuple((k, tuple(v) if isinstance(v, list) else v) for k, v in arguments.items())
        try:
            op = ask(_op_with_terms, "onnx", kind, hashable, tuple(site.known.limits.items()))
        except (TypeError, TooComplexError):
            op = None
        if isinstance(op, Op):
            site.arguments = arguments
            return op
    return ask(constructors["onnx"][kind], **plain)


@lru_cache(maxsize=1024, typed=True)
def _op_with_terms(
    dialect: str,
    kind: str,
    arguments: tuple[tuple[str, Argument], ...],
    limits: tuple[tuple[str, Span], ...],
) -> Op:
    return make_op(constructors[dialect][kind], dict(arguments), dict(limits))


def _flaws(node: Node, facts: Mapping[Value, Fact]) -> Iterator[str]:
    """Yield how the node breaks its schema, whatever the values of its inputs."""
    schema = schemas.schema_of(node.op_type, node.graph.opset)
    if schema is None:
        yield "there is no such op"
        return
    yield from schemas.departures(node.proto, schema)
    for value in node.inputs:
        if value is not None and value.is_missing:
            yield f"nothing produces its input {value.name!r}"
    types: dict[str, tuple[str, int]] = {}  # for each type variable, its first operand and type
    for place, (name, value) in enumerate(read.operands_of(node), 1):
        fact = Fact() if value is None else facts[value]
        variable = schemas.variable_at(schema.inputs, place)
        if fact.element_type:
            shown = f"{name} has the type {schemas.type_name(fact.element_type)}"
            if fact.element_type not in schema.types[variable]:
                allowed = " or ".join(map(schemas.type_name, sorted(schema.types[variable])))
                yield f"{shown}, but it must be {allowed}"
            first, kind = types.setdefault(variable, (name, fact.element_type))
            if kind != fact.element_type:
                yield f"{shown}, but it must have that of {first}, {schemas.type_name(kind)}"
        ranks = (1,) if node.op_type in ("Slice", "Split") else (0, 1)
        if fact.shape is not None and len(fact.shape) not in ranks:
            yield f"{name} has rank {len(fact.shape)}, but it must be a list, of rank 1"


def _unknown_operands(
    site: Site, facts: Mapping[Value, Fact]
) -> Iterator[tuple[str, list[Inexact]]]:
    """Yield each operand that is not fully known, with any rounding or wrapping that caused it."""
    for name, value in read.operands_of(site.node):
        argument = site.arguments.get(name)
        if argument is UNKNOWN or (isinstance(argument, list) and UNKNOWN in argument):
            elements = None if value is None else facts[value].values
            items = [] if elements is None else list(elements.flat)
            yield name, [item for item in items if isinstance(item, Inexact)]
