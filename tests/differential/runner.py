"""Runs a framework's share of cases, and accounts for every difference."""

import collections
import contextlib
import dataclasses

import pyslice as ps
from tests.differential.compare import Difference, differences, our_answer
from tests.differential.frameworks import CRASHED
from tests.support.cases import draw_case
from tests.support.known import explanation
from tests.support.ops import as_dims, fault_warnings, make_op

CASES_A_BATCH = 500
# A translation must get these aspects right.
RESULTS = {"value", "view", "folded", "ranged", "source"}


def is_foreseen(difference):
    """The translator and `explain` must know in advance where a valid op's result is spoiled."""
    if difference.aspect not in RESULTS or "refused" in difference.ours:
        return True
    shape = difference.case["blur"]["shape"] if difference.aspect == "ranged" else difference.shape
    return bool(fault_warnings(make_op(difference.case), as_dims(shape)))


@dataclasses.dataclass
class Report:
    outcomes: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    compared: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    known: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    differing: int = 0  # This counts the cases that differ in any aspect.
    unexplained: list = dataclasses.field(default_factory=list)

    def add(self, case, answers, found):
        ours = our_answer(case, "value")
        taken = any(flat for _, flat in ours.get("result", ()))
        outcome = "refused" if "refused" in ours else "not empty" if taken else "empty"
        self.outcomes["differs" if any(d.aspect == "value" for d in found) else outcome] += 1
        self.differing += bool(found)
        self.compared.update(answers.keys())
        for difference in found:
            if (entry := explanation(difference)) and is_foreseen(difference):
                self.known[entry.key] += 1
            else:
                self.unexplained.append(difference)


def may_corrupt(case):
    """Return whether a known fault would explain a crash. Such a case may spoil its neighbours."""
    return bool(explanation(Difference(case, "value", our_answer(case, "value"), CRASHED)))


def run(framework, dialect, count, seed=0):
    report = Report()
    for first in range(0, count, CASES_A_BATCH):
        batches = collections.defaultdict(list)
        for number in range(first, min(first + CASES_A_BATCH, count)):
            case = draw_case(dialect, seed, number)
            with contextlib.suppress(ps.SliceError):
                case["source"] = make_op(case).source()
            batches[may_corrupt(case)].append(case)
        for batch in batches.values():
            for case, answers in zip(batch, framework.answer(batch), strict=True):
                found = differences(case, answers)
                if not all(map(explanation, found)):
                    # Run the case alone, so that no neighbour can be to blame.
                    (answers,) = framework.answer([case])
                    found = differences(case, answers)
                report.add(case, answers, found)
    return report
