"""The systematic cases, which depend on no seed. The oracle sorts them into valid and invalid."""

import itertools
from collections.abc import Iterable, Iterator

from pyslice._dialects.common import Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._enums import OpKind
from pyslice.testing._generating.bounds import far_values, near_values
from pyslice.testing._limits import Limits

_D = 5
_LONGEST = 1100
_SHAPES: list[tuple[int, ...]] = [
    (4,),
    (3, 4),
    (4, 3, 5),
    (3, 1, 4, 2),
    (2, 3, 2, 3, 2),
    (2, 2, 3, 2, 2, 3),
    (0, 3),
    (3, 0, 2),
    (1, 1),
    (33,),
    (3, 130),
    (300,),
]


def sweep(spelling: Spelling, limits: Limits) -> Iterator[Sketch]:
    far = far_values(limits.index_bits)
    top = limits.top_rank
    shapes = [*_SHAPES, ((3, 2, 2, 3, 2, 2, 2) + (1,) * top)[:top][::-1]]
    sketches: Iterable[Sketch]
    if spelling.kind == OpKind.SPLIT:
        sketches = itertools.chain(_splits(spelling, far), _split_axes(spelling, shapes))
    elif spelling.fields:
        parts = (_one_axis(spelling, far), _marked(spelling), _many_axes(spelling, shapes))
        sketches = itertools.chain(*parts)
    else:
        sketches = _axis_lists(spelling, shapes)
    for sketch in sketches:
        yield _padded(spelling, sketch, limits.min_rank)


def _padded(spelling: Spelling, sketch: Sketch, rank: int) -> Sketch:
    """With leading axes that are taken whole, up to the lowest rank that the kernel has."""
    count = rank - len(sketch.shape)
    if count <= 0:
        return sketch
    lengths = ((2, 3) + (1,) * count)[:count]
    if spelling.names_axes and not (sk.NO_AXES in sketch.options and spelling.fields):
        entries = [e._replace(axis=e.axis + count * (e.axis >= 0)) for e in sketch.entries]
    else:
        entries = [*(Entry(stop=length) for length in lengths), *sketch.entries]
    return sketch._replace(shape=lengths + sketch.shape, entries=tuple(entries))


def _with_each_option(spelling: Spelling, sketch: Sketch) -> Iterator[Sketch]:
    yield sketch
    yield from map(sketch.with_options, spelling.options)


def _bounds(far: tuple[int, ...]) -> Iterator[tuple[int, int, int, int]]:
    """Lengths, starts, stops and steps."""
    near = (*near_values(_D), 2, -3)
    yield from itertools.product([_D], near, near, (1, -1))
    yield from itertools.product([_D], (0, -1, *far[:2]), far, (1, -1))
    yield from itertools.product([_D], far, (0, 3, -_D - 1), (1, -1))
    yield from ((_D, value, value, step) for value in far for step in (1, -1))
    # Twice the length out, where wrapping twice or taking a remainder shows.
    yield from itertools.product([_D], (1, -_D - 3, _D + 3), (-_D - 3, _D + 3), (1, -1))
    for step in (2, 3, _D + 2, *(value for value in far if value > 0)):
        yield from ((_D, start, stop, step) for start, stop in ((0, _D), (1, far[0]), (3, 2)))
    for step in (-2, -3, -_D - 2, *(value for value in far if value < 0)):
        yield from ((_D, start, stop, step) for start, stop in ((-1, far[1]), (3, 0), (2, 3)))
    # The same arguments on other lengths, for a kernel that remembers the first.
    yield from itertools.product((0, 1), (0, -1, far[0]), (0, 1, -1, *far[:2]), (1, -1))
    yield from itertools.product((3, 8), (1, -2), (2, -1, *far[:2]), (1, -1))
    # Longer than any length that a kernel may take "to the end" to mean.
    yield from ((_LONGEST, 1, stop, 1) for stop in (-1, *far) if stop >= -1)
    yield from ((_LONGEST, -2, stop, -1) for stop in far if stop < 0)


def _one_axis(spelling: Spelling, far: tuple[int, ...]) -> Iterator[Sketch]:
    forms = [option for option in spelling.options if option in (sk.TENSOR_FORM, sk.OFFSET)]
    for length, start, stop, step in _bounds(far):
        sketch = Sketch((length,), (Entry(0, start, stop, step),))
        yield sketch
        if max(abs(start), abs(stop)) <= 2 and length == _D:
            yield from map(sketch.with_options, forms)
    if spelling.takes_sizes:
        yield Sketch((_D,), (Entry(0, _D - 1, 1),))
        for start in (*near_values(_D), *far):
            yield Sketch((_D,), (Entry(0, start, 1),))


def _marked(spelling: Spelling) -> Iterator[Sketch]:
    for count in range(1, len(spelling.marks) + 1):
        for marks in itertools.combinations(spelling.marks, count):
            bounds = [(1, 3, 1), (3, 1, -1)] + [(-1, 0, 1), (1, 2, 1), (2, 0, 0)] * (count == 1)
            bounds += [(-1, 0, 1), (2, 1, -1)] * (sk.DECREASE in marks)
            if marks == (sk.END,):
                yield Sketch((_LONGEST,), (Entry(start=1).marked(sk.END),))
            for start, stop, step in bounds:
                yield Sketch((4,), (Entry(0, start, stop, step, frozenset(marks)),))
    if spelling.placement != "listed":
        return
    for index in (*near_values(_D), 2, -3, sk.INT32_MIN, sk.INT64_MIN):
        yield Sketch((_D,), (Entry(0, index, index + 1).marked(sk.SHRINK),))
    yield Sketch((3, 4), (Entry().marked(sk.SHRINK), Entry(start=-1).marked(sk.SHRINK)))
    yield Sketch((1, 3), (Entry(stop=1), Entry(stop=1).marked(sk.SHRINK)))
    kinds = (Entry(0, 1, 3), *(Entry(0, 1, 2).marked(mask) for mask in sk.MASKS[2:]))
    for entries in itertools.product(kinds, repeat=3):
        yield Sketch((3, 4, 2), entries)
    for pair, shape in itertools.product(itertools.product(kinds, repeat=2), [(), (3,), (2, 3, 4)]):
        yield Sketch(shape, pair)
    # A mask bit that counts entries, where the entry and its axis differ.
    for first, mask in itertools.product(kinds[1:], (sk.BEGIN, sk.END)):
        yield Sketch((4, 4, 4), (first, Entry(0, 1, 3).marked(mask), Entry(0, 1, 2)))


