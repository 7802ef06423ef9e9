"""An explanation as HTML."""

from collections.abc import Iterator

from pyslice._explain.model.analysis import Analysis, Section
from pyslice._explain.model.splits import SplitStep
from pyslice._explain.nearest import Answer
from pyslice._explain.render import text
from pyslice._explain.render.pictures import picture, picture_of_step
from pyslice._explain.render.tables import Phrase, table_of
from pyslice._explain.render.text import headline, summary_of
from pyslice._explain.warnings import Warnings
from pyslice._notation import markup
from pyslice._notation.markup import Html
from pyslice._notation.ops import brief_call


def explanation_html(analysis: Analysis, warnings: Warnings, answer: Answer | None) -> Html:
    op, shape = analysis.op, analysis.shape
    parts = [
        markup.headline(
            headline(analysis), markup.arrows(summary_of(analysis.shape, analysis.outcome))
        )
    ]
    if not analysis.is_chain:
        parts.append(markup.paragraph(markup.code(brief_call(op)), faint=True))
    if analysis.refusal is not None:
        parts.append(markup.note(analysis.refusal, "error"))
    parts += map(markup.paragraph, text.remarks(analysis))
    if answer is not None:
        parts.append(_answer(answer))
    # On a concrete shape a chain is one plan, which one picture shows best.
    whole = picture(op, shape) if analysis.is_chain else Html()
    parts.append(whole)
    for section, own in zip(analysis.sections, warnings.by_section, strict=True):
        body = list(_section(analysis, section, with_picture=not whole))
        body += [markup.note(each.message) for each in own]
        parts += [markup.element("div", *body, class_="step")] if analysis.is_chain else body
    parts += [markup.note(each.message) for each in warnings.of_input]
    return markup.card(*parts)


def _answer(answer: Answer) -> Html:
    items = (
        markup.element(
            "li",
            markup.arrows(each.text()),
            markup.paragraph(markup.code(brief_call(each.op)), faint=True),
        )
        for each in answer.edited
    )
    listed = markup.element("ol", *items) if answer.edited else ""
    return markup.note(
        markup.join([answer.verdict, listed]), "ok" if answer.suggestions else "warning"
    )


def _section(analysis: Analysis, section: Section, with_picture: bool) -> Iterator[Html]:
    step = section.step
    if analysis.is_chain:
        title = markup.element("b", f"{text.heading(analysis, section)} ")
        yield markup.paragraph(title, markup.code(brief_call(step.op)))
        summary = markup.arrows(summary_of(step.shape, step.outcome))
        line = " on ".join(filter(None, (section.expression, summary)))
        yield markup.paragraph(markup.code(line), faint=True)
    if isinstance(step, SplitStep):
        yield markup.paragraph(step.rule())
    if with_picture:
        yield picture_of_step(step, with_grid=not analysis.is_chain)
    table = table_of(step)
    if table.rows:
        rows = ([cell_html(cell) for cell in row] for row in table.rows)
        yield markup.table(table.headers, rows)


def cell_html(cell: list[Phrase]) -> Html:
    parts: list[str] = []
    for phrase in cell:
        shown = markup.arrows(phrase.text)
        if phrase.is_ignored:
            shown = markup.element("s", shown, title="ignored")
        elif phrase.is_refused:
            shown = markup.element("span", shown, class_="bad")
        parts += ["\n", shown]
    return markup.join(parts[1:])
