"""This module reads a tape: its steps, and the regions that the core makes of them."""

from typing import Any, NamedTuple

from pyslice._arrays.kinds import DType
from pyslice._chains import Shape
from pyslice._pyslice import Tape


class Step(NamedTuple):
    """One primitive. csrc/python/fusion/tape.h says what `numbers` and `extra` hold for each."""

    primitive: str
    operands: tuple[int, ...]  # the places of earlier steps
    shape: Shape
    dtype: DType | None  # None if it depends on an input whose dtype is not known
    numbers: tuple[int, ...]
    extra: Any


class Region(NamedTuple):
    """A strided view of the array of step `source`, and where it goes.

    Offsets and strides count bytes, and an item of an unknown dtype has one.
    """

    source: int
    target_offset: int
    source_offset: int
    counts: Shape
    target_strides: tuple[int, ...]
    source_strides: tuple[int, ...]


class Write(NamedTuple):
    """The regions that make the array of one step. A rehearsal only reads them, to cast them."""

    step: int
    regions: list[Region]
    is_rehearsal: bool


def steps_of(tape: Tape) -> list[Step]:
    """Return the steps. The inputs come first, and the last step's operands are the results."""
    return list(map(Step._make, tape.steps()))


def writes_of(tape: Tape) -> list[Write]:
    """Return the writes for inputs in C order. Those of the results come last, and share a pass."""
    return [
        Write(
            step,
            [
                Region(source, to, start, loops[::3], loops[1::3], loops[2::3])
                for source, to, start, loops in regions
            ],
            is_rehearsal,
        )
        for step, regions, is_rehearsal in tape.writes()
    ]


def result_shapes(steps: list[Step]) -> Shape | list[Shape]:
    """Return the shape of the one result, or a list if the function returned several."""
    shapes = [steps[place].shape for place in steps[-1].operands]
    return shapes[0] if steps[-1].extra is None else shapes