def _part(spelling: Spelling, axis: int, length: int, pattern: int) -> Entry:
    """Some of an axis, and other elements of each axis, so that swapping them shows."""
    start = (axis + pattern) % 2 if length > 1 else 0
    stop = max(length - (axis + pattern) // 2 % 2, start + 1) if length else 0
    if spelling.takes_sizes:
        return Entry(axis, start, stop - start)
    if pattern == 2 and spelling.backward:
        return Entry(axis, stop - 1, -length - 1, -1 - axis % 2)
    return Entry(axis, start, stop, 1 + pattern % 2 * (1 + axis % 2))


def _many_axes(spelling: Spelling, shapes: list[tuple[int, ...]]) -> Iterator[Sketch]:
    yield Sketch(())
    yield Sketch((3,))
    for shape, pattern in itertools.product(shapes, range(3)):
        entries = tuple(_part(spelling, axis, length, pattern) for axis, length in enumerate(shape))
        sketch = Sketch(shape, entries)
        yield from _with_each_option(spelling, sketch) if shape == (3, 4) else [sketch]
        if len(shape) < 2 or pattern != len(shape) % 3:
            continue
        yield from _with_each_option(spelling, Sketch(shape, entries[:1]))
        if spelling.names_axes:
            negative = tuple(entry._replace(axis=entry.axis - len(shape)) for entry in entries)
            for chosen in (entries[::-1], entries[1:], negative[::-2], negative, negative[1:]):
                yield Sketch(shape, chosen)


def _axis_lists(spelling: Spelling, shapes: list[tuple[int, ...]]) -> Iterator[Sketch]:
    for shape in [(), (1,), (3,), (1, 3), (3, 1), (1, 2, 1), (2, 3, 4), (1, 0, 1), (1, 1)]:
        rank = len(shape) + 2 * (spelling.kind == OpKind.UNSQUEEZE)
        axes = range(-rank - 1, rank + 1)
        yield from _with_each_option(spelling, Sketch(shape))
        for axis in axes:
            yield from _with_each_option(spelling, Sketch(shape, (Entry(axis),)))
        if shape in [(1, 3), (1, 2, 1), (1, 1)]:
            for first, second in itertools.product(axes[1:-1], repeat=2):
                yield Sketch(shape, (Entry(first), Entry(second)))
    for shape, axis in itertools.product(shapes, (0, -1)):
        yield Sketch(shape, (Entry(axis),))
        if spelling.kind == OpKind.SQUEEZE and shape:
            yield Sketch(shape, (Entry(axis),)).with_length(axis % len(shape), 1)
            yield Sketch((1, *shape), (Entry(),))


def _split_values(form: str, length: int, far: tuple[int, ...]) -> Iterable[tuple[int, ...]]:
    if form == sk.UNSAID:
        return [()]
    if form == sk.LENGTH:
        return [(length,), (length + 1,), (length - 1,)]
    if form in (sk.COUNT, sk.SIZE):
        return [(number,) for number in (*range(-1, length + 3), *far * (length == _D))]
    if form == sk.INDICES:
        near = near_values(length)
        pairs = itertools.product((*near, 2), repeat=2) if length == _D else [(1, 2), (2, 1)]
        return [(), *((index,) for index in (*near, *far * (length == _D), -3, 2)), *pairs]
    rest = length - 1
    return [
        *([(), (length,), (-1,), (0, length), (length, 0), (length, -1), (1,) * length]),
        *([(1, rest), (rest, 1), (-1, 1), (1, -1), (1, 0, rest), (1, -1, 2), (2, 1, length - 3)]),
        *([(rest,), (length + 1,), (1, length), (-1, -1), (length + 1, -1), (-2, length + 2)]),
        (far[0], far[0], length + 2),  # the sum wraps around to the length
    ]


def _splits(spelling: Spelling, far: tuple[int, ...]) -> Iterator[Sketch]:
    for form, length in itertools.product(spelling.split_forms, (_D, 0, 1, 2, 4, 6, 7, 10)):
        for values in _split_values(form, length, far):
            sketch = Sketch((length,), (Entry(),), split_form=form, split_values=values)
            yield from _with_each_option(spelling, sketch) if length in (_D, 6) else [sketch]
            if length == 4:
                yield sketch.with_options(*spelling.options)


def _split_axes(spelling: Spelling, shapes: list[tuple[int, ...]]) -> Iterator[Sketch]:
    for form, shape in itertools.product(spelling.split_forms, [(), *shapes]):
        for axis in sorted({0, -1, len(shape) // 2, -len(shape)}):
            length = shape[axis] if shape else 1
            divisor = next((count for count in (2, 3) if length % count == 0), 1)
            values = {
                sk.UNSAID: (),
                sk.LENGTH: (length,),
                sk.SIZES: (length // 3, length - length // 3),
            }
            yield Sketch(
                shape, (Entry(axis),), split_form=form, split_values=values.get(form, (divisor,))
            )
