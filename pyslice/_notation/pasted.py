"""Making pasted text plain, which is the first step of reading it.

These functions undo what a web page, a chat or a word processor has done to a text. A name in
backticks or in straight quotes is left as it is.
"""

import re
import reprlib
import unicodedata

from pyslice._errors import SliceError
from pyslice._terms.bound_text import QUOTED_NAME

STRING = r"'(?:[^'\\]|\\.)*'" r'|"(?:[^"\\]|\\.)*"'

# An escaped quote opens no string, or an unclosed one would be scanned again from each of them.
_KEPT = rf"(?P<kept>{QUOTED_NAME}|(?<!\\)(?:{STRING}))"
# Some format characters are left out of this, and so are refused: a soft hyphen may be a minus
# sign, and an override reverses the text.
_INVISIBLE = r"[\u200b-\u200f\u202a\u202c\u202d\u2060\u2066-\u2069\ufeff]"
_MARGIN = re.compile(rf"\A(?:\s|{_INVISIBLE})+")
_DASH = r"[\u2010-\u2015]"  # Between two digits it may mean "to", so there it is refused.
_PASTED = re.compile(
    rf"{_KEPT}|(?P<invisible>{_INVISIBLE})|(?P<minus>\u2212|(?<!\d){_DASH}|{_DASH}(?!\d))"
    r"|(?P<number>\b\d[\d_]*)|[^\w -~]"
)
_PUNCTUATION = re.compile(r"[!-/:-@[-^]+")
_QUOTES = dict.fromkeys("\u2018\u2019", "'") | dict.fromkeys("\u201c\u201d", '"')
_NEW_AXIS = re.compile(rf"{_KEPT}|(?<![\w.])(?:(?:np|numpy|tf|jnp|torch|paddle|xp)\.)?newaxis\b")

_FENCE = re.compile(r"(```+|~~~+)[\w+-]*[ \t\r]*\n(.*)\1", re.DOTALL)
_CODE_SPAN = re.compile(r"(`+)([^`]+)\1[,.]?")  # The sentence's own punctuation may follow.
_CURLY_QUOTED = re.compile(r"[\u2018\u201c]([^\u2018\u2019\u201c\u201d]*)[\u2019\u201d]")
_CALL = re.compile(r"(?<![\w.])\w+\([^()]*\)")
_SIGN_OF_CODE = re.compile(r"[:,[]|\.\w+\(|^(?:[-+]?\s*\d[\d_]*|None|Ellipsis|\.\.\.|\(\)|\?)$")
_TENSOR_NAME = re.compile(r"`(?:[^\W\d]|/)[\w./]*(?::0|::[^\W\d][\w./]*)`,?")  # x:0, onnx::Add_3


def odd_character(text: str) -> str:
    """Return a clause for an error that names the first character that is not known, if any."""
    odd = next((c for c in text if not (" " <= c <= "~" or c.isidentifier())), None)
    if odd is None:
        return ""
    return f"; it has the character U+{ord(odd):04X} {unicodedata.name(odd, '')}".rstrip()


def _plain(found: re.Match[str]) -> str:
    text = found[0]
    if found.lastgroup == "number":
        return "".join(str(unicodedata.decimal(digit, "_")) for digit in text)
    if found.lastgroup is not None:
        return {"kept": text, "invisible": "", "minus": "-"}[found.lastgroup]
    if text.isspace():
        return " "
    plain = _QUOTES.get(text) or unicodedata.normalize("NFKC", text)
    return plain if _PUNCTUATION.fullmatch(plain) else text


def plain_text(text: str) -> str:
    """Return the text with ASCII spaces, dashes, digits and punctuation, and nothing invisible.

    Letters stay as they are, since a name must still match the same name in a shape.
    """
    return text if text.isascii() and text.isprintable() else _PASTED.sub(_plain, text)


def _trimmed(text: str) -> str:
    """Return the text without the spaces and the invisible characters at its ends."""
    reversed_rest = _MARGIN.sub("", text)[::-1]
    return _MARGIN.sub("", reversed_rest)[::-1]


def unwrapped(text: str) -> str:
    """Return the plain text inside Markdown's backticks or fence, and inside curly quotes."""
    text = _trimmed(text)
    if found := _FENCE.fullmatch(text) or _CODE_SPAN.fullmatch(text):
        text = _trimmed(found[2])
    if found := _CURLY_QUOTED.fullmatch(text):
        text = found[1]
    return plain_text(text).strip()


def _with_none(text: str) -> str:
    return _NEW_AXIS.sub(lambda found: found["kept"] or "None", text) if "newaxis" in text else text


def _is_markdown(text: str) -> bool:
    """Return whether backticks around a whole index are Markdown's, as in `1:`.

    Otherwise they quote a name, as in `n.1`.
    """
    if span := _CODE_SPAN.fullmatch(text):
        code = _CALL.sub("f", _with_none(unwrapped(text)))
        return len(span[1]) > 1 or _SIGN_OF_CODE.search(code) is not None
    return _FENCE.fullmatch(text) is not None


def plain_index(text: str, label: str) -> str:
    """Return the plain text of an index or an op, with None for each library's `newaxis`."""
    text = _trimmed(text)
    if _TENSOR_NAME.fullmatch(text):
        raise SliceError(
            f"{label} = {reprlib.repr(text)} may be a slice or one name; leave out the backticks "
            "for a slice, or put + in front of them for a name"
        )
    if _CODE_SPAN.fullmatch(text) and not _is_markdown(text):
        return text  # It is one name in backticks.
    return _with_none(unwrapped(text))


def unmistakable(index: str) -> str:
    """Return an index whose backticks all quote names, so that none is taken for Markdown's."""
    return f"+{index}" if _is_markdown(_trimmed(index)) else index
