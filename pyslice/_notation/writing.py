"""The writer of text: indexes, dims, shapes, and ops and plans as the Python that makes them."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Iterable, Mapping, Sequence

from pyslice._index import WHOLE, IndexEntry, without_whole_tail
from pyslice._notation.pasted import unmistakable
from pyslice._notation.words import LONGEST_LIST, brackets, printable, shorten
from pyslice._pyslice import UNKNOWN, Chain, Op, Plan, format_index
from pyslice._shapes.binding import Argument, ranges_of, term_args
from pyslice._shapes.dims import Dim, bounds, is_expression
from pyslice._terms.algebra import Polynomial, ranges_for
from pyslice._terms.bound_text import bound_text, with_ranges

_LONGEST_LABEL = 26
_LONGEST_CALL = 600


# Indexes


def _entries_text(entries: Iterable[object]) -> str:
    """Have the core print the index with `?` for each bound that is no number, and fill them in."""
    texts: list[str] = []

    def bound(value: object) -> object:
        if value is None or (isinstance(value, int) and -(2**63) <= value < 2**63):
            return value
        if isinstance(value, Polynomial):
            value = bound_text(value)
        texts.append("?" if value is UNKNOWN else str(value))
        return UNKNOWN

    def entry(each: object) -> object:
        if isinstance(each, slice):
            return slice(bound(each.start), bound(each.stop), bound(each.step))
        return each if each is ... else bound(each)

    return format_index(tuple(map(entry, entries))).replace("?", "{}").format(*texts)


def index_text(entries: Iterable[object]) -> str:
    """Return an index as text. Its entries are NumPy's, but a bound may be a term or any text."""
    return unmistakable(_entries_text(entries))


def index_argument(entries: Sequence[object]) -> str:
    """Return the text from which numpy.Index reads these entries, with the signs of their names."""
    bounds = [b for e in entries for b in ((e.start, e.stop) if isinstance(e, slice) else (e,))]
    ranges = ranges_for({}, *[bound for bound in bounds if isinstance(bound, Polynomial)])
    return unmistakable(with_ranges(_entries_text(entries), ranges, ranges))


def subscript(entries: Sequence[object], subject: str = "x") -> str:
    """Return the NumPy expression that applies an index."""
    return f"{subject}[{index_text(entries or [...])}]"


def subscripts(ops: Iterable[Op], subject: str = "x") -> str:
    """Return the NumPy expression that applies numpy.Index ops in turn."""
    return subject + printable("".join(f"[{index_text(term_args(op)['index'])}]" for op in ops))


def index_of_axes(entries: Mapping[int, IndexEntry], rank: int | None) -> tuple[IndexEntry, ...]:
    """Return the index that has these entries, by axis, and takes all of every other axis.

    Without a rank, it is right only where the axes that count from the two ends do not meet.
    """
    if rank is not None:
        by_place = {axis % rank: entry for axis, entry in entries.items()}
        return without_whole_tail([by_place.get(axis, WHOLE) for axis in range(rank)])
    front = [entries.get(axis, WHOLE) for axis in range(max(entries, default=-1) + 1)]
    back = [entries.get(axis, WHOLE) for axis in range(min(entries, default=0), 0)]
    return (*front, ..., *back) if back else tuple(front)


# Dims and shapes


def dim_text(value: object) -> str:
    """Return a dim as text. Unless it is an expression, `--shape` reads it back."""
    if value is None:
        return "?"
    if (
        not isinstance(value, Dim)
        or is_expression(value)
        or (value.name and bounds(value) == (0, None))
    ):
        return printable(str(value))
    span = f"{value.min}..{'' if value.max is None else value.max}"
    return printable(f"{value.name}={span}") if value.name else span


def dim_label(value: object) -> str:
    """Return a dim as text that is short enough for a picture."""
    return f"{value:,}" if isinstance(value, int) else shorten(dim_text(value), _LONGEST_LABEL)


def shape_text(dims: Sequence[object] | None) -> str:
    if dims is None:
        return "unknown rank"
    return f"({', '.join(map(dim_text, dims))}{',' if len(dims) == 1 else ''})"


# Ops and plans


def written_values(op: Op) -> list[Argument]:
    """Return the values of `op.args` for an op with expressions, each of which becomes text.

    A bound is followed by the ranges of its own names, and an index by those of all its names.
    """
    ranges = ranges_of(op)
    if (op.dialect, op.name) == ("numpy", "Index"):
        return [unmistakable(with_ranges(_entries_text(term_args(op)["index"]), ranges, ranges))]
    args = term_args(op, lambda term: with_ranges(bound_text(term), ranges, term.names))
    return list(args.values())


@functools.cache
def defaults_of(constructor: type) -> dict[str, Argument]:
    return {name: each.default for name, each in inspect.signature(constructor).parameters.items()}


def given_args(constructor: type, args: Mapping[str, Argument]) -> dict[str, Argument]:
    """Return the arguments that are not at their defaults."""
    defaults = defaults_of(constructor)
    return {name: value for name, value in args.items() if value != defaults[name]}


def call_text(constructor: type[Op], args: Mapping[str, Argument]) -> str:
    """Return the call that makes an op, such as `ps.tf.Slice(begin=[1], size=[2])`."""
    given = (
        f"{name}={list(value) if isinstance(value, tuple) else value!r}"
        for name, value in given_args(constructor, args).items()
    )
    return f"ps.{constructor.dialect}.{constructor.name}({', '.join(given)})"


def op_repr(op: Op) -> str:
    return f"ps.Chain({list(op.ops)!r})" if op.dialect is None else call_text(type(op), op.args)


def brief_call(op: Op) -> str:
    """Return the op's repr, with the middle of each long list left out."""
    if isinstance(op, Chain):
        return shorten(f"ps.Chain([{', '.join(map(brief_call, op.ops[:40]))}])", _LONGEST_CALL)
    if not any(isinstance(each, tuple) and len(each) > LONGEST_LIST for each in op.args.values()):
        return shorten(repr(op), _LONGEST_CALL)
    args = (f"{k}={brackets(v) if isinstance(v, tuple) else v}" for k, v in op.args.items())
    return shorten(printable(f"ps.{op.dialect}.{op.name}({', '.join(args)})"), _LONGEST_CALL)


def plan_repr(plan: Plan) -> str:
    fields = ("input_shape", "shape", "starts", "counts", "steps")
    return f"Plan({', '.join(f'{name}={getattr(plan, name)}' for name in fields)})"
