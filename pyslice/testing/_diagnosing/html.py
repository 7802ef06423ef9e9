"""A report as HTML, for notebooks."""

from collections.abc import Iterator

from pyslice._explain.render import markup
from pyslice._explain.render.pictures import picture
from pyslice.testing._diagnosing.findings import Findings, facts
from pyslice.testing._running.trials import Failure


def report_html(report: Findings) -> str:
    body = _pass(report) if report.smallest is None else _failure(report, report.smallest)
    notes = (markup.paragraph(note, faint=True) for note in report._notes())
    return markup.card(markup.headline(report._headline, report._settings), *body, *notes)


def _pass(report: Findings) -> Iterator[markup.Html]:
    yield markup.note(report._scope, "ok")
    table = markup.table(["edge class", "passing cases"], report.coverage.items())
    yield _folded(report._covered, table)
    if report.missed:
        yield _folded(f"Not covered: {len(report.missed)}", markup.block("\n".join(report.missed)))


def _folded(summary: str, content: markup.Html) -> markup.Html:
    return markup.element("details", markup.element("summary", summary), content)


def _failure(report: Findings, failure: Failure) -> Iterator[markup.Html]:
    *rows, (_, problem) = facts(failure)
    yield markup.table(["", report._case_title], rows)
    yield markup.note(problem, "error")
    if failure.case.op is not None and failure.case.error is None:
        yield markup.paragraph("What the op takes:", faint=True)
        yield picture(failure.case.op, failure.case.shape)
    yield from (markup.note(f"Likely cause: {cause}") for cause in report.causes)
    yield from map(markup.paragraph, report._patterns)
    yield markup.paragraph("To reproduce:")
    yield markup.block(report.snippet or "")
