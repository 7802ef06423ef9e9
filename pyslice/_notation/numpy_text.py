"""The one writer of an op as Python code on an array `x`.

`numpy_text` writes any op in NumPy. Its text is exact on every shape that fits and that the op
accepts, and stays as close to the op's own numbers as NumPy's meaning allows. A number that is
only known at run time is written `?`.

`short_text` and `pieces_text` are the briefer forms that the audit of a model prints.
`subscripted` and `called` write one step of such code. `op.source` uses them for the calls of other
frameworks too.
"""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import EllipsisType
from typing import TypeAlias

from pyslice._answers import NoAnswer, ask
from pyslice._chains import around_split, has_split, unknown_args
from pyslice._enums import BoundsMode, Certainty, DropMode, EntryKind, SplitKind
from pyslice._index import (
    WHOLE,
    basic_index,
    emptied_axes,
    index,
    short_slice,
    slice_of,
    without_whole_tail,
)
from pyslice._notation import words
from pyslice._notation.tracing import (
    SENTINEL,
    ComputedEntry,
    Number,
    Outcome,
    SliceTrace,
    SplitTrace,
    TracedAxis,
    extremes,
    extremes_with_elements,
    outcome_of,
    piece_shape,
    valid_scope,
)
from pyslice._notation.writing import index_of_axes, subscript, subscripts
from pyslice._pyslice import ANY_RANK, MAX_RANK, NO_SOURCE, OTHERS, UNKNOWN, Op, Plan, trace_split
from pyslice._shapes import views
from pyslice._shapes.binding import bounds_of, term_args
from pyslice._shapes.differences import departure
from pyslice._shapes.dims import Dim, Dims
from pyslice._shapes.questions import equivalent
from pyslice._shapes.scope import Scope, is_hidden, spelling
from pyslice._terms.algebra import (
    LONGEST,
    Polynomial,
    Term,
    TooComplexError,
    at_least,
    maximum,
    negate,
)
from pyslice._terms.printing import Spell, text_of
from pyslice._terms.shortening import holds, shorten
from pyslice._unknown import Unknown

# One entry of an index as it is written. A string is code, and a slice's bounds may be code too.
WrittenEntry: TypeAlias = int | str | Unknown | slice | EllipsisType | None

_CLAMPING_MODES = (BoundsMode.CLAMPED, BoundsMode.CLAMPED_INSIDE)
_LONGEST_UNFUSED = 16
_MOST_PIECES_SHOWN = 8
_LIMITS = {LONGEST: "2**63 - 1", -LONGEST - 1: "-(2**63)"}


def subscripted(subject: str, entries: Iterable[object], spell: Spell = spelling) -> str:
    """Return `subject[entries]`. `spell` gives the code for each name in a bound that is a term."""
    return subscript([_spelled(entry, spell) for entry in entries], subject)


def called(
    subject: str,
    function: str,
    args: Iterable[object] = (),
    keywords: Iterable[tuple[str, object]] = (),
    spell: Spell = spelling,
) -> str:
    """Return a call: `np.flip(subject, ...)` for "np.flip", or `subject.flip(...)` for ".flip".

    An argument may be a number, a term, a string of code, or a list or a tuple of those.
    """
    given = [_literal(value, spell) for value in args]
    given += [f"{name}={_literal(value, spell)}" for name, value in keywords]
    if function.startswith("."):
        return f"{subject}{function}({', '.join(given)})"
    return f"{function}({', '.join([subject, *given])})"


def _literal(value: object, spell: Spell) -> str:
    if not isinstance(value, list | tuple):
        return _LIMITS.get(value, str(value)) if type(value) is int else str(_spelled(value, spell))
    items = ", ".join(_literal(item, spell) for item in value)
    if isinstance(value, list):
        return f"[{items}]"
    return f"({items},)" if len(value) == 1 else f"({items})"


def _spelled(value: object, spell: Spell) -> object:
    """Return a number or an entry of an index, with code in place of each term."""
    if isinstance(value, slice):
        return slice(_spelled(value.start, spell), _spelled(value.stop, spell), value.step)
    return text_of(value, spell) if isinstance(value, Polynomial) else value


