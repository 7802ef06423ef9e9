"""Keeps a proved chain clear of the real target's known faults."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pyslice._chains import has_expressions
from pyslice._dialects import dialect_named, spelling_of
from pyslice._dialects.common.fault import Fault, Use, is_fixed
from pyslice._pyslice import MAX_RANK, Chain, Op, SliceError, trace_split
from pyslice._shapes.by_core import covering_result, covering_shape, result_shapes, valid_dims
from pyslice._shapes.dims import Dims, bounds, unnamed
from pyslice._shapes.questions import equivalent
from pyslice._terms.algebra import Condition, Term
from pyslice._translation.refusals import Faulty
from pyslice._translation.routes import translate_slices
from pyslice._translation.splits import translate_split
from pyslice._translation.targets import Target


class Place(NamedTuple):
    """A place in a chain, and how far the search has come there."""

    inputs: Sequence[tuple[Dims | None, Dims | None]]  # a Use's dims and declared, for each piece
    in_dynamic_graph: bool
    is_first: bool = True
    follows_expression: bool = False
    is_last: bool = True
    avoiding: tuple[Fault, ...] = ()  # to meet one of these again is to fail, so the search ends
    avoided: tuple[Fault, ...] = ()  # by its own way round, which a Use may be too vague to show

    @staticmethod
    def at_input(dims: Dims | None) -> "Place":
        declared = _without_names(dims)
        return Place([(declared, declared)], declared is None or not all(map(is_fixed, declared)))

    def after(self, op: Op) -> "Place":
        inputs = dict.fromkeys(pair for each in self.inputs for pair in _outputs(op, *each))
        place = self._replace(inputs=list(inputs), is_first=False)
        if has_expressions(op):
            return place._replace(in_dynamic_graph=True, follows_expression=True)
        return place

    def reached_by(self, dims: Dims | None) -> "Place":
        """The same place, for a caller that knows better which shapes come there."""
        return self._replace(inputs=[(dims, declared) for _, declared in self.inputs])

    def faults_of(
        self,
        op: Op,
        lengths: Sequence[Term] | None = None,
        may_hold: Callable[[Condition], bool] = bool,
    ) -> Iterator[tuple[Fault, Use]]:
        """Those that may strike the op here, and that a translation must avoid."""
        context = (self.in_dynamic_graph, self.is_first, self.follows_expression, lengths)
        for dims, declared in self.inputs:
            use = Use(op, spelling_of(op), dims, declared, *context)
            for fault in dialect_named(op.dialect).faults_in(use, may_hold):
                is_kept = fault.is_tolerated and (self.is_last or not fault.spoils_later_ops)
                if not is_kept and fault not in self.avoided:
                    yield fault, use


def _without_names(dims: Dims | None) -> Dims | None:
    """A framework does not know that two dims are the same."""
    return dims and tuple(unnamed(*bounds(dim)) for dim in dims)


def can_be_struck(op: Op) -> bool:
    return any(fault.can_strike(op) for fault in dialect_named(op.dialect).faults)


def proposed_and_mended(op: Op, dims: Dims | None, target: Target, place: Place) -> list[Op]:
    try:
        return mended(op, _propose(op, dims, target), dims, target, place)
    except Faulty as problem:
        # The source may be easier to write than the op at fault, which is valid on more shapes.
        narrower = target.without(problem.op_name)
        if narrower != target:
            with contextlib.suppress(SliceError):
                return proposed_and_mended(op, dims, narrower, place)
        raise


def mended(source: Op, ops: list[Op], dims: Dims | None, target: Target, place: Place) -> list[Op]:
    """`ops`, with others in place of each that a fault may strike."""
    if not any(map(can_be_struck, ops)):
        return ops
    dims = _without_names(dims)
    valid = valid_dims(source, dims) if dims and place.in_dynamic_graph else dims
    return _mend_all(ops, place.reached_by(valid), target)


def _propose(op: Op, dims: Dims | None, target: Target) -> list[Op]:
    return (translate_split if op._is_split else translate_slices)(op, dims, target)


def _mend_all(ops: Sequence[Op], place: Place, target: Target) -> list[Op]:
    sound: list[Op] = []
    for number, op in enumerate(ops):
        if number:
            place = place.after(ops[number - 1])
        is_last = place.is_last and number == len(ops) - 1
        sound += _mend(op, place._replace(is_last=is_last), target)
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


def _mend(op: Op, place: Place, target: Target) -> list[Op]:
    met = next(place.faults_of(op), None)
    return [op] if met is None else _avoid(*met, place, target)


def _avoid(fault: Fault, use: Use, place: Place, target: Target) -> list[Op]:
    problem = Faulty(use.op, dialect_named(use.op.dialect), fault)
    if fault in place.avoiding:
        raise problem
    # Ops of another kind that replace this one may meet a fault that it never could.
    still_avoided = tuple(each for each in place.avoided if each.can_strike(use.op))
    place = place._replace(avoiding=(*place.avoiding, fault), avoided=still_avoided)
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
    others = (each for each in target.dialect.faults if each.key in fault.also_avoids)
    avoided = (fault, *others)
    with contextlib.suppress(SliceError):
        for ops in fault.instead(use):
            if all(map(target.is_within_limits, ops)) and _is_equal(use.op, ops, dims):
                yield ops, avoided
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
