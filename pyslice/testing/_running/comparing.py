"""Reading a function's answer, and comparing it with the oracle's."""

import operator
import reprlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pyslice._arrays.kinds import Array
from pyslice._chains import Shape
from pyslice._notation.words import printable
from pyslice._shapes.dims import Dims
from pyslice.testing._running.options import SHAPE_ASPECTS, Aspect

ClaimedShape: TypeAlias = tuple[int | None, ...]  # None stands for an unknown length.
# An answer is a list of pieces. A shape function's are shapes, and any other function's are arrays.
AnswerPiece: TypeAlias = Array | ClaimedShape

_CHUNK = 2**16  # This many elements are compared at a time, so that no large array is made.
_SAMPLE = 256  # This many wrong elements are kept from each end of an array.


class Mismatch(NamedTuple):
    """The wrong elements of one array. If there are many, only the first and last are kept."""

    shape: Shape
    total: int
    positions: Array  # They count in C order.
    right: Array
    got: Array

    def index_of(self, place: int) -> list[int]:
        return [int(each) for each in np.unravel_index(self.positions[place], self.shape)]


class Difference(NamedTuple):
    """The way in which an answer is wrong, as one word and as a sentence."""

    kind: str
    text: str
    piece: int = 0
    mismatch: Mismatch | None = None


def shape_of(piece: AnswerPiece) -> ClaimedShape:
    return piece if isinstance(piece, tuple) else piece.shape


def arrays_of(pieces: Sequence[AnswerPiece] | None) -> list[Array]:
    """Return the arrays of an answer. The answer of a shape function has none."""
    return [piece for piece in pieces or () if not isinstance(piece, tuple)]


def read_answer(answer: object, aspect: Aspect, as_pieces: bool) -> list[AnswerPiece] | None:
    """Return the pieces of what a function returned, or None if a shape function cannot tell."""
    if answer is None and aspect == "unknown dims":
        return None
    read_piece = _read_shape if aspect in SHAPE_ASPECTS else _read_array
    if not as_pieces:
        return [read_piece(answer)]
    if not isinstance(answer, list | tuple):
        wanted = (
            "a pair (dx, dvalue)" if aspect == "update gradient" else "a list or tuple of pieces"
        )
        raise TypeError(f"{wanted} is needed, not {type(answer).__name__}")
    return [read_piece(piece) for piece in answer]


def _read_array(answer: object) -> Array:
    if answer is None or isinstance(answer, list | tuple):
        raise TypeError(f"an array is needed, not {reprlib.repr(answer)}")
    return np.asarray(answer)


def _read_shape(answer: Any) -> ClaimedShape:
    try:
        return tuple(None if dim is None else operator.index(dim) for dim in answer)
    except TypeError:
        raise TypeError(f"a sequence of integers is needed, not {reprlib.repr(answer)}") from None


def compare(
    aspect: Aspect, expected: Sequence[AnswerPiece], got: Sequence[AnswerPiece]
) -> Difference | None:
    """Return the first difference between two answers, or None if the second is right."""
    if len(got) != len(expected):
        return Difference("pieces", f"it gave {len(got)} pieces, not {len(expected)}")
    for number, (right, given) in enumerate(zip(expected, got, strict=True)):
        if isinstance(right, tuple) or isinstance(given, tuple):
            difference = _compare_shapes(shape_of(right), shape_of(given), aspect == "unknown dims")
        else:
            # Like numpy.concatenate, a gradient may give its values in the machine's byte order.
            if aspect == "gradient" and given.dtype == right.dtype.newbyteorder("="):
                given = given.astype(right.dtype, copy=False)
            difference = _compare_shapes(right.shape, given.shape) or _compare_data(right, given)
        if difference is not None:
            name = ("dx", "dvalue")[number] if aspect == "update gradient" else f"piece {number}"
            where = f"in {name}, " if len(expected) > 1 else ""
            return difference._replace(text=where + difference.text, piece=number)
    return None


