"""The systematic sketches about arguments, which depend on no seed.

`sweep` crosses the values that are worth trying, and `invalid_sketches` damages a valid sketch.
Neither knows which of its sketches an op accepts. The oracle decides that.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from pyslice._dialects.common import Entry, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import INT32_MAX, INT32_MIN, spliced
from pyslice._enums import OpKind
from pyslice.testing._limits import CaseLimits

_D = 5  # Bounds are swept on an axis of this length.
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


def sweep(spelling: Spelling, limits: CaseLimits) -> Iterator[Sketch]:
    far = far_values(limits.index_bits)
    top = limits.top_rank
    shapes = [*_SHAPES, ((3, 2, 2, 3, 2, 2, 2) + (1,) * top)[:top][::-1]]
    sketches: Iterable[Sketch]
    if spelling.kind == OpKind.SPLIT:
        sketches = itertools.chain(_splits(spelling, far), _split_axes(spelling, shapes))
    elif spelling.fields:
        parts = (_one_axis(spelling, far), _marked(spelling), _many_axes(spelling, shapes))
        sketches = itertools.chain(*parts, _sequences(spelling))
    else:
        sketches = _axis_lists(spelling, shapes)
    for sketch in sketches:
        yield _padded(spelling, sketch, limits.min_rank)


def _padded(spelling: Spelling, sketch: Sketch, rank: int) -> Sketch:
    """Add leading axes that are taken whole, until the sketch has the kernel's lowest rank."""
    count = rank - len(sketch.shape)
    if count <= 0:
        return sketch
    lengths = ((2, 3) + (1,) * count)[:count]
    if spelling.names_axes and not (sk.NO_AXES in sketch.options and spelling.fields):
        entries = [e._replace(axis=e.axis + count) if e.axis >= 0 else e for e in sketch.entries]
    else:
        entries = [*(Entry(stop=length) for length in lengths), *sketch.entries]
    return sketch._replace(shape=lengths + sketch.shape, entries=tuple(entries))


def _with_each_option(spelling: Spelling, sketch: Sketch) -> Iterator[Sketch]:
    yield sketch
    yield from map(sketch.with_options, spelling.options)


def _bounds(far: tuple[int, ...]) -> Iterator[tuple[int, int, int, int]]:
    """Yield the length, start, stop and step of each range that is tried on one axis."""
    near = (*near_values(_D), 2, -3)
    yield from itertools.product([_D], near, near, (1, -1))
    yield from itertools.product([_D], (0, -1, *far[:2]), far, (1, -1))
    yield from itertools.product([_D], far, (0, 3, -_D - 1), (1, -1))
    yield from ((_D, value, value, step) for value in far for step in (1, -1))
    # Bounds well outside the axis show a kernel that wraps twice, or takes a remainder.
    yield from itertools.product([_D], (1, -_D - 3, _D + 3), (-_D - 3, _D + 3), (1, -1))
    for step in (2, 3, _D + 2, *(value for value in far if value > 0)):
        yield from ((_D, start, stop, step) for start, stop in ((0, _D), (1, far[0]), (3, 2)))
    for step in (-2, -3, -_D - 2, *(value for value in far if value < 0)):
        yield from ((_D, start, stop, step) for start, stop in ((-1, far[1]), (3, 0), (2, 3)))
    # The same arguments on other lengths show a kernel that remembers the first length.
    yield from itertools.product((0, 1), (0, -1, far[0]), (0, 1, -1, *far[:2]), (1, -1))
    yield from itertools.product((3, 8), (1, -2), (2, -1, *far[:2]), (1, -1))
    # A long axis shows a kernel that takes "to the end" for some fixed length, such as 1000.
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
    """Yield sketches with each combination of marks, and with short lists of each kind of entry."""
    for count in range(1, len(spelling.marks) + 1):
        for marks in itertools.combinations(spelling.marks, count):
            bounds = [(1, 3, 1), (3, 1, -1)]
            if count == 1:
                bounds += [(-1, 0, 1), (1, 2, 1), (2, 0, 0)]
            if sk.DECREASE in marks:
                bounds += [(-1, 0, 1), (2, 1, -1)]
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
    # A mask's bits count entries, not axes. In these sketches the two differ.
    for first, mask in itertools.product(kinds[1:], (sk.BEGIN, sk.END)):
        yield Sketch((4, 4, 4), (first, Entry(0, 1, 3).marked(mask), Entry(0, 1, 2)))


