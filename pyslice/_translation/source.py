"""`op.source`: an op as a Python expression in its own framework."""

import keyword
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from pyslice._chains import has_expressions, require_known
from pyslice._dialects.code import DIALECTS, program_of
from pyslice._dialects.code.calls import SUBSCRIPT, Call
from pyslice._dialects.common.sketch import INT64_MAX, INT64_MIN
from pyslice._notation import words
from pyslice._notation.index import subscript
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import ranges_of
from pyslice._shapes.dims import read_shape
from pyslice._shapes.scope import read_scope
from pyslice._terms.algebra import Polynomial, sole_name
from pyslice._terms.printing import Spell, text_of

_MOST_OPS = 150  # Python's parser takes 200 nested brackets
_LIMITS = {INT64_MAX: "2**63 - 1", INT64_MIN: "-(2**63)"}


def source(op: Op, name: str = "x", *, shape: Any = None) -> str:
    _require_one_framework(op)
    require_known(op, or_expression=True)
    if len(op.ops) > _MOST_OPS:
        raise SliceError(
            f"the chain has {len(op.ops):,} ops, and one expression holds {_MOST_OPS} at most; "
            "op.to(dialect, shape) fuses them",
            "limit_exceeded",
        )
    before, split, after = program_of(op)
    calls = (*before, *filter(None, [split]))
    subject = _checked_name(name, "name", (*calls, *after))
    spell = _spelling(op, shape, subject, (*calls, *after))
    whole = _applied(calls, subject, spell)
    piece = "piece"
    while has_expressions(op) and piece in map(_as_python_reads, (subject, *ranges_of(op))):
        piece += "_"
    return f"[{_applied(after, piece, spell)} for {piece} in {whole}]" if after else whole


def _spelling(op: Op, shape: Any, subject: str, calls: Sequence[Call]) -> Spell:
    """A name is an axis of the tensor, or else a variable."""
    lengths = () if shape is None else read_scope(read_shape(shape).dims or (), op).lengths
    axes = [sole_name(length) for length in lengths]
    texts: dict[str, str] = {}
    used = {_as_python_reads(subject), "min", "max"} if has_expressions(op) else set()
    if used and len(used) < 3:
        raise SliceError(f"name = {subject!r} would hide a function that a bound may call")
    for name in ranges_of(op):
        if name in axes:
            texts[name] = f"{subject}.shape[{axes.index(name)}]"
            continue
        texts[name] = _checked_name(name, "a bound's name", calls)
        if _as_python_reads(name) in used:
            raise SliceError(f"a bound's name = {name!a} would stand for two things in the code")
        used.add(_as_python_reads(name))
    return texts.__getitem__


def _as_python_reads(name: str) -> str:
    return unicodedata.normalize("NFKC", name)


def _require_one_framework(op: Op) -> None:
    dialects = list(dict.fromkeys(str(each.dialect) for each in op.ops))
    if len(dialects) > 1 or not set(dialects) <= set(DIALECTS):
        raise SliceError(
            f"the op is in {words.listing(dialects)}, but source needs it in one of "
            f"{', '.join(DIALECTS)}; translate it first, as in op.to('torch', shape).source()",
            "untranslatable",
        )


def _checked_name(name: object, label: str, calls: Iterable[Call]) -> str:
    if not isinstance(name, str):
        raise TypeError(f"name must be a string, not {type(name).__name__}")
    plain = str.__str__(name)
    read_as = _as_python_reads(plain)
    shown = ascii(words.shorten(plain, 60))
    if not plain.isidentifier() or keyword.iskeyword(read_as) or read_as == "__debug__":
        raise SliceError(f"{label} = {shown} is no name of a Python variable", "invalid_argument")
    if any(each.function.startswith(f"{read_as}.") for each in calls):
        raise SliceError(f"{label} = {shown} would hide the module that the code calls")
    return plain


def _applied(calls: Iterable[Call], subject: str, spell: Spell) -> str:
    def bound(value: Any) -> Any:
        if isinstance(value, slice):
            return slice(bound(value.start), bound(value.stop), value.step)
        return text_of(value, spell) if isinstance(value, Polynomial) else value

    def literal(value: Any) -> str:
        if not isinstance(value, list | tuple):
            return _LIMITS.get(value) or str(bound(value))
        items = ", ".join(map(literal, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"

    for function, args, keywords, _ in calls:
        if function == SUBSCRIPT:
            subject = subscript([bound(each) for each in args], subject)
            continue
        given = [*map(literal, args), *(f"{name}={literal(value)}" for name, value in keywords)]
        if function.startswith("."):
            subject = f"{subject}{function}({', '.join(given)})"
        else:
            subject = f"{function}({', '.join([subject, *given])})"
    return subject
