"""An explanation as plain text."""

from __future__ import annotations

import itertools
import textwrap
from collections.abc import Iterable, Iterator

from pyslice._explain import Explanation, Section, summary_of
from pyslice._explain.model import words
from pyslice._explain.model.splits import SplitStep
from pyslice._explain.render.tables import Phrase, Table
from pyslice._explain.warnings.common import Trap

_WIDTH = 96


def text_of(explanation: Explanation) -> str:
    head = [explanation._headline, explanation._summary, words.call(explanation._op)]
    paragraphs = [head, [line for each in remarks(explanation) for line in _wrapped(each)]]
    if explanation.refusal is not None:
        head[0] = f"Refused: {explanation.refusal}"
    for section in explanation._sections:
        if explanation._is_chain:
            step = section.step
            title = f"{heading(explanation, section)}: {words.call(step.op)}"
            summary = summary_of(step.shape, step.outcome)
            paragraphs.append([title, " on ".join(filter(None, (section.expression, summary)))])
        if isinstance(section.step, SplitStep):
            paragraphs.append(_wrapped(section.step.rule()))
        paragraphs += [list(_table_lines(section.table)), _warnings(section.traps)]
    paragraphs.append(_warnings(explanation._input_traps))
    return "\n\n".join("\n".join(map(words.printable, lines)) for lines in paragraphs if lines)


def remarks(explanation: Explanation) -> Iterator[str]:
    if explanation._requires:
        conditions = [f"({each})" if " or " in each else each for each in explanation._requires]
        yield f"Valid only if {' and '.join(conditions)}."
    if unknown := explanation._unknown:
        yield f"Only known at run time: {', '.join(unknown)}."
    if explanation._outcome.doubt is not None:
        yield f"The result is not known: {explanation._outcome.doubt}."


def heading(explanation: Explanation, section: Section) -> str:
    piece = "" if section.piece is None else f", shown on piece {section.piece}"
    return f"Op {section.place + 1} of {len(explanation._op.ops)}{piece}"


def _cell_lines(cell: list[Phrase]) -> list[str]:
    return [f"({each.text})" if each.is_ignored else each.text for each in cell]


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _warnings(traps: Iterable[Trap]) -> list[str]:
    return [line for trap in traps for line in _wrapped(f"warning: {trap.message}", "  ")]


def _table_lines(table: Table) -> Iterator[str]:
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
