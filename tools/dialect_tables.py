"""The tables of docs/dialects.md, which lie between markers in text that is written by hand."""

import importlib
import inspect
import re
from typing import Any

from pyslice._pyslice import constructors
from tools.markdown import code, table

# By name, since mypy would hold an import to the rules of the source, and tests have no types.
_bugs = importlib.import_module("tests.support.known")

_TABLE = r"<!-- generated: (\w+) -->\n(?:\|.*\n)*<!-- end -->\n"
_AFTER_THE_DIALECTS = "## How the dialects are tested\n"


def _summary(op: type[Any]) -> str:
    text = " ".join((op.__doc__ or "").split()).replace("|", r"\|")
    return re.sub(r"\S*(\*\*|\[i\])\S*?(?=[,.;)]*( |$))", lambda match: f"`{match[0]}`", text)


def _ops_table(dialect: str) -> str:
    ops = constructors[dialect].items()
    return table(
        [f"Op in `ps.{dialect}`", "Meaning"],
        [[f"`{name}{inspect.signature(op)}`", _summary(op)] for name, op in ops],
    )


def _evidence_table() -> str:
    def links(are_run: bool) -> str:
        names = (name for name in constructors if (name in _bugs.VERSIONS) == are_run)
        return ", ".join(f"[{name}](#{name})" for name in names)

    rows = [
        [
            links(True),
            "[Differential tests](#how-the-dialects-are-tested) against the real package",
        ],
        [links(False), "A reading of the framework. **The framework itself has not been run.**"],
    ]
    return table(["Dialect", "Rests on"], [row for row in rows if row[0]])


def _smallest_case(bug: Any) -> str:
    args = ", ".join(f"{name}={value}" for name, value in bug.args.items())
    text = f"{code(f'{bug.op}({args})')} on {tuple(bug.shape)}"
    if bug.blur:
        unknown = "".join(f", `{name}` unknown" for name in bug.blur["unknown"])
        text += f", inferred for {tuple(bug.blur['shape'])}{unknown}"
    return text


def _known_table() -> str:
    rows = (
        [f"{dialect} {version}", _smallest_case(bug), bug.title.replace("**", r"\*\*")]
        for dialect, version in _bugs.VERSIONS.items()
        for bug in _bugs.KNOWN
        if bug.dialect == dialect
    )
    return table(["Framework", "Smallest case", "What the framework does"], rows)


def page(text: str) -> str:
    """The page with its tables written anew, and with a section for each dialect."""
    tables = {name: _ops_table(name) for name in constructors}
    tables |= {"evidence": _evidence_table(), "known": _known_table()}

    def marked(name: str) -> str:
        if name not in tables:
            raise SystemExit(
                f"docs/dialects.md has text about {name}, which is no dialect of this build: "
                "rebuild, or remove that section"
            )
        return f"<!-- generated: {name} -->\n{tables[name]}\n<!-- end -->\n"

    # A dialect that is gone takes its section along, unless someone has written in it.
    bare_section = rf"## \w+\n\n{_TABLE}\n(?=## )"
    text = re.sub(bare_section, lambda match: match[0] if match[1] in tables else "", text)
    before, after = re.sub(_TABLE, lambda match: marked(match[1]), text).split(_AFTER_THE_DIALECTS)
    new = (f"## {name}\n\n{marked(name)}\n" for name in constructors if marked(name) not in before)
    return "".join([before, *new, _AFTER_THE_DIALECTS, after])
