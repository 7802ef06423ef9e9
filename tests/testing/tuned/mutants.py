"""Small textual mutations of the right C code."""

import dataclasses
import re

from .library import SOURCES

RELATIONS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "=="}
SIGNS = {"+": "-", "-": "+", "+=": "-=", "-=": "+=", "<<": ">>", ">>": "<<"}
NUMBER = r"(?<![\w.])(?:0x[0-9a-f]+|\d+)(?![\w.])"
# This matches a call or an assignment, which is neither a declaration nor a return.
STATEMENT = r"(?<=^    ) *(?:\w+\(|[\w.>\[\]+-]+ [-+*|&]?= |\w+\+\+)[^;{}]*;$"
# No contiguous input reaches these functions.
UNREACHED = r"^static void transpose.*?^}"

# Each row has a pattern, and what it may become.
OPERATORS = {
    "relation": (r"(?<= )(?:[<>]=?|[=!]=)(?=\s)", RELATIONS.get),
    "sign": (r"(?<= )(?:[-+]=?|<<|>>)(?=\s)", SIGNS.get),
    "logic": (r"&&|\|\|", {"&&": "||", "||": "&&"}.get),
    "more": (NUMBER, lambda text: str(int(text, 0) + 1)),
    "less": (NUMBER, lambda text: str(int(text, 0) - 1)),
    "mask": (r"(?<=& )~?\d+", lambda text: text[1:] if text[0] == "~" else str(int(text) >> 1)),
    "drop": (STATEMENT, lambda text: ";"),
    "int16": (r"\bint64_t(?= \w+ =)", lambda text: "int16_t"),
    "uint16": (r"\bint64_t(?= \w+ =)", lambda text: "uint16_t"),
}


@dataclasses.dataclass(frozen=True)
class Mutant:
    file: str
    text: str
    change: str


def without_defects(text):
    """Replaces each DEFECTIVE(name, right, wrong) by (right), and keeps the lines' numbers."""
    while (start := text.find("DEFECTIVE(")) >= 0:
        depth, commas = 0, []
        for end in range(start + len("DEFECTIVE"), len(text)):
            depth += (text[end] == "(") - (text[end] == ")")
            if depth == 1 and text[end] == ",":
                commas.append(end)
            if depth == 0:
                break
        right = text[commas[0] + 1 : commas[1]].strip()
        lines = text.count("\n", start, end) - right.count("\n")
        text = text[:start] + f"({right})" + "\n" * lines + text[end + 1 :]
    return text


def right_sources():
    texts = {path.name: path.read_text() for path in sorted(SOURCES.glob("*.c"))}
    return {name: without_defects(re.sub("//.*", "", text)) for name, text in texts.items()}


def all_mutants():
    """Return the mutants by name, which is file:line:column:operator."""
    mutants = {}
    for file, text in right_sources().items():
        spared = list(re.finditer(UNREACHED, text, re.MULTILINE | re.DOTALL))
        for operator, (pattern, replace) in OPERATORS.items():
            for match in re.finditer(pattern, text, re.MULTILINE):
                if any(span.start() <= match.start() < span.end() for span in spared):
                    continue
                head, new, tail = text[: match.start()], replace(match[0]), text[match.end() :]
                before, after = head.rpartition("\n")[2], tail.partition("\n")[0]
                if not before.startswith(" "):  # not in a function
                    continue
                line = head.count("\n") + 1
                change = " ".join(f"{before}[{match[0]} => {new}]{after}".split())
                name = f"{file}:{line}:{len(before) + 1}:{operator}"
                mutants[name] = Mutant(file, head + new + tail, change)
    return mutants