def shown(value: Number) -> int | str | Unknown:
    """Return an expression as text, and any other argument as it is."""
    return text_of(value, spelling) if isinstance(value, Polynomial) else value


def numpy_text(op: Op, shape: Dims | None, subject: str = "x") -> str | None:
    """Return NumPy code that does an op or a chain, or None if there is no single expression.

    The op must not be refused on the shape. A chain is fused where that is possible.
    """
    if has_split(op):
        return _around_split(op, shape, subject)
    if len(op.ops) > 1 and (fused := _fused(op, shape, subject)) is not None:
        return fused
    if len(op.ops) > _LONGEST_UNFUSED:
        return None
    for each in op.ops:
        outcome = outcome_of(each, shape)
        trace = SliceTrace(each, shape, outcome) if outcome.groups else None
        if trace is None or (text := trace_text(trace, subject)) is None:
            return None
        if not subject.isidentifier() and text.count(subject) > 1:
            # Repeating the subject would double the text with each op.
            text = f"(lambda x: {trace_text(trace)})({subject})"
        subject, shape = text, outcome.groups[0].shape
    return subject


def trace_text(trace: SliceTrace | SplitTrace, subject: str = "x") -> str | None:
    """Return what `numpy_text` does, for one op that is already traced."""
    if isinstance(trace, SplitTrace):
        return _split(trace, subject)
    entries = _index(trace, [entry_of(axis, subject) for axis in trace.axes])
    if entries is not None:
        return subscript(entries, subject)
    return _fused(trace.op, trace.shape, subject) or _squeeze_or_flip(trace, subject)


def plan_text(plan: Plan) -> str | None:
    """Return the NumPy code for a plan, or None if no basic index gives its empty result."""
    if emptied_axes(plan):
        return None
    return _fused(index[basic_index(plan)], plan.input_shape, "x")


def short_text(
    op: Op,
    shape: Dims | None,
    scope: Scope | None = None,
    longest: int = LONGEST,
    args: Mapping[str, object] | None = None,
) -> str | None:
    """Return the code for one slice op as a person would write it, such as `x[:, :3]` for 0 to 3.

    This is quick enough for every node of a model, since it does not reason about expressions. So
    the dialect must give no value of a computed bound a special meaning, as ONNX gives none.
    `scope` has the shape's lengths as terms. A length that is not a number is at most `longest`.
    An op holds `a if c else b` as arithmetic, so a caller that still has such terms may pass them
    in `args`, in the form that `term_args` gives.
    """
    trace = SliceTrace(op, shape, Outcome(is_split=False), scope)
    if shape is not None and not unknown_args(op) and _numpy_differs(trace):
        translated = ask(op.to, "numpy", shape)
        if not isinstance(translated, NoAnswer):
            return subscripts(translated.ops)
    entries = [_short_entry(axis, scope, longest, args) for axis in trace.axes]
    spec = trace.spec
    names_its_axes = spec.by_axis and spec.certainty == Certainty.KNOWN_AXES
    only_slices = all(isinstance(entry, slice) for entry in entries) and not spec.needs_rank
    if shape is None and names_its_axes and only_slices and spec.entries[OTHERS].rule.is_whole:
        pairs = zip(trace.axes, entries, strict=True)
        return _slices_on_any_rank({axis.entry.axis: entry for axis, entry in pairs})
    whole = _index(trace, entries)
    return trace_text(trace) if whole is None else subscript(whole)


def _numpy_differs(trace: SliceTrace) -> bool:
    """Return whether a moved start makes the op differ from a NumPy index of its numbers."""
    if not any(map(_start_is_moved, trace.axes)):
        return False
    written = [slice(axis.rule.start, axis.rule.stop, axis.rule.step) for axis in trace.axes]
    verdict = ask(equivalent, trace.op, index[tuple(written)], trace.shape)
    return not isinstance(verdict, NoAnswer) and not verdict


