"""A report as HTML, for notebooks."""

from collections.abc import Iterator

from pyslice._explain.render.pictures import picture
from pyslice._notation import markup
from pyslice.testing._diagnosing.findings import Findings, facts
from pyslice.testing._diagnosing.group import Group


def report_html(report: Findings) -> str:
    body = _groups(report) if report.groups else _pass(report)
    notes = (markup.paragraph(note, faint=True) for note in report._notes())
    return markup.card(markup.headline(report._headline, report._settings), *body, *notes)


def _pass(report: Findings) -> Iterator[markup.Html]:
    if report._shortfall:
        yield markup.note(report._shortfall, "error")
        return
    yield markup.note(report._scope, "ok")
    table = markup.table(["edge class", "passing cases"], report.coverage.items())
    yield _folded(report._covered, table)
    if report.missed:
        yield _folded(f"Not covered: {len(report.missed)}", markup.block("\n".join(report.missed)))


def _folded(summary: str, content: markup.Html) -> markup.Html:
    return markup.element("details", markup.element("summary", summary), content)


def _groups(report: Findings) -> Iterator[markup.Html]:
    if len(report.groups) == 1:
        yield from _failure(report.groups[0])
        return
    for number, group in enumerate(report.groups):
        title = markup.headline(report._group_title(number))
        yield markup.element("div", title, *_failure(group), class_="step")


def _failure(group: Group) -> Iterator[markup.Html]:
    failure = group.smallest
    *rows, (_, problem) = facts(failure)
    yield markup.table(["", group._title], rows)
    yield markup.note(problem, "error")
    if failure.case.op is not None and failure.case.error is None:
        yield markup.paragraph("What the op takes:", faint=True)
        yield picture(failure.case.op, failure.case.shape)
    yield from (markup.note(f"Likely cause: {cause}") for cause in group._causes)
    yield from map(markup.paragraph, group._patterns)
    yield markup.paragraph("To reproduce:")
    yield markup.block(group.snippet)
