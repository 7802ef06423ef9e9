"""A report as plain text."""

import textwrap
from collections.abc import Collection, Iterator

from pyslice.testing._diagnosing.findings import Findings, facts
from pyslice.testing._edges import BACKWARD
from pyslice.testing._running.trials import Failure

_WIDTH = 96


def report_text(found: Findings) -> str:
    lines = [f"{found._headline} ({found._settings})" if found._settings else found._headline]
    lines += _pass_lines(found) if found.smallest is None else _failure_lines(found, found.smallest)
    return "\n".join([*lines, *map(_wrapped, found._notes())])


def _pass_lines(found: Findings) -> Iterator[str]:
    yield found._scope
    yield _wrapped(f"{found._covered}: {_listed(found.coverage)}.")
    if found.missed:
        yield _wrapped(f"Not covered: {_listed(found.missed)}.")


def _failure_lines(found: Findings, failure: Failure) -> Iterator[str]:
    yield from ("", f"{found._case_title}:")
    for label, text in facts(failure):
        yield f"  {label:<9} {textwrap.indent(text, ' ' * 12).lstrip()}"
    yield ""
    yield from (f"Likely cause: {cause}" for cause in found.causes)
    yield from found._patterns
    yield from [""] * bool(found.causes or found._patterns)
    yield from ("To reproduce:", textwrap.indent(found.snippet or "", "    "), "")


def _listed(names: Collection[str]) -> str:
    """The spaces inside a name are hidden from the wrapping, so that it stays on one line."""
    shown = (
        f"{name} (both ways)" if name + BACKWARD in names else name
        for name in names
        if not (name.endswith(BACKWARD) and name.removesuffix(BACKWARD) in names)
    )
    return "; ".join(name.replace(" ", "\0") for name in shown) or "none"


def _wrapped(text: str) -> str:
    lines = textwrap.wrap(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join(lines).replace("\0", " ")
