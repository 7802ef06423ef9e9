"""Divides a chain into the parts that the loop translates one by one.

Each part is proved on every input that can reach it, which proves the whole. A chain of constants
is one part, unless some of its ops keep their own form. A chain with expressions is also divided at
its split, around its constant ops, and wherever an axis is sliced for a second time.
"""

import itertools
from collections.abc import Sequence

from pyslice._answers import NoAnswer, ask
from pyslice._chains import has_expressions
from pyslice._pyslice import Chain, Op
from pyslice._shapes.binding import ranges_of, rewritten, terms_of
from pyslice._shapes.by_terms import within_budget
from pyslice._shapes.dims import Dims
from pyslice._translation.by_terms import longest_run
from pyslice._translation.faults import avoid_faults
from pyslice._translation.loop import check, translate_part
from pyslice._translation.refusals import Outcome, Untranslatable, is_final
from pyslice._translation.sites import Candidate, CoreSite, Site, TermSite, site_at_input
from pyslice._translation.targets import Target


def translate_chain(op: Op, dims: Dims | None, target: Target) -> Outcome:
    """Return the translation of a whole op or chain. This may raise if the op is invalid."""
    with within_budget():
        site = site_at_input(op, dims, target)
        if isinstance(site, CoreSite):
            return _with_own_forms(op, site)
        problem = Untranslatable("a bound is an expression, so give the shape a rank")
        if target.may_keep(op):
            kept = avoid_faults(op, Candidate(op.ops), site)
            if isinstance(kept, list):
                return kept
            problem = kept
        if dims is None:
            return problem
        ops = _with_own_forms(op, site)
    if isinstance(ops, NoAnswer):
        return ops
    return [rewritten(each, lambda term: term, ranges_of(op)) for each in ops]


def _with_own_forms(op: Op, site: Site) -> Outcome:
    """Translate a chain so that each op keeps its own form, if the target has an exact one."""
    if any(site.target.own_form(part, None) for part in op.ops):
        ops = ask(_around_own_forms, op, site)
        if isinstance(ops, list) or (is_final(ops) and isinstance(site, CoreSite)):
            return ops
        # The ops between the own forms may have an exact form only together with them.
    return _translate_run(op, site)


def _around_own_forms(op: Op, site: Site) -> Outcome:
    site = site.valid_for(op)
    written: list[Op] = []
    run: list[Op] = []  # These ops have no exact own form, and are translated together.
    run_site = site
    for number, part in enumerate(op.ops):
        own = ask(_exact_own_form, part, site)
        is_last = number == len(op.ops) - 1
        if not isinstance(own, Op):
            run.append(part)
        if run and (isinstance(own, Op) or is_last):
            ops = _translate_run(run[0] if len(run) == 1 else Chain(run), run_site)
            if isinstance(ops, NoAnswer):
                return ops
            written += ops
        if not is_last:
            after = site.after(part)
            if isinstance(after, NoAnswer):
                return after
            site = after
        if isinstance(own, Op):
            written.append(own)
            run, run_site = [], site
    return written


def _exact_own_form(op: Op, site: Site) -> Op | None:
    """Return the target's own form of a plain op, if it passes every check as it is."""
    own = site.target.own_form(op, site.rank)
    if own is None or not site.target.is_within_limits(own):
        return None
    if isinstance(site, TermSite):
        site = site.valid_for(op)
        if not all(map(site.can_write, terms_of(own))):
            return None
    return own if check(Candidate([own]), op, site) == [own] else None


def _translate_run(op: Op, site: Site) -> Outcome:
    if isinstance(site, CoreSite):
        return translate_part(op, site)
    ops = ask(_part_by_part, op.ops, site)
    # The whole is valid, yet a part may not be, such as one after a split that makes no piece.
    return Untranslatable(str(ops)) if is_final(ops) else ops


def _part_by_part(ops: Sequence[Op], site: TermSite) -> Outcome:
    written: list[Op] = []
    while ops:
        count, found = _first_part(ops, site)
        if isinstance(found, NoAnswer):
            return found
        written += found
        part, ops = Chain(ops[:count]), ops[count:]
        if ops:
            after = site.after(part, found)
            if isinstance(after, NoAnswer):
                return after
            site = after
    return written


def _first_part(ops: Sequence[Op], site: TermSite) -> tuple[int, Outcome]:
    """Return how many of the first ops make one part, and the translation of that part."""
    if ops[0]._is_split:
        if not has_expressions(ops[0]):
            found = translate_part(ops[0], site.for_core())
            if isinstance(found, list):
                return 1, found
        return 1, translate_part(ops[0], site)
    slices = list(itertools.takewhile(lambda op: not op._is_split, ops))
    constants = list(itertools.takewhile(lambda op: not has_expressions(op), slices))
    count = longest_run(slices, site)
    if constants and len(constants) >= count:
        found = translate_part(Chain(constants), site.for_core())
        if isinstance(found, list):
            return len(constants), found
    if not count:
        return 0, Untranslatable("whether an axis is removed depends on the values of the names")
    run = Chain(slices[:count])
    return count, translate_part(run, site.valid_for(run))
