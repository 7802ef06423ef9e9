"""Each dialect as a target: which of its ops serve as tools, and how bounds are written in them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

from pyslice._pyslice import Op, SliceError, constructors
from pyslice._translation.model import (
    WHOLE,
    Can,
    Cut,
    Leg,
    Limits,
    Reach,
    Removal,
    SplitSpelling,
    Take,
    Target,
    Tool,
    Window,
)

_STEPS = Can.STRIDES | Can.BACKWARD
_OPEN = Can.OPEN_FORWARD | Can.OPEN_BACKWARD
_INT32_MAX = 2**31 - 1


class _Builder:
    """Collects a target. Its ops are the attributes of `ops`."""

    def __init__(self, dialect: str, limits: Limits) -> None:
        self.ops: Any = SimpleNamespace(**constructors[dialect])
        self.limits = limits
        self.tools: list[Tool] = []
        self.splits: list[SplitSpelling] = []
        self.weakness = f"no ops of {dialect} do that on all of those lengths"
        # The 64-bit limits lie beyond every axis. Narrower ones are bounds like any other.
        self.sentinels = _OPEN if limits.index_bits == 64 else Can.NOTHING

    def slicer(self, spell: Callable[[Leg], Op], can: Can, **more: Any) -> None:
        can = can if self.limits.negative_steps else can & ~Can.BACKWARD
        self.tools.append(Tool(spell, can, **{"reach": Reach.ANY, **more}))

    def squeeze(self, make: Callable[[list[int]], Op]) -> None:
        self.tools.append(Tool(lambda leg: make(leg.dropped), removal=Removal.BY_RANGE))

    def unsqueeze(self, make: Callable[[list[int]], Op]) -> None:
        self.tools.append(Tool(lambda leg: make(leg.added), Can.ADD_AXES))

    def expand_dims(self, make: Callable[[int], Op]) -> None:
        self.tools.append(Tool(lambda leg: make(leg.added[0]), Can.ADD_AXES | Can.ONE_AXIS))

    def flip(self, make: Callable[[list[int]], Op]) -> None:
        self.tools.append(Tool(lambda leg: make(leg.axes), Can.BACKWARD))

    def split(self, make: Callable[[Any, int], Op], *cuts: Cut) -> None:
        self.splits += [(cut, make) for cut in cuts]

    def closed(self, takes: list[Take]) -> tuple[list[int], list[int], list[int]]:
        """Starts, stops and steps, with numbers in place of open bounds."""
        most = self.limits.max_value
        starts = [(0 if t.step > 0 else -1) if t.start is None else t.start for t in takes]
        stops = [(most if t.step > 0 else -most - 1) if t.stop is None else t.stop for t in takes]
        return starts, stops, [take.step for take in takes]


def _numpy(b: _Builder) -> None:
    def item(entry: Any) -> Any:
        if not isinstance(entry, Take):
            return entry
        step = None if entry.step == 1 else entry.step
        return entry.start if entry.drop else slice(entry.start, entry.stop, step)

    b.slicer(
        lambda leg: b.ops.Index(tuple(map(item, leg.index()))),
        _STEPS | _OPEN | Can.ADD_AXES,
        removal=Removal.BY_INDEX,
    )
    b.squeeze(b.ops.Squeeze)
    b.unsqueeze(b.ops.ExpandDims)
    b.flip(b.ops.Flip)
    b.split(b.ops.Split, Cut.EQUAL, Cut.INDICES)
    b.split(b.ops.ArraySplit, Cut.BALANCED)


def _masked(b: _Builder, leg: Leg) -> tuple[list[int], list[int], list[int], dict[str, int]]:
    """The three lists and five masks of a strided slice, as TensorFlow's front end writes them."""
    names = ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
    masks = dict.fromkeys(names, 0)
    begin, end, strides = [], [], []
    for bit, entry in enumerate(leg.index()):
        take = entry if isinstance(entry, Take) else Take(0, 0, 1, False)
        flags = (take.start is None, take.stop is None, entry is ..., entry is None, take.drop)
        for name, flag in zip(names, flags, strict=True):
            masks[name] |= flag << bit
        begin.append(take.start or 0)
        end.append(begin[-1] + 1 if take.drop else take.stop or 0)
        strides.append(take.step)
    if len(begin) >= b.limits.index_bits - 1:
        raise SliceError(f"masks of {len(begin)} bits do not fit an integer", "untranslatable")
    return begin, end, strides, {f"{name}_mask": bits for name, bits in masks.items()}


def _leading(leg: Leg) -> list[Take]:
    takes = leg.takes
    while takes[-1] == WHOLE and len(takes) > 1:
        takes.pop()
    return takes


def _with_masks(b: _Builder, leg: Leg) -> Any:
    begin, end, strides, masks = _masked(b, leg)
    # As bits, one for each entry: OpenVINO wants lists of one length.
    bits = {name: [mask >> i & 1 for i in range(len(begin))] for name, mask in masks.items()}
    return b.ops.StridedSlice(begin, end, strides, **bits)


