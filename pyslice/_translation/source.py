"""`op.source`: an op as a Python expression in its own framework.

The dialects say which calls do an op, and `_notation` writes each call. This file puts them
together, and makes sure that no name that a user gave can change what the code means.
"""

import keyword
import unicodedata
from collections.abc import Iterable, Sequence

from pyslice._chains import has_expressions, require_known
from pyslice._dialects import dialect_named, dialects_with_source, program_of
from pyslice._dialects.common.calls import SUBSCRIPT, Call
from pyslice._notation import words
from pyslice._notation.numpy_text import called, subscripted
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import ranges_of
from pyslice._shapes.dims import read_shape
from pyslice._shapes.scope import read_scope
from pyslice._terms.algebra import sole_name
from pyslice._terms.printing import Spell

_MOST_OPS = 150  # Python's parser takes 200 nested brackets.
_FUNCTIONS_IN_BOUNDS = ("min", "max")


def source(op: Op, name: str = "x", *, shape: object = None) -> str:
    """Answer `op.source`."""
    _require_one_framework(op)
    require_known(op, or_expression=True)
    if len(op.ops) > _MOST_OPS:
        raise SliceError(
            f"the chain has {len(op.ops):,} ops, and one expression holds {_MOST_OPS} at most; "
            "op.to(dialect, shape) fuses them",
            "limit_exceeded",
        )
    before, split, after = program_of(op)
    calls = before if split is None else (*before, split)
    subject = _checked_name(name, "name", (*calls, *after))
    spell = _spelling(op, shape, subject, (*calls, *after))
    whole = _applied(calls, subject, spell)
    if not after:
        return whole
    piece = "piece"
    while has_expressions(op) and piece in map(_as_python_reads, (subject, *ranges_of(op))):
        piece += "_"
    return f"[{_applied(after, piece, spell)} for {piece} in {whole}]"


def _applied(calls: Iterable[Call], subject: str, spell: Spell) -> str:
    """Return the code that makes these calls on `subject`, one after another."""
    for function, args, keywords, _ in calls:
        if function == SUBSCRIPT:
            subject = subscripted(subject, args, spell)
        else:
            subject = called(subject, function, args, keywords, spell)
    return subject


def _spelling(op: Op, shape: object, subject: str, calls: Sequence[Call]) -> Spell:
    """Return the code for each name in a bound: `x.shape[i]` for an axis, or else a variable."""
    lengths = () if shape is None else read_scope(read_shape(shape).dims or (), op).lengths
    axes = [sole_name(length) for length in lengths]
    if has_expressions(op) and _as_python_reads(subject) in _FUNCTIONS_IN_BOUNDS:
        raise SliceError(f"name = {subject!r} would hide a function that a bound may call")
    used = {_as_python_reads(subject), *_FUNCTIONS_IN_BOUNDS}
    texts: dict[str, str] = {}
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
    """Return an identifier as Python normalizes it. A full-width x, for one, is read as x."""
    return unicodedata.normalize("NFKC", name)


def _require_one_framework(op: Op) -> None:
    dialects = list(dict.fromkeys(str(each.dialect) for each in op.ops))
    if len(dialects) > 1 or any(dialect_named(each).calls is None for each in dialects):
        raise SliceError(
            f"the op is in {words.listing(dialects)}, but source needs it in one of "
            f"{', '.join(dialects_with_source())}; translate it first, as in "
            "op.to('torch', shape).source()",
            "untranslatable",
        )


def _checked_name(name: object, label: str, calls: Iterable[Call]) -> str:
    """Return the name as a plain string, if it can be a variable in code that makes these calls."""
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
