"""A slicing node in NumPy's terms."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from pyslice._enums import Role
from pyslice._graphs.onnx.interpret.known import MAX_LENGTH
from pyslice._graphs.onnx.interpret.sites import Entry, Site
from pyslice._index import index, without_whole_tail
from pyslice._notation.index import index_of_axes, subscript, subscripts
from pyslice._pyslice import UNKNOWN, Op, SliceError
from pyslice._shapes.questions import equivalent
from pyslice._terms.algebra import Polynomial, Term, maximum
from pyslice._terms.printing import text_of

_MAX_PIECES_SHOWN = 8


def expression_of(site: Site) -> str | None:
    if site.op is None or site.refusal:
        return None
    return _slice_expression(site, site.op) if site.is_slice else _split_expression(site)


def numpy_reading(site: Site) -> Op | None:
    """The same numbers under NumPy's rule, which is how ONNX's reference evaluator reads them."""
    if not site.is_slice or site.has_unknown():
        return None
    slices = {e.axis: slice(e.start, e.stop, e.step) for e in site.entries() or ()}
    return index[_index_of(site, slices)]


def _index_of(site: Site, slices: Mapping[int, slice]) -> tuple[Any, ...]:
    """The index with these slices, by axis, less what it need not say at its end."""
    entries = index_of_axes(slices, None if site.shape is None else len(site.shape))
    short = without_whole_tail(entries)
    if ... not in short:
        return short
    return without_whole_tail(short[:-1]) if short[-1] is ... else entries


def _tidy(site: Site, entry: Entry) -> slice:
    """Leaves out the bounds that mean an end of the axis."""
    axis, start, stop, step = entry
    length = 0 if site.shape is None else site.shape[axis]
    far = max(MAX_LENGTH, length if isinstance(length, int) else 0)
    if isinstance(step, int):
        if isinstance(start, int) and (start == 0 if step > 0 else start == -1 or start > far):
            start = None
        if isinstance(stop, int) and (stop if step > 0 else -stop) > far:
            stop = None
    is_forwards = isinstance(step, int) and step > 0
    is_inside = any(isinstance(bound, int) and bound >= -1 for bound in entry[1:3])
    if not is_forwards and not is_inside and start is not UNKNOWN:
        # ONNX moves a start that is too low to the first element, where NumPy would take nothing.
        if site.shape is None:
            start = f"max({_text(start)}, -x.shape[{axis}])"
        else:
            start = site.known.short(maximum(start, -length))
    return slice(_text(start), _text(stop), None if step == 1 else step)


def _text(bound: Any) -> Any:
    return text_of(bound) if isinstance(bound, Polynomial) else bound


def _slice_expression(site: Site, op: Op) -> str | None:
    with contextlib.suppress(SliceError):
        reading, dims = numpy_reading(site), site.dims()
        if reading and dims is not None and not equivalent(op, reading, dims):
            return subscripts(op.to("numpy", dims).ops)
    entries = site.entries()
    if entries is None:
        return None
    slices = {entry.axis: _tidy(site, entry) for entry in entries}
    if site.shape is None and min(slices, default=0) < -1 and max(slices) > 0:
        # On a low rank the axes that count from the two ends pass each other.
        front = {axis: each for axis, each in slices.items() if axis >= 0}
        back = {axis: each for axis, each in slices.items() if axis < 0}
        return subscript(_index_of(site, back), subscript(_index_of(site, front)))
    return subscript(_index_of(site, slices))


def _split_expression(site: Site) -> str | None:
    axis, sizes = site.argument(Role.AXIS, 0), site.argument(Role.PIECE_SIZES)
    if not isinstance(axis, int):
        return None
    dropped = sizes is None and site.arguments.get("keepdims") == 0
    if dropped:
        return f"numpy.unstack(x, axis={axis})"
    results = [shape for shape in site.results or () if shape is not None]
    if site.results and results == site.results:
        sizes = [shape[axis] for shape in results]
    if isinstance(sizes, list) and UNKNOWN not in sizes:
        with contextlib.suppress(ArithmeticError):
            return ", ".join(_piece_texts(site, axis, sizes))
    if site.node.op_type == "SplitToSequence" and (sizes is None or isinstance(sizes, int)):
        size = sizes or 1
        piece = subscript(_index_of(site, {axis: slice("i", f"i + {size}")}))
        return f"[{piece} for i in range(0, x.shape[{axis}], {size})]"
    return None


def _piece_texts(site: Site, axis: int, sizes: list[Term]) -> Iterator[str]:
    last = len(sizes) - 1
    start: Term = 0
    for piece, size in enumerate(sizes):
        if len(sizes) <= _MAX_PIECES_SHOWN or piece in (0, 1, last):
            taken = slice(_text(start or None), None if piece == last else _text(start + size))
            yield subscript(_index_of(site, {axis: taken}))
        elif piece == 2:
            yield "..."
        start += size