def _short_entry(
    axis: TracedAxis, scope: Scope | None, longest: int, args: Mapping[str, object] | None
) -> WrittenEntry:
    """Return the entry without the numbers that only name an end of the axis."""
    rule = axis.rule
    if rule.drop_mode != DropMode.KEEP or rule.bounds_mode not in _CLAMPING_MODES:
        return entry_of(axis, "x")
    if rule.is_known:
        given = rule.start, rule.stop
    else:
        given = bounds_of(args or term_args(axis.op), axis.entry)
    start, stop = given
    is_forward = False
    if isinstance(rule.step, int):
        is_forward = rule.step > 0
        far = max(longest, axis.dim) if isinstance(axis.dim, int) else longest
        if isinstance(start, int) and (start == 0 if is_forward else start == -1 or start > far):
            start = None
        if isinstance(stop, int) and (stop if is_forward else -stop) > far:
            stop = None
    # A start of -1 or more is not too low. With such a stop, element 0 is not taken in any case.
    is_safe = is_forward or any(isinstance(bound, int) and bound >= -1 for bound in given)
    if rule.bounds_mode == BoundsMode.CLAMPED_INSIDE and not is_safe and isinstance(start, Term):
        if scope is None or axis.axis is None or not scope.lengths:
            start = _raised_start(shown(start), "x", axis)
        else:
            start = shorten(maximum(start, -scope.lengths[axis.axis]), scope.given)
    step = None if rule.step == 1 else rule.step
    return slice(_spelled(start, spelling), _spelled(stop, spelling), step)


def _slices_on_any_rank(places: Mapping[int, WrittenEntry]) -> str | None:
    """Return the code that takes these slices, given by their axes, from an array of any rank."""
    if not all(-MAX_RANK <= axis < MAX_RANK for axis in places):
        return None
    if min(places, default=0) >= -1 or max(places) <= 0:
        return subscript(_index_on_any_rank(places))
    # On a low rank, the axes from the two ends pass each other. So each end gets its own index.
    front = _index_on_any_rank({axis: each for axis, each in places.items() if axis >= 0})
    back = _index_on_any_rank({axis: each for axis, each in places.items() if axis < 0})
    return subscript(back, subscript(front))


def _index_on_any_rank(places: Mapping[int, WrittenEntry]) -> Sequence[WrittenEntry]:
    """Return the index with these entries by axis, without the end of it that says nothing."""
    entries = index_of_axes(places, None)
    short = without_whole_tail(entries)
    if ... not in short:
        return short
    return without_whole_tail(short[:-1]) if short[-1] is ... else entries


def pieces_text(op: Op, rank: int | None, sizes: Sequence[Term] | None) -> str | None:
    """Return the code for a split with a subscript for each piece, such as `x[:2], x[2:]`.

    `sizes` are those of the pieces, if they are known. The middle of a long list is left out.
    """
    split = trace_split(op, ANY_RANK)
    if split.axis is UNKNOWN:
        return None
    if split.drop_axis:
        return called("x", "numpy.unstack", keywords=[("axis", split.axis)])
    if sizes is not None:
        with contextlib.suppress(ArithmeticError):
            return ", ".join(_piece_texts(split.axis, rank, sizes))
    if split.kind != SplitKind.EVERY:
        return None
    piece = subscript(index_of_axes({split.axis: slice("i", f"i + {split.number}")}, rank))
    return f"[{piece} for i in range(0, x.shape[{split.axis}], {split.number})]"


def _piece_texts(axis: int, rank: int | None, sizes: Sequence[Term]) -> Iterator[str]:
    last = len(sizes) - 1
    start: Term = 0
    for piece, size in enumerate(sizes):
        if len(sizes) <= _MOST_PIECES_SHOWN or piece in (0, 1, last):
            taken = slice(start or None, None if piece == last else start + size)
            yield subscripted("x", () if taken == WHOLE else index_of_axes({axis: taken}, rank))
        elif piece == 2:
            yield "..."
        start += size


