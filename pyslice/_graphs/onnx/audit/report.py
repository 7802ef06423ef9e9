"""The audit's answer as JSON data. docs/models.md describes each key."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeAlias

from pyslice._graphs.onnx.audit.findings import KINDS, Finding, findings_of
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.sites import Site, plain_length
from pyslice._graphs.onnx.interpret.walk import Walk, walk_model
from pyslice._graphs.onnx.resolver import Model
from pyslice._graphs.onnx.widths import MAX_LENGTH
from pyslice._notation.numpy_text import pieces_text, short_text
from pyslice._pyslice import UNKNOWN
from pyslice._shapes.binding import ranges_of
from pyslice._shapes.by_terms import condition_texts
from pyslice._terms.algebra import (
    Condition,
    Lengths,
    Ranges,
    Term,
    all_of,
    at_least,
    named,
    names_in,
    sole_name,
)
from pyslice._terms.printing import text_of

JsonObject: TypeAlias = dict[str, Any]  # the whole report, or a part of it

FORMAT_VERSION = 1
_NAMES_SHOWN = 6


def record_of(model: Model, limits: Ranges) -> JsonObject:
    """Return the report on a model whose inputs' dims lie within `limits`."""
    walk = walk_model(model, limits, every_result=True)
    used = frozenset().union(*map(_names_in, walk.sites), walk.known.exact_up_to)
    nodes = [_describe(site, walk) for site in walk.sites]
    kinds = Counter(finding["kind"] for node in nodes for finding in node["findings"])
    return {
        "version": FORMAT_VERSION,
        "opset": model.graph.opsets.get(""),
        "summary": {
            "nodes": len(nodes),
            "exact": sum(node["exact"] for node in nodes),
            "ops": dict(Counter(node["op_type"] for node in nodes)),
            "findings": {kind: kinds[kind] for kind in KINDS if kinds[kind]},
        },
        "nodes": nodes,
        "lengths": {k: v._asdict() for k, v in walk.lengths.origins.items() if k in used},
        "assumptions": [*_assumptions(walk, used)] if walk.sites else [],
    }


def _range_conditions(known: Known, names: frozenset[str]) -> Condition:
    """Return the names' ranges as a condition, without the limit that is assumed of every name."""
    conditions = []
    for name, (low, high) in known.ranges_of(names).items():
        conditions.append(at_least(named(name), low))
        if high < MAX_LENGTH:
            conditions.append(at_least(high, named(name)))
    return all_of(*conditions)


def _assumptions(walk: Walk, used: frozenset[str]) -> Iterator[JsonObject]:
    """Yield what the report's claims rest on. `used` are the names that those claims mention."""
    known, lengths = walk.known, walk.lengths
    names = sorted(lengths.inputs)
    formulas = [name for name in names if re.search(r"\w\s*[-+*/%(]\s*\w", name)]
    shared = [name for name in names if lengths.dims[name] > 1]
    sliced = dict.fromkeys(n for site in walk.sites for n in site.shape or ())
    computed = [n for n in sliced if not isinstance(n, int) and not sole_name(n)]
    long = [n for n in computed if known.span(n)[1] > MAX_LENGTH]
    short = [*sorted(used | lengths.inputs), *map(text_of, [*long, *known.short_lengths])]
    assumed = {
        kind: condition_texts(all_of(*[c for c, its in known.assumed.items() if its == kind]))
        for kind in ("nonempty", "tables")
    }
    exact = all_of(*[at_least(most, named(name)) for name, most in known.exact_up_to.items()])
    in_range = _range_conditions(known, used | lengths.inputs)
    needs = condition_texts(all_of(in_range, *known.facts_of(used)))
    needs = tuple(each for each in needs if not any(each in texts for texts in assumed.values()))
    for kind, listed, text in (
        ("lengths", short, "are under 2**31 - 1"),
        ("conditions", needs, "hold, as `dims` says or as the model's nodes need"),
        ("nonempty", assumed["nonempty"], "hold, since an empty input would change a shape"),
        ("tables", assumed["tables"], "hold, so that no table has run out where it is broadcast"),
        (
            "arithmetic",
            condition_texts(exact),
            "hold, so that no float rounds and no integer wraps",
        ),
        ("scalar_inputs", lengths.scalars, "inputs are not negative"),
        ("shared_names", shared, "each stand for one length, in all the inputs that have them"),
        ("opaque_names", formulas, "are names, unrelated to the lengths that they mention"),
        ("stale_shapes", walk.stale, "have other shapes than the model declares"),
    ):
        subjects = list(dict.fromkeys(listed))
        if subjects:
            shown = _NAMES_SHOWN if kind in ("lengths", "stale_shapes") else len(subjects)
            more = f" and {len(subjects) - shown} more" if len(subjects) > shown else ""
            message = f"These {text}: {', '.join(subjects[:shown])}{more}"
            yield {"kind": kind, "names": subjects, "message": message}


