"""`op.simplify`: the core's normal form of an op, as the fewest NumPy indexes."""

from collections.abc import Sequence
from typing import Any

from pyslice._answers import CannotTell, NoAnswer, Refusal, answer_of, ask
from pyslice._chains import around_split, has_split
from pyslice._enums import BoundsMode, DropMode
from pyslice._index import WHOLE, index, with_ellipsis, without_whole_tail
from pyslice._pyslice import MAX_RANK, NO_SOURCE, Chain, Op, Rule, find_normal_form
from pyslice._shapes.by_core import covering_result, result_shapes, with_one_name_each
from pyslice._shapes.dims import Dims, read_shape
from pyslice._shapes.questions import equivalent

# High enough that ops which count axes from opposite ends rarely meet.
_STAND_IN_RANK = 32


def simplify(op: Op, shape: object) -> Chain:
    dims = read_shape(shape).dims
    dims = None if dims is None else with_one_name_each(dims)
    _shapes(op, dims)  # This refuses an op that is valid on no shape.
    if not has_split(op):
        return Chain(_simplify_slices(op.ops, dims))
    before, split, after = around_split(op)
    rest: Sequence[Op] = after.ops
    if rest:
        piece = covering_result(before.then(split), dims)
        # Where a split gives no pieces, the later ops can be valid on no shape at all.
        simpler = ask(_simplify_slices, rest, piece)
        if not isinstance(simpler, NoAnswer):
            rest = simpler
    return Chain([*_simplify_slices(before.ops, dims), split, *rest])


def _shapes(op: Op, dims: Dims | None) -> list[Dims | None]:
    """Return the results' shapes, or one of unknown rank if they cannot be worked out."""
    shapes = ask(result_shapes, op, dims)
    return [None] if isinstance(shapes, CannotTell) else answer_of(shapes)


def _simplify_slices(ops: Sequence[Op], dims: Dims | None) -> list[Op]:
    whole = _as_indexes(Chain(ops), dims)
    return _simplify_runs(ops, dims) if whole is None else whole


def _simplify_runs(ops: Sequence[Op], dims: Dims | None) -> list[Op]:
    """Simplify each run of ops that NumPy can say, and keep the ops between the runs."""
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
        dims, done = _shapes(Chain(ops[done:end]), dims)[0], end
    return simple


def _as_indexes(op: Op, dims: Dims | None) -> list[Op] | None:
    """Return the fewest NumPy indexes found that equal an op without a split, or None."""
    found = ask(_entries_for_any_rank, op) if dims is None else ask(_entries, op, dims)
    if isinstance(found, Refusal) and found.code != "untranslatable":
        raise found.error
    if found is None or isinstance(found, NoAnswer):
        return None
    return [index[entries if ... in entries else without_whole_tail(entries)] for entries in found]


def _entries_for_any_rank(op: Op) -> list[tuple[Any, ...]] | None:
    """Guess at one rank, with an ellipsis for its middle axis, and prove the guess for all."""
    found = ask(_entries, op, (None,) * _STAND_IN_RANK)
    if found is None or isinstance(found, NoAnswer):
        return None
    guess = [with_ellipsis(entries) for entries in found]
    proved = equivalent(op, Chain([index[entries] for entries in guess]), None, refusals=False)
    return guess if proved else None


def _entry(rule: Rule) -> int | slice | None:
    """Return a rule as an entry of an index, or None if NumPy has no equal of it."""
    if rule.drop_mode == DropMode.DROP:
        return int(rule.start)
    if rule.bounds_mode != BoundsMode.CLAMPED:
        return None
    return slice(rule.start, rule.stop, None if rule.step == 1 else rule.step)


def _entries(op: Op, dims: Dims) -> list[tuple[Any, ...]] | None:
    """Return the normal form as a series of indexes, or None if NumPy cannot say it.

    The last index drops and adds the axes. A new axis of length 0 is added one index earlier, so
    that the last can empty it.
    """
    form = find_normal_form(read_shape(dims).encoded, op)
    axes = [list(map(_entry, rules)) for rules in form.rules]
    emptied = sum(form.emptied)
    if any(None in entries for entries in axes):
        return None
    for_new_axes = 2 if emptied else 1 if NO_SOURCE in form.sources else 0
    count = max([for_new_axes, *map(len, axes)])
    if len(axes) + emptied > MAX_RANK:
        return None

    # A row for each input axis and each new one, in order, with its entry in each index.
    absent = object()
    rows: list[list[Any]] = []
    kept = set(form.sources)
    placed = 0
    for source, is_emptied in (*zip(form.sources, form.emptied, strict=True), (len(axes), False)):
        for axis in range(placed, min(source + 1, len(axes))):
            entries, padding = axes[axis], [WHOLE] * (count - len(axes[axis]))
            rows.append(entries + padding if axis in kept else padding + entries)
            placed = axis + 1
        if source == NO_SOURCE:
            ending = [None, slice(None, 0)] if is_emptied else [None]
            rows.append([absent] * (count - len(ending)) + ending)
    return [tuple([row[i] for row in rows if row[i] is not absent]) for i in range(count)]