def _fused(op: Op, shape: Dims | None, subject: str) -> str | None:
    """Return the code for the op's simplest form, if that is made of NumPy indexes."""
    simplest = ask(op.simplify, shape)
    if isinstance(simplest, NoAnswer) or any(each.name != "Index" for each in simplest.ops):
        return None
    return subscripts(simplest.ops, subject) if simplest.ops else subscript((), subject)


def _around_split(chain: Op, shape: Dims | None, subject: str) -> str | None:
    before, split, after = around_split(chain)
    whole, groups = numpy_text(before, shape, subject), outcome_of(before, shape).groups
    if whole is None or not groups:
        return None
    trace = SplitTrace(split, groups[0].shape, outcome_of(split, groups[0].shape))
    pieces = _split(trace, whole)
    if pieces is None or not after.ops:
        return pieces
    each = numpy_text(after, _any_piece(trace), "piece")
    return None if each is None else f"[{each} for piece in {pieces}]"


def _any_piece(trace: SplitTrace) -> Dims | None:
    """Return a shape that every piece fits."""
    groups = trace.outcome.groups
    if len(groups) == 1:
        return groups[0].shape
    if trace.shape is None or trace.axis is None:
        return None
    sizes = _run_sizes(trace)
    size = Dim(min(sizes), max(sizes)) if sizes else None
    return piece_shape(trace.split, trace.shape, trace.axis, size)


def _run_sizes(trace: SplitTrace) -> list[int]:
    """Return the size of each run of equal pieces, or nothing if the length is not a number."""
    runs = trace.runs_on(trace.dim) if isinstance(trace.dim, int) else None
    return [run.size for run in runs or ()]


def _index(trace: SliceTrace, entries: list[WrittenEntry]) -> Sequence[WrittenEntry] | None:
    """Return the index that has these entries for the trace's axes, or None if none will do."""
    spec = trace.spec
    if spec.certainty != Certainty.KNOWN_AXES or (spec.needs_rank and not trace.is_bound):
        return None
    if None in entries:
        return None
    leaves_others = spec.entries[OTHERS].rule.is_whole
    if leaves_others and not spec.by_axis:
        taken = {axis.number: entry for axis, entry in zip(trace.axes, entries, strict=True)}
        written = enumerate(spec.entries[:-1])
        return [... if each.kind == EntryKind.ELLIPSIS else taken.get(n) for n, each in written]
    if spec.slots is not None:
        return without_whole_tail([None if s == NO_SOURCE else entries[s] for s in spec.slots])
    if not leaves_others:
        return None
    places: dict[int, WrittenEntry] = {
        each.axis: None for each in spec.entries[:-1] if each.kind == EntryKind.NEW_AXIS
    }
    places |= {axis.entry.axis: entry for axis, entry in zip(trace.axes, entries, strict=True)}
    low, high = min(places, default=0), max(places, default=0)
    # Without a rank, axes that count from the two ends may be the same axis.
    if low < 0 <= high or max(-low, high) > MAX_RANK:
        return None
    return index_of_axes(places, None)


def entry_of(axis: TracedAxis, subject: str | None = None) -> WrittenEntry:
    """Return the entry of an index that takes the same from one axis, or None if there is none.

    The entry may read the axis's length from `subject`, if that is given.
    """
    rule, placed = axis.rule, axis.placed
    if axis.computed is not None:
        return _computed_entry(axis, axis.computed, subject or "x")
    if rule.drop_mode != DropMode.KEEP:
        return _dropping_entry(axis)
    if not rule.is_known:
        if rule.is_sized and isinstance(rule.stop, int):
            return slice(UNKNOWN, f"?+{rule.stop}")
        is_relative = rule.is_sized or rule.bounds_mode == BoundsMode.EXTENT
        return slice(rule.start, UNKNOWN if is_relative else rule.stop, rule.step)
    if rule.bounds_mode == BoundsMode.SIZED:
        stop = rule.start + rule.stop
        return slice(rule.start, None if rule.start < 0 <= stop else stop)
    if rule.bounds_mode in (BoundsMode.SLIDING, BoundsMode.EXTENT):
        return None if placed is None else slice_of(*placed.taken)
    return _range_entry(axis, subject)