def _words(letters: str, most: int) -> Iterator[str]:
    sizes = range(1, most + 1)
    return ("".join(word) for size in sizes for word in itertools.product(letters, repeat=size))


def _sequences(spelling: Spelling) -> Iterator[Sketch]:
    """Yield every short sequence of entries, since a kernel picks its path by the ranks they give.

    Each letter is an entry: "w" takes an axis whole, "r" takes a range, "i" takes an index, "u"
    takes the index of an axis of length 1, "n" is a new axis, and "e" is an ellipsis. The number
    that goes with a word is that of the axes which no entry names.
    """
    words = [(word, 0) for word in _words("wriu", 4) if {*word} & {*"iu"}]
    if spelling.placement == "listed":
        words += [(word, 0) for word in _words("wrin", 4) if "n" in word]
        words += [(word, 1) for word in _words("riun", 3)]
        with_ellipsis = [word for word in _words("rine", 4) if word.count("e") == 1]
        words += [(word, spare) for word in with_ellipsis if len(word) < 4 for spare in range(3)]
        words += [(word, turn % 3) for turn, word in enumerate(with_ellipsis) if len(word) == 4]
    elif sk.DECREASE not in spelling.marks:
        return
    for turn, (word, spare) in enumerate(words):
        shape, entries = list[int](), list[Entry]()
        for place, letter in enumerate(word):
            length = 1 if letter == "u" else (4, 5, 3)[(turn + place) % 3]
            entry = _lettered(letter, length, turn + place * (turn % 7))._replace(axis=place)
            if entry.kind == sk.SHRINK and sk.DECREASE in spelling.marks:
                entry = Entry(place, entry.start, entry.stop or length).marked(sk.DECREASE)
            entries.append(entry.closed(length, spelling.marks))
            shape += {"n": [], "e": [2, 3][:spare]}.get(letter, [length])
        yield Sketch((*shape, *([] if "e" in word else [2] * spare)), tuple(entries))


def _lettered(letter: str, length: int, turn: int) -> Entry:
    """Return the entry that a letter of `_sequences` stands for, in one of a few ways."""
    ways: dict[str, Sequence[sk.BasicEntry]] = {
        "w": [slice(None), slice(0, length), slice(None, length), slice(None), slice(0, length)],
        "r": [slice(1, length), slice(None, -1), slice(1, 3), slice(1, None), slice(0, None, 2)],
        "i": [1, -1, 2, 0, 2],
        "u": [0, 0, 0, 0, -1],
        "n": [None],
        "e": [...],
    }
    return Entry.of_index(ways[letter][turn % len(ways[letter])])


