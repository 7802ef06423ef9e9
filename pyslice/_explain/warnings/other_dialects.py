"""The same numbers in other frameworks. Each reading is made by that framework's own op."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from pyslice._enums import BoundsMode, DropMode, EntryKind, SplitKind
from pyslice._errors import SliceError
from pyslice._explain.model import lengths, words, written
from pyslice._explain.model.lengths import Ruler
from pyslice._explain.model.outcome import outcome_of
from pyslice._explain.model.slices import Row, SliceStep
from pyslice._explain.model.splits import SplitStep
from pyslice._pyslice import (
    Op,
    Taken,
    constructors,
    trace_pieces,
)
from pyslice._shapes.dims import Dim
from pyslice._shapes.reasoning import equivalent
from pyslice._unknown import UNKNOWN

# For each framework: the op's dialect, its name and its arguments.
Calls = dict[str, tuple[str, str, dict[str, Any]]]
# What an op does on a length, in words; None if it refuses.
Reading = Callable[[Op, int], str | None]

_TENSOR_FORM = "nd4j (with tensor bounds)"
_MASKED = ("tf", "tflite", "openvino")
_MOST_PIECES_COMPARED = 256
_INT64_MAX = 2**63 - 1


def of_slice(step: SliceStep) -> Iterator[str]:
    if step.op.name == "Squeeze":
        yield from _of_squeeze(step)
        return
    if not step.is_bound and step.outcome.refusal is not None:
        return
    for row in step.rows:
        if (
            row.entry.kind == EntryKind.TAKE
            and row.axes
            and row.entry.rule.is_known
            and row.written.values
        ):
            yield from _of_row(step, row)


def _of_row(step: SliceStep, row: Row) -> Iterator[str]:
    axis, op = row.axes[0], step.op
    mine = _TENSOR_FORM if written.is_tensor_form(op) else op.dialect
    calls = _slice_calls(op, row)
    others = _made(calls)
    if f"{mine}.{op.name}" in others:
        mine = f"{mine}.{op.name}"
    if mine not in others:
        return
    own = others.pop(mine)
    if not written.is_masked(op):
        others.pop(_TENSOR_FORM, None)
    # That jax has no negative bounds is no news, so a refusal only counts where a window moved.
    placed = axis.placed
    moved = (
        row.entry.rule.bounds_mode == BoundsMode.SLIDING
        and placed is not None
        and placed.wrapped != placed.clamped
    )
    yield from _compare(own, others, axis.dim, axis.title, _takes, with_refusals=moved)


def _slice_calls(op: Op, row: Row) -> Calls:
    entry, given = row.entry, row.written
    if op.name == "Index":
        return (
            {}
            if entry.rule.is_sized
            else _range_calls(entry.rule.start, entry.rule.stop, entry.rule.step, False)
        )
    start, stop = (given.values.get(name or "") for name in (entry.start_name, entry.stop_name))
    if written.is_masked(op):
        if entry.rule.drop_mode == DropMode.DROP:
            return _shrink_calls(start, "begin_mask" in given.masks)
        start = None if "begin_mask" in given.masks else start
        stop = None if "end_mask" in given.masks else stop
    if entry.rule.drop_mode != DropMode.KEEP or entry.start_name == entry.stop_name:
        return {}
    if entry.rule.is_sized or entry.stop_name == "size":
        return _sized_calls(start, stop)
    return _range_calls(start, stop, entry.rule.step, bool(op.args.get("offset")))


def _range_calls(start: Any, stop: Any, step: int, offset: bool) -> Calls:
    first = [(0 if step > 0 else -1) if start is None else start]
    last = [(_INT64_MAX if step > 0 else -_INT64_MAX - 1) if stop is None else stop]
    masks = {"begin_mask": int(start is None), "end_mask": int(stop is None)}
    bounds = {"begin": first, "end": last, "strides": [step]}
    iargs = [masks["begin_mask"], 0, masks["end_mask"], 0, 0]
    listed = {"starts": first, "ends": last, "axes": [0]}
    calls: Calls = {
        "numpy": ("numpy", "Index", {"index": slice(start, stop, step)}),
        **{each: (each, "StridedSlice", bounds | masks) for each in _MASKED},
        "onnx": ("onnx", "Slice", listed | {"steps": [step]}),
        "onnxruntime": ("onnxruntime", "Slice", listed | {"steps": [step]}),
        "torch": ("torch", "Slice", {"start": start, "end": stop, "step": step}),
        "paddle": ("paddle", "StridedSlice", listed | {"strides": [step]}),
        "jax": ("jax", "Slice", {"start_indices": first, "limit_indices": last, "strides": [step]}),
        "nd4j": ("nd4j", "StridedSlice", {"iargs": [*iargs, *first, *last, step]}),
        _TENSOR_FORM: ("nd4j", "StridedSlice", {"iargs": iargs, **bounds}),
    }
    if step == 1:
        calls["migraphx"] = ("migraphx", "Slice", listed)
    calls["tflite"][2]["offset"] = offset
    return calls


def _shrink_calls(begin: Any, is_masked: bool) -> Calls:
    args = {"begin": [begin], "end": [0], "begin_mask": int(is_masked), "shrink_axis_mask": 1}
    iargs = [int(is_masked), 0, 0, 0, 1, begin, 0, 1]
    calls: Calls = {each: (each, "StridedSlice", args) for each in _MASKED}
    return calls | {"nd4j": ("nd4j", "StridedSlice", {"iargs": iargs})}


def _sized_calls(start: Any, size: Any) -> Calls:
    args = {"begin": [start], "size": [size]}
    return {
        **{f"{each}.Slice": (each, "Slice", args) for each in ("tf", "tflite", "nd4j")},
        "torch.Narrow": ("torch", "Narrow", {"dim": 0, "start": start, "length": size}),
        "jax.DynamicSlice": (
            "jax",
            "DynamicSlice",
            {"start_indices": [start], "slice_sizes": [size]},
        ),
    }


def of_split(step: SplitStep) -> Iterator[str]:
    cut, op = step.split, step.op
    if step.axis is None or cut.kind is None or cut.drop_axis or UNKNOWN in step.values:
        return
    if cut.number > _MOST_PIECES_COMPARED and cut.kind != SplitKind.EVERY:
        return
    calls: Calls = {}
    if cut.kind == SplitKind.SIZES:
        calls = _sizes_calls(step.values)
    elif cut.kind == SplitKind.INDICES:
        # Positions that total the length were probably meant as sizes.
        if sum(step.values) == step.dim:
            calls = _sizes_calls(step.values)
    elif op.name != "SplitToSequence" and cut.number <= _MOST_PIECES_COMPARED:
        calls = _count_calls(cut.number)
    axis_name = "dim" if "dim" in op.args else "axis"
    own = _made({"": (op.dialect, op.name, {**op.args, axis_name: 0})})[""]
    if cut.kind == SplitKind.EVERY:
        calls = {name: call for name, call in calls.items() if name.endswith(".Split")}
    yield from _compare(own, _made(calls), step.dim, step.title, _cuts, cut.kind != SplitKind.EVERY)


def _sizes_calls(sizes: Any) -> Calls:
    return {
        "tf": ("tf", "SplitV", {"size_splits": sizes}),
        "onnx": ("onnx", "Split", {"split": sizes}),
        "torch": ("torch", "Split", {"split_size_or_sections": sizes}),
        "jax": ("jax", "Split", {"sizes": sizes}),
        "paddle": ("paddle", "Split", {"num_or_sections": sizes}),
        "nd4j": ("nd4j", "SplitV", {"sizes": sizes}),
    }


def _count_calls(count: int) -> Calls:
    calls = [
        ("numpy", "Split", {"indices_or_sections": count}),
        ("numpy", "ArraySplit", {"indices_or_sections": count}),
        ("tf", "Split", {"num_split": count}),
        ("onnx", "Split", {"num_outputs": count}),
        ("torch", "Chunk", {"chunks": count}),
        ("torch", "TensorSplit", {"indices_or_sections": count}),
    ]
    return {f"{call[0]}.{call[1]}": call for call in calls}


def _of_squeeze(step: SliceStep) -> Iterator[str]:
    (axes,) = step.op.args.values()
    if axes is None or axes is UNKNOWN or not lengths.is_concrete(step.shape):
        return

    def gives(op: Op) -> str | None:
        outcome = outcome_of(op, step.shape)
        return f"gives {outcome.text()}" if outcome.groups else None

    readings: dict[str, str | None] = {}
    for dialect, ops in constructors.items():
        with contextlib.suppress(SliceError):
            readings[dialect] = gives(ops["Squeeze"](axes if isinstance(axes, tuple) else [axes]))
    if UNKNOWN not in (axes if isinstance(axes, tuple) else ()):
        yield from _sentences("On this shape", gives(step.op), readings, with_refusals=True)


def _made(calls: Calls) -> dict[str, Op]:
    """Those that the frameworks accept before they see a shape."""
    ops = {}
    for label, (dialect, name, args) in calls.items():
        with contextlib.suppress(SliceError):
            ops[label] = constructors[dialect][name](**args)
    return ops


def _takes(op: Op, length: int) -> str | None:
    try:
        plan = op.plan((length,))
    except SliceError:
        return None
    taken = Taken((plan.starts[0], plan.counts[0], plan.steps[0]))
    return f"takes {words.elements(taken, Ruler(length))}"


def _cuts(op: Op, length: int) -> str | None:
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
