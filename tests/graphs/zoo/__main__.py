"""`python -m tests.graphs.zoo [NAME...]` audits each architecture, and prints how it went."""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.graphs.zoo.checking import measure
from tests.graphs.zoo.models import ARCHITECTURES, EXPORTERS

print("| Model | Nodes | Exact | Wrong | Runs | Unsettled |\n|---|---|---|---|---|---|")
rows, sizes = [], Counter[str]()
for name in sys.argv[1:] or ARCHITECTURES:
    with tempfile.TemporaryDirectory() as folder:
        found = [
            each
            for exporter in EXPORTERS
            for each in measure(name, exporter, Path(folder), is_thorough=True)
        ]
    counts = (
        (each.nodes, each.exact, len(each.wrong), each.runs, each.unsettled) for each in found
    )
    rows.append([sum(column) for column in zip(*counts, strict=True)])
    sizes = sum((each.sizes for each in found), sizes)
    print(f"| {name} |", *(f"{count} |" for count in rows[-1]), flush=True)
print("| All |", *(f"{sum(column)} |" for column in zip(*rows, strict=True)))
print("\nOn the grid of sizes, held against `requires`:", dict(sizes))