def _part(spelling: Spelling, axis: int, length: int, pattern: int) -> Entry:
    """Return an entry that takes part of an axis. Each axis gets another part, so a swap shows."""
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
    """Yield sketches for an op whose only arguments are axes, such as a flip or a squeeze."""
    for shape in [(), (1,), (3,), (1, 3), (3, 1), (1, 2, 1), (2, 3, 4), (1, 0, 1), (1, 1)]:
        rank = len(shape) + 2 if spelling.kind == OpKind.UNSQUEEZE else len(shape)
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
    far_once = far if length == _D else ()  # A far value means the same at every length.
    if form in (sk.COUNT, sk.SIZE):
        return [(number,) for number in (*range(-1, length + 3), *far_once)]
    if form == sk.INDICES:
        near = near_values(length)
        pairs = itertools.product((*near, 2), repeat=2) if length == _D else [(1, 2), (2, 1)]
        return [(), *((index,) for index in (*near, *far_once, -3, 2)), *pairs]
    rest = length - 1
    return [
        *([(), (length,), (-1,), (0, length), (length, 0), (length, -1), (1,) * length]),
        *([(1, rest), (rest, 1), (-1, 1), (1, -1), (1, 0, rest), (1, -1, 2), (2, 1, length - 3)]),
        *([(rest,), (length + 1,), (1, length), (-1, -1), (length + 1, -1), (-2, length + 2)]),
        (far[0], far[0], length + 2),  # This sum wraps around to the length.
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


def far_values(bits: int) -> tuple[int, ...]:
    """Return the values, far outside any axis, at which arithmetic of this width goes wrong."""
    limits = (2 ** (bits - 1) - 1, -(2 ** (bits - 1)))
    if bits < 64:
        return limits
    # Narrowed to 32 bits, the last three change sign or land inside the axis.
    return (*limits, INT32_MAX, INT32_MIN, 2**31, 2**32 + 1, -(2**32) + 1)


def near_values(length: int) -> tuple[int, ...]:
    """Return the bounds at which wrapping and clamping change their effect, simplest first."""
    return (0, -1, length - 1, length, -length, -length - 1, length + 1)


def invalid_sketches(spelling: Spelling, sketch: Sketch, far: tuple[int, ...]) -> Iterator[Sketch]:
    """Yield sketches that differ from this one by one mistake, simplest first."""
    for place, axis in enumerate(spelling.axes_met(sketch)):
        length = 0 if axis is None else sketch.shape[axis]
        for entry in _invalid_entry_values(spelling, sketch, sketch.entries[place], length, far):
            yield sketch.with_entry(place, entry)
        if axis is not None and spelling.kind in (OpKind.SQUEEZE, OpKind.SPLIT, OpKind.SELECT):
            yield from (sketch.with_length(axis, other) for other in (length + 1, 0))
    if spelling.placement != "single":
        yield from _invalid_list_values(spelling, sketch)
    yield from _invalid_split_values(sketch, far)
    yield from map(sketch.with_options, spelling.options)
    yield sketch._replace(shape=sketch.shape[:-1])


def _invalid_entry_values(
    spelling: Spelling, sketch: Sketch, entry: Entry, length: int, far: tuple[int, ...]
) -> Iterator[Entry]:
    if "step" in spelling.fields:
        yield entry._replace(step=0)
        yield entry._replace(step=-1)
    if spelling.names_axes:
        rank = len(sketch.shape)
        if spelling.kind == OpKind.UNSQUEEZE:  # Its axes count in the result.
            rank += len(sketch.entries)
        for axis in (rank, -rank - 1, entry.axis - rank, *far[:2], *far[5:6]):
            yield entry._replace(axis=axis)
    is_checked = (
        spelling.kind != OpKind.RANGE or entry.kind == sk.SHRINK or sk.DECREASE in entry.marks
    )
    if spelling.fields and (is_checked or sk.OFFSET in sketch.options):
        for value in (length, length + 1, -1, -2, -length - 1, *far[:2], *far[5:6]):
            yield entry._replace(start=value)
            yield entry._replace(stop=value)
    elif sk.TENSOR_FORM in spelling.options:
        yield entry._replace(stop=length + 2)


def _invalid_list_values(spelling: Spelling, sketch: Sketch) -> Iterator[Sketch]:
    entries, rank = sketch.entries, len(sketch.shape)
    if spelling.fields:
        yield sketch.with_options(sk.SHORT_LIST)
        yield sketch.with_options(sk.LONG_LIST)
    if spelling.names_axes and entries:
        first = entries[0]
        other_spelling = first.axis + (rank if first.axis < 0 else -rank)
        for again in (first, first._replace(axis=other_spelling)):
            yield sketch._replace(entries=(*entries, again))
    if spelling.placement == "every":
        yield sketch._replace(entries=entries[:-1])
    if spelling.fields:
        surplus = rank + 1 - sum(entry.meets_axis for entry in entries)
        yield sketch._replace(entries=entries + (Entry(stop=1),) * surplus)
    if spelling.placement == "listed":
        ellipses = 2 - sum(entry.kind == sk.ELLIPSIS for entry in entries)
        yield sketch._replace(entries=entries + (Entry().marked(sk.ELLIPSIS),) * ellipses)


def _invalid_split_values(sketch: Sketch, far: tuple[int, ...]) -> Iterator[Sketch]:
    values = sketch.split_values
    for place, value in enumerate(values):
        for other in (value + 1, value - 1, 0, -1, -2):
            yield sketch._replace(split_values=spliced(values, place, other))
    if sketch.split_form == sk.SIZES:
        # The last two keep the sum: one by a negative size, one by wrapping around.
        for extra in ((1,), (-1, -1), (2, -2), (far[0], far[0], 2)):
            yield sketch._replace(split_values=values + extra)
        yield sketch._replace(split_values=())
