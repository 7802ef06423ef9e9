"""Every HTML display is made of these parts. Plain strings are escaped; `Html` is not.

Text takes the page's own colour and every fill is translucent, so one style suits light and dark
themes alike, whether the browser or the notebook chose the theme.
"""

import html
from collections.abc import Iterable
from typing import Literal

from pyslice._notation.words import printable

BLUE = "#3b82f6"
AMBER = "#d97706"
RED = "#ef4444"
GREEN = "#16a34a"
MONOSPACE = "ui-monospace,SFMono-Regular,Menlo,Consolas,DejaVu Sans Mono,monospace"

_RULES = {
    "": "font:13px/1.45 system-ui,sans-serif;max-width:100%;width:fit-content;padding:10px 14px;"
    "box-sizing:border-box;border:1px solid #8885;border-radius:8px;overflow-wrap:anywhere",
    " code,div.pyslice pre": f"font:12px/1.45 {MONOSPACE};color:inherit;background:none;padding:0",
    " pre": "margin:6px 0;padding:6px 8px;background:#8882;border-radius:4px;white-space:pre-wrap",
    " .head code": "font-size:15px;font-weight:600",
    " .line": "margin:3px 0",
    " .head,div.pyslice .line,div.pyslice .note,div.pyslice pre": "max-width:750px",
    " .dim": "opacity:.7",
    " .step": "margin-top:10px;padding-top:8px;border-top:1px solid #8885",
    " .row": "display:flex;gap:0 8px;margin:3px 0;max-width:900px",
    " .panels": "flex-wrap:wrap;align-items:start;column-gap:24px",
    " .arrow": "align-self:center;font-size:20px;opacity:.7",
    " .swatch": "flex:none;width:11px;height:11px;margin-top:3px;border-radius:2px",
    " .scroll": "overflow-x:auto;margin:8px 0",
    " svg": "display:block;max-width:100%;height:auto;margin:8px 0",
    " .scroll table": f"font:12px/1.45 {MONOSPACE};color:inherit;border-collapse:collapse;"
    "margin:0;table-layout:auto",
    " .scroll table tr": "background:none",
    " .scroll table th,div.pyslice .scroll table td": "text-align:left;vertical-align:top;"
    "padding:2px 14px 2px 0;border:0;border-bottom:1px solid #8883;white-space:pre",
    " .scroll table th": "font:600 11px system-ui,sans-serif;opacity:.7",
    " ol": "margin:4px 0 2px;padding-left:22px",
    " summary": "cursor:pointer;display:list-item;opacity:.7",
    " s": "opacity:.55",
    " .bad": f"color:{RED};font-weight:600",
    " .note": "margin:5px 0;padding:3px 9px;border-left:3px solid;border-radius:2px",
    " .warning": f"border-color:{AMBER};background:{AMBER}1c",
    " .error": f"border-color:{RED};background:{RED}1c",
    " .ok": f"border-color:{GREEN};background:{GREEN}1c",
}
# The `div` makes these rules as specific as Jupyter's own for code and tables.
_STYLE = "".join(f"div.pyslice{selector}{{{rule}}}" for selector, rule in _RULES.items())


class Html(str):
    """This is markup that is already safe, and so is not escaped again."""

    __slots__ = ()


def escape(part: object) -> Html:
    if isinstance(part, Html):
        return part
    text = "\n".join(map(printable, str(part).split("\n")))
    # Notebooks would typeset whatever stands between two dollar signs.
    return Html(html.escape(text).replace("$", "&#36;"))


def join(parts: Iterable[object]) -> Html:
    return Html("".join(map(escape, parts)))


def element(tag: str, *parts: object, **attributes: object) -> Html:
    """Return an HTML element. In an attribute's name, `_` means `-`, and a last `_` is dropped."""
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{escape(_number(value))}"'
        for name, value in attributes.items()
        if value is not None
    )
    return Html(f"<{tag}{written}>{join(parts)}</{tag}>")


def _number(value: object) -> object:
    return f"{round(value, 2):g}" if isinstance(value, float) else value


def card(*parts: object) -> Html:
    """Return the frame around a whole display."""
    classes = "pyslice tex2jax_ignore mathjax_ignore"
    return element("div", element("style", Html(_STYLE)), *parts, class_=classes)


def headline(text: str, detail: str = "") -> Html:
    below = element("div", code(detail), class_="line") if detail else ""
    return join([element("div", code(text), class_="head"), below])


def paragraph(*parts: object, faint: bool = False) -> Html:
    return element("div", *parts, class_="line dim" if faint else "line")


def code(text: object) -> Html:
    return element("code", text)


def block(text: str) -> Html:
    return element("pre", text)


def note(text: object, kind: Literal["warning", "error", "ok"] = "warning") -> Html:
    return element("div", text, class_=f"note {kind}")


def table(headers: Iterable[object], rows: Iterable[Iterable[object]]) -> Html:
    head = element("thead", element("tr", *(element("th", each) for each in headers)))
    body = (element("tr", *(element("td", each) for each in row)) for row in rows)
    return element("div", element("table", head, element("tbody", *body)), class_="scroll")


def arrows(text: str) -> str:
    return text.replace(" -> ", " \u2192 ")
