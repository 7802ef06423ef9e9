"""Shrinking the failing graphs, and sorting them into groups that each show one fault.

Two failures are in one group if their smallest graphs have the same signature: the symptom, the
ops that the pass changed, and the few features that shrinking could not take away. A failure is
shrunk only until its signature is that of a group, so most take few calls or none.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from pyslice.testing._budget import Budget
from pyslice.testing._passes import shrinking
from pyslice.testing._passes.case import GraphCase
from pyslice.testing._passes.graphs import Form, Graph
from pyslice.testing._passes.judging import DIFFERS, EMPTY, RAISED, UNREADABLE, Judge
from pyslice.testing._passes.rewrites import Rewrite, rewrite_of
from pyslice.testing._progress import Progress

_MOST_CALLS = 2000  # Shrinking calls the pass at most this often.
_MANY = 3  # A signature does not tell this many nodes of an op from more.
_MOST_HANGS = 3  # Each call that hangs costs a whole time-out.


class Defect(NamedTuple):
    """The failures of one group, and the smallest graph, which was shrunk from the first."""

    cases: list[GraphCase]
    smallest: GraphCase


class Sorter:
    def __init__(
        self,
        judge: Judge,
        is_known: Callable[[GraphCase], bool],
        progress: Progress,
        budget: Budget,
    ) -> None:
        self._judge, self._is_known = judge, is_known
        self._progress, self._budget = progress, budget
        self._defects: dict[Hashable, Defect] = {}  # One defect may have several signatures.
        self._hangs = 0

    def sort(self, failed: Sequence[GraphCase]) -> list[Defect]:
        """Return the groups, smallest first. Those that need an empty tensor come last."""
        for case in sorted(failed, key=self._rank):
            self._defect_of(case).cases.append(case)
        found = {defect.smallest: defect for defect in self._defects.values()}
        return [found[smallest] for smallest in sorted(found, key=self._rank)]

    def _defect_of(self, case: GraphCase) -> Defect:
        signatures = [self._signature(case)]
        for candidates in (shrinking.simpler, shrinking.smaller):
            if signatures[-1] not in self._defects:
                case = self._shrunk(case, candidates)
                signatures.append(self._signature(case))
        defect = self._defects.get(signatures[-1]) or self._nearest(case) or Defect([], case)
        # A graph that is not shrunk at all may hold several faults, so its signature is not kept.
        self._defects |= dict.fromkeys(signatures[1:], defect)
        return defect

    def _nearest(self, case: GraphCase) -> Defect | None:
        """Return a group whose rewrite is part of this case's, once shrinking has had to stop."""
        for defect in () if self._may_shrink else self._defects.values():
            if self._is_alike(defect.smallest, case):
                return defect
        return None

    @property
    def _may_shrink(self) -> bool:
        return self._budget.may_shrink and self._progress.count < _MOST_CALLS

    def _rank(self, case: GraphCase) -> tuple[int, ...]:
        graph, is_empty = case.graph, self._judge.outcome(case).kind == EMPTY
        return is_empty, len(graph.nodes), len(graph.dynamic), graph.form != Form(), case.size

    def _rewrite(self, case: GraphCase) -> Rewrite:
        return rewrite_of(case.model(), self._judge.outcome(case).after)

    def _signature(self, case: GraphCase) -> Hashable:
        outcome, graph = self._judge.outcome(case), case.graph
        if outcome.kind in (RAISED, UNREADABLE, "timeout"):
            return outcome.kind, outcome.symptom
        counts, removed, added, edited, _ = self._rewrite(case)
        involved = frozenset((op, min(counts[op], _MANY)) for op in removed) or edited
        if outcome.after is None:  # The pass crashed.
            return outcome.kind, frozenset(counts)
        if outcome.symptom:
            return outcome.kind, outcome.symptom, involved
        has_steps = any(step != 1 for node in graph.nodes for step in node.steps)
        is_old = graph.form.opset < Form().opset
        return outcome.kind, involved, added, bool(graph.dynamic), has_steps, is_old

    def _shrunk(self, case: GraphCase, candidates: Callable[[Graph], Iterable[Graph]]) -> GraphCase:
        """Take one candidate after another that fails in the same way, until none does."""
        tried = {case.graph}
        while True:
            for graph in candidates(case.graph):
                is_hanging = self._judge.outcome(case).kind == "timeout"
                if not self._may_shrink or (is_hanging and self._hangs >= _MOST_HANGS):
                    return case
                if graph not in tried:
                    tried.add(graph)
                    if self._fails_alike(smaller := GraphCase.of(graph), case):
                        case = smaller
                        break
            else:
                return case

    def _fails_alike(self, smaller: GraphCase, case: GraphCase) -> bool:
        # Twins and empty tensors have faults of their own, which would hide this one.
        new, old = smaller.graph, case.graph
        if (new.has_twins and not old.has_twins) or not shrinking.is_valid(smaller):
            return False
        if (
            new.has_empty_tensor()
            and not old.has_empty_tensor()
            and self._judge.outcome(case).kind != EMPTY
        ):
            return False
        if smaller not in self._judge.outcomes:
            self._progress.step()
            self._hangs += self._judge.outcome(smaller).kind == "timeout"
        return self._is_alike(smaller, case) and not self._is_known(smaller)

    def _is_alike(self, smaller: GraphCase, case: GraphCase) -> bool:
        """Return whether a smaller graph may show the fault that a larger one does."""
        new, old = self._judge.outcome(smaller), self._judge.outcome(case)
        # A graph may have an empty tensor that has no part in its failure.
        if new.symptom != old.symptom or (
            new.kind != old.kind and (new.kind, old.kind) != (DIFFERS, EMPTY)
        ):
            return False
        # If the pass removes another op, this may be another fault, which would hide the first.
        return self._rewrite(smaller).removed <= self._rewrite(case).removed