def _dropping_entry(axis: TracedAxis) -> WrittenEntry:
    rule = axis.rule
    if rule.drop_mode == DropMode.DROP_IF_ONE:
        if axis.is_dropped:
            return 0
        return None if axis.may_be_dropped else WHOLE
    if not rule.is_known:
        return UNKNOWN
    if rule.bounds_mode == BoundsMode.SIZED:
        return int(rule.start)
    if axis.placed is not None:
        return axis.placed.taken.first
    return 0 if (rule.start, rule.stop, rule.step) == (None, None, 1) else None


def _start_is_moved(axis: TracedAxis) -> bool:
    """Return whether a backward start that is too low can be moved up to element 0.

    ONNX does that, so it takes one element where NumPy takes none.
    """
    if not axis.rule.is_known or axis.rule.step > 0:
        return False
    shortest = axis.place(extremes_with_elements(axis.dim)[0])
    return shortest is not None and shortest.wrapped[0] < 0 and shortest.clamped[0] == 0


def _range_entry(axis: TracedAxis, subject: str | None) -> slice | None:
    rule = axis.rule
    most = extremes(axis.dim, LONGEST)[1]
    longest = axis.place(most)
    assert longest is not None
    bounds = [rule.start, rule.stop]
    ends = (0, most) if rule.step > 0 else (most - 1, -1)
    for side, value in enumerate(bounds):
        is_sentinel = value is not None and abs(value) >= SENTINEL
        is_clamped = longest.wrapped[side] != longest.clamped[side] or most == LONGEST
        if is_sentinel and is_clamped and longest.clamped[side] == ends[side]:
            bounds[side] = None
    if _start_is_moved(axis):
        if longest.clamped[0] == 0:
            bounds[0] = 0
        elif subject is None:
            return None
        else:
            bounds[0] = _raised_start(rule.start, subject, axis)
    return slice(bounds[0], bounds[1], None if rule.step == 1 else rule.step)


def _raised_start(start: object, subject: str, axis: TracedAxis) -> str:
    return f"max({start}, -{subject}.shape[{axis.axis}])"


def _computed_entry(axis: TracedAxis, computed: ComputedEntry, subject: str) -> WrittenEntry:
    """Return the entry as it is written if NumPy reads it alike, or else by its positions."""
    take, scope = computed
    (length,) = scope.lengths

    def spell(name: str) -> str:
        return f"{subject}.shape[{axis.axis}]" if is_hidden(name) else spelling(name)

    def code(term: Term) -> int | str:
        return text_of(term, spell) if isinstance(term, Polynomial) else term

    def short(term: Term) -> Term:
        return shorten(term, scope.given)

    if axis.is_dropped:
        if take.start is not None and _takes_the_same(take.start, computed):
            return code(take.start)
        return code(short(take.first if take.step > 0 else maximum(take.first, 0)))
    written = short_slice(take.start, take.stop, take.step)
    start, stop = written.start, written.stop
    if not _takes_the_same(written, computed):
        start = short(take.first if take.step > 0 else maximum(take.first, 0))
        end = start + take.size * take.step
        stop = short(end if take.step > 0 else maximum(end, -1) - length)
    return slice(_spelled(start, spell), _spelled(stop, spell), written.step)


def _takes_the_same(entry: Term | slice, computed: ComputedEntry) -> bool:
    """Return whether it can be shown that an entry of a NumPy index takes what the op's does."""
    take, scope = computed
    kept = (views.Axis(0, take.step, take.size),) if isinstance(entry, slice) else ()
    wanted = views.View((take.first,), kept)
    with contextlib.suppress(TooComplexError):
        differs = ask(lambda: departure(wanted, index[entry], scope))  # type: ignore[index]
        return not isinstance(differs, NoAnswer) and holds(negate(differs), scope.given)
    return False


