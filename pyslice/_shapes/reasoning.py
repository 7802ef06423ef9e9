"""`op.requires`, `op.simplify` and `ps.equivalent`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pyslice import _pyslice
from pyslice._errors import SliceError
from pyslice._index import index
from pyslice._pyslice import Chain, Op
from pyslice._shapes import inference as _inference
from pyslice._shapes.conditions import conditions
from pyslice._shapes.dims import MAX_RANK, AnyDim, bounds, make_dim, name_in, read_shape
from pyslice._shapes.expression import operand

_WHOLE = slice(None)

# High enough that ops which count axes from opposite ends rarely meet.
_STAND_IN_RANK = 32


@dataclass(frozen=True, slots=True)
class Verdict:
    """True if two ops are equivalent. Otherwise `counterexample` is a smallest shape where not."""

    counterexample: tuple[int, ...] | None

    def __bool__(self) -> bool:
        return self.counterexample is None

    def __repr__(self) -> str:
        return "<equivalent>" if self else f"<not equivalent: they differ on {self.counterexample}>"


def equivalent(a: Op, b: Op, shape: Sequence[Any] | None, *, refusals: bool = True) -> Verdict:
    """Decides whether, on every shape that fits, two ops give the same result or both refuse.

    With `refusals=False`, only the shapes on which `a` is valid count. The verdict is true or
    false, and a false one has a smallest `counterexample`.
    """
    for name, op in (("a", a), ("b", b)):
        if not isinstance(op, Op):
            raise TypeError(f"{name} must be a pyslice op, not {type(op).__name__}")
    try:
        return Verdict(_pyslice.find_counterexample(read_shape(shape).encoded, a, b, refusals))
    except SliceError as error:
        if error.code == "undecidable" and a.ops == b.ops:
            return Verdict(None)
        raise


def requires(op: Op, shape: Any) -> tuple[str, ...]:
    given = read_shape(shape)
    fitting, *boxes = _pyslice.find_valid_boxes(given.encoded, op)
    names = [name_in(dim) for dim in given.dims or ()]
    labels = [operand(name) if name else f"shape[{axis}]" for axis, name in enumerate(names)]
    return tuple(conditions(labels, fitting, boxes))


def simplify(op: Op, shape: Any) -> Chain:
    dims = read_shape(shape).dims
    _shapes_or_none(op, dims)  # refuses an op that is valid on no shape
    ops = op.ops
    place = next((i for i, step in enumerate(ops) if step._is_split), None)
    if place is None:
        return Chain(_simplify_slices(ops, dims))
    before, split, after = ops[:place], ops[place], ops[place + 1 :]
    if after:
        pieces = _shapes_or_none(Chain(ops[: place + 1]), dims)
        # Where a split gives no pieces, the later ops can be valid on no shape at all.
        with suppress(SliceError):
            after = tuple(_simplify_slices(after, _covering(pieces) if pieces else None))
    return Chain([*_simplify_slices(before, dims), split, *after])


def _shapes_or_none(op: Op, dims: tuple[AnyDim, ...] | None) -> Any:
    try:
        return _inference.shape(op, dims)
    except SliceError as error:
        if error.code not in ("unknown_value", "undecidable"):
            raise
        return None


def _covering(shapes: list[tuple[AnyDim, ...] | None]) -> tuple[AnyDim, ...] | None:
    """A shape that each of these fits."""
    ranked = [shape for shape in shapes if shape is not None]
    if len(ranked) < len(shapes) or len({len(shape) for shape in ranked}) > 1:
        return None

    def cover(dims: tuple[AnyDim, ...]) -> AnyDim:
        if all(dim == dims[0] for dim in dims):
            return dims[0]
        lows, highs = zip(*map(bounds, dims), strict=True)
        return make_dim(min(lows), None if None in highs else max(highs))

    return tuple(map(cover, zip(*ranked, strict=True)))


def _simplify_slices(ops: Sequence[Op], dims: tuple[AnyDim, ...] | None) -> list[Op]:
    whole = _as_indexes(Chain(ops), dims)
    return _simplify_runs(ops, dims) if whole is None else whole


def _simplify_runs(ops: Sequence[Op], dims: tuple[AnyDim, ...] | None) -> list[Op]:
    """Simplifies each run of ops that NumPy can say, and keeps the ops between the runs."""
    simple: list[Op] = []
    done = 0
    while done < len(ops):
        # The run grows by doubling leaps while NumPy can say it, and by ever shorter ones after.
        end, run, leap, growing = done + 1, [ops[done]], 1, True
        reached = done
        while leap and reached < len(ops):
            tried = min(reached + leap, len(ops))
            found = _as_indexes(Chain(ops[done:tried]), dims)
            growing = growing and found is not None
            leap = leap * 2 if growing else leap // 2
            if found is not None:
                end, run, reached = tried, found, tried
        simple += run
        dims, done = _shapes_or_none(Chain(ops[done:end]), dims), end
    return simple


def _as_indexes(op: Op, dims: tuple[AnyDim, ...] | None) -> list[Op] | None:
    """The fewest NumPy indexes found that equal an op without a split; None if there are none."""
    try:
        found = _entries(op, dims) if dims is not None else _entries_for_any_rank(op)
    except SliceError as error:
        if error.code not in ("unknown_value", "untranslatable", "undecidable"):
            raise
        return None
    return None if found is None else [index[entries] for entries in found]


def _entries_for_any_rank(op: Op) -> list[tuple[Any, ...]] | None:
    """Guesses at one rank, with an ellipsis for its middle axis, and proves the guess for all."""
    try:
        found = _entries(op, (None,) * _STAND_IN_RANK, trim=False)
    except SliceError:
        return None
    if found is None:
        return None
    guess = [_with_ellipsis(entries) for entries in found]
    proved = equivalent(op, Chain([index[entries] for entries in guess]), None, refusals=False)
    return guess if proved else None


def _with_ellipsis(entries: tuple[Any, ...]) -> tuple[Any, ...]:
    start = stop = len(entries) // 2
    while start > 0 and entries[start - 1] == _WHOLE:
        start -= 1
    while stop < len(entries) and entries[stop] == _WHOLE:
        stop += 1
    return entries[:start] if stop == len(entries) else (*entries[:start], ..., *entries[stop:])


def _trimmed(entries: list[Any]) -> tuple[Any, ...]:
    while entries and entries[-1] == _WHOLE:
        entries.pop()
    return tuple(entries)


def _entries(op: Op, dims: tuple[AnyDim, ...], trim: bool = True) -> list[tuple[Any, ...]] | None:
    """The normal form as indexes. Axes are dropped and added by the last, except that one to be
    emptied must be added before it."""
    axes, layout = _pyslice.find_normal_form(read_shape(dims).encoded, op)
    emptied = sum(is_emptied for _, is_emptied in layout)
    if any(None in entries for entries in axes):
        return None
    adds_axes = any(source < 0 for source, _ in layout)
    count = max([2 if emptied else int(adds_axes), *map(len, axes)])
    if len(axes) + emptied > MAX_RANK:
        return None

    # A row for each input axis and each new one, in order, with its entry in each index.
    absent = object()
    rows: list[list[Any]] = []
    kept = {source for source, _ in layout}
    placed = 0
    for source, is_emptied in (*layout, (len(axes), False)):
        for axis in range(placed, min(source + 1, len(axes))):
            entries, padding = list(axes[axis]), [_WHOLE] * (count - len(axes[axis]))
            rows.append(entries + padding if axis in kept else padding + entries)
            placed = axis + 1
        if source < 0:
            ending = [None, slice(None, 0)] if is_emptied else [None]
            rows.append([absent] * (count - len(ending)) + ending)
    columns = ([row[i] for row in rows if row[i] is not absent] for i in range(count))
    return [_trimmed(column) if trim else tuple(column) for column in columns]
