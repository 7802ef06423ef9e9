"""Every rule of the catalogue is proved, and its wrong version is refuted."""

import inspect
import itertools
import math

import numpy as np
import pytest

from tests.proofs.model_rules import MODEL_RULES
from tests.proofs.xla_rules import XLA_RULES

XLA_CASES = [
    pytest.param(
        rule.at_rank(rank, step),
        id=f"{name}-rank {rank}-step {step}",
        marks=() if (rank, step) == (1, 2) else pytest.mark.sweep,
    )
    for name, rule in XLA_RULES.items()
    for rank, step in itertools.product((1, 2, 3, 4), (1, 2, 3) if rule.has_step() else (2,))
]
CASES = XLA_CASES + [pytest.param(rule, id=name) for name, rule in MODEL_RULES.items()]


def by_numpy(function, shapes, values):
    """Return the results on arrays of distinct elements, or None if NumPy refuses."""
    starts = itertools.accumulate(map(math.prod, shapes), initial=10)
    arrays = [np.arange(math.prod(s)).reshape(s) + i for s, i in zip(shapes, starts, strict=False)]
    parameters = inspect.signature(function).parameters.values()
    integers = {p.name: values[p.name] for p in parameters if p.kind is p.KEYWORD_ONLY}
    try:
        results = function(*arrays, **integers)
    except (ValueError, IndexError):
        return None
    return [(x.shape, x.tolist()) for x in (results if isinstance(results, list) else [results])]


@pytest.mark.parametrize("rule", CASES)
def test_the_rule_is_proved_and_its_wrong_version_refuted(rule):
    assert rule.right_version().verdict()
    wrong = rule.wrong_version()
    verdict = wrong.verdict()
    assert not verdict
    values = dict(verdict.values)
    shapes = verdict.counterexample if ";" in rule.shapes else [verdict.counterexample]
    assert by_numpy(wrong.a, shapes, values) != by_numpy(wrong.b, shapes, values)
    assert eval(wrong.given, {}, values)
    if rule.wrong is None:
        assert not eval(rule.guard, {}, values)
    else:  # The right version does run there, so it was not proved for being refused everywhere.
        assert by_numpy(rule.a, shapes, values) == by_numpy(rule.b, shapes, values) is not None