def _shape_names(site: Site) -> frozenset[str]:
    return names_in(*[n for shape in (site.shape, *(site.results or ())) for n in shape or ()])


def _names_in(site: Site) -> frozenset[str]:
    """Return the names in a site's shapes and bounds, and in the causes of its unknown bounds."""
    in_bounds = () if site.op is None else ranges_of(site.op)
    causes = [cause.term for each in site.unknown.values() for cause in each]
    return _shape_names(site).union(in_bounds, names_in(*causes))


def _expression(site: Site) -> str | None:
    """Return the node as NumPy code."""
    if site.op is None or site.refusal:
        return None
    if site.is_slice:
        args = {k: tuple(v) if isinstance(v, list) else v for k, v in site.arguments.items()}
        return short_text(site.op, site.dims(), site.scope(), MAX_LENGTH, args)
    return pieces_text(site.op, None if site.shape is None else len(site.shape), _sizes(site))


def _sizes(site: Site) -> list[Term] | None:
    """Return the length of each piece of a split on its axis, if they are all known."""
    axis, sizes = site.split_axis, site.arguments.get("split")
    keeps_axis = sizes is not None or site.arguments.get("keepdims") != 0
    shapes = [shape for shape in site.results or () if shape is not None]
    if axis is not None and keeps_axis and shapes and shapes == site.results:
        return [shape[axis] for shape in shapes]
    return sizes if isinstance(sizes, list) and UNKNOWN not in sizes else None


def _plain(shape: Lengths | None) -> list[int | str] | None:
    return None if shape is None else [plain_length(length) for length in shape]


def _finding(kind: str, finding: Finding, site: Site, walk: Walk) -> JsonObject:
    """Return a finding as data. Its `where` includes `dims`, outside which it may not hold."""
    chosen = _range_conditions(Known(walk.known.limits), _names_in(site))
    where = None if finding.where is None else [*condition_texts(all_of(finding.where, chosen))]
    return {"kind": kind, "message": finding.message, "where": where}


def _describe(site: Site, walk: Walk) -> JsonObject:
    has_ranks = site.results is not None and None not in (site.shape, *site.results)
    return {
        "name": site.label,
        "op_type": site.node.op_type,
        "path": list(site.path),
        "input": str(next(iter(site.node.proto.input), "")),
        "outputs": [str(name) for name in site.node.proto.output],
        "op": None if site.op is None else site.op.to_dict(),
        "expression": _expression(site),
        "input_shape": _plain(site.shape),
        "output_shapes": None if site.results is None else [_plain(s) for s in site.results],
        "exact": has_ranks and _shape_names(site) <= walk.lengths.inputs,
        "lost_at": site.lost_at or None,
        "requires": [*condition_texts(site.requires)],
        "findings": [_finding(kind, each, site, walk) for kind, each in findings_of(site).items()],
    }
