"""An explanation as plain text."""

import itertools
import textwrap
from collections.abc import Iterable, Iterator

from pyslice._explain.model.analysis import Analysis, Section
from pyslice._explain.model.outcome import Outcome, Shape
from pyslice._explain.model.splits import SplitStep
from pyslice._explain.nearest import Answer
from pyslice._explain.render.tables import Phrase, Table, table_of
from pyslice._explain.warnings import OpWarning, Warnings
from pyslice._notation import words
from pyslice._notation.ops import brief_call
from pyslice._notation.shapes import shape_text

_WIDTH = 96


def text_of(analysis: Analysis, warnings: Warnings, answer: Answer | None) -> str:
    head = [
        headline(analysis),
        summary_of(analysis.shape, analysis.outcome),
        brief_call(analysis.op),
    ]
    paragraphs = [head, [line for each in remarks(analysis) for line in wrapped(each)]]
    if answer is not None:
        paragraphs.append(list(_answer_lines(answer)))
    if analysis.refusal is not None:
        head[0] = f"Refused: {analysis.refusal}"
    for section, own in zip(analysis.sections, warnings.by_section, strict=True):
        if analysis.is_chain:
            step = section.step
            title = f"{heading(analysis, section)}: {brief_call(step.op)}"
            summary = summary_of(step.shape, step.outcome)
            paragraphs.append([title, " on ".join(filter(None, (section.expression, summary)))])
        if isinstance(section.step, SplitStep):
            paragraphs.append(wrapped(section.step.rule()))
        paragraphs += [list(table_lines(table_of(section.step))), _warnings(own)]
    paragraphs.append(_warnings(warnings.of_input))
    return "\n\n".join("\n".join(map(words.printable, lines)) for lines in paragraphs if lines)


def headline(analysis: Analysis) -> str:
    if analysis.refusal is not None:
        return "Refused"
    return analysis.expression or "No single NumPy expression"


def summary_of(shape: Shape, outcome: Outcome) -> str:
    return f"{shape_text(shape)} -> {outcome.text()}"


def remarks(analysis: Analysis) -> Iterator[str]:
    if analysis.requires:
        conditions = [f"({each})" if " or " in each else each for each in analysis.requires]
        yield f"Valid only if {' and '.join(conditions)}."
    if unknown := analysis.unknown:
        yield f"Only known at run time: {', '.join(unknown)}."
    if analysis.outcome.doubt is not None:
        yield f"The result is not known: {analysis.outcome.doubt}."


def heading(analysis: Analysis, section: Section) -> str:
    piece = "" if section.piece is None else f", shown on piece {section.piece}"
    return f"Op {section.place + 1} of {len(analysis.op.ops)}{piece}"


def _answer_lines(answer: Answer) -> Iterator[str]:
    yield from wrapped(answer.verdict)
    for number, each in enumerate(answer.edited, 1):
        yield from wrapped(f"{number}. {each.text()}", "   ")
        yield f"   {brief_call(each.op)}"


def _cell_lines(cell: list[Phrase]) -> list[str]:
    return [f"({each.text})" if each.is_ignored else each.text for each in cell]


def wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _warnings(warnings: Iterable[OpWarning]) -> list[str]:
    return [line for each in warnings for line in wrapped(f"warning: {each.message}", "  ")]


def table_lines(table: Table) -> Iterator[str]:
    if not table.rows:
        return
    lines = [tuple(table.headers)]
    for row in table.rows:
        lines += itertools.zip_longest(*map(_cell_lines, row), fillvalue="")
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        yield "  ".join(map(str.ljust, line, widths)).rstrip()
    if any(phrase.is_ignored for row in table.rows for cell in row for phrase in cell):
        yield "What stands in (parentheses) is ignored."
