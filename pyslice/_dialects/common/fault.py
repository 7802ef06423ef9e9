"""Faults: the known bugs in which a real framework departs from its dialect.

Each dialect's `faults.py` lists `Fault`s. A fault's `strikes` function is given a `Use`, which is
an op with the shapes that can reach it, and says whether the result may be wrong there. The
translator avoids such uses, `explain` warns of them, and the manual lists every fault.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pyslice._chains import Shape
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import Entry, Sketch
from pyslice._dialects.common.spelling import Args, Spelling
from pyslice._pyslice import Op
from pyslice._shapes.binding import term_args
from pyslice._shapes.by_core import covering_result
from pyslice._shapes.dims import AnyDim, Dims, bounds
from pyslice._terms.algebra import Condition, Term, all_of, between, negate


class AxisEntry(NamedTuple):
    """An entry of an op, with the axis that it takes from."""

    place: int  # This is its position among all the op's entries.
    entry: Entry
    axis: int | None  # This is None if the rank is not known.
    dim: AnyDim  # This is the axis's item of `Use.dims`.
    declared: AnyDim  # This is the axis's item of `Use.declared`.


@dataclass
class Use:
    """An op that holds no `ps.UNKNOWN`, with the inputs that can reach it.

    dims: The shapes that can reach the op, or None if even the rank is not known.
    declared: The shape that the framework infers for the input. It may be wider than `dims`, since
        the framework does not know that the op is valid.
    in_dynamic_graph: Whether the chain's input has a length that is not fixed.
    is_first: Whether no other op of the chain comes before this one.
    follows_expression: Whether an earlier op has an expression. Once that is bound, the framework
        may infer any part of the ranges in `declared`.
    lengths: The input's exact lengths, in the names that the op's bounds use, if they are known.
    """

    op: Op
    spelling: Spelling
    dims: Dims | None
    declared: Dims | None
    in_dynamic_graph: bool
    is_first: bool = True
    follows_expression: bool = False
    lengths: Sequence[Term] | None = None

    @cached_property
    def args(self) -> Args:
        """Return the op's arguments, with a term for each expression."""
        return term_args(self.op)

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        return self.spelling.entries_of(self.op, self.rank or 0)

    @cached_property
    def met(self) -> list[AxisEntry]:
        """Return the entries that meet an axis, which leaves out new axes and ellipses."""
        axes = self.spelling.axes_met(Sketch((0,) * (self.rank or 0), self.entries))
        return [
            AxisEntry(place, entry, axis, _dim(self.dims, axis), _dim(self.declared, axis))
            for place, (entry, axis) in enumerate(zip(self.entries, axes, strict=True))
            if entry.meets_axis
        ]

    @cached_property
    def result(self) -> Dims | None:
        """Return a shape that covers every result, or None if the result's rank is not known."""
        return covering_result(self.op, self.dims)

    @property
    def rank(self) -> int | None:
        return None if self.dims is None else len(self.dims)

    @property
    def ranges(self) -> list[AxisEntry]:
        """Return the entries that take a range, and not a single index."""
        return [each for each in self.met if each.entry.kind is None]

    @property
    def may_be_empty(self) -> bool:
        """Return whether the input may have no elements."""
        return self.dims is None or any(map(may_be_zero, self.dims))

    @property
    def ellipsis_axes(self) -> int | None:
        """Return the number of axes that no entry meets, or None if the rank is not known."""
        return None if self.rank is None else self.rank - len(self.met)

    def shortest(self, axis: int | None) -> Term:
        """Return the axis's exact length if that is known, or else its least length."""
        if self.lengths is None or axis is None:
            return bounds(_dim(self.dims, axis))[0]
        return self.lengths[axis]

    def longest(self, axis: int | None) -> Term:
        """Return the axis's exact length if that is known, or else its `likely_longest`."""
        if self.lengths is None or axis is None:
            return likely_longest(_dim(self.dims, axis))
        return self.lengths[axis]

    def has(self, mark: str) -> bool:
        """Return whether any entry has this mark."""
        return any(mark in entry.marks for entry in self.entries)

    def stray_bits(self, mask: str) -> int:
        """Return the bits of a mask that lie past the last entry, shifted down to bit 0."""
        return self.spelling.read(self.op)[1][mask] >> len(self.entries)

    def sketch(self) -> Sketch:
        """Return the op as a sketch, whose shape only gives the rank."""
        return self.spelling.sketch_of(self.op, (0,) * (self.rank or 0))


