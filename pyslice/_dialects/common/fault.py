"""Where a real framework departs from its dialect, and when that shows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import Entry, Sketch
from pyslice._dialects.common.spelling import Spelling
from pyslice._pyslice import Op
from pyslice._shapes.binding import term_args
from pyslice._shapes.dims import bounds
from pyslice._shapes.inference import Dims, covering_result
from pyslice._terms.algebra import Condition, Term, all_of, between, negate


class Met(NamedTuple):
    """An entry, with the axis that it takes from."""

    place: int
    entry: Entry
    axis: int | None  # None if the rank is not known
    dim: Any
    declared: Any


@dataclass
class Use:
    """An op without unknown values, on the inputs that can reach it."""

    op: Op
    spelling: Spelling
    dims: Dims | None
    declared: Dims | None  # what a framework infers, which does not know that the op is valid
    in_dynamic_graph: bool
    is_first: bool = True
    # An earlier op has an expression. Once that is bound, `declared` may be any part of its ranges.
    follows_expression: bool = False
    lengths: Sequence[Term] | None = None  # `dims` exactly, in the names that the bounds use

    @cached_property
    def args(self) -> Mapping[str, Any]:
        return term_args(self.op)

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        return self.spelling.entries_of(self.op, self.rank or 0)

    @cached_property
    def met(self) -> list[Met]:
        axes = self.spelling.axes_met(Sketch((0,) * (self.rank or 0), self.entries))
        return [
            Met(place, entry, axis, *(_dim(dims, axis) for dims in (self.dims, self.declared)))
            for place, (entry, axis) in enumerate(zip(self.entries, axes, strict=True))
            if entry.meets_axis
        ]

    @cached_property
    def result(self) -> Dims | None:
        return covering_result(self.op, self.dims)

    @property
    def rank(self) -> int | None:
        return None if self.dims is None else len(self.dims)

    @property
    def ranges(self) -> list[Met]:
        return [each for each in self.met if each.entry.kind is None]

    @property
    def may_be_empty(self) -> bool:
        return self.dims is None or any(map(may_be_zero, self.dims))

    @property
    def ellipsis_axes(self) -> int | None:
        """How many axes no entry meets."""
        return None if self.rank is None else self.rank - len(self.met)

    def shortest(self, axis: int | None) -> Term:
        if self.lengths is None or axis is None:
            return bounds(_dim(self.dims, axis))[0]
        return self.lengths[axis]

    def longest(self, axis: int | None) -> Term:
        if self.lengths is None or axis is None:
            return likely_longest(_dim(self.dims, axis))
        return self.lengths[axis]

    def has(self, mark: str) -> bool:
        return any(mark in entry.marks for entry in self.entries)

    def stray_bits(self, mask: str) -> int:
        """The bits of a mask from just past the last entry on."""
        return self.spelling.read(self.op)[1][mask] >> len(self.entries)

    def sketch(self) -> Sketch:
        return self.spelling.sketch_of(self.op, (0,) * (self.rank or 0))


class Example(NamedTuple):
    op: str
    shape: tuple[int, ...]
    args: Mapping[str, Any]
    declared: tuple[Any, ...] | None = None  # lengths, None, or (least, most)
    unknown: tuple[str, ...] = ()  # arguments that are no constants
    after: tuple[str, Mapping[str, Any]] | None = None  # an op that must come first


def _never(use: Use) -> bool:
    return False


@dataclass(frozen=True, eq=False)
class Fault:
    key: str
    text: str
    example: Example  # the smallest
    also: tuple[str, ...] = ()  # ops besides the example's
    # Whether it may spoil the result of a valid op. Some concern only invalid ops or gradients.
    # A bound or a size may be a term, so compare those with `at_least` and its like, and return
    # the condition. On numbers, that is a bool.
    strikes: Callable[[Use], object] = _never
    # Chains that are free of it. Whether one does the same as the op is then proved.
    instead: Callable[[Use], Iterable[Sequence[Op]]] = lambda use: ()
    also_avoids: tuple[str, ...] = ()  # keys of other faults that those chains are free of
    avoided_by: Mapping[str, Any] = field(default_factory=dict)  # options of `op.to`
    advice: str = ""  # for a refusal
    is_tolerated: bool = False  # it gets a warning, but a translation may keep it
    spoils_later_ops: bool = False  # so it is tolerated only in a translation's last op

    @property
    def spoils_results(self) -> bool:
        return self.strikes is not _never

    def can_strike(self, op: Op) -> bool:
        return self.spoils_results and (op.name == self.example.op or op.name in self.also)


def _dim(dims: Dims | None, axis: int | None) -> Any:
    return None if dims is None or axis is None else dims[axis]


def may_be_zero(dim: Any) -> bool:
    return bounds(dim)[0] == 0


def is_fixed(dim: Any) -> bool:
    least, most = bounds(dim)
    return least == most


def likely_longest(dim: Any) -> int:
    most = bounds(dim)[1]
    return sk.INT32_MAX if most is None else most


def has_step_near(use: Use, limit: int) -> bool:
    """Kernels add a length to the step to count elements, and an axis may fill the other half."""
    return any(abs(entry.step) > limit // 2 for entry in use.entries)


def exceeds_32_bits(use: Use) -> Condition:
    numbers = (number for entry in use.entries for number in entry[1:4])
    return negate(all_of(*[between(sk.INT32_MIN, number, sk.INT32_MAX) for number in numbers]))


SAY_IT_IS_SHORT = "If the axis is shorter than 2**31, say so: ps.Dim(0, 2**31 - 1)."
SAY_IT_HAS_ELEMENTS = "If no axis is ever empty, say so: ps.Dim(1, None)."
