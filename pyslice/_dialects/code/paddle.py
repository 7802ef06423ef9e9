"""Paddle's ops as code."""

from pyslice._dialects import spelling_of
from pyslice._dialects.code.calls import Call, call
from pyslice._dialects.common import Entry
from pyslice._dialects.common import sketch as sk
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import term_args

_ON_AXES = {"Squeeze": "paddle.squeeze", "Unsqueeze": "paddle.unsqueeze", "Flip": "paddle.flip"}


def calls(op: Op) -> list[Call]:
    args = term_args(op)
    if op.name == "Split":
        return [call("paddle.split", args["num_or_sections"], axis=args["axis"] or None)]
    if op.name in _ON_AXES:
        return [call(_ON_AXES[op.name], axis=args["axis"])]
    # No public function has decrease_axis.
    dropped = [call("paddle.squeeze", axis=args["decrease_axis"])] * bool(args["decrease_axis"])
    if not args["axes"]:
        return dropped
    entries = [_plain(entry, op) for entry in spelling_of(op).entries_of(op, 0)]
    bounds = {"axes": args["axes"], "starts": args["starts"], "ends": [e.stop for e in entries]}
    if op.name == "Slice":
        return [call("paddle.slice", **bounds), *dropped]
    return [call("paddle.strided_slice", **bounds, strides=[e.step for e in entries]), *dropped]


def _plain(entry: Entry, op: Op) -> Entry:
    """Without the `-1:0` and the flag by which Paddle's front end writes the index -1."""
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