def _begin_and_size(b: _Builder) -> None:
    def spell(leg: Leg) -> Any:
        sizes = [-1 if t.stop is None else t.stop - (t.start or 0) for t in leg.takes]
        return b.ops.Slice([take.start or 0 for take in leg.takes], sizes)

    b.slicer(spell, Can.OPEN_FORWARD | Can.EVERY_AXIS, reach=Reach.INSIDE)


def _tf(b: _Builder, removal: Removal = Removal.BY_INDEX) -> None:
    if b.limits.masks:
        b.slicer(partial(_with_masks, b), _STEPS | _OPEN | Can.ADD_AXES, removal=removal)
    else:
        b.slicer(
            lambda leg: b.ops.StridedSlice(*b.closed(_leading(leg))),
            _STEPS | b.sentinels | Can.LEADING_AXES,
        )
    _begin_and_size(b)
    b.squeeze(b.ops.Squeeze)
    b.expand_dims(b.ops.ExpandDims)
    b.flip(b.ops.ReverseV2)
    b.split(b.ops.SplitV, Cut.SIZES)
    b.split(b.ops.Split, Cut.EQUAL)
    b.split(b.ops.Unpack, Cut.ELEMENTS)


def _nd4j(b: _Builder) -> None:
    def packed(leg: Leg, *, unchecked: bool = False) -> Any:
        begin, end, strides, masks = _masked(b, leg)
        # libnd4j checks bounds against the length only if the shrink mask is 0, and a bit past the
        # last entry does nothing else.
        masks["shrink_axis_mask"] = masks["shrink_axis_mask"] or unchecked << len(begin)
        order = ("begin", "ellipsis", "end", "new_axis", "shrink_axis")
        return b.ops.StridedSlice([*(masks[f"{m}_mask"] for m in order), *begin, *end, *strides])

    def static_form(leg: Leg) -> Any:
        begin, end, strides = b.closed(_leading(leg))
        return b.ops.StridedSlice([0] * 5 + begin + end + strides)

    def tensor_form(leg: Leg) -> Any:
        takes = [t._replace(stop=-1) if t.stop is None else t for t in _leading(leg)]
        return b.ops.StridedSlice([0] * 5, *b.closed(takes))

    if b.limits.masks:
        can = _STEPS | _OPEN | Can.ADD_AXES
        b.slicer(packed, can, reach=Reach.NEAR, removal=Removal.BY_INDEX)
        b.slicer(lambda leg: packed(leg, unchecked=True), can, removal=Removal.BY_INDEX)
    else:
        can = _STEPS | Can.LEADING_AXES
        b.slicer(static_form, can, reach=Reach.NEAR)
        b.slicer(tensor_form, can | Can.OPEN_FORWARD, reach=Reach.NEAR, reserved_stop=-1)
    _begin_and_size(b)
    b.squeeze(b.ops.Squeeze)
    b.expand_dims(b.ops.ExpandDims)
    b.flip(b.ops.Reverse)
    b.split(b.ops.SplitV, Cut.SIZES)
    b.split(b.ops.Split, Cut.EQUAL)


def _migraphx(b: _Builder) -> None:
    b.slicer(lambda leg: b.ops.Slice(leg.axes, *b.closed(leg.named)[:2]), b.sentinels)
    b.slicer(
        lambda leg: b.ops.Step(leg.axes, b.closed(leg.named)[2]), Can.STRIDES, reach=Reach.NONE
    )
    b.squeeze(b.ops.Squeeze)
    b.unsqueeze(b.ops.Unsqueeze)
    b.flip(b.ops.Reverse)


def _paddle(b: _Builder) -> None:
    b.slicer(
        lambda leg: b.ops.Slice(leg.axes, *b.closed(leg.named)[:2], decrease_axis=leg.dropped),
        b.sentinels,
        removal=Removal.BY_RANGE,
    )
    # Only a legacy form of this op has decrease_axis.
    b.slicer(lambda leg: b.ops.StridedSlice(leg.axes, *b.closed(leg.named)), _STEPS | b.sentinels)
    b.squeeze(b.ops.Squeeze)
    # Each axis goes into the result of the one before, so those nearest an end come first.
    b.unsqueeze(lambda axes: b.ops.Unsqueeze(sorted(axes, key=lambda a: (a < 0, abs(a)))))
    b.flip(b.ops.Flip)
    b.split(b.ops.Split, Cut.SIZES, Cut.EQUAL)


