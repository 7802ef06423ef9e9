"""The loop that every translation passes through: propose, prove, avoid faults.

A proposer yields candidates, the best first, or reasons why it has none. There are two: the core's
search (`by_core`) and the proposer on terms (`by_terms`).
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from pyslice._answers import CannotTell, NoAnswer, ask
from pyslice._pyslice import Op
from pyslice._shapes.by_terms import within_budget
from pyslice._translation import by_core, by_terms
from pyslice._translation.faults import avoid_faults, narrower_target
from pyslice._translation.refusals import Outcome, Untranslatable, is_final
from pyslice._translation.sites import Candidate, CoreSite, Site, TermSite

_Site = TypeVar("_Site", CoreSite, TermSite)


def first_sound(
    propose: Callable[[Op, _Site], Iterable[Candidate | NoAnswer]], op: Op, site: _Site
) -> Outcome:
    """Return the first of a proposer's candidates that is exact and clear of faults."""
    problems: list[NoAnswer] = []
    for candidate in propose(op, site):
        outcome = candidate if isinstance(candidate, NoAnswer) else check(candidate, op, site)
        if isinstance(outcome, list | CannotTell):
            return outcome
        if outcome is not None:
            problems.append(outcome)
    # A fault that could not be avoided may not arise with fewer of the target's ops.
    narrower = narrower_target(problems, site)
    if narrower is not None:
        outcome = ask(first_sound, propose, op, site._replace(target=narrower))
        if isinstance(outcome, list):
            return outcome
    if problems:
        return problems[0]
    return Untranslatable("the ops that come nearest are not exact at all values")


def check(candidate: Candidate, op: Op, site: Site) -> Outcome | None:
    """Prove a candidate, and keep it clear of faults. Return None if it is not exact."""
    if not candidate.is_proved and not site.is_exact(op, candidate.whole):
        return None
    return avoid_faults(op, candidate, site)


def translate_part(op: Op, site: Site) -> Outcome:
    """Give each proposer that suits the site its turn, and return the shortest result."""
    if isinstance(site, TermSite):
        return ask(first_sound, partial(by_terms.propose, translate_part), op, site)
    outcomes: list[Outcome] = []
    if site.target.may_keep(op):
        outcomes.append(ask(avoid_faults, op, Candidate(op.ops), site))
    outcomes.append(ask(first_sound, by_core.propose, op, site))
    for outcome in outcomes:
        if is_final(outcome):
            return outcome
    is_short = any(isinstance(ops, list) and len(ops) <= 1 for ops in outcomes)
    if not is_short and site.terms_know_more:
        outcomes.append(ask(_constants_by_terms, op, site))
    return min((ops for ops in outcomes if isinstance(ops, list)), key=len, default=outcomes[0])


def _constants_by_terms(op: Op, site: CoreSite) -> Outcome:
    with within_budget():
        return first_sound(partial(by_terms.propose_constants, translate_part), op, site)
