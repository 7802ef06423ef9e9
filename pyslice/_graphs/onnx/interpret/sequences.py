"""What is known of ONNX's sequences, in which exporters gather a loop's results.

A sequence of a fixed length has a fact for each of its `pieces`. Any other has a summary: its
`count`, the lengths that `any_piece` has, and the `totals` of the pieces' lengths on each axis.
"""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pyslice._graphs.onnx.interpret.facts import (
    MAX_ELEMENTS,
    Fact,
    NodeFacts,
    PartialLengths,
    common_lengths,
    integers,
)
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.precision import Ratio
from pyslice._graphs.onnx.interpret.sites import Site
from pyslice._terms.algebra import Term

_INT64 = 7
_MOST_KINDS = 16  # A sum of more lengths that all differ is too long to keep.


def _total(lengths: Sequence[Term]) -> Term | None:
    counts = Counter(lengths)
    return sum(n * count for n, count in counts.items()) if len(counts) <= _MOST_KINDS else None


def of_pieces(element_type: int, pieces: Sequence[Fact]) -> Fact:
    """Return the fact for a sequence of these tensors."""
    shapes: list[PartialLengths | None] = [piece.shape for piece in pieces]
    common = functools.reduce(common_lengths, shapes) if shapes else None
    totals = None
    if common is not None:
        totals = [
            _total(axis) for axis in zip(*[piece.shape or () for piece in pieces], strict=True)
        ]
    return Fact(
        element_type,
        is_sequence=True,
        pieces=pieces,
        count=len(pieces),
        any_piece=common,
        totals=totals,
    )


def of_split(site: Site, element_type: int) -> Fact:
    """Return the summary of a SplitToSequence whose number of pieces depends on the lengths."""
    common, axis, size = site.any_piece(), site.split_axis, site.arguments.get("split", 1)
    fact = Fact(element_type, is_sequence=True, any_piece=common)
    if common is None or axis is None or site.shape is None:
        return fact
    length, totals = site.shape[axis], None
    if len(common) == len(site.shape):
        totals = [length if place == axis % len(common) else None for place in range(len(common))]
    is_counted = isinstance(size, int) and size > 0
    return replace(fact, count=Ratio(length, size).ceiling() if is_counted else None, totals=totals)


def _with_piece(known: Known, sequence: Fact, piece: Fact) -> Fact:
    """Return the summary of a sequence after one more tensor is put anywhere in it."""
    if sequence.count == 0:
        return of_pieces(piece.element_type, [piece])
    count = None if sequence.count is None else sequence.count + 1
    longer = Fact(piece.element_type, is_sequence=True, count=count)
    common, shape = sequence.any_piece, piece.shape
    if common is None or shape is None or len(common) != len(shape):
        return longer
    totals = sequence.totals or [None] * len(shape)
    return replace(
        longer,
        any_piece=[
            a if a is not None and known.equal(a, b) else None
            for a, b in zip(common, shape, strict=True)
        ],
        totals=[
            None if a is None else known.short(a + b) for a, b in zip(totals, shape, strict=True)
        ],
    )


def _position(call: NodeFacts, index: int, default: int) -> int | None:
    if not call.has(index):
        return default
    values = call.fact(index).values
    position = None if values is None or values.size != 1 else values.flat[0]
    return position if isinstance(position, int) else None


def _insert(call: NodeFacts) -> Fact:
    sequence, piece = call.fact(0), call.fact(1)
    longer, pieces = _with_piece(call.known, sequence, piece), sequence.pieces
    if pieces is None or len(pieces) >= MAX_ELEMENTS:
        return longer
    at = _position(call, 2, len(pieces))
    return longer if at is None else replace(longer, pieces=[*pieces[:at], piece, *pieces[at:]])


def _erase(call: NodeFacts) -> Fact:
    sequence, at = call.fact(0), _position(call, 1, -1)
    if sequence.pieces is not None and at is not None:
        pieces = list(sequence.pieces)
        del pieces[at]
        return of_pieces(sequence.element_type, pieces)
    count = None if sequence.count is None else sequence.count - 1
    return replace(sequence, is_sequence=True, pieces=None, count=count, totals=None)


def _piece_at(call: NodeFacts) -> Fact:
    (position,) = integers(call.lengths(1))
    return (call.fact(0).pieces or [])[position]


def _length(call: NodeFacts) -> Fact:
    return Fact(_INT64, (), np.full((), call.fact(0).count, object))


def _same_sequence(call: NodeFacts) -> Fact:
    if not call.fact(0).is_sequence:
        raise LookupError
    return call.fact(0)


# Each returns the fact for the node's one output. Where it fails, the node's shape rule is used.
FACTS: dict[str, Callable[[NodeFacts], Fact]] = {
    "Identity": _same_sequence,
    "SequenceAt": _piece_at,
    "SequenceConstruct": lambda call: of_pieces(
        call.fact(0).element_type, [call.fact(index) for index in range(len(call.inputs))]
    ),
    "SequenceEmpty": lambda call: of_pieces(call.attributes.get("dtype", 1), []),
    "SequenceErase": _erase,
    "SequenceInsert": _insert,
    "SequenceLength": _length,
}
