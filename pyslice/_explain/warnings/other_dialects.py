"""The same numbers in other frameworks. Each reading is made by that framework's own op."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from pyslice._chains import plans_of
from pyslice._dialects import all_spellings, dialect_named
from pyslice._dialects.common import Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._enums import BoundsMode, DropMode, EntryKind, OpKind, SplitKind
from pyslice._explain.model import lengths
from pyslice._explain.model.lengths import Ruler
from pyslice._explain.model.outcome import outcome_of
from pyslice._explain.model.same_numbers import SLICE_ORDER, takes_range, variant_text
from pyslice._explain.model.slices import Row, SliceStep
from pyslice._explain.model.splits import SplitStep
from pyslice._notation import words
from pyslice._pyslice import UNKNOWN, Op, SliceError, Taken, trace_pieces
from pyslice._shapes.dims import Dim
from pyslice._shapes.questions import equivalent

# By the name that a warning gives it: an op, and what to write in it.
Calls = dict[str, tuple[Spelling, Sketch]]
# What an op does on a length, in words; None if it refuses.
Reading = Callable[[Op, int], str | None]

# Only the order in which a warning names frameworks. Those that are not here follow.
_SPLIT_ORDER = ["numpy", "tf", "onnx", "torch", "jax", "paddle"]
_MOST_PIECES_COMPARED = 256


def of_slice(step: SliceStep) -> Iterator[str]:
    if step.spelling.kind == OpKind.SQUEEZE:
        yield from _of_squeeze(step)
        return
    if not step.is_bound and step.outcome.refusal is not None:
        return
    for row in step.rows:
        entry = row.entry
        if entry.kind == EntryKind.TAKE and row.axes and entry.rule.is_known and row.written.values:
            yield from _of_row(step, row)


def _of_row(step: SliceStep, row: Row) -> Iterator[str]:
    axis, spelling = row.axes[0], step.spelling
    others = _made(_slice_calls(step, row))
    mine = spelling.dialect + variant_text(spelling, spelling.options_of(step.op))
    own = others.pop(f"{mine}.{spelling.name}", None) or others.pop(mine, None)
    if own is None:
        return
    # That jax has no negative bounds is no news, so a refusal only counts where a start slid.
    slides, placed = axis.rule.bounds_mode == BoundsMode.SLIDING, axis.placed
    slid = slides and placed is not None and placed.wrapped != placed.clamped
    yield from _compare(own, others, axis.dim, axis.title, _takes, with_refusals=slid)


def _slice_calls(step: SliceStep, row: Row) -> Calls:
    entry, rule, given, spelling = row.entry, row.entry.rule, row.written, step.spelling
    if spelling.index_name:
        return {} if rule.is_sized else _range_calls(step, rule.start, rule.stop, rule.step)
    start: Any = given.values.get(entry.start_name or "")
    stop: Any = given.values.get(entry.stop_name or "")
    if spelling.has_masks and rule.drop_mode == DropMode.DROP:
        shrink = Entry(0, start).marked(sk.SHRINK, *{sk.BEGIN}.intersection(given.masks))
        masked = (each for each in all_spellings(SLICE_ORDER) if each.has_masks)
        return {each.dialect: (each, Sketch((), (shrink,))) for each in masked}
    if rule.drop_mode != DropMode.KEEP or entry.start_name == entry.stop_name:
        return {}
    if rule.is_sized or spelling.takes_sizes:
        sized = (each for each in all_spellings(SLICE_ORDER) if each.takes_sizes)
        return {
            f"{each.dialect}.{each.name}": (each, Sketch((), (Entry(0, start, stop),)))
            for each in sorted(sized, key=lambda each: each.kind)
        }
    start = None if sk.BEGIN in given.masks else start
    return _range_calls(step, start, None if sk.END in given.masks else stop, rule.step)


def _range_calls(step: SliceStep, start: int | None, stop: int | None, stride: int) -> Calls:
    """In each dialect's first op that takes a range."""
    entries = (Entry.of_slice(start, stop, stride).closed(sk.INT64_MAX),)
    shared = step.spelling.options_of(step.op).difference(step.spelling.variants)
    calls: Calls = {}
    for each in all_spellings(SLICE_ORDER):
        if (
            takes_range(each)
            and each.dialect not in calls
            and (stride == 1 or "step" in each.fields)
        ):
            variants = each.variants if step.spelling.has_masks else ()
            for options in (shared, *(shared | {option} for option in variants)):
                label = each.dialect + variant_text(each, options)
                calls[label] = (each, Sketch((), entries, frozenset(options)))
    return calls


