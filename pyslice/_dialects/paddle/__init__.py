"""Slices and splits as PaddlePaddle means them."""

from collections.abc import Iterator

from pyslice._dialects import spelling_of
from pyslice._dialects.common import Args, Dialect, Limits, Sketch, Spelling, TargetOp, TargetSplit
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.calls import Call, call
from pyslice._dialects.common.sketch import Entry
from pyslice._dialects.common.target import ANY_STEP
from pyslice._dialects.paddle.faults import FAULTS
from pyslice._enums import Removal, SplitKind
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import term_args


class Slice(Spelling):
    """Both of Paddle's slices have `decrease_axis` and `infer_flags`, which become marks."""

    own_marks = (sk.DECREASE, sk.INFER_FLAG)

    def write(self, sketch: Sketch) -> Args:
        rank = len(sketch.shape)
        flags = tuple(-1 if sk.INFER_FLAG in entry.marks else 1 for entry in sketch.entries)
        axes = [entry.axis for entry in sketch.entries if sk.DECREASE in entry.marks]
        return super().write(sketch) | {
            "infer_flags": flags if -1 in flags else None,
            "decrease_axis": tuple(axis + rank if axis < 0 else axis for axis in axes),
        }

    def entries_of(self, op: Op, rank: int) -> tuple[Entry, ...]:
        entries = list(super().entries_of(op, rank))
        flags, decreased = op.args["infer_flags"] or (), op.args["decrease_axis"] or ()
        for place, entry in enumerate(entries):
            marks = []
            if place < len(flags) and flags[place] == -1:
                marks.append(sk.INFER_FLAG)
            if (entry.axis + rank if entry.axis < 0 else entry.axis) in decreased:
                marks.append(sk.DECREASE)
            entries[place] = entry.marked(*marks)
        return tuple(entries)


class Unsqueeze(Spelling):
    def idiomatic(self, sketch: Sketch) -> Sketch:
        """Put the axes nearest an end first, since Paddle adds them one after another."""
        entries = sorted(sketch.entries, key=lambda entry: (entry.axis < 0, abs(entry.axis)))
        return sketch._replace(entries=tuple(entries))


def slicers(limits: Limits) -> Iterator[TargetOp]:
    yield TargetOp("Slice", limits.sentinels, removal=Removal.REMOVE_BY_RANGE)
    # Only a legacy form of this op has decrease_axis.
    yield TargetOp("StridedSlice", ANY_STEP | limits.sentinels)


_AXIS_FUNCTIONS = {
    "Squeeze": "paddle.squeeze",
    "Unsqueeze": "paddle.unsqueeze",
    "Flip": "paddle.flip",
}


def _calls(op: Op) -> list[Call]:
    args = term_args(op)
    if op.name == "Split":
        return [call("paddle.split", args["num_or_sections"], axis=args["axis"] or None)]
    if op.name in _AXIS_FUNCTIONS:
        return [call(_AXIS_FUNCTIONS[op.name], axis=args["axis"])]
    # No public function has decrease_axis, so a squeeze follows the slice.
    dropped = [call("paddle.squeeze", axis=args["decrease_axis"])] if args["decrease_axis"] else []
    if not args["axes"]:
        return dropped
    entries = [_public_entry(entry, op) for entry in spelling_of(op).entries_of(op, 0)]
    bounds = {"axes": args["axes"], "starts": args["starts"], "ends": [e.stop for e in entries]}
    if op.name == "Slice":
        return [call("paddle.slice", **bounds), *dropped]
    return [call("paddle.strided_slice", **bounds, strides=[e.step for e in entries]), *dropped]


def _public_entry(entry: Entry, op: Op) -> Entry:
    """Return the entry as the public functions take it.

    Paddle's front end writes the index -1 as `-1:0`, with an infer flag and a decreased axis. The
    public functions have no flags, so that becomes `-1:`.
    """
    is_computed = not isinstance(entry.start, int) or not isinstance(entry.stop, int)
    if is_computed and sk.INFER_FLAG in entry.marks and op.args["decrease_axis"]:
        raise SliceError(
            f"paddle.{op.name}: no public function reads computed bounds by an infer flag; "
            "op.to('torch', shape).to('paddle', shape) has a source",
            "untranslatable",
        )
    if (entry.start, entry.stop) != (-1, 0) or sk.INFER_FLAG not in entry.marks:
        return entry
    if sk.DECREASE in entry.marks:
        return entry._replace(stop=sk.INT64_MAX, step=1)
    if any((axis < 0) != (entry.axis < 0) for axis in op.args["decrease_axis"]):
        raise SliceError(
            f"paddle.{op.name}: whether decrease_axis names axis {entry.axis} depends on the rank; "
            "op.simplify(shape).to('paddle', shape) has a source",
            "untranslatable",
        )
    return entry


DIALECT = Dialect(
    "paddle",
    slicers,
    (TargetSplit("Split", SplitKind.SIZES), TargetSplit("Split", SplitKind.EQUAL)),
    full_name="PaddlePaddle",
    spellings={"StridedSlice": Slice, "Slice": Slice, "Unsqueeze": Unsqueeze},
    repeats=(sk.COUNT,),
    tested_on="3.3.1",
    faults=FAULTS,
    calls=_calls,
    tensor_classes=[("paddle", "Tensor"), ("paddle.pir", "Value")],
)
