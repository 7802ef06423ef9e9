"""Slices and splits as PaddlePaddle means them."""

from collections.abc import Iterator

from pyslice._dialects.common import Args, Dialect, Limits, Sketch, Spelling, TargetOp, TargetSplit
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import Entry
from pyslice._dialects.common.target import ANY_STEP
from pyslice._dialects.faults.paddle import FAULTS
from pyslice._enums import Removal, SplitKind
from pyslice._pyslice import Op


class Slice(Spelling):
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
            marks = [sk.INFER_FLAG] * (flags[place : place + 1] == (-1,))
            marks += [sk.DECREASE] * (entry.axis + rank * (entry.axis < 0) in decreased)
            entries[place] = entry.marked(*marks)
        return tuple(entries)


class Unsqueeze(Spelling):
    def idiomatic(self, sketch: Sketch) -> Sketch:
        """Each axis goes into the result of the one before, so those nearest an end come first."""
        entries = sorted(sketch.entries, key=lambda entry: (entry.axis < 0, abs(entry.axis)))
        return sketch._replace(entries=tuple(entries))


def slicers(limits: Limits) -> Iterator[TargetOp]:
    yield TargetOp("Slice", limits.sentinels, removal=Removal.REMOVE_BY_RANGE)
    # Only a legacy form of this op has decrease_axis.
    yield TargetOp("StridedSlice", ANY_STEP | limits.sentinels)


DIALECT = Dialect(
    "paddle",
    slicers,
    (TargetSplit("Split", SplitKind.SIZES), TargetSplit("Split", SplitKind.EQUAL)),
    spellings={"StridedSlice": Slice, "Slice": Slice, "Unsqueeze": Unsqueeze},
    repeats=(sk.COUNT,),
    tested_on="3.3.1",
    faults=FAULTS,
)
