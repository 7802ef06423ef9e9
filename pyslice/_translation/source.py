"""`op.source`: an op as a Python expression in its own framework."""

import keyword
import unicodedata
from collections.abc import Iterable
from typing import Any

from pyslice._chains import require_known
from pyslice._dialects.code import DIALECTS, program_of
from pyslice._dialects.code.calls import SUBSCRIPT, Call
from pyslice._dialects.common.sketch import INT64_MAX, INT64_MIN
from pyslice._notation import words
from pyslice._notation.index import subscript
from pyslice._pyslice import Op, SliceError

_MOST_OPS = 150  # Python's parser takes 200 nested brackets
_LIMITS = {INT64_MAX: "2**63 - 1", INT64_MIN: "-(2**63)"}


def source(op: Op, name: str = "x") -> str:
    _require_one_framework(op)
    require_known(op)
    if len(op.ops) > _MOST_OPS:
        raise SliceError(
            f"the chain has {len(op.ops):,} ops, and one expression holds {_MOST_OPS} at most; "
            "op.to(dialect, shape) fuses them",
            "limit_exceeded",
        )
    before, split, after = program_of(op)
    calls = (*before, *filter(None, [split]))
    whole = _applied(calls, _checked_name(name, (*calls, *after)))
    return f"[{_applied(after, 'piece')} for piece in {whole}]" if after else whole


def _require_one_framework(op: Op) -> None:
    dialects = list(dict.fromkeys(str(each.dialect) for each in op.ops))
    if len(dialects) > 1 or not set(dialects) <= set(DIALECTS):
        raise SliceError(
            f"the op is in {words.listing(dialects)}, but source needs it in one of "
            f"{', '.join(DIALECTS)}; translate it first, as in op.to('torch', shape).source()",
            "untranslatable",
        )


def _checked_name(name: object, calls: Iterable[Call]) -> str:
    if not isinstance(name, str):
        raise TypeError(f"name must be a string, not {type(name).__name__}")
    plain = str.__str__(name)
    read_as = unicodedata.normalize("NFKC", plain)  # by Python's parser
    shown = ascii(words.shorten(plain, 60))
    if not plain.isidentifier() or keyword.iskeyword(read_as) or read_as == "__debug__":
        raise SliceError(f"name = {shown} is no name of a Python variable", "invalid_argument")
    if any(each.function.startswith(f"{read_as}.") for each in calls):
        raise SliceError(f"name = {shown} would hide the module that the code calls")
    return plain


def _applied(calls: Iterable[Call], subject: str) -> str:
    for function, args, keywords, _ in calls:
        if function == SUBSCRIPT:
            subject = subscript(args, subject)
            continue
        given = [*map(_literal, args), *(f"{name}={_literal(value)}" for name, value in keywords)]
        if function.startswith("."):
            subject = f"{subject}{function}({', '.join(given)})"
        else:
            subject = f"{function}({', '.join([subject, *given])})"
    return subject


def _literal(value: Any) -> str:
    if isinstance(value, int):
        return _LIMITS.get(value) or str(value)
    items = ", ".join(map(_literal, value))
    return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
