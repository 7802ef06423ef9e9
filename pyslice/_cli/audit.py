"""List the Slice and Split nodes of an ONNX model, and flag the suspect ones."""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pyslice._notation.shapes import shape_text
from pyslice._notation.words import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="an ONNX file; its external weights are not read")
    parser.add_argument("--flagged", action="store_true", help="list only the flagged nodes")


def run(args: argparse.Namespace) -> int:
    from pyslice._graphs.audit import audit, load_model

    report = audit(load_model(args.model))
    summary = _summary(report["nodes"])
    if args.flagged:
        report["nodes"] = [node for node in report["nodes"] if node["findings"]]
    if args.json:
        print(json.dumps(report))
    else:
        for line in (*_lines(report), summary):
            print(printable(line))
    return 0


def _shape_text(shape: list[int | str] | None) -> str:
    return "(unknown rank)" if shape is None else shape_text(shape)


def _results_text(shapes: list[list[int | str] | None] | None) -> str:
    if shapes is None:
        return "?"
    if len(shapes) > 2 and all(shape == shapes[0] for shape in shapes):
        return f"{len(shapes)} of {_shape_text(shapes[0])}"
    return ", ".join(map(_shape_text, shapes)) or "no pieces"


def _lines(report: dict[str, Any]) -> Iterator[str]:
    for node in report["nodes"]:
        place = f" in {' > '.join(node['path'])}" if node["path"] else ""
        yield f"{node['op_type']} {node['name']}{place}"
        if node["expression"]:
            yield f"  {node['expression']}"
        yield f"  {_shape_text(node['input_shape'])} -> {_results_text(node['output_shapes'])}"
        for finding in node["findings"]:
            yield f"  ! {_KINDS[finding['kind']]}: {finding['message']}"
    if report["nodes"]:
        yield ""
        for name, origin in report["lengths"].items():
            yield f"{name} is the length of axis {origin['axis']} of {origin['tensor']}"
        yield from (f"Assumed: {each['message']}" for each in report["assumptions"])


_KINDS = {
    "invalid": "invalid",
    "always_empty": "always empty",
    "no_op": "no-op",
    "fusable": "fusable",
    "runtimes_differ": "runtimes differ",
    "differs_at_zero": "differs at 0",
}


def _summary(nodes: list[dict[str, Any]]) -> str:
    ops = Counter(node["op_type"] for node in nodes)
    kinds = Counter(finding["kind"] for node in nodes for finding in node["findings"])
    listed = ", ".join(f"{count} {name}" for name, count in ops.items()) or "No Slice or Split"
    flagged = ", ".join(f"{kinds[kind]} {text}" for kind, text in _KINDS.items() if kinds[kind])
    return f"{listed}; {flagged or 'nothing flagged'}"
