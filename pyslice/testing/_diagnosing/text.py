"""A report as plain text."""

import textwrap
from collections.abc import Collection, Iterator

from pyslice.testing._diagnosing.findings import Findings, facts
from pyslice.testing._diagnosing.group import Group
from pyslice.testing._edges import BACKWARD

_WIDTH = 96


def report_text(found: Findings) -> str:
    lines = [f"{found._headline} ({found._settings})" if found._settings else found._headline]
    lines += () if found.groups else _pass_lines(found)
    for number, group in enumerate(found.groups):
        if len(found.groups) > 1:
            lines += [""] * (number == 0) + [f"== {found._group_title(number)} =="]
        lines += _failure_lines(group)
    return "\n".join([*lines, *map(_wrapped, found._notes())])


def _pass_lines(found: Findings) -> Iterator[str]:
    if found._shortfall:
        yield _wrapped(found._shortfall)
        return
    yield found._scope
    yield _wrapped(f"{found._covered}: {_listed(found.coverage)}.")
    if found.missed:
        yield _wrapped(f"Not covered: {_listed(found.missed)}.")


def _failure_lines(group: Group) -> Iterator[str]:
    yield from ("", f"{group._title}:")
    for label, text in facts(group.smallest):
        yield f"  {label:<9} {textwrap.indent(text, ' ' * 12).lstrip()}"
    yield ""
    yield from (f"Likely cause: {cause}" for cause in group._causes)
    yield from group._patterns
    yield from [""] * bool(group._causes or group._patterns)
    yield from ("To reproduce:", textwrap.indent(group.snippet, "    "), "")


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
