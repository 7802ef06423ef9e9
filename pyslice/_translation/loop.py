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
from pyslice._translation.contexts import Candidate, Context, CoreContext, TermContext
from pyslice._translation.faults import avoid_faults, narrower_target
from pyslice._translation.refusals import Translated, Untranslatable, is_final

_Context = TypeVar("_Context", CoreContext, TermContext)


def first_sound(
    propose: Callable[[Op, _Context], Iterable[Candidate | NoAnswer]], op: Op, context: _Context
) -> Translated:
    """Return the first of a proposer's candidates that is exact and clear of faults."""
    problems: list[NoAnswer] = []
    for candidate in propose(op, context):
        outcome = candidate if isinstance(candidate, NoAnswer) else check(candidate, op, context)
        if isinstance(outcome, list | CannotTell):
            return outcome
        if outcome is not None:
            problems.append(outcome)
    # A fault that could not be avoided may not arise with fewer of the target's ops.
    narrower = narrower_target(problems, context)
    if narrower is not None:
        outcome = ask(first_sound, propose, op, context._replace(target=narrower))
        if isinstance(outcome, list):
            return outcome
    if problems:
        return problems[0]
    return Untranslatable("the ops that come nearest are not exact at all values")


def check(candidate: Candidate, op: Op, context: Context) -> Translated | None:
    """Prove a candidate, and keep it clear of faults. Return None if it is not exact."""
    if not candidate.is_proved and not context.is_exact(op, candidate.whole):
        return None
    return avoid_faults(op, candidate, context)


def translate_part(op: Op, context: Context) -> Translated:
    """Give each proposer that suits the context its turn, and return the shortest result."""
    if isinstance(context, TermContext):
        return ask(first_sound, partial(by_terms.propose, translate_part), op, context)
    outcomes: list[Translated] = []
    if context.target.may_keep(op):
        outcomes.append(ask(avoid_faults, op, Candidate(op.ops), context))
    outcomes.append(ask(first_sound, by_core.propose, op, context))
    for outcome in outcomes:
        if is_final(outcome):
            return outcome
    is_short = any(isinstance(ops, list) and len(ops) <= 1 for ops in outcomes)
    if not is_short and context.terms_know_more:
        outcomes.append(ask(_constants_by_terms, op, context))
    return min((ops for ops in outcomes if isinstance(ops, list)), key=len, default=outcomes[0])


def _constants_by_terms(op: Op, context: CoreContext) -> Translated:
    with within_budget():
        return first_sound(partial(by_terms.propose_constants, translate_part), op, context)
