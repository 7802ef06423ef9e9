"""Why an op does not give the shape that was expected, and the nearest ops that do."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from pyslice._chains import unknown_args
from pyslice._explain.model.lengths import is_concrete
from pyslice._explain.model.outcome import Shape, outcome_of
from pyslice._explain.nearest.differences import Edit, edits_between, mistake_behind
from pyslice._explain.nearest.goal import Goal
from pyslice._explain.nearest.possible import index_for, obstacle
from pyslice._explain.nearest.search import Search, from_scratch
from pyslice._index import without_whole_tail
from pyslice._notation import words
from pyslice._notation.index import subscript
from pyslice._notation.ops import brief_call
from pyslice._pyslice import Op, SliceError

_MOST_SUGGESTIONS = 6
_MOST_EDITS_SHOWN = 8


class Suggestion(NamedTuple):
    op: Op
    edits: list[Edit]
    mistake: str

    def text(self) -> str:
        shown = [edit.text for edit in self.edits[:_MOST_EDITS_SHOWN]]
        if hidden := len(self.edits) - len(shown):
            shown.append(f"{hidden:,} more")
        return f"{'; '.join(shown)}." + f" {self.mistake}." * bool(self.mistake)


class Answer(NamedTuple):
    goal: Goal
    verdict: str
    suggestions: tuple[Suggestion, ...] = ()

    @property
    def edited(self) -> list[Suggestion]:
        return [each for each in self.suggestions if each.edits]


def answer_for(op: Op, shape: Shape, expected: Any) -> Answer:
    if shape is None:
        raise SliceError("expected is given, so shape needs a rank; it is None", "invalid_shape")
    goal = Goal(op, shape, expected)
    lead = f"Expected {'pieces of ' * (op._is_split and not goal.is_list)}{goal.text()}"
    outcome = outcome_of(op, shape)
    if goal.is_met(outcome):
        return Answer(goal, f"{lead}, and that is what it gives.", (Suggestion(op, [], ""),))
    if any(unknown_args(each) for each in op.ops):
        return Answer(goal, f"{lead}. That depends on what is only known at run time.")
    if goal.distance(outcome_of(op, goal.sample)) == 0 and outcome.groups:
        lead += f", which it gives where the axes are long enough: in general, {outcome.text()}"
    indexes = [index_for(goal.sample, dims) for _, dims in goal.wanted[:_MOST_EDITS_SHOWN]]
    # Only a chain can give what no index does, by emptying an axis that it adds.
    found = [] if None in indexes and op.dialect else list(Search(op, goal).run())
    if not found and indexes and indexes[0] is not None and op.dialect and not op._is_split:
        found += filter(None, [from_scratch(op, goal.sample, indexes[0])])
    exact = _nearest(op, (each for each in found if goal.is_met(outcome_of(each, shape))))
    if exact:
        return Answer(goal, f"{lead}. The nearest edits that give it:", exact)
    return Answer(goal, f"{lead}. {_why_none(op, goal, found, indexes)}")


def _nearest(op: Op, found: Iterable[Op]) -> tuple[Suggestion, ...]:
    """The best for each set of places, unless fewer of those places will do."""
    every = [Suggestion(new, edits_between(op, new), mistake_behind(op, new)) for new in found]
    every.sort(
        key=lambda each: (
            sum(edit.cost for edit in each.edits),
            not each.mistake,
            sum(edit.size for edit in each.edits),
        )
    )
    kept: dict[frozenset[str], Suggestion] = {}
    for each in every:
        places = frozenset(edit.place for edit in each.edits)
        if not any(earlier <= places for earlier in kept):
            kept[places] = each
    return tuple(kept.values())[:_MOST_SUGGESTIONS]


def _why_none(op: Op, goal: Goal, found: list[Op], indexes: list[Any]) -> str:
    if None in indexes:
        reason = obstacle(goal.sample, goal.wanted[indexes.index(None)][1])
        return f"No slice gives that shape: {reason}."
    on_long_axes = _nearest(
        op, (e for e in found if goal.distance(outcome_of(e, goal.sample)) == 0)
    )
    kind = "chain" if op.dialect is None else f"{op.dialect}.{op.name}"
    if goal.distance(outcome_of(op, goal.sample)) == 0:
        return f"No {kind} near this one gives it for every length."
    if on_long_axes:
        nearest = on_long_axes[0]
        return (
            f"No {kind} near this one gives it for every length. On long axes this does: "
            f"{nearest.text()} That is {brief_call(nearest.op)}, which gives "
            f"{outcome_of(nearest.op, goal.shape).text()}."
        )
    verdict = f"No {kind} near this one gives it"
    if op._is_split or not is_concrete(goal.shape):
        return f"{verdict}."
    return f"{verdict}, but {words.shorten(subscript(without_whole_tail(indexes[0])), 200)} does."