def rounded_to(right: Array, given: Array) -> Array:
    """Return a long sum of half floats, made exact wherever rounding could explain its error.

    Adding in pairs or in a wider type stays well within a sixteenth. Adding one term at a time
    stops making progress, and so loses far more.
    """
    if (given.shape, given.dtype) != (right.shape, right.dtype):
        return given
    is_near = np.isclose(given.astype(np.float32), right.astype(np.float32), rtol=1 / 16, atol=0)
    return np.where(is_near, right, given)


def _compare_shapes(
    right: ClaimedShape, given: ClaimedShape, may_be_unknown: bool = False
) -> Difference | None:
    unknown = (None, -1) if may_be_unknown else ()
    if given == right:
        return None
    if len(given) == len(right) and all(
        dim == length or dim in unknown for dim, length in zip(given, right, strict=True)
    ):
        return None
    return Difference("shape", f"the shape is {given}, not {right}")


def compare_certainty(
    certain: Sequence[Dims | None], got: Sequence[AnswerPiece] | None
) -> Difference | None:
    """Return a difference if a shape function left a length unknown that is certain.

    `got` must already be known to hold no wrong length.
    """
    for number, dims in enumerate(certain):
        for axis, length in enumerate(dims or ()):
            if isinstance(length, int) and (got is None or got[number][axis] != length):
                where = f"in piece {number}, " if len(certain) > 1 else ""
                text = f"{where}axis {axis} is left unknown, but its length is always {length}"
                return Difference("vague", text, number)
    return None


def _compare_data(right: Array, given: Array) -> Difference | None:
    # A string type's width is not part of its values.
    are_strings = right.dtype.kind in "US" and given.dtype.kind == right.dtype.kind
    if given.dtype != right.dtype and not are_strings:
        return Difference("dtype", f"the dtype is {given.dtype}, not {right.dtype}")
    found = mismatch_of(right, given)
    if found is None:
        return None
    text = (
        f"{found.total} of {right.size} values differ; "
        f"the one at {found.index_of(0)} is {found.got[0]}, not {found.right[0]}"
    )
    return Difference("values", printable(text), mismatch=found)


def _chunks(right: Array, given: Array) -> Iterator[tuple[Array, ...]]:
    if right.size <= _CHUNK:
        return iter([(right, given)])
    flags: Any = ["external_loop", "buffered", "refs_ok"]
    return np.nditer([right, given], flags, order="C", buffersize=_CHUNK)


def mismatch_of(right: Array, given: Array) -> Mismatch | None:
    """Return the elements in which two arrays of one shape differ, or None if there are none."""
    start, total, positions = 0, 0, np.zeros(0, np.intp)
    for ours, theirs in _chunks(right, given):
        if ours.dtype.hasobject or ours.tobytes() != theirs.tobytes():
            wrong = np.flatnonzero(_unequal(ours, theirs))
            total += len(wrong)
            positions = np.concatenate([positions, wrong + start])
            if len(positions) > 2 * _SAMPLE:
                positions = np.concatenate([positions[:_SAMPLE], positions[-_SAMPLE:]])
        start += ours.size
    if not total:
        return None
    return Mismatch(right.shape, total, positions, _at(right, positions), _at(given, positions))


def _at(array: Array, positions: Array) -> Array:
    return array[np.unravel_index(positions, array.shape)] if array.ndim else array[None].copy()


def _unequal(right: Array, given: Array) -> Array:
    """Return where the arrays differ. The sign of a zero counts, but a NaN's payload does not."""
    if right.dtype.kind == "c":
        return np.logical_or(_unequal(right.real, given.real), _unequal(right.imag, given.imag))
    with np.errstate(invalid="ignore"):
        wrong = right != given
        if right.dtype.kind == "f" or right.dtype.name == "bfloat16":
            wrong |= np.signbit(right) != np.signbit(given)
            wrong &= ~(np.isnan(right) & np.isnan(given))
    return np.asarray(wrong)