def _squeeze_or_flip(trace: SliceTrace, subject: str) -> str | None:
    """Return the call for an op that acts on every axis, or only on axes of length 1."""
    others = trace.spec.entries[OTHERS].rule
    if trace.spec.certainty != Certainty.KNOWN_AXES:
        return None
    reverses = (others.start, others.stop, others.step) == (None, None, -1)
    if others.drop_mode == DropMode.DROP_IF_ONE or reverses:
        return called(subject, "np.flip" if others.drop_mode == DropMode.KEEP else "np.squeeze")
    axes = [axis.axis for axis in trace.axes if axis.rule.drop_mode == DropMode.DROP_IF_ONE]
    if not axes or not trace.is_bound:
        return None
    return called(subject, "np.squeeze", [f"tuple(a for a in {axes} if {subject}.shape[a] == 1)"])


def _split(trace: SplitTrace, subject: str) -> str | None:
    split = trace.split
    if (split.kind is None and trace.size is None) or split.axis is UNKNOWN:
        return None
    length = trace.dim if isinstance(trace.dim, int) else f"{subject}.shape[{split.axis}]"

    def np_split(where: object, function: str = "np.split") -> str:
        return called(subject, function, [str(where)], [("axis", str(split.axis))])

    if split.drop_axis:
        return f"list(np.moveaxis({subject}, {split.axis}, 0))"
    if split.kind == SplitKind.SIZES:
        if not trace.values:
            return "[]"
        if _may_hide_remainder(trace):
            return None
        pieces = np_split(_listed(_positions(trace, length)))
        return f"{pieces}[:-1]" if split.may_drop_tail else pieces
    if split.kind == SplitKind.INDICES:
        return np_split(_listed(trace.values))
    if split.kind == SplitKind.EQUAL:
        return np_split(split.number)
    if split.kind == SplitKind.BALANCED:
        return np_split(split.number, "np.array_split")
    size: object = split.number
    if trace.size is not None:
        size = shown(maximum(trace.size, 1))
    elif split.kind != SplitKind.EVERY:
        sizes = _run_sizes(trace)
        size = sizes[0] if sizes else f"-(-{length} // {split.number})"
    if split.kind == SplitKind.CEILING:
        return np_split(f"{size} * np.arange(1, {split.number})")
    when_empty = f"[{subject}] * {split.pieces_if_empty}"
    if length == 0 or size == 0:
        return when_empty
    pieces = np_split(f"range({size}, {length}, {size})")
    may_differ = split.kind == SplitKind.CHUNKS or split.pieces_if_empty != 1
    if may_differ and extremes(trace.dim)[0] == 0:
        return f"({pieces} if {length} else {when_empty})"
    return pieces


def _listed(values: Iterable[Number | str]) -> str:
    return words.brackets(["?" if each is UNKNOWN else _spelled(each, spelling) for each in values])


def _may_hide_remainder(trace: SplitTrace) -> bool:
    """Return whether a size is an expression that may be -1, which stands for the remainder."""
    expressions = [size for size in trace.values if isinstance(size, Polynomial)]
    if not expressions:
        return False
    given = valid_scope(trace.op, trace.shape).given
    return not all(holds(at_least(size, 0), given) for size in expressions)


def _positions(trace: SplitTrace, length: int | str) -> list[Number | str]:
    """Return where pieces of given sizes meet. Those after the remainder count from the end."""
    sizes, rest = trace.values, trace.split.rest
    if rest < 0:
        return [*_running_totals(sizes if trace.split.may_drop_tail else sizes[:-1])]
    positions: list[Number | str] = [*_running_totals(sizes[:rest])]
    for total in reversed(_running_totals(sizes[:rest:-1])):
        if isinstance(total, Polynomial):  # It may be 0, and -0 would count from the start.
            positions.append(f"{length} - ({shown(total)})")
        elif isinstance(total, int):
            positions.append(-total if total else length)
        else:
            positions.append(UNKNOWN)
    return positions


def _running_totals(sizes: Sequence[Number]) -> list[Number]:
    """Return the sum of the sizes up to each one. From an unknown size on, that is unknown."""
    known: list[Term] = []
    for size in sizes:
        if isinstance(size, Unknown):
            break
        known.append(size)
    return [*itertools.accumulate(known), *[UNKNOWN] * (len(sizes) - len(known))]
