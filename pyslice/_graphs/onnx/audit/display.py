"""An audit's record as text and as HTML."""

from collections import Counter
from collections.abc import Iterator

from pyslice._graphs.onnx.audit.report import JsonObject
from pyslice._notation import markup, words
from pyslice._notation.writing import shape_text

_TITLES = {"no_op": "no-op", "differs_at_zero": "differs at 0"}
_MOST_ROWS = 300


def _title(kind: str) -> str:
    return _TITLES.get(kind) or kind.replace("_", " ")


def _summary(record: JsonObject) -> list[str]:
    summary = record["summary"]
    listed = ", ".join(f"{count:,} {name}" for name, count in summary["ops"].items())
    flagged = ", ".join(f"{count:,} {_title(kind)}" for kind, count in summary["findings"].items())
    exact = f"{summary['exact']:,} of {summary['nodes']:,} have exact shapes in the inputs' dims"
    headline = f"{listed or 'No Slice or Split'}; {flagged or 'nothing flagged'}"
    return [headline, exact] if listed else [headline]


def _groups(nodes: list[JsonObject]) -> list[list[JsonObject]]:
    """Group the nodes of which the report says the same, as it does of those in each layer."""
    groups: dict[str, list[JsonObject]] = {}
    for node in nodes:
        facts = [node[key] for key in ("op_type", "expression", "input_shape", "output_shapes")]
        facts += [[(each["kind"], each["where"]) for each in node["findings"]], node["lost_at"]]
        if node["expression"] is None or "never taken" in str(node["path"]):
            facts += [node["name"], node["path"]]  # so that it is listed alone
        groups.setdefault(repr(facts), []).append(node)
    return list(groups.values())


def _heading(group: list[JsonObject]) -> str:
    first = group[0]
    place = f" in {' > '.join(first['path'])}" if first["path"] else ""
    more = ""
    if len(group) > 1:
        more = f" (and {len(group) - 1:,} more alike, the last {group[-1]['name']})"
    return f"{first['op_type']} {first['name']}{place}{more}"


def _shape_text(shape: list[int | str] | None) -> str:
    return "(unknown rank)" if shape is None else shape_text(shape)


def _shapes_text(node: JsonObject) -> str:
    shapes = node["output_shapes"]
    if shapes is None:
        results = "?"
    elif len(shapes) > 2 and all(shape == shapes[0] for shape in shapes):
        results = f"{len(shapes)} of {_shape_text(shapes[0])}"
    else:
        results = ", ".join(map(_shape_text, shapes)) or "no pieces"
    return f"{_shape_text(node['input_shape'])} -> {results}"


def _remarks(node: JsonObject) -> Iterator[str]:
    if node["lost_at"]:
        yield f"its input's rank was lost at {node['lost_at']}"
    if node["requires"]:
        yield f"valid only if {' and '.join(node['requires'])}"


def _finding_text(finding: JsonObject) -> str:
    unsaid = [each for each in finding["where"] or () if each not in finding["message"]]
    where = f" (where {' and '.join(unsaid)})" if unsaid else ""
    return f"{_title(finding['kind'])}: {finding['message']}{where}"


def _notes(record: JsonObject) -> Iterator[str]:
    for name, origin in record["lengths"].items():
        lost = f", and was lost at {origin['node']}" if origin["node"] else ""
        yield f"{name} is the length of axis {origin['axis']} of {origin['tensor']}{lost}"
    yield from (f"Assumed: {each['message']}" for each in record["assumptions"])


def text_of(record: JsonObject) -> str:
    lines = _summary(record)
    if record["nodes"]:
        lines.append("")
    for group in _groups(record["nodes"]):
        node = group[0]
        details = [node["expression"], _shapes_text(node), *_remarks(node)]
        details += [f"! {_finding_text(finding)}" for finding in node["findings"]]
        lines += [_heading(group), *[f"  {each}" for each in details if each]]
    if record["nodes"] and (notes := list(_notes(record))):
        lines += ["", *notes]
    return "\n".join(map(words.printable, lines))


def _group_html(group: list[JsonObject]) -> markup.Html:
    node = group[0]
    return markup.element(
        "div",
        markup.paragraph(markup.element("b", markup.code(node["expression"] or node["op_type"]))),
        markup.paragraph(markup.code(markup.arrows(_shapes_text(node)))),
        *(markup.paragraph(each, faint=True) for each in (_heading(group), *_remarks(node))),
        *(
            markup.note(_finding_text(each), "error" if each["kind"] == "invalid" else "warning")
            for each in node["findings"]
        ),
        class_="step",
    )


def _folded(title: str, parts: list[markup.Html], *, is_open: bool) -> markup.Html:
    """Return a section that the reader can fold away, or nothing if it has no parts."""
    if not parts:
        return markup.Html()
    if len(parts) > _MOST_ROWS:
        parts[_MOST_ROWS:] = [markup.paragraph(f"and {len(parts) - _MOST_ROWS:,} more", faint=True)]
    summary = markup.element("summary", title)
    return markup.element("details", summary, *parts, open="" if is_open else None)


def html_of(record: JsonObject) -> str:
    """Return the report as HTML. The flagged nodes come first, the gravest at the top."""
    order = {kind: place for place, kind in enumerate(record["summary"]["findings"])}
    groups = _groups(record["nodes"])
    flagged = [group for group in groups if group[0]["findings"]]
    flagged.sort(key=lambda group: min(order[each["kind"]] for each in group[0]["findings"]))
    rest = [group for group in groups if not group[0]["findings"]]
    counts = Counter(bool(node["findings"]) for node in record["nodes"])
    headline, *lines = _summary(record)
    return markup.card(
        markup.headline(headline),
        *map(markup.paragraph, lines),
        _folded(
            f"{words.count(counts[True], 'node')} flagged",
            [*map(_group_html, flagged)],
            is_open=True,
        ),
        _folded(
            f"{words.count(counts[False], 'node')} with no finding",
            [*map(_group_html, rest)],
            is_open=len(groups) <= 6,
        ),
        _folded("Assumptions", [*map(markup.paragraph, _notes(record))], is_open=True),
    )
