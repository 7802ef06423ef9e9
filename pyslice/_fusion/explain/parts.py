"""This module writes one part of a result as a NumPy statement.

The core knows only offsets and strides. It merges loops that continue each other, and joins regions
that repeat. Both are undone here, so that a part is a slice of each array's own axes if it can be.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from pyslice._chains import Shape
from pyslice._index import short_slice, slice_of
from pyslice._notation.writing import shape_text, subscript

Loop: TypeAlias = tuple[int, int]  # a count and a stride


class Named(NamedTuple):
    """An array as the statements call it."""

    name: str
    shape: Shape

    @property
    def strides(self) -> list[int]:
        return [math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape))]

    def position(self, offset: int) -> list[int]:
        """Return the index of the element that is at `offset` in C order."""
        return [offset // by % length for by, length in zip(self.strides, self.shape, strict=True)]


class View(NamedTuple):
    """The elements of an array that some loops visit. Offsets and strides count elements."""

    array: Named
    offset: int
    loops: list[Loop]

    @property
    def lowest(self) -> int:
        return self.offset + sum((count - 1) * min(by, 0) for count, by in self.loops)

    @property
    def size(self) -> int:
        return math.prod(count for count, by in self.loops if by)

    @property
    def ascending(self) -> list[Loop]:
        """The loops that visit the same elements from `lowest` up, with the longest step first."""
        return sorted(((n, abs(by)) for n, by in self.loops if by), key=lambda loop: -loop[1])


class Part(NamedTuple):
    """A copy between two views whose loops have the same counts."""

    target: View
    source: View
    code: str


class _Box(NamedTuple):
    """A view as a slice of `array`, which is the view's own or a reshape of it."""

    array: Named
    starts: list[int]
    loops: list[Loop]  # one for each axis, with its step along that axis

    @property
    def shape(self) -> list[int]:
        return [count for count, _ in self.loops if count > 1]

    def text(self, backwards: Iterable[bool] = (), *, keeps_axes: bool = False) -> str:
        """Return the slice as code. `backwards` has an item for each axis of `shape`."""
        flips = iter(backwards)
        entries: list[int | slice] = []
        for length, start, (count, by) in zip(
            self.array.shape, self.starts, self.loops, strict=True
        ):
            if count > 1 and next(flips, False):
                entries.append(_slice(length, start + (count - 1) * by, count, -by))
            else:
                entries.append(
                    _slice(length, start, count, by) if count > 1 or keeps_axes else start
                )
        is_whole = all(entry == slice(None) for entry in entries)
        return self.array.name if is_whole else subscript(entries, self.array.name)


def _slice(length: int, start: int, count: int, by: int) -> slice:
    """Return a slice without the bounds that an axis of this length makes needless."""
    stop = slice_of(start, count, by).stop if 0 <= start + count * by < length else None
    return short_slice(None if by < 0 and start == length - 1 else start, stop, by)


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, numbers))


def _inner_count(loop: Loop, cut: int) -> int | None:
    """Return how many steps of a loop fill `cut` elements, if it does so several whole times."""
    count, by = loop[0], abs(loop[1])
    is_exact = 0 < by < cut < count * by and cut % by == 0 and count * by % cut == 0
    return cut // by if is_exact else None