def of_split(step: SplitStep) -> Iterator[str]:
    split, spelling = step.split, step.spelling
    if step.axis is None or split.kind is None or split.drop_axis or UNKNOWN in step.values:
        return
    if split.number > _MOST_PIECES_COMPARED:
        return
    calls: Calls = {}
    # Positions that total the length were probably meant as sizes.
    if split.kind == SplitKind.SIZES or (step.is_listed and sum(step.values) == step.dim):
        for each, sketch in _split_calls(sk.SIZES, tuple(step.values)):
            calls.setdefault(each.dialect, (each, sketch))
    elif not step.is_listed:
        for each, sketch in _split_calls(sk.COUNT, (split.number,)):
            # A size is only mistaken for a count in an op of the same name.
            if split.kind != SplitKind.EVERY or each.name == spelling.name:
                calls[f"{each.dialect}.{each.name}"] = (each, sketch)
    own = spelling.replace(step.op, spelling.axis_name, 0)
    yield from _compare(
        own, _made(calls), step.dim, step.title, _sizes, split.kind != SplitKind.EVERY
    )


def _split_calls(form: str, values: tuple[int, ...]) -> Iterator[tuple[Spelling, Sketch]]:
    for each in all_spellings(_SPLIT_ORDER):
        if form in each.split_forms and form not in dialect_named(each.dialect).repeats:
            yield each, Sketch((), (Entry(),), split_form=form, split_values=values)


def _of_squeeze(step: SliceStep) -> Iterator[str]:
    given = step.op.args[step.spelling.axis_name]
    axes: Any = given if isinstance(given, tuple) else (given,)
    if given is None or UNKNOWN in axes or not lengths.is_concrete(step.shape):
        return

    def gives(op: Op) -> str | None:
        outcome = outcome_of(op, step.shape)
        return f"gives {outcome.text()}" if outcome.groups else None

    sketch = Sketch((), tuple(map(Entry, axes)))
    others = _made(
        {
            each.dialect: (each, sketch)
            for each in all_spellings()
            if each.kind == OpKind.SQUEEZE and (each.placement == "named" or len(axes) == 1)
        }
    )
    readings = {label: gives(op) for label, op in others.items()}
    yield from _sentences("On this shape", gives(step.op), readings, with_refusals=True)


def _made(calls: Calls) -> dict[str, Op]:
    """Those that the frameworks accept before they see a shape."""
    ops = {}
    for label, (spelling, sketch) in calls.items():
        with contextlib.suppress(SliceError):
            ops[label] = spelling.make(sketch)
    return ops


def _takes(op: Op, length: int) -> str | None:
    try:
        (plan,) = plans_of(op, (length,))
    except SliceError:
        return None
    taken = Taken((plan.starts[0], plan.counts[0], plan.steps[0]))
    return f"takes {lengths.elements(taken, Ruler(length))}"


def _sizes(op: Op, length: int) -> str | None:
    runs = trace_pieces(op, 1, length)
    if runs is None:
        return None
    sizes = [
        ", ".join([str(run.size)] * run.repeats)
        if run.repeats < 5
        else f"{run.size} ({run.repeats:,} times)"
        for run in runs
    ]
    return f"gives sizes {words.brackets(sizes)}"


def _compare(
    own: Op, others: dict[str, Op], dim: Any, title: str, read: Reading, with_refusals: bool
) -> Iterator[str]:
    if isinstance(dim, int):
        place, length = f"On {title} of length {dim}", dim
    else:
        found = _first_difference(own, others, dim, read, with_refusals)
        if found is None:
            return
        place, length = f"If {title} has length {found}", found
    readings = {label: read(op, length) for label, op in others.items()}
    yield from _sentences(place, read(own, length), readings, with_refusals)


def _first_difference(
    own: Op, others: dict[str, Op], dim: Any, read: Reading, with_refusals: bool
) -> int | None:
    shape = (Dim(*lengths.extremes_with_elements(dim)),)
    found = []
    for op in others.values():
        with contextlib.suppress(SliceError):
            differing = equivalent(own, op, shape, refusals=False).counterexample
            if differing and (with_refusals or read(op, differing[0]) is not None):
                found.append(differing[0])
    return min(found, default=None)


def _sentences(
    place: str, own: str | None, readings: dict[str, str | None], with_refusals: bool
) -> Iterator[str]:
    by_reading: dict[str | None, list[str]] = {}
    for label, reading in readings.items():
        if reading != own and (with_refusals or reading is not None):
            by_reading.setdefault(reading, []).append(label)
    clauses = []
    for reading, labels in by_reading.items():
        verb, _, rest = (reading or "refuses").partition(" ")
        clauses.append(
            f"{words.listing(labels)} {verb[:-1] if labels[1:] else verb} {rest}".strip()
        )
    if clauses:
        yield (
            f"Other frameworks read these numbers differently. {place}, this op "
            f"{own or 'is refused'}, but {'; '.join(clauses)}."
        )
