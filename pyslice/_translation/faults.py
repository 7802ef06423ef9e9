"""Keeps a proved chain clear of the real target's known faults."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyslice._dialects import dialect_named, spelling_of
from pyslice._dialects.common.fault import Fault, Use, is_fixed
from pyslice._pyslice import MAX_RANK, Chain, Op, SliceError, trace_split
from pyslice._shapes.conditions import valid_dims
from pyslice._shapes.dims import bounds, unnamed
from pyslice._shapes.inference import Dims, covering_result, covering_shape, result_shapes
from pyslice._shapes.reasoning import equivalent
from pyslice._translation.refusals import Faulty
from pyslice._translation.routes import translate_slices
from pyslice._translation.splits import translate_split
from pyslice._translation.targets import Target


class _Place(NamedTuple):
    """A place in a chain, and how far the search has come there."""

    inputs: Sequence[tuple[Dims | None, Dims | None]]  # a Use's dims and declared, for each piece
    in_dynamic_graph: bool
    is_first: bool = True
    avoiding: tuple[Fault, ...] = ()  # to meet one of these again is to fail, so the search ends
    avoided: tuple[Fault, ...] = ()  # by its own way round, which a Use may be too vague to show


def proposed_and_mended(op: Op, dims: Dims | None, target: Target) -> list[Op]:
    try:
        return mended(op, _propose(op, dims, target), dims, target)
    except Faulty as problem:
        # The source may be easier to write than the op at fault, which is valid on more shapes.
        narrower = target.without(problem.op_name)
        if narrower != target:
            with contextlib.suppress(SliceError):
                return proposed_and_mended(op, dims, narrower)
        raise


def mended(source: Op, ops: list[Op], dims: Dims | None, target: Target) -> list[Op]:
    """`ops`, with others in place of each that a fault may strike."""
    if not any(fault.can_strike(op) for op in ops for fault in dialect_named(op.dialect).faults):
        return ops
    # A framework does not know that two dims are the same.
    declared = dims and tuple(unnamed(*bounds(dim)) for dim in dims)
    is_dynamic = declared is None or not all(map(is_fixed, declared))
    valid = valid_dims(source, declared) if declared and is_dynamic else declared
    return _mend_all(ops, _Place([(valid, declared)], is_dynamic), target)


def _propose(op: Op, dims: Dims | None, target: Target) -> list[Op]:
    return (translate_split if op._is_split else translate_slices)(op, dims, target)


def _mend_all(ops: Sequence[Op], place: _Place, target: Target) -> list[Op]:
    sound: list[Op] = []
    for number, op in enumerate(ops):
        if number:
            inputs = (pair for each in place.inputs for pair in _outputs(ops[number - 1], *each))
            place = place._replace(inputs=list(dict.fromkeys(inputs)), is_first=False)
        sound += _mend(op, place, target)
    return sound


def _outputs(
    op: Op, dims: Dims | None, declared: Dims | None
) -> Iterator[tuple[Dims | None, Dims | None]]:
    results = _results(op, dims)
    inferred = results if declared == dims else _results(op, declared)
    if len(inferred) != len(results):
        inferred = [covering_shape(inferred)] * len(results)
    return ((result, each or result) for result, each in zip(results, inferred, strict=True))


def _results(op: Op, dims: Dims | None) -> list[Dims | None]:
    with contextlib.suppress(SliceError):
        return result_shapes(op, dims)
    if dims is None or not op._is_split:
        return [None]
    split = trace_split(op, len(dims))  # into an unknown number of pieces
    axis = split.axis % len(dims)
    piece = () if split.drop_axis else (unnamed(0, bounds(dims[axis])[1]),)
    return [(*dims[:axis], *piece, *dims[axis + 1 :])]


def _mend(op: Op, place: _Place, target: Target) -> list[Op]:
    dialect = dialect_named(op.dialect)
    uses = (
        Use(op, spelling_of(op), dims, declared, place.in_dynamic_graph, place.is_first)
        for dims, declared in place.inputs
    )
    for use in uses:
        for fault in dialect.faults_in(use):
            if not fault.is_tolerated and fault not in place.avoided:
                return _avoid(fault, use, place, target)
    return [op]


def _avoid(fault: Fault, use: Use, place: _Place, target: Target) -> list[Op]:
    problem = Faulty(use.op, dialect_named(use.op.dialect), fault)
    if fault in place.avoiding:
        raise problem
    place = place._replace(avoiding=(*place.avoiding, fault))
    dims = covering_shape([dims for dims, _ in place.inputs])
    target = dataclasses.replace(target, takes_own_ops=False)
    found = []
    for ops, avoided in _ways_round(fault, use, dims, target):
        try:
            found.append(_mend_all(ops, place._replace(avoided=place.avoided + avoided), target))
        except Faulty as error:
            problem = error  # where one fault leads to another, that one is the obstacle
    for narrower in (target, target.without(use.op.name)):
        with contextlib.suppress(SliceError):
            if not any(len(ops) <= 1 for ops in found):
                found.append(_mend_all(_propose(use.op, dims, narrower), place, target))
    if not found:
        raise problem
    return min(reversed(found), key=len)  # a way round may need a higher rank, so it loses ties


def _ways_round(
    fault: Fault, use: Use, dims: Dims | None, target: Target
) -> Iterator[tuple[Sequence[Op], tuple[Fault, ...]]]:
    """Those that the fault itself names, proved, each with what it is sure to avoid."""
    with contextlib.suppress(SliceError):
        yield from ((ops, (fault,)) for ops in fault.instead(use) if _is_equal(use.op, ops, dims))
    with contextlib.suppress(SliceError):
        if fault.avoided_by:
            limits = dataclasses.replace(target.limits, **fault.avoided_by)
            yield _propose(use.op, dims, target.within(limits)), ()


def _is_equal(op: Op, ops: Sequence[Op], dims: Dims | None) -> bool:
    """For an unknown rank, only up to the one that leaves no room for a helping axis."""
    try:
        differs = equivalent(op, Chain(ops), dims, refusals=False).counterexample
    except SliceError:
        return False
    if differs is None or dims is not None:
        return differs is None
    return MAX_RANK in (len(differs), len(covering_result(op, differs) or ()))
