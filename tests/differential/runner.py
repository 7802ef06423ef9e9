"""Runs a framework's share of cases, and accounts for every difference."""

import collections
import dataclasses

from tests.differential.compare import Difference, differences, our_answer
from tests.differential.frameworks import CRASHED
from tests.support.cases import draw_case
from tests.support.known import explanation

CASES_A_BATCH = 500


@dataclasses.dataclass
class Report:
    outcomes: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    compared: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    known: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    unexplained: list = dataclasses.field(default_factory=list)

    def add(self, case, answers, found):
        ours = our_answer(case, "value")
        taken = any(flat for _, flat in ours.get("result", ()))
        outcome = "refused" if "refused" in ours else "not empty" if taken else "empty"
        self.outcomes["differs" if found else outcome] += 1
        self.compared.update(answers.keys())
        for difference in found:
            if entry := explanation(difference):
                self.known[entry.title] += 1
            else:
                self.unexplained.append(difference)


def may_corrupt(case):
    """Whether a known fault would explain a crash. Such a case may spoil its neighbours."""
    return bool(explanation(Difference(case, "value", our_answer(case, "value"), CRASHED)))


def run(framework, dialect, count, seed=0):
    report = Report()
    for first in range(0, count, CASES_A_BATCH):
        batches = collections.defaultdict(list)
        for number in range(first, min(first + CASES_A_BATCH, count)):
            case = draw_case(dialect, seed, number)
            batches[may_corrupt(case)].append(case)
        for batch in batches.values():
            for case, answers in zip(batch, framework.answer(batch), strict=True):
                found = differences(case, answers)
                if not all(map(explanation, found)):
                    (answers,) = framework.answer([case])  # alone, where nothing else is to blame
                    found = differences(case, answers)
                report.add(case, answers, found)
    return report
