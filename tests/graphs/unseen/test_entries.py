"""Each planted bug shows in onnxruntime at its witness, and its clean twin does not.

Dynamo takes seconds for each export, so `python -m tests.graphs.unseen FOLDER` checks its entries.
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
