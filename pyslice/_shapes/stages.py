"""What a series of stages leaves of a length, as the core works it out."""

from collections.abc import Iterable
from typing import TypeAlias

from pyslice._pyslice import GraphPart, encode_dims, graph_dim

# In the form that pickles store. `_pyslice.read_stage` names the fields of one.
Stages: TypeAlias = tuple[tuple[int, ...], ...]


def graph_of(stages: Stages, low: int, high: int) -> tuple[GraphPart, ...]:
    """The function, on the lengths in [low, high] that the stages accept."""
    return graph_dim(encode_dims(((0, low, high, stages),)))


def evaluate(stages: Stages, x: int) -> int | None:
    """What the stages leave of the length `x`, or None if they refuse it."""
    parts = graph_of(stages, x, x)
    return parts[0].value if parts else None


def map_lengths(stages: Stages, lengths: Iterable[int]) -> list[int]:
    return [y for x in lengths if (y := evaluate(stages, x)) is not None]