def _onnx(b: _Builder, reserved_stop: int = 0) -> None:
    def spell(leg: Leg) -> Any:
        starts, ends, steps = b.closed(leg.named)
        return b.ops.Slice(starts, ends, leg.axes, None if set(steps) == {1} else steps)

    # Where the 32-bit limit is reserved, it is an open end.
    can = _STEPS | b.sentinels | (Can.OPEN_FORWARD if reserved_stop else Can.NOTHING)
    b.slicer(spell, can, window=Window.CLAMPED_INSIDE, reserved_stop=reserved_stop)
    b.squeeze(b.ops.Squeeze)
    b.unsqueeze(b.ops.Unsqueeze)
    b.split(lambda sizes, axis: b.ops.Split(sizes, axis=axis), Cut.SIZES)
    b.split(lambda n, axis: b.ops.Split(num_outputs=n, axis=axis), Cut.CEILING, Cut.EQUAL)
    b.split(lambda n, axis: b.ops.Split(num_outputs=n, axis=axis, opset=13), Cut.EQUAL)
    b.split(lambda split, axis: b.ops.SplitToSequence(split, axis=axis), Cut.EVERY, Cut.SIZES)
    b.split(lambda _, axis: b.ops.SplitToSequence(axis=axis, keepdims=0), Cut.ELEMENTS)


def _torch(b: _Builder) -> None:
    b.slicer(
        lambda leg: b.ops.Slice(leg.axes[0], *leg.named[0][:3]),
        Can.ONE_AXIS | Can.STRIDES | Can.OPEN_FORWARD,
    )
    b.slicer(
        lambda leg: b.ops.Select(leg.axes[0], leg.named[0].start),
        Can.ONE_AXIS,
        reach=Reach.NONE,
        removal=Removal.BY_INDEX,
    )
    b.squeeze(lambda axes: b.ops.Squeeze(axes[0] if len(axes) == 1 else axes))
    b.expand_dims(b.ops.Unsqueeze)
    b.flip(b.ops.Flip)
    b.split(b.ops.Split, Cut.SIZES, Cut.EVERY)
    b.split(b.ops.TensorSplit, Cut.EQUAL, Cut.BALANCED, Cut.INDICES)
    b.split(b.ops.Chunk, Cut.CHUNKS)
    b.split(lambda _, axis: b.ops.Unbind(axis), Cut.ELEMENTS)


def _jax(b: _Builder) -> None:
    def spell(leg: Leg) -> Any:
        starts, limits, strides = b.closed(leg.takes)
        return b.ops.Slice(starts, limits, None if set(strides) == {1} else strides)

    b.slicer(spell, Can.EVERY_AXIS | Can.STRIDES, reach=Reach.INSIDE)
    b.slicer(
        lambda leg: b.ops.DynamicSlice(*b.closed(leg.takes)[:2]),
        Can.EVERY_AXIS,
        window=Window.SLIDING,
    )
    b.squeeze(b.ops.Squeeze)
    b.unsqueeze(b.ops.ExpandDims)
    b.flip(b.ops.Rev)
    b.split(b.ops.Split, Cut.SIZES)
    b.weakness = "jax's slices take a fixed number of elements from every axis"


def _openvino(b: _Builder) -> None:
    b.slicer(
        lambda leg: b.ops.Slice(*b.closed(leg.named), leg.axes),
        _STEPS | b.sentinels,
        window=Window.CLAMPED_INSIDE,
    )
    if b.limits.masks:
        # Its CPU kernel is wrong where one op both removes an axis and adds one.
        spell, can, window = partial(_with_masks, b), _STEPS | _OPEN, Window.CLAMPED_INSIDE
        b.slicer(spell, can, window=window, removal=Removal.BY_INDEX)
        b.slicer(spell, can | Can.ADD_AXES, window=window)
    b.squeeze(b.ops.Squeeze)
    b.unsqueeze(b.ops.Unsqueeze)
    b.flip(b.ops.Reverse)
    b.split(lambda sizes, axis: b.ops.VariadicSplit(axis, sizes), Cut.SIZES)
    b.split(lambda count, axis: b.ops.Split(axis, count), Cut.EQUAL)


DESCRIPTIONS: dict[str, Callable[[_Builder], None]] = {
    "jax": _jax,
    "migraphx": _migraphx,
    "nd4j": _nd4j,
    "numpy": _numpy,
    "onnx": _onnx,
    "onnxruntime": lambda b: _onnx(b, _INT32_MAX),
    "openvino": _openvino,
    "paddle": _paddle,
    "tf": _tf,
    "tflite": lambda b: _tf(b, Removal.BY_CLAMPED_INDEX),
    "torch": _torch,
}


def target_of(dialect: str, limits: Limits) -> Target:
    builder = _Builder(dialect, limits)
    DESCRIPTIONS[dialect](builder)
    tools, splits = tuple(builder.tools), tuple(builder.splits)
    return Target(dialect, limits, tools, splits, limits == Limits(), builder.weakness)


def without_steps(target: Target) -> Target:
    """ONNX before opset 10."""
    tools = (replace(tool, can=tool.can & ~_STEPS) for tool in target.tools)
    return replace(target, tools=tuple(tools), weakness="Slice has no steps before opset 10")
