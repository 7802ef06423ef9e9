"""Audits an architecture, and counts the claims that are exact and those that are wrong."""

from collections import Counter
from typing import NamedTuple

import pyslice as ps
from tests.graphs.claims import check
from tests.graphs.zoo.models import ARCHITECTURES, export, optimized
from tests.graphs.zoo.sizes import grid, outcomes


class Measured(NamedTuple):
    nodes: int
    exact: int
    wrong: list
    runs: int
    sizes: Counter  # how the runs on the grid went, by the conditions
    unsettled: int


def measure(name, exporter, folder, *, is_thorough=False):
    """Before and after onnxruntime's optimizer. The grid is run after it only if `is_thorough`."""
    architecture = ARCHITECTURES[name]
    exported = export(architecture, exporter)
    for model in (exported, optimized(exported, folder)):
        report = ps.onnx.audit(model).to_dict()
        wrong, runs = check(model, report, map(architecture.feeds, architecture.samples))
        sizes = grid(report, architecture.samples, 40 if is_thorough else 5)
        cases = ((each, architecture.feeds(each)) for each in sizes)
        counts, against = outcomes(model, report, cases if is_thorough or model is exported else ())
        nodes, exact = report["summary"]["nodes"], report["summary"]["exact"]
        yield Measured(nodes, exact, wrong + against, runs, counts, len(report["unsettled"]))
