"""`op.update` as ONNX nodes.

The slice's own nodes are run on the positions 0, 1, 2, ... of each axis, and ScatterND writes to
the positions that they take. So the update is exact wherever the slice is, and the model holds no
table of positions.
"""

from collections.abc import Sequence

from pyslice._chains import has_expressions
from pyslice._graphs.onnx.write.writer import ALLOW_ZERO, AXES_AS_INPUTS, SCATTER, Writer
from pyslice._pyslice import Chain, Op, constructors
from pyslice._shapes.binding import term_args
from pyslice._shapes.dims import Dims


class _TrackedAxis:
    """An axis of the input, or one that an op adds, with the slices that are taken of it."""

    def __init__(self, source: int | None) -> None:
        self.source = source  # its number in the input, or None if it is added
        self.slices: list[Op] = []


class UpdateWriter(Writer):
    """A writer of `op.update`."""

    def own_form(self, op: Op, rank: int | None) -> Op | None:
        """Keep no op as it is. ONNX has no node for an update, so the fewest ops are best."""
        return None

    def update(self, op: Op, dims: Dims | None, source: str, value: str, output: str) -> None:
        self.require(SCATTER, "an update needs ScatterND")
        ops = self.translate(op, dims)
        if dims is None or any(each.name == "Squeeze" and not each.args["axes"] for each in ops):
            self._by_flat_positions(ops, source, value, output)
            return
        inputs = [_TrackedAxis(axis) for axis in range(len(dims))]
        results = _followed(inputs, ops)
        added = [axis for axis in results if axis.source is None]
        if any(has_expressions(Chain(axis.slices)) for axis in added):
            self._by_flat_positions(ops, source, value, output)
            return
        if any(Chain(axis.slices).shape((1,)) == (0,) for axis in added):
            self.add("Identity", [source], [output])
            return
        value = self._on_axes("Squeeze", value, [results.index(axis) for axis in added])
        value = self._on_axes(
            "Unsqueeze", value, [i for i, a in enumerate(inputs) if a not in results]
        )
        depth = max((number + 1 for number, axis in enumerate(inputs) if axis.slices), default=0)
        if depth:
            self.add("ScatterND", [source, self._grid(source, inputs[:depth]), value], [output])
        else:
            self.add("Identity", [value], [output])

    def _on_axes(self, kind: str, source: str, axes: Sequence[int]) -> str:
        """Write a Squeeze or an Unsqueeze, unless there are no axes."""
        if not axes:
            return source
        inputs, attributes = self.operands(AXES_AS_INPUTS, axes=axes)
        return self.value(kind, source, *inputs, **attributes)

    def _count_to(self, length: str) -> str:
        return self.value("Range", self.constant(0), length, self.constant(1))

    def _grid(self, source: str, axes: Sequence[_TrackedAxis]) -> str:
        """Write ScatterND's indices: the coordinates of all that is taken of these leading axes."""
        lengths = self.value("Shape", source)
        positions = [
            self.slices(
                axis.slices, self._count_to(self.value("Gather", lengths, self.constant(n)))
            )
            for n, axis in enumerate(axes)
        ]
        every = range(len(axes) + 1)
        columns = [
            self._on_axes("Unsqueeze", each, [other for other in every if other != number])
            for number, each in enumerate(positions)
        ]
        if len(columns) == 1:
            return columns[0]
        counts = [self.value("Shape", each) for each in positions]
        shape = self.value("Concat", *counts, self.constant([1]), axis=0)
        return self.value("Concat", *(self.value("Expand", c, shape) for c in columns), axis=-1)

    def _by_flat_positions(self, ops: Sequence[Op], source: str, value: str, output: str) -> None:
        """Write an update that needs no rank. It costs an integer for each element when it runs."""
        self.require(ALLOW_ZERO, "a rank is not known, so an empty tensor must be reshaped")
        shape, flat = self.value("Shape", source), self.constant([-1])
        numbers = self._count_to(self.value("Size", source))
        taken = self.slices(ops, self.value("Reshape", numbers, shape, allowzero=1))
        positions = self._on_axes("Unsqueeze", self.value("Reshape", taken, flat), [1])
        elements, values = (self.value("Reshape", each, flat) for each in (source, value))
        updated = self.value("ScatterND", elements, positions, values)
        self.add("Reshape", [updated, shape], [output], allowzero=1)


def _followed(inputs: Sequence[_TrackedAxis], ops: Sequence[Op]) -> list[_TrackedAxis]:
    """Return the axes of the ops' result, and add each slice to the axis that it is taken of."""
    axes = list(inputs)
    for op in ops:
        args = term_args(op)
        if op.name == "Slice":
            for place, axis in enumerate(args["axes"]):
                lists = (args[name] for name in ("starts", "ends", "steps"))
                starts, ends, steps = (None if each is None else [each[place]] for each in lists)
                axes[axis].slices.append(constructors["onnx"]["Slice"](starts, ends, [0], steps))
        elif op.name == "Squeeze":
            dropped = [axes[axis] for axis in args["axes"]]
            axes = [axis for axis in axes if axis not in dropped]
        else:
            rank = len(axes) + len(args["axes"])
            for axis in sorted(axis % rank for axis in args["axes"]):
                axes.insert(axis, _TrackedAxis(None))
    return axes
