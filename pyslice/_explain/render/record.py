"""An explanation as JSON data."""

from collections.abc import Iterable
from typing import Any

from pyslice._enums import EntryKind
from pyslice._explain.model.analysis import Analysis, Section
from pyslice._explain.model.slices import Row, SliceStep
from pyslice._explain.nearest import Answer
from pyslice._explain.warnings import OpWarning, Warnings
from pyslice._notation.tracing import Outcome, TracedAxis
from pyslice._notation.writing import dim_text
from pyslice._shapes.dims import AnyDim, Dims
from pyslice._unknown import UNKNOWN

VERSION = 1


def record_of(analysis: Analysis, warnings: Warnings, answer: Answer | None) -> dict[str, Any]:
    """Return the data of `Explanation.to_dict`."""
    refusal = analysis.refusal
    return {
        "version": VERSION,
        "op": analysis.op.to_dict(),
        "expression": analysis.expression,
        **shapes_record(analysis.shape, analysis.outcome),
        "requires": list(analysis.requires),
        "refusal": None if refusal is None else {"code": refusal.code, "message": str(refusal)},
        "warnings": _warnings(warnings.all()),
        "steps": [_section(section) for section in analysis.sections],
        **({} if answer is None else _answer(answer)),
    }


def _answer(answer: Answer) -> dict[str, object]:
    goal = answer.goal
    shapes = [_shape(shape) for shape in goal.shapes]
    return {
        "expected": shapes if goal.is_list else shapes[0],
        "verdict": answer.verdict,
        "suggestions": [
            {"op": each.op.to_dict(), "edits": [edit.text for edit in each.edits]}
            for each in answer.suggestions
        ],
    }


def _warnings(warnings: Iterable[OpWarning]) -> list[dict[str, str]]:
    return [each._asdict() for each in warnings]


def _dim(dim: AnyDim) -> object:
    if dim is None or isinstance(dim, int | str):
        return dim
    return dim_text(dim)


def _shape(shape: Dims | None) -> list[object] | None:
    return None if shape is None else [_dim(dim) for dim in shape]


def shapes_record(shape: Dims | None, outcome: Outcome) -> dict[str, object]:
    """Return the input's shape, with the result's shape or the pieces of a split."""
    groups = outcome.groups
    if not outcome.is_split:
        return {"input_shape": _shape(shape), "shape": _shape(groups[0].shape) if groups else None}
    pieces = [{"repeats": group.repeats, "shape": _shape(group.shape)} for group in groups]
    return {"input_shape": _shape(shape), "pieces": pieces if outcome.no_answer is None else None}


def _section(section: Section) -> dict[str, object]:
    step = section.step
    record = {
        "place": section.place,
        "piece": section.piece,
        "expression": section.expression,
        **shapes_record(step.shape, step.outcome),
    }
    if isinstance(step, SliceStep):
        return record | {"entries": [_row(step, row) for row in step.rows]}
    return record | {"axis": step.axis}


def _row(step: SliceStep, row: Row) -> dict[str, object]:
    given = row.written
    return {
        "entry": max(row.entry.position, 0) if row.number >= 0 else None,
        "kind": EntryKind(row.entry.kind).name.lower(),
        "written": {k: "?" if v is UNKNOWN else v for k, v in given.values.items()},
        "masks": list(given.masks),
        "ignored": sorted(given.ignored),
        "axes": [_axis(step, axis) for axis in row.axes],
    }


def _axis(step: SliceStep, axis: TracedAxis) -> dict[str, object]:
    placed = axis.placed
    taken = None
    if placed is not None and placed.refusal is None:
        taken = {"start": placed.taken.first, "count": placed.taken.size, "step": placed.taken.step}
    return {
        "axis": axis.axis,
        "length": _dim(axis.dim),
        "wrapped": None if placed is None else list(placed.wrapped),
        "clamped": None if placed is None else list(placed.clamped),
        "taken": taken,
        "dropped": axis.is_dropped,
        "refused": step.refuses(axis),
    }