def _split(loops: Sequence[Loop], inner_counts: Iterable[int | None]) -> list[Loop]:
    """Return the loops, with two in place of each that has an inner count."""
    result = []
    for (count, by), inner in zip(loops, inner_counts, strict=True):
        result += [(count, by)] if inner is None else [(count // inner, by * inner), (inner, by)]
    return result


def _can_cut(lowest: int, loops: Sequence[Loop], cut: int) -> bool:
    """Return whether, in rows of `cut` elements, each loop stays in its row or in its column."""
    reach = sum((count - 1) * by for count, by in loops if by < cut)
    return lowest % cut + reach < cut and all(by < cut or by % cut == 0 for _, by in loops)


def _reshaped(array: Named, cuts: Iterable[int]) -> Named:
    """Return the array with an axis for each of these strides."""
    sizes = sorted({1, math.prod(array.shape), *cuts}, reverse=True)
    if set(sizes) == {1, math.prod(array.shape), *array.strides}:
        return array
    shape = tuple(outer // inner for outer, inner in itertools.pairwise(sizes))
    return Named(f"{array.name}.reshape({_listed(shape)})", shape)


def _on_axes(array: Named, loops: Sequence[Loop]) -> Iterator[dict[int, int]]:
    """Yield, for each axis, the places of the loops that run along it, and their steps."""
    for unit, length in zip(array.strides, array.shape, strict=True):
        yield {i: by // unit for i, (_, by) in enumerate(loops) if unit <= abs(by) < unit * length}


def _box_of(view: View) -> _Box | None:
    """Return the view's elements as a slice, in the array's order, or None if none has them."""
    loops: list[Loop] = []
    for count, by in view.ascending:
        continues = loops and loops[-1][1] == count * by
        loops.append((count * loops.pop()[0] if continues else count, by))
    cuts = {math.prod(view.array.shape)}
    for cut in view.array.strides:
        finer = _split(loops, [_inner_count(loop, cut) for loop in loops])
        if _can_cut(view.lowest, finer, cut):
            loops = finer
            cuts.add(cut)
    strides = [by for _, by in loops]
    for place, (outer, inner) in enumerate(itertools.pairwise(strides), 1):
        # Two loops along one axis need that axis taken apart.
        cut = math.gcd(*strides[:place], *(each for each in cuts if each > outer))
        if not any(inner < each <= outer for each in cuts):
            if cut <= inner or not _can_cut(view.lowest, loops, cut):
                return None
            cuts.add(cut)
    array = _reshaped(view.array, cuts)
    along = [
        next(((loops[place][0], by) for place, by in steps.items()), (1, 1))
        for steps in _on_axes(array, loops)
    ]
    return _Box(array, array.position(view.lowest), along)


def _element(view: View, variables: Sequence[str]) -> str:
    """Return the code for one element of a view, with a variable for each loop."""
    cuts = [cut for cut in view.array.strides if _can_cut(view.lowest, view.ascending, cut)]
    array = _reshaped(view.array, cuts)
    entries = []
    for start, steps in zip(array.position(view.offset), _on_axes(array, view.loops), strict=True):
        terms = [str(start)] if start or not steps else []
        for place, by in steps.items():
            factor = "" if abs(by) == 1 else f"{abs(by)} * "
            terms.append(f"{'+' if by > 0 else '-'} {factor}{variables[place]}")
        entries.append(" ".join(terms).removeprefix("+ "))
    return f"{array.name}[{', '.join(entries) or '...'}]"


def _as_loop(target: View, source: View, value: str | None) -> str:
    """Return a statement that copies element by element, which suits any part."""
    counts = [count for count, _ in target.loops]
    letters = "ijklmn"[: len(counts)] if len(counts) <= 6 else map("i{}".format, range(len(counts)))
    variables = [f"{each}_" if each == source.array.name else each for each in letters]
    copy = f"{_element(target, variables)} = {value or _element(source, variables)}"
    return f"for {', '.join(variables)} in np.ndindex({_listed(counts)}): {copy}"


def _arranged(box: _Box, view: View, wanted: list[int]) -> tuple[str, bool]:
    """Return code for a view that broadcasts to `wanted`, and whether no axis was taken apart."""
    moving = [loop for loop in view.loops if loop[1]]
    order = sorted(range(len(moving)), key=lambda place: -abs(moving[place][1]))
    factors = [moving[place][0] for place in order]
    backwards = [moving[place][1] < 0 for place in order]
    is_permuted = order != sorted(order)
    is_plain = factors == box.shape or not (is_permuted or any(backwards))
    if is_plain:
        if not is_permuted and [count for count, _ in box.loops] == wanted:
            return box.text(backwards, keeps_axes=True), True
        text, shape = box.text(backwards), box.shape
    else:
        text, shape = f"{_before_reshape(box, view)}.reshape({_listed(factors)})", factors
        if any(backwards):
            text = subscript([slice(None, None, -1 if each else None) for each in backwards], text)
    if is_permuted:
        text += f".transpose({_listed(map(order.index, range(len(order))))})"
        shape = [count for count, _ in moving]
    if shape != list(itertools.dropwhile(lambda length: length == 1, wanted)):
        is_bare = is_plain and not is_permuted and not any(backwards)
        text = f"{_before_reshape(box, view) if is_bare else text}.reshape({_listed(wanted)})"
    return text, is_plain


def _before_reshape(box: _Box, view: View) -> str:
    """Return the code for a box whose shape does not matter."""
    return view.array.name if math.prod(box.shape) == math.prod(view.array.shape) else box.text()


def _statement(target: View, source: View, value: str | None) -> tuple[str, bool]:
    """Return the code for a copy, and whether it slices only the arrays' own axes."""
    to, read = _box_of(target), _box_of(source)
    if to is None or read is None:
        return _as_loop(target, source, value), False
    is_plain = to.array == target.array and read.array == source.array
    if value is None:
        counts = [count for count, _ in source.loops]
        wanted = [count if by else 1 for count, by in source.loops]
        if counts in (wanted, to.shape):
            value, keeps_axes = _arranged(read, source, to.shape if counts == wanted else wanted)
        else:
            value, keeps_axes = _arranged(read, source, wanted)[0], False
            value = f"np.broadcast_to({value}, {shape_text(counts)}).reshape({_listed(to.shape)})"
        is_plain &= keeps_axes
    place = to.text()
    return f"{place}{'[...]' if place == to.array.name else ''} = {value}", is_plain


def _fixed(view: View, steps: dict[int, int]) -> View:
    """Return what is left of a view when the loops at some places stand at the given steps."""
    offset = view.offset + sum(view.loops[place][1] * step for place, step in steps.items())
    return View(view.array, offset, [x for i, x in enumerate(view.loops) if i not in steps])


def parts_of(target: View, source: View, value: str | None, most: int) -> list[Part]:
    """Return a region as one part, or as up to `most` if each is then a plain slice.

    `value` is the code for a fill's value.
    """
    for side in (0, 1):
        for cut in (target, source)[side].array.strides:
            inner = [_inner_count(loop, cut) for loop in (target, source)[side].loops]
            target, source = (x._replace(loops=_split(x.loops, inner)) for x in (target, source))
    counts = [count for count, _ in target.loops]
    short = [place for place, count in enumerate(counts) if count <= most]
    choices = [each for size in (0, 1, 2) for each in itertools.combinations(short, size)]
    for places in choices:
        if math.prod(counts[place] for place in places) > most:
            continue
        parts = []
        for steps in itertools.product(*(range(counts[place]) for place in places)):
            to, read = (_fixed(x, dict(zip(places, steps, strict=True))) for x in (target, source))
            code, is_plain = _statement(to, read, value)
            if not is_plain:
                break
            parts.append(Part(to, read, code))
        else:
            return parts
    return [Part(target, source, _statement(target, source, value)[0])]
