"""Each planted bug shows in onnxruntime at its witness, and its clean twin does not.

Dynamo takes seconds for each export, so `python -m tests.graphs.unseen` checks its entries.
"""

import pytest

from tests.graphs.unseen.entries import ENTRIES
from tests.support import needs

pytestmark = pytest.mark.external
QUICK = [entry for entry in ENTRIES if not entry.dynamo]


@pytest.mark.parametrize("entry", QUICK, ids=lambda entry: entry.name)
def test_only_the_bugged_export_is_wrong_at_the_witness(entry):
    for name in ("torch", "onnx", "onnxruntime"):
        needs.module(name)
    from tests.graphs.unseen.exporting import check

    check(entry)


def test_the_audit_shows_nine_in_ten_and_spares_the_twins():
    needs.module("torch")
    from tests.graphs.unseen.exporting import audited

    shown, twins = zip(*map(audited, QUICK), strict=True)
    assert sum(shown) >= 0.9 * len(QUICK)
    alarms = [severity for twin in twins for severity in twin]
    assert "error" not in alarms and len(alarms) < len(QUICK)
