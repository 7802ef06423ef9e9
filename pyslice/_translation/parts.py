"""Divides a chain into the parts that the loop translates one by one.

Each part is proved on every input that can reach it, which proves the whole. A chain of constants
is one part, unless some of its ops keep their own form. A chain with expressions is also divided at
its split, around its constant ops, and wherever an axis is sliced for a second time.
"""

import itertools
from collections.abc import Sequence

from pyslice._answers import NoAnswer, ask
from pyslice._chains import has_expressions, has_split
from pyslice._pyslice import Chain, Op
from pyslice._shapes.binding import ranges_of, rewritten, terms_of
from pyslice._shapes.by_terms import within_budget
from pyslice._shapes.dims import Dims
from pyslice._translation.by_terms import longest_run
from pyslice._translation.contexts import (
    Candidate,
    Context,
    CoreContext,
    TermContext,
    context_at_input,
)
from pyslice._translation.faults import avoid_faults
from pyslice._translation.loop import check, translate_part
from pyslice._translation.refusals import Translated, Untranslatable, is_final
from pyslice._translation.targets import Target


def translate_chain(op: Op, dims: Dims | None, target: Target) -> Translated:
    """Return the translation of a whole op or chain. This may raise if the op is invalid."""
    with within_budget():
        context = context_at_input(op, dims, target)
        if isinstance(context, CoreContext):
            return _with_own_forms(op, context)
        problem = Untranslatable("a bound is an expression, so give the shape a rank")
        if target.may_keep(op):
            kept = avoid_faults(op, Candidate(op.ops), context)
            if isinstance(kept, list):
                return kept
            problem = kept
        if dims is None:
            return problem
        ops = _with_own_forms(op, context)
    if isinstance(ops, NoAnswer):
        return ops
    ranges = ranges_of(op)
    for name, (low, high) in ranges.items():
        if context.scope.ranges[name][0] >= 0:  # A name that is also a length is not negative.
            ranges[name] = max(low, 0), high
    return [rewritten(each, lambda term: term, ranges) for each in ops]


def _with_own_forms(op: Op, context: Context) -> Translated:
    """Translate a chain so that each op keeps its own form, if the target has an exact one."""
    if any(context.target.own_form(part, None) for part in op.ops):
        ops = ask(_around_own_forms, op, context)
        if isinstance(ops, list) or (is_final(ops) and isinstance(context, CoreContext)):
            return ops
        # The ops between the own forms may have an exact form only together with them.
    return _translate_run(op, context)


def _around_own_forms(op: Op, context: Context) -> Translated:
    context = context.valid_for(op)
    written: list[Op] = []
    run: list[Op] = []  # These ops have no exact own form, and are translated together.
    run_context = context
    for number, part in enumerate(op.ops):
        own = ask(_exact_own_form, part, context)
        is_last = number == len(op.ops) - 1
        if not isinstance(own, Op):
            run.append(part)
        if run and (isinstance(own, Op) or is_last):
            ops = _translate_run(run[0] if len(run) == 1 else Chain(run), run_context)
            if isinstance(ops, NoAnswer):
                return ops
            written += ops
        if not is_last:
            after = context.after(part)
            if isinstance(after, NoAnswer):
                return after
            context = after
        if isinstance(own, Op):
            written.append(own)
            run, run_context = [], context
    return written


def _exact_own_form(op: Op, context: Context) -> Op | None:
    """Return the target's own form of a plain op, if it passes every check as it is."""
    own = context.target.own_form(op, context.rank)
    if own is None or not context.target.is_within_limits(own):
        return None
    if isinstance(context, TermContext):
        context = context.valid_for(op)
        if not all(map(context.can_write, terms_of(own))):
            return None
    return own if check(Candidate([own]), op, context) == [own] else None


def _translate_run(op: Op, context: Context) -> Translated:
    if isinstance(context, CoreContext):
        return translate_part(op, context)
    ops = ask(_part_by_part, op.ops, context)
    # The whole is valid, yet a part may not be, such as one after a split that makes no piece.
    return Untranslatable(str(ops)) if is_final(ops) else ops


def _part_by_part(ops: Sequence[Op], context: TermContext) -> Translated:
    written: list[Op] = []
    while ops:
        count, found = _first_part(ops, context)
        if isinstance(found, NoAnswer):
            return found
        written += found
        part, ops = Chain(ops[:count]), ops[count:]
        if ops:
            after = context.after(part, found)
            if isinstance(after, NoAnswer):
                return after
            context = after
    return written


def _first_part(ops: Sequence[Op], context: TermContext) -> tuple[int, Translated]:
    """Return how many of the first ops make one part, and the translation of that part."""
    if has_split(ops[0]):
        if not has_expressions(ops[0]):
            found = translate_part(ops[0], context.for_core())
            if isinstance(found, list):
                return 1, found
        return 1, translate_part(ops[0], context)
    slices = list(itertools.takewhile(lambda op: not has_split(op), ops))
    constants = list(itertools.takewhile(lambda op: not has_expressions(op), slices))
    count = longest_run(slices, context)
    if constants and len(constants) >= count:
        found = translate_part(Chain(constants), context.for_core())
        if isinstance(found, list):
            return len(constants), found
    if not count:
        return 0, Untranslatable("whether an axis is removed depends on the values of the names")
    run = Chain(slices[:count])
    return count, translate_part(run, context.valid_for(run))