class Example(NamedTuple):
    """The smallest case that shows a fault. The manual prints it, and the tests run it.

    declared: The shape with which the graph is built, if that matters. Each item is a length, a
        pair of the least and the greatest length, or None.
    unknown: The arguments that are inputs of the graph, and not constants.
    after: The name and the arguments of an op that must come first.
    """

    op: str
    shape: Shape
    args: Args
    declared: tuple[int | tuple[int, int | None] | None, ...] | None = None
    unknown: tuple[str, ...] = ()
    after: tuple[str, Args] | None = None


def _never(use: Use) -> bool:
    return False


@dataclass(frozen=True, eq=False)
class Fault:
    """One known bug of a real framework.

    key: Its name within the dialect. The tests know it by this name.
    text: A sentence or two for the manual, for warnings and for refusals.
    example: The smallest case that shows it.
    also: The names of the ops that have it, besides the example's.
    strikes: Returns whether it may spoil the result of a valid op. Leave this out if it concerns
        only invalid ops or gradients. A bound or a size may be a term, so compare those with
        `at_least` and its like, and return the condition. On plain numbers that is a bool.
    instead: Yields chains that are free of it. Each is used only once it is proved equal to the op.
    also_avoids: The keys of other faults that those chains are free of.
    avoided_by: The options of `op.to` under which a translation is free of it.
    advice: A sentence that a refusal adds, to say what the user can do.
    is_tolerated: Whether a translation may keep it. `explain` still warns of it.
    spoils_later_ops: Whether it is tolerated only in a translation's last op.
    """

    key: str
    text: str
    example: Example
    also: tuple[str, ...] = ()
    strikes: Callable[[Use], object] = _never
    instead: Callable[[Use], Iterable[Sequence[Op]]] = lambda use: ()
    also_avoids: tuple[str, ...] = ()
    avoided_by: Args = field(default_factory=dict)
    advice: str = ""
    is_tolerated: bool = False
    spoils_later_ops: bool = False

    @property
    def spoils_results(self) -> bool:
        """Return whether the fault can spoil the result of any valid op."""
        return self.strikes is not _never

    def can_strike(self, op: Op) -> bool:
        """Return whether the fault can spoil some op of this class, whatever its arguments."""
        return self.spoils_results and (op.name == self.example.op or op.name in self.also)


def _dim(dims: Dims | None, axis: int | None) -> AnyDim:
    return None if dims is None or axis is None else dims[axis]


def may_be_zero(dim: AnyDim) -> bool:
    return bounds(dim)[0] == 0


def is_fixed(dim: AnyDim) -> bool:
    """Return whether the dim has only one possible length."""
    least, most = bounds(dim)
    return least == most


def likely_longest(dim: AnyDim) -> int:
    """Return the dim's greatest length. A dim with no upper limit is assumed to fit 32 bits."""
    most = bounds(dim)[1]
    return sk.INT32_MAX if most is None else most


def has_step_near(use: Use, limit: int) -> bool:
    """Return whether a step is more than half of `limit`, so that a kernel may overflow.

    A kernel counts elements as `(length + step - 1) // step`, and the length may be as large as
    the other half.
    """
    return any(abs(entry.step) > limit // 2 for entry in use.entries)


def exceeds_32_bits(use: Use) -> Condition:
    """Return the condition that some bound or step does not fit 32 bits."""
    numbers = (number for each in use.entries for number in (each.start, each.stop, each.step))
    return negate(all_of(*[between(sk.INT32_MIN, number, sk.INT32_MAX) for number in numbers]))


# Several dialects give this advice.
SAY_IT_IS_SHORT = "If the axis is shorter than 2**31, say so: ps.Dim(0, 2**31 - 1)."
SAY_IT_HAS_ELEMENTS = "If no axis is ever empty, say so: ps.Dim(1, None)."
