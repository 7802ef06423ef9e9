"""Python source, laid out as ruff formats it."""

import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from inspect import Parameter

NOTICE = "# Written by `python -m tools`."
WIDTH = 100


def exploded(head: str, items: Sequence[str], tail: str) -> str:
    return "\n".join([head, *(f"    {item}," for item in items), tail])


def bracketed(head: str, items: Sequence[str], tail: str, depth: int = 0) -> str:
    """A call, a `def` or a list, in the fewest lines that fit."""
    joined = ", ".join(items)
    room = WIDTH - 4 * depth
    if len(head + joined + tail) <= room:
        text = head + joined + tail
    elif head.endswith("(") and 4 + len(joined) <= room:
        text = f"{head}\n    {joined}\n{tail}"
    else:
        text = exploded(head, items, tail)
    return textwrap.indent(text, "    " * depth)


def annotated(
    parameters: Iterable[Parameter], types: Mapping[str, str], required: Collection[str] = ()
) -> list[str]:
    """The items of a `def`. Parameters that are `required` lose their defaults."""
    items = []
    for each in parameters:
        if each.kind is each.KEYWORD_ONLY and "*" not in items:
            items.append("*")
        item = each.name if each.name == "self" else f"{each.name}: {types[each.name]}"
        if each.default is not each.empty and each.name not in required:
            item += f" = {each.default!r}".replace("'", '"')
        items.append(item)
    return items


def overloads(name: str, signatures: Sequence[tuple[Sequence[str], str]], depth: int = 0) -> str:
    """The stub of a function, from the parameters and the result of each of its signatures."""
    mark = "    " * depth + "@overload\n" if len(signatures) > 1 else ""
    return "\n".join(
        mark + bracketed(f"def {name}(", parameters, f") -> {result}: ...", depth)
        for parameters, result in signatures
    )
