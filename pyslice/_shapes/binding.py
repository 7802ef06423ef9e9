"""The terms in an op's bounds, and `op.bind`, which puts numbers in place of their names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, SupportsIndex

from pyslice._pyslice import UNKNOWN, Chain, Op, SliceError, SpecEntry
from pyslice._shapes.dims import as_integer
from pyslice._shapes.reading import PACKED_MASKS, index_pieces, make_op
from pyslice._terms.algebra import Polynomial, Ranges, Span, Term, TooComplexError
from pyslice._terms.parsing import narrow, quoted, range_text, too_complex
from pyslice._terms.rewriting import Substitution

_WORDS = {"None": None, "...": ..., "": None, "?": UNKNOWN}


def ranges_of(*ops: Op) -> dict[str, Span]:
    """Those of every name in the ops' bounds."""
    ranges: dict[str, Span] = {}
    for each in (each for op in ops for each in op.ops):
        if each._bounds is not None:
            narrow(ranges, each._bounds.ranges, f"{each.dialect}.{each.name}")
    return ranges


def terms_of(op: Op) -> list[Polynomial]:
    """Return the expressions in the bounds of an op or a chain, in the order of the arguments."""
    return [term for each in op.ops if each._bounds for term in each._bounds.terms.values()]


def term_args(op: Op, change: Callable[[Polynomial], Any] = lambda term: term) -> dict[str, Any]:
    """A plain op's arguments, with a term for each expression. An index is a tuple of entries."""
    plain, terms = (op, {}) if op._bounds is None else (op._bounds.plain, op._bounds.terms)

    def value(name: str, place: int, given: Any) -> Any:
        return change(terms[name, place]) if (name, place) in terms else given

    def entries(name: str, text: str) -> tuple[Any, ...]:
        parts: dict[int, list[Any]] = {}
        for entry, part, piece, _ in index_pieces(text) if text != "()" else ():
            given = _WORDS[word] if (word := piece.strip()) in _WORDS else int(word)
            parts.setdefault(entry, []).append(
                value(name, 2 * entry + part, given) if part < 2 else given
            )
        return tuple([slice(*each) if len(each) > 1 else each[0] for each in parts.values()])

    args = dict(plain.args)
    for name, given in args.items():
        if isinstance(given, str):
            args[name] = entries(name, given)
        elif isinstance(given, tuple):
            args[name] = tuple([value(name, place, item) for place, item in enumerate(given)])
        else:
            args[name] = value(name, -1, given)
    return args


def bounds_of(args: Mapping[str, Any], entry: SpecEntry) -> tuple[Any, Any]:
    """The start and the stop that an entry was lowered from, out of its op's `term_args`."""

    def bound(name: str | None, part: int) -> Any:
        lowered = (entry.rule.start, entry.rule.stop)[part]
        if name is None or lowered is not UNKNOWN:
            return lowered
        value, position = args[name], entry.position
        if value is None:  # it is packed with the masks
            packed = args["iargs"]
            if packed is UNKNOWN:
                return UNKNOWN
            return packed[PACKED_MASKS + part * ((len(packed) - PACKED_MASKS) // 3) + position]
        item = value[position] if isinstance(value, tuple) else value
        return (item.start, item.stop)[part] if isinstance(item, slice) else item

    return bound(entry.start_name, 0), bound(entry.stop_name, 1)


def rewritten(op: Op, change: Callable[[Polynomial], Term], ranges: Ranges | None = None) -> Op:
    """The op with each expression changed."""
    if isinstance(op, Chain):
        return Chain([rewritten(each, change, ranges) for each in op.ops])
    if op._bounds is None:
        return op
    label = f"{op.dialect}.{op.name}: a bound"
    try:
        args = term_args(op, change)
    except ZeroDivisionError:
        raise SliceError(f"{label} divides by 0 at these values") from None
    except TooComplexError:
        raise too_complex(label) from None
    return make_op(type(op), args, op._bounds.ranges if ranges is None else ranges)


def bind(op: Op, /, **values: SupportsIndex) -> Op:
    known = {}
    for name, (low, high) in ranges_of(op).items():
        if name in values:
            label = f"bind: {ascii(quoted(name))[1:-1]}"
            known[name] = as_integer(values[name], label)
            if not low <= known[name] <= high:
                shown = known[name] if abs(known[name]) < 2**128 else "an integer past 128 bits"
                raise SliceError(
                    f"{label} = {shown} is out of its range, {range_text((low, high))}",
                    "out_of_bounds",
                )
    return rewritten(op, Substitution(known).term) if known else op
