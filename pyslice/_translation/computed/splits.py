"""A split whose sizes or input are expressions, as a split of the target."""

from collections.abc import Iterator, Sequence
from typing import Any

from pyslice._enums import SplitKind
from pyslice._pyslice import ANY_RANK, Op, SliceError, constructors, trace_split
from pyslice._shapes.binding import term_args
from pyslice._shapes.by_terms import results_of
from pyslice._shapes.scope import hidden
from pyslice._terms.algebra import Term, minimum
from pyslice._translation.computed.job import Job
from pyslice._translation.computed.slices import write_slices
from pyslice._translation.refusals import Untranslatable


def _sizes(split: Op, job: Job) -> list[Term] | None:
    """Those of the pieces, if their number is certain and they keep the axis."""
    spec = trace_split(split, ANY_RANK)
    try:
        shapes: list[Any] = results_of(split, job.scope).shapes
    except SliceError as error:
        if error.code != "unknown_value":
            raise
        return None
    return None if spec.drop_axis else [job.short(shape[spec.axis]) for shape in shapes]


def piece_lengths(split: Op, job: Job) -> Sequence[Term]:
    """A shape that stands for each piece."""
    spec, lengths = trace_split(split, ANY_RANK), list(job.scope.lengths)
    sizes = set(_sizes(split, job) or ())
    any_size = minimum(hidden("the length of a piece"), lengths[spec.axis])
    lengths[spec.axis] = sizes.pop() if len(sizes) == 1 else any_size
    if spec.drop_axis:
        del lengths[spec.axis]
    return lengths


def _candidates(split: Op, job: Job) -> Iterator[tuple[list[Op], SplitKind, Any]]:
    """Each is the ops in front, and a kind of split with its argument."""
    spec = trace_split(split, ANY_RANK)
    kind = SplitKind.EVERY if spec.kind is None else SplitKind(spec.kind)
    if split._bounds is not None:
        yield [], kind, term_args(split)[spec.name]
    sizes = _sizes(split, job)
    if sizes:
        yield [], SplitKind.SIZES, sizes
        yield [], SplitKind.INDICES, [job.short(sum(sizes[:i])) for i in range(1, len(sizes))]
    if sizes and spec.may_drop_tail:
        front = write_slices([constructors["torch"]["Slice"](spec.axis, None, sum(sizes))], job)
        yield front, SplitKind.SIZES, sizes
        yield front, SplitKind.INDICES, [sum(sizes[:i]) for i in range(1, len(sizes))]


def write_split(split: Op, job: Job) -> list[Op]:
    axis = trace_split(split, ANY_RANK).axis % len(job.scope.lengths)
    name = job.target.dialect.name
    problem: SliceError = Untranslatable(
        f"axis {axis} is split, and no split of {name} cuts it in the same way at all values"
    )
    for front, kind, value in _candidates(split, job) if job.target.splits else ():
        if not all(map(job.can_write, value if isinstance(value, Sequence) else [value])):
            continue
        for maker in job.target.splits:
            if maker.kind == kind and not maker.drops_axis:
                try:
                    ops = [*front, maker.make(value, axis)]
                except SliceError:  # such as a size of -1, which not all of them take
                    continue
                if job.is_exact(split, ops):
                    at_split = job.after(front) if front else job
                    if (fault := at_split.fault_in(ops[-1:])) is None:
                        return ops
                    problem = fault
    raise problem
