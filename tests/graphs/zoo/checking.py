"""Audits an architecture, and counts the claims that are exact and those that are wrong."""

from typing import NamedTuple

import pyslice as ps
from tests.graphs.claims import check
from tests.graphs.zoo.models import ARCHITECTURES, export, optimized


class Measured(NamedTuple):
    nodes: int
    exact: int
    wrong: list
    runs: int


def measure(name, exporter, folder):
    """Before and after onnxruntime's optimizer."""
    architecture = ARCHITECTURES[name]
    exported = export(architecture, exporter)
    for model in (exported, optimized(exported, folder)):
        report = ps.onnx.audit(model).to_dict()
        found = check(model, report, map(architecture.feeds, architecture.samples))
        yield Measured(report["summary"]["nodes"], report["summary"]["exact"], *found)
