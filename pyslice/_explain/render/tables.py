"""A step as a table: what was written, which mask applied, the wrap, the clamp, what is taken."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pyslice._enums import BoundsMode, Certainty, DropMode, EntryKind, SplitKind
from pyslice._explain.model import lengths
from pyslice._explain.model.computed import shown
from pyslice._explain.model.slices import DROPPED, Axis, Row, SliceStep
from pyslice._explain.model.splits import Piece, SplitStep
from pyslice._index import index
from pyslice._notation import words
from pyslice._notation.index import index_text
from pyslice._notation.shapes import dim_text, shape_text
from pyslice._pyslice import OTHERS, Taken, trace_slice
from pyslice._terms.expression import shifted


class Phrase(NamedTuple):
    text: str
    is_ignored: bool = False
    is_refused: bool = False


Cells = dict[str, list[Phrase]]

_SLICE_COLUMNS = ("mask", "axis", "length", "wrap", "clamp", "takes", "result")
_SPLIT_COLUMNS = ("wrap", "clamp", "takes", "length", "shape")


class Table(NamedTuple):
    headers: list[str]
    rows: list[list[list[Phrase]]]


def table_of(step: SliceStep | SplitStep) -> Table:
    if isinstance(step, SliceStep):
        lines = [(_written_cells(step, row), _found_cells(step, row)) for row in step.rows]
        given_names = ["entry", *dict.fromkeys(k for row in step.rows for k in row.written.values)]
        found_names: tuple[str, ...] = _SLICE_COLUMNS
    else:
        lines = list(_split_lines(step))
        given_names, found_names = ["piece", step.split.name], _SPLIT_COLUMNS
    # An argument may be called `axis` or `length` too, so the two halves stay apart.
    columns = [
        (half, name)
        for half, names in enumerate((given_names, found_names))
        for name in names
        if any(line[half].get(name) for line in lines)
    ]
    headers = [f"{name}=" if half == 0 and name in found_names else name for half, name in columns]
    return Table(headers, [[line[half].get(name, []) for half, name in columns] for line in lines])


def _plain(**texts: str | list[str]) -> Cells:
    return {
        name: [Phrase(each) for each in ([text] if isinstance(text, str) else text) if each]
        for name, text in texts.items()
    }


def _written_cells(step: SliceStep, row: Row) -> Cells:
    given = row.written
    cells = {k: [Phrase(words.number(v), k in given.ignored)] for k, v in given.values.items()}
    rest = "rest" if step.spec.certainty == Certainty.KNOWN_AXES else "?"
    return cells | _plain(entry=rest if row.number == OTHERS else str(max(row.entry.position, 0)))


def _found_cells(step: SliceStep, row: Row) -> Cells:
    given = row.written
    masks = {"mask": [Phrase(k.removesuffix("_mask"), k in given.ignored) for k in given.masks]}
    if row.entry.kind == EntryKind.NEW_AXIS:
        return masks | _plain(takes="a new axis", result="1")
    if row.entry.kind == EntryKind.TAKE and not row.axes:
        return masks | _plain(takes="nothing: a later entry holds")
    if row.entry.kind == EntryKind.ELLIPSIS and not row.axes:
        return masks | _plain(takes="no axis" if step.is_bound else "all other axes")
    if len(row.axes) > 1:
        dims = _some([dim_text(axis.dim) for axis in row.axes])
        numbers = _some([str(axis.axis) for axis in row.axes])
        return masks | _plain(axis=numbers, length=dims, takes="all", result=dims)
    axis = row.axes[0]
    place = _plain(axis="?" if axis.axis is None else str(axis.axis))
    if not step.is_bound and step.outcome.refusal is not None:
        return masks | place
    result = DROPPED if axis.is_dropped else dim_text(axis.result)
    cells = _plain(
        length=dim_text(axis.dim), wrap=_wraps(axis), clamp=_read_end(row), takes=_takes(axis)
    )
    if axis.computed is not None:
        cells |= _plain(wrap=axis.computed.wraps(), takes=axis.computed.takes())
    if axis.is_refused:
        return masks | place | cells | {"takes": [Phrase(_refusal(axis), is_refused=True)]}
    return masks | place | cells | _plain(result=result)


def _read_end(row: Row) -> list[str]:
    """The clamps, but an end that the dialect gives a meaning of its own is shown as written."""
    entry, axis = row.entry, row.axes[0]
    name = entry.stop_name or ""
    end = row.written.values.get(name)
    is_own = (
        name != entry.start_name
        and entry.rule.drop_mode == DropMode.KEEP
        and name not in row.written.ignored
    )
    if (
        not (is_own and isinstance(end, int) and isinstance(entry.rule.stop, int | None))
        or end == entry.rule.stop
    ):
        return _clamps(axis)
    meaning = "the far end" if entry.rule.stop is None else "the length"
    return [*_clamps(axis, sides=1), f"{words.number(end)} means {meaning}"]


def _refusal(axis: Axis) -> str:
    if axis.asked is None:
        return "refused"
    if axis.asked.size == 0:
        return f"refused: starts at {axis.asked.first}"
    return f"refused: asks for {lengths.positions(axis.asked, lengths.Ruler(0))}"


def _some(texts: list[str]) -> str:
    return ", ".join(texts if len(texts) <= 4 else [texts[0], "...", texts[-1]])


def _bounds(axis: Axis) -> Iterator[tuple[int, int]]:
    """The bounds that are positions, with 0 for the start and 1 for the stop."""
    rule = axis.rule
    for side, value in enumerate((rule.start, rule.stop)):
        if isinstance(value, int) and not (
            side and (rule.is_sized or rule.bounds_mode == BoundsMode.EXTENT)
        ):
            yield side, value


def _moved(axis: Axis, side: int, before: str, after: object) -> str:
    bound = "" if axis.rule.is_sized else ("start ", "end ")[side]
    return f"{bound}{before} -> {after}"


def _shows_wrap(axis: Axis, value: int) -> bool:
    """A 64-bit sentinel stays far out of range, and its new digits would say nothing."""
    return value < 0 and -value <= max(lengths.extremes(axis.dim)[1], lengths.LONGEST)


def _wraps(axis: Axis) -> list[str]:
    found = []
    for side, value in _bounds(axis):
        if not _shows_wrap(axis, value):
            continue
        if axis.placed is not None:
            wrapped = words.number(axis.placed.wrapped[side])
        else:
            length = str(axis.dim) if isinstance(axis.dim, int) else lengths.name_of(axis.dim)
            wrapped = shifted(length, value)
        found.append(_moved(axis, side, words.number(value), wrapped))
    return found


def _clamps(axis: Axis, sides: int = 2) -> list[str]:
    if not axis.rule.is_known:
        return []
    texts = (_clamp(axis, side, value) for side, value in _bounds(axis) if side < sides)
    return [text for text in texts if text]


def _clamp(axis: Axis, side: int, value: int) -> str | None:
    def is_left_alone(length: int) -> bool:
        placed = axis.place(length)
        return (
            placed is not None
            and not placed.refusal
            and placed.wrapped[side] == placed.clamped[side]
        )

    least, most = lengths.extremes_with_elements(axis.dim)
    if is_left_alone(least):
        return None
    name, condition, length = lengths.name_of(axis.dim), "", most
    if is_left_alone(most):
        enough = lengths.first_length(is_left_alone, least, most)
        condition, length = f" if {name} < {words.number(enough)}", enough - 1
    placed = axis.place(length)
    if placed is None or placed.refusal == "out_of_bounds":
        return None
    wrapped, clamped = placed.wrapped[side], placed.clamped[side]
    if wrapped == clamped:
        return None
    if value >= 0 or not _shows_wrap(axis, value):
        before = words.number(value)
    else:
        before = str(wrapped) if least == most else shifted(name, value)
    at_end = least < most and clamped < wrapped
    after = shifted(name, clamped - length) if at_end else clamped
    return _moved(axis, side, before, after) + condition


def _takes(axis: Axis) -> str:
    rule = axis.rule
    if rule.is_whole:
        return "all"
    if rule.drop_mode == DropMode.DROP_IF_ONE and not axis.is_dropped:
        return "all; dropped if the length is 1" if axis.may_be_dropped else "all"
    ruler, placed = axis.sample
    if placed is None:
        return "known at run time"
    if ruler.name is not None or isinstance(axis.dim, int):
        return lengths.positions(placed.taken, ruler)
    # Bounds that fit a short range mean on it what they mean on a long axis.
    long = lengths.ruler_for(lengths.ANONYMOUS, (rule.start, rule.stop, rule.step))
    long = long._replace(name=lengths.name_of(axis.dim))
    general = axis.place(long.length)
    if placed.wrapped == placed.clamped and general and not general.refusal and general.taken.size:
        return lengths.positions(general.taken, long)
    return f"{lengths.positions(placed.taken, ruler)} (at length {ruler.length})"


def _split_lines(step: SplitStep) -> Iterator[tuple[Cells, Cells]]:
    expected = 0
    for piece in step.pieces:
        if piece.number != expected:
            yield _plain(piece="..."), _plain(takes=f"{piece.number - expected:,} more pieces")
        expected = piece.number + 1
        yield _piece_cells(step, piece)


def _piece_cells(step: SplitStep, piece: Piece) -> tuple[Cells, Cells]:
    given, found = {"piece": str(piece.number)}, {}
    if step.split.kind == SplitKind.SIZES:
        given[step.split.name] = words.number(shown(step.values[piece.number]))
    elif step.split.kind == SplitKind.INDICES:
        start, stop = (
            step.values[i] if 0 <= i < len(step.values) else None
            for i in (piece.number - 1, piece.number)
        )
        bounds = (None if each is None else words.number(shown(each)) for each in (start, stop))
        given[step.split.name] = index_text([slice(*bounds)])
        if step.outcome.refusal is None and all(isinstance(b, int | None) for b in (start, stop)):
            found = _position_cells(start, stop, step.dim)
    if piece.span is not None:
        taken = Taken((piece.span[0], piece.span[1] - piece.span[0], 1))
        found |= _plain(takes=lengths.positions(taken, step.ruler))
    if piece.has_shape:
        found |= _plain(length=dim_text(piece.size), shape=shape_text(piece.shape))
    return _plain(**given), found


def _position_cells(start: int | None, stop: int | None, dim: Any) -> Cells:
    """The positions of a cut are NumPy's slice bounds."""
    op = index[start:stop]
    axis = Axis(op, 1, 0, trace_slice(op, 1).entries[0], 0, dim)
    return _plain(wrap=_wraps(axis), clamp=_clamps(axis))
