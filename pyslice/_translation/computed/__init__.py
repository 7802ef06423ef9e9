"""`op.to` for bounds that are expressions: candidates are written, and the solver proves them."""

import contextlib
import itertools
from collections.abc import Sequence

from pyslice._chains import around_split, has_expressions, require_known
from pyslice._pyslice import Chain, Op, SliceError
from pyslice._shapes.binding import ranges_of, rewritten
from pyslice._shapes.by_terms import conditions_of, within_budget
from pyslice._shapes.scope import hidden, is_hidden, read_scope
from pyslice._terms.algebra import all_of, equal, sole_name
from pyslice._terms.solver import Budget
from pyslice._translation.computed.job import Constant, Job
from pyslice._translation.computed.slices import longest_run, write_slices
from pyslice._translation.computed.splits import piece_lengths, write_split
from pyslice._translation.faults import Place
from pyslice._translation.refusals import Untranslatable
from pyslice._translation.routes import Dims
from pyslice._translation.targets import Target


def translate_computed(op: Op, dims: Dims, target: Target, constant: Constant) -> list[Op]:
    require_known(op, or_expression=True)
    with within_budget():
        job = _job(op, dims, target, constant)
        problem = Untranslatable("a bound is an expression, so give the shape a rank")
        if target.may_keep(op):
            if (fault := job.fault_in(op.ops)) is None:
                return list(op.ops)
            problem = fault
        if dims is None:
            raise problem
        try:
            ops = _write(op, job)
        except SliceError as error:  # as from ops that follow a split which makes no piece
            is_final = error.code in ("untranslatable", "undecidable")
            raise (error if is_final else Untranslatable(str(error))) from None
        if not job.is_exact(op, ops):
            raise Untranslatable("the ops that come nearest are not exact at all values")
    return [rewritten(each, lambda term: term, ranges_of(op)) for each in ops]


def _job(op: Op, dims: Dims, target: Target, constant: Constant) -> Job:
    scope = read_scope(dims or (), op)
    names = {name for name in scope.ranges if not is_hidden(name)}
    if target.reads_shape:  # then it can ask for any length, but not for a name within one
        lengths = tuple(
            n if isinstance(n, int) or sole_name(n) else hidden(f"shape[{axis}]")
            for axis, n in enumerate(scope.lengths)
        )
        if lengths != scope.lengths:
            # Only to refuse an op that is valid nowhere, in the user's names. The job needs the
            # conditions again in the new lengths: without those, some translations are missed.
            conditions_of(op, scope)
        given = all_of(scope.given, *map(equal, lengths, scope.lengths))
        scope = scope._replace(lengths=lengths, given=given)
        names = {*ranges_of(op), *filter(None, map(sole_name, lengths))}
    scope, place = scope._replace(dims=()), Place.at_input(dims)
    job = Job(scope, frozenset(names), target, constant, Budget(), place, dims is not None)
    return job if dims is None else job.valid_for(op)


def _write(op: Op, job: Job) -> list[Op]:
    if not op._is_split:
        return _write_slices(op.ops, job)
    before, split, after = around_split(op)
    front = _write_slices(before.ops, job)
    job = job.after(before.ops, front)
    middle = job.exact_own_form(split) or _as_constants(split, job)
    if middle is None:
        middle = write_split(split, job)
    if not after.ops:
        return front + middle
    job = job.on(piece_lengths(split, job)).behind(middle)
    return front + middle + _write_slices(after.ops, job)


def _as_constants(op: Op, job: Job) -> list[Op] | None:
    if not has_expressions(op):
        with contextlib.suppress(SliceError):
            return job.translate_constant(op)
    return None


def _write_slices(ops: Sequence[Op], job: Job) -> list[Op]:
    written: list[Op] = []
    while ops:
        count, found = _write_first(ops, job)
        written += found
        job, ops = job.after(ops[:count], found) if ops[count:] else job, ops[count:]
    return written


def _write_first(ops: Sequence[Op], job: Job) -> tuple[int, list[Op]]:
    """How many of the first ops are written together, and as what."""
    if own := job.exact_own_form(ops[0]):
        return 1, own
    ops = [ops[0], *itertools.takewhile(lambda op: not job.target.own_form(op, None), ops[1:])]
    count = next((i for i, each in enumerate(ops) if each._bounds is not None), len(ops))
    run = longest_run(ops, job)
    if count >= max(run, 1) and (found := _as_constants(Chain(ops[:count]), job)) is not None:
        return count, found
    return run, write_slices(ops[:run], job.valid_for(Chain(ops[:run])))
