"""Check every entry, and save both of its exports and an index in a folder."""

import argparse
import json
from pathlib import Path

from tests.graphs.unseen.entries import ENTRIES
from tests.graphs.unseen.exporting import check, dims, export, witness

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder
folder.mkdir(parents=True, exist_ok=True)
index = []
for entry in ENTRIES:
    outcome = check(entry)
    for kind in ("bug", "clean"):
        (folder / f"{entry.name}.{kind}.onnx").write_bytes(export(entry, bug=kind == "bug"))
    index.append(
        {
            "name": entry.name,
            "description": entry.description,
            "dims": dims(entry),
            "witness": witness(entry),
            "outcome": outcome,
            "exporter": "dynamo" if entry.dynamo else "torchscript",
        }
    )
    print(entry.name, outcome)
(folder / "index.json").write_text(json.dumps(index, indent=1) + "\n")
