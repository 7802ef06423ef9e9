"""The audit's answer, in the form that the command prints as JSON."""

import re
from collections.abc import Iterator
from typing import Any

from pyslice._graphs.audit.expressions import expression_of
from pyslice._graphs.audit.findings import findings_of
from pyslice._graphs.onnx_interpreter.sites import Site
from pyslice._graphs.onnx_interpreter.walk import Walk
from pyslice._graphs.onnx_protos import opsets_of
from pyslice._shapes.polynomials import Symbolic
from pyslice._shapes.several_names import Shape, plain_shape

FORMAT_VERSION = 1
_NAMES_SHOWN = 6


def audit(model: Any) -> dict[str, Any]:
    """The report, as plain JSON values."""
    walk = Walk(model)
    used = {name for site in walk.sites for name in _names_in(site)}
    return {
        "version": FORMAT_VERSION,
        "opset": opsets_of(model).get(""),
        "nodes": [_describe(site) for site in walk.sites],
        "lengths": {
            name: {"tensor": tensor, "axis": axis}
            for name, (tensor, axis) in walk.origins.items()
            if name in used
        },
        "assumptions": [*_assumptions(walk, used - walk.origins.keys())] if walk.sites else [],
    }


def _assumptions(walk: Walk, names: set[str]) -> Iterator[dict[str, Any]]:
    formulas = [name for name in sorted(names) if re.search(r"\w\s*[-+*/%(]\s*\w", name)]
    for kind, subjects, text in (
        ("lengths", sorted(names), "are at least 1 and under 2**31 - 1"),
        ("opaque_names", formulas, "are names, unrelated to the lengths that they mention"),
        ("declared_shapes", [*walk.trusted], "have the shapes that the model declares"),
        ("stale_shapes", [*walk.stale], "have other shapes than the model declares"),
    ):
        if subjects:
            more = f" and {len(subjects) - _NAMES_SHOWN} more" * (len(subjects) > _NAMES_SHOWN)
            message = f"These {text}: {', '.join(subjects[:_NAMES_SHOWN])}{more}"
            yield {"kind": kind, "names": subjects, "message": message}


def _names_in(site: Site) -> Iterator[str]:
    bounds = [value if isinstance(value, list) else [value] for value in site.arguments.values()]
    for values in (site.shape, *(site.results or ()), *bounds):
        for value in values or ():
            if isinstance(value, Symbolic):
                yield from value.names()


def _plain(shape: Shape | None) -> list[int | str] | None:
    return None if (plain := plain_shape(shape)) is None else list(plain)


def _describe(site: Site) -> dict[str, Any]:
    findings = findings_of(site)
    return {
        "name": site.label,
        "op_type": site.node.op_type,
        "path": list(site.path),
        "input": str(next(iter(site.node.input), "")),
        "outputs": [str(name) for name in site.node.output],
        "op": None if site.op is None else site.op.to_dict(),
        "expression": expression_of(site),
        "input_shape": _plain(site.shape),
        "output_shapes": None if site.results is None else [_plain(s) for s in site.results],
        "findings": [{"kind": kind, "message": text} for kind, text in findings.items()],
    }
