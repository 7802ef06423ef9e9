"""Making an op of arguments that hold text or dims, which are first turned into terms."""

from __future__ import annotations

import re
from collections.abc import Mapping

from pyslice._enums import ParamType
from pyslice._notation.pasted import unmistakable
from pyslice._notation.reading import read_bound, read_index, split_bound, step_error
from pyslice._pyslice import MAX_ENTRIES, Op, SliceError
from pyslice._shapes.binding import Argument, Place, make_op, map_bounds, params_of
from pyslice._shapes.dims import Dim, definition_of
from pyslice._terms.algebra import Polynomial, Span
from pyslice._terms.bound_text import NAMED_NUMBERS, QUOTED_NAME, is_constant_word, narrow, quoted

_MAX_EXPRESSIONS = 4096
_WORD = re.compile(rf"{QUOTED_NAME}|[\w.]+")
_INDEX_WORDS = ("None", "True", "False", "newaxis", "Ellipsis", "sys.maxsize")  # never names


def read_expressions(constructor: type[Op], given: Mapping[str, Argument]) -> Op | None:
    """Return the op of these arguments, or None if they hold no expression and no index text.

    An op's class calls this if one of its arguments may be more than plain numbers.
    """
    for name, value in given.items():
        if type(value) in (list, tuple) and len(value) > _MAX_EXPRESSIONS:
            count = sum(isinstance(item, str | Dim) for item in value)
            if count > _MAX_EXPRESSIONS:
                raise SliceError(
                    f"{constructor.dialect}.{constructor.name}: {name} has {count:,} expressions; "
                    f"{_MAX_EXPRESSIONS:,} are allowed",
                    "limit_exceeded",
                )
    return _read(constructor, given)


def read_stored(constructor: type[Op], stored: Mapping[str, Argument]) -> Op:
    """Return the op that held these arguments, in which every word and backtick is a name's.

    Unlike typed text, they may have any number of expressions.
    """
    args = {name: _with_names_quoted(value) for name, value in stored.items()}
    if (name := _index_argument(constructor, args)) and isinstance(args[name], str):
        args[name] = unmistakable(args[name])
    return _read(constructor, args) or constructor(**args)


def _with_names_quoted(stored: Argument) -> Argument:
    """Put backticks around each name, such as `none` or `INT64_MAX`, that users must quote."""

    def quote(found: re.Match[str]) -> str:
        word = found[0]
        is_reserved = word in NAMED_NUMBERS or is_constant_word(word)
        return quoted(word) if is_reserved and word not in _INDEX_WORDS else word

    if isinstance(stored, list):
        return [_WORD.sub(quote, item) if isinstance(item, str) else item for item in stored]
    return _WORD.sub(quote, stored) if isinstance(stored, str) else stored


def _index_argument(constructor: type[Op], args: Mapping[str, Argument]) -> str | None:
    """Return the name of the argument that is a NumPy index, if there is one."""
    for param in params_of(constructor):
        if param.type == ParamType.INDEX and param.name in args:
            return param.name
    return None


def _read(constructor: type[Op], given: Mapping[str, Argument]) -> Op | None:
    prefix = f"{constructor.dialect}.{constructor.name}"
    ranges: dict[str, Span] = {}
    has_expression = False

    if name := _index_argument(constructor, given):
        if isinstance(given[name], str):
            entries, ranges = read_index(given[name], f"{prefix}: {name}")
            return make_op(constructor, {**given, name: entries}, ranges)
        _check_steps(given[name], f"{prefix}: {name}")

    def without_ranges(value: object, place: Place) -> object:
        nonlocal has_expression
        has_expression |= isinstance(value, str | Dim | Polynomial)
        label = f"{prefix}: {place}"
        if isinstance(value, str):
            value, own_ranges = split_bound(value, label)
            narrow(ranges, own_ranges, label)
        elif isinstance(value, Dim):
            definition = definition_of(value, label)
            narrow(ranges, definition.ranges, label)
            return definition.term
        return value

    def as_term(value: object, place: Place) -> object:
        return read_bound(value, f"{prefix}: {place}", ranges) if isinstance(value, str) else value

    # A range in one bound may let a name be negative in all, so the ranges are read first.
    args = map_bounds(constructor, map_bounds(constructor, given, without_ranges), as_term)
    return make_op(constructor, args, ranges) if has_expression else None


def _check_steps(index: object, label: str) -> None:
    entries = index[: MAX_ENTRIES + 1] if isinstance(index, tuple) else (index,)
    for position, entry in enumerate(entries):
        if isinstance(entry, slice) and isinstance(entry.step, str | Dim):
            raise step_error(f"{label}[{position}]")
