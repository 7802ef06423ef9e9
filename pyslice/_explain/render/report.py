"""An explanation as HTML."""

from __future__ import annotations

from collections.abc import Iterator

from pyslice._explain import Explanation, Section, summary_of
from pyslice._explain.model import words
from pyslice._explain.model.splits import SplitStep
from pyslice._explain.render import markup, text
from pyslice._explain.render.markup import Html
from pyslice._explain.render.pictures import picture, picture_of_step
from pyslice._explain.render.tables import Phrase


def explanation_html(explanation: Explanation) -> Html:
    op, shape = explanation._op, explanation._shape
    parts = [markup.headline(explanation._headline, markup.arrows(explanation._summary))]
    if not explanation._is_chain:
        parts.append(markup.paragraph(markup.code(words.call(op)), faint=True))
    if explanation.refusal is not None:
        parts.append(markup.note(explanation.refusal, "error"))
    parts += map(markup.paragraph, text.remarks(explanation))
    # On a concrete shape a chain is one plan, which one picture shows best.
    whole = picture(op, shape) if explanation._is_chain else Html()
    parts.append(whole)
    for section in explanation._sections:
        body = list(_section(explanation, section, with_picture=not whole))
        parts += [markup.element("div", *body, class_="step")] if explanation._is_chain else body
    parts += [markup.note(trap.message) for trap in explanation._input_traps]
    return markup.card(*parts)


def _section(explanation: Explanation, section: Section, with_picture: bool) -> Iterator[Html]:
    step = section.step
    if explanation._is_chain:
        title = markup.element("b", f"{text.heading(explanation, section)} ")
        yield markup.paragraph(title, markup.code(words.call(step.op)))
        summary = markup.arrows(summary_of(step.shape, step.outcome))
        line = " on ".join(filter(None, (section.expression, summary)))
        yield markup.paragraph(markup.code(line), faint=True)
    if isinstance(step, SplitStep):
        yield markup.paragraph(step.rule())
    if with_picture:
        yield picture_of_step(step, with_grid=not explanation._is_chain)
    if section.table.rows:
        rows = ([_cell(cell) for cell in row] for row in section.table.rows)
        yield markup.table(section.table.headers, rows)
    yield from (markup.note(trap.message) for trap in section.traps)


def _cell(cell: list[Phrase]) -> Html:
    parts: list[str] = []
    for phrase in cell:
        shown = markup.arrows(phrase.text)
        if phrase.is_ignored:
            shown = markup.element("s", shown, title="ignored")
        elif phrase.is_refused:
            shown = markup.element("span", shown, class_="bad")
        parts += ["\n", shown]
    return markup.join(parts[1:])
