"""Families of patterns that reach the paths of a tuned kernel.

A family crosses the factors that choose a path, such as a count and a step, with every item size.
It draws the other numbers at random. Each builder below takes one combination of factors.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from pyslice._arrays.kinds import DType
from pyslice.testing._edges import SMALL_STEPS, WIDTHS
from pyslice.testing._generating.drawing import Source
from pyslice.testing._generating.idioms import IDIOMS, idiom, near_idiom
from pyslice.testing._generating.spans import STYLES, AxisSpan, Pattern, Spans, span_of


def _around(*widths: int) -> list[int]:
    return [width + by for width in widths for by in (1, 0, -1)]


# The last three go through several rounds of an unrolled loop, then every shorter loop.
_COUNTS = [*_around(16, 32, 8, 64, 4, 128, 256), 95, 383, 1023]
# A copy of a few bytes has a path for each class of sizes, and often for single sizes.
_SHORT_COUNTS = [2, 6, 10, 11, 12, 13, 14, 18, 20, 22, 24, 28, 40, 48, 56, 72, 96, 160, 192]
_OFFSETS = [0, 0, 0, 0, 1, 1, 2, *_around(*WIDTHS[:5])]


def _edged(source: Source, count: int, step: int) -> AxisSpan:
    """Return a span at some offset. It often ends with its axis, where a vector reads past it."""
    trail = source.choice((0, 0, 0, 1, 2, abs(step) - 1, 5, 16))
    return AxisSpan(count, step, source.choice(_OFFSETS), trail)


def _few(source: Source) -> AxisSpan:
    return AxisSpan(source.integer(1, 5), source.choice((1, 1, 1, -1, 2)), source.integer(0, 1))


def _sometimes(source: Source, percent: int, span: AxisSpan) -> list[AxisSpan]:
    return [span] if source.chance(percent) else []


def _run(source: Source, count: int, step: int) -> Spans:
    """Take one innermost run, perhaps from a few rows."""
    rows = [_few(source) for _ in range(source.choice((0, 1, 1, 1, 2)) if count < 300 else 0)]
    return (*rows, _edged(source, count, step)), -1


def _long_rows(source: Source, width: int, step: int) -> Spans:
    """Take a few rows that are each as long as a block of threads or a page, or a little longer."""
    count = width + source.choice((0, 1, 7, 40))
    return (
        AxisSpan(source.integer(2, 3), 1, source.integer(0, 1)),
        _edged(source, count, step),
    ), -1


def _outer_run(source: Source, count: int, step: int) -> Spans:
    """Take whole rows. The count is that of the rows, or that of the elements in each."""
    other = source.choice((2, 3, 5, 6, 9))
    rows, columns = (count, other) if source.chance(50) else (other, count)
    batch = _sometimes(source, 40, AxisSpan(source.integer(2, 3)))
    return (*batch, _edged(source, rows, step), AxisSpan(columns)), -2


def _channels(number: int) -> list[AxisSpan]:
    """Return the usual ways to take an image's channels: all, reversed, all but one, or one."""
    whole, flipped, rest = AxisSpan(number), AxisSpan(number, -1), number - 1
    first, last = AxisSpan(rest, trail=1), AxisSpan(rest, lead=1)
    single = [AxisSpan(1, 1, place, rest - place) for place in dict.fromkeys((0, 1, rest))]
    single[0] = single[0]._replace(step=number)  # A split reads this as a piece for each channel.
    return list(dict.fromkeys([whole, flipped, first, last, *single, AxisSpan(rest, -1, trail=1)]))


def _pixels(source: Source, channels: AxisSpan, step: int) -> Spans:
    count = source.choice((16, 17, 21, 32, 33, 43, 47, 64, 67, 131))
    rows = _sometimes(source, 60, _few(source))
    columns = AxisSpan(count, step) if source.chance(40) else _edged(source, count, step)
    return (*rows, columns, channels), -2 if channels.is_whole else -1


def _byte_pixels(source: Source, pixel: tuple[AxisSpan, int], count: int) -> Spans:
    """Take pixels of 3 bytes. They do not fill a vector evenly, so any count may end a loop."""
    channels, step = pixel
    return (AxisSpan(count, step), channels), -2 if channels.is_whole else -1


def _short_rows(source: Source, count: int, row: AxisSpan) -> Spans:
    """Take rows too short for a vector, so that a kernel goes down the columns in blocks."""
    return (_edged(source, count, source.choice((1, 1, 1, -1))), row), -1


def _tiles(source: Source, width: int, over: tuple[int, int]) -> Spans:
    """Take two axes whose counts are `over` more than a multiple of a tile's width."""
    spans = []
    for by in over:
        count = width * source.choice((1, 1, 2) if width < 64 else (1,)) + by
        step = source.choice((1, 1, 1, 1, -1, 2))
        spans.append(AxisSpan(count, step, source.choice((0, 1, 3, width)), source.integer(0, 2)))
    axis = source.integer(0, 1)
    if width < 32 and source.chance(50):
        place = source.integer(0, 2)
        third = AxisSpan(source.choice((2, 3, width + 1)), lead=source.integer(0, 1))
        return (*spans[:place], third, *spans[place:]), axis + 1 if place <= axis else axis
    return tuple(spans), axis


def _aligned_tiles(source: Source, width: int, are_ragged: tuple[bool, bool]) -> Spans:
    """Take whole tiles that start on the grid, from axes that may end in a part of a tile."""
    spans = [
        AxisSpan(
            width * source.integer(1, 2),
            lead=width * source.choice((0, 1, 1)),
            trail=source.integer(1, width - 1) if is_ragged else width * source.integer(0, 1),
        )
        for is_ragged in are_ragged
    ]
    return (*_sometimes(source, 30, AxisSpan(2)), *spans), source.choice((-2, -1))


def _packs(source: Source, pack: int, lead: int, count: int) -> Spans:
    """Take channels that are stored 4, 8 or 16 at a time. The lead and count are in half packs."""
    lead, count = (
        halves // 2 * pack + halves % 2 * source.integer(1, pack - 1) for halves in (lead, count)
    )
    trail = -(lead + count) % pack if source.chance(50) else source.integer(0, pack)
    channels = AxisSpan(count, source.choice((1, 1, 1, 1, 1, 1, 2, -1)), lead, trail)
    return _among_planes(source, channels, source.choice(_PACKED_LAYOUTS))


# The letters are the axes: the batch, the channels, and the depth, height and width of a plane.
_PACKED_LAYOUTS = ("NCHW", "CHW", "NCHW", "CW", "NHWC", "NCW", "NCHW", "NCDHW")


def _among_planes(source: Source, channels: AxisSpan, layout: str) -> Spans:
    is_cropped = source.chance(30)

    def span(letter: str) -> AxisSpan:
        if letter == "N":
            return AxisSpan(source.choice((1, 1, 2, 3)))
        count = source.integer(1, 5)
        if is_cropped:
            return _few(source) if source.chance(50) else AxisSpan(count, 1, 1, count % 2)
        return AxisSpan(count)

    return tuple(channels if each == "C" else span(each) for each in layout), layout.index("C")


def _mixed_packs(source: Source, layout: str, *packs: int) -> Spans:
    """Take channels whose lead, count and trail each fill packs of this width, and of no wider.

    A split gets three such pieces. A width of 0 leaves one out.
    """
    lead, count, trail = (
        pack * source.choice((1, 1, 3) if pack > 1 else (1, 2, 3, 6, 7)) for pack in packs
    )
    if packs[-1] == 1 or (trail and source.chance(30)):  # The pieces add up to whole packs.
        trail = -(lead + count) % source.choice((4, 8, 16)) or trail
    return _among_planes(source, AxisSpan(count, 1, lead, trail), layout)


def _whole_packs(source: Source, layout: str, pack: int, is_shifted: bool) -> Spans:
    """Take whole packs' worth from whole packs, starting between two of them or inside one."""
    count, shift = pack * source.choice((1, 3)), source.choice((1, pack // 2)) if is_shifted else 0
    lead = pack * source.integer(0, 1) + shift
    return _among_planes(source, AxisSpan(count, 1, lead, 2 * pack - lead), layout)


def _stepped_packs(source: Source, pack: int, step: int, lead: int) -> Spans:
    """Take channels at a step from whole packs. The lead is in half packs."""
    length = pack * abs(step) * source.integer(1, 2) + lead // 2 * pack
    taken = range(lead // 2 * pack + lead % 2, length, abs(step))
    channels = span_of(taken if step > 0 else taken[::-1], length)
    return _among_planes(source, channels, source.choice(_PACKED_LAYOUTS))


def _wide_items(source: Source, width: int, odd_one: str) -> Spans:
    """Take runs that could be moved as items of this many elements, but for one number.

    The start, the count and the length of the axis must all be multiples of the width.
    """
    lead, count, trail = (width * source.integer(least, 3) for least in (0, 1, 1))
    by = source.choice((1, width // 2))
    lead += by if odd_one == "start" else 0
    count += by if odd_one == "count" else 0
    trail += by if odd_one == "length" else -(lead + count) % width
    rows = [AxisSpan(source.integer(2, 5), 1, source.integer(0, 1)), _few(source)]
    return (*rows[: source.integer(1, 2)], AxisSpan(count, 1, lead, trail)), -1


# These are the ways in which an axis is cut. Only the last two have steps.
_CUTS: list[Callable[[int], AxisSpan]] = [
    lambda count: AxisSpan(count, trail=count % 3 + 1),
    lambda count: AxisSpan(count, lead=count % 3 + 1),
    lambda count: AxisSpan(count, 1, 1, 2),
    lambda count: AxisSpan(1, 1, count - 1, count % 2),
    lambda count: AxisSpan(count, 2, count % 2),
    lambda count: AxisSpan(count, -1),
]


def _cut_axes(source: Source, are_cut: tuple[bool, ...], cuts: Sequence[int]) -> Spans:
    """Cut just these axes, each in one of these ways, and take the others whole."""
    most = 5 if len(are_cut) < 5 else 3
    counts = [source.integer(2, most) for _ in are_cut]
    if source.chance(40):
        counts[-1] = source.choice((8, 16, 32))
    spans = tuple(
        _CUTS[source.choice(cuts)](count) if is_cut else AxisSpan(1 if source.chance(20) else count)
        for is_cut, count in zip(are_cut, counts, strict=True)
    )
    return spans, source.choice([axis for axis, is_cut in enumerate(are_cut) if is_cut])


# These are the ways in which an axis meets the one outside it. Only the first three can merge.
_JOINTS: list[Callable[[int], AxisSpan]] = [
    AxisSpan,
    lambda count: AxisSpan(count, -1),
    lambda count: AxisSpan(count, 2, trail=1),
    lambda count: AxisSpan(count, 2),
    lambda count: AxisSpan(count, lead=1),
    lambda count: AxisSpan(count, trail=1),
    lambda count: AxisSpan(count, -2, lead=1),
    lambda count: AxisSpan(1, 1, count - 1, count % 2),
    lambda count: AxisSpan(1),
]


def _merges(source: Source, rank: int, outer: int, inner: int) -> Spans:
    """Take two neighbouring axes with these joints, among others.

    Equal counts are frequent, since they fool a kernel that compares the wrong two.
    """
    common = source.integer(2, 4)
    joints = [source.choice([AxisSpan, AxisSpan, AxisSpan, *_JOINTS]) for _ in range(rank)]
    axis = source.integer(0, rank - 2)
    joints[axis : axis + 2] = _JOINTS[outer], _JOINTS[inner]
    counts = [
        common if source.chance(50) else source.integer(2, 4 if rank < 6 else 2) for _ in joints
    ]
    if rank < 5 and source.chance(40):
        counts[-1] = source.choice((8, 16, 17, 33))
    spans = tuple(joint(count) for joint, count in zip(joints, counts, strict=True))
    return spans, axis + source.integer(0, 1)


def _wide_step(source: Source, step: int) -> Spans:
    """Take a large step. A split gets that many pieces."""
    count = source.choice((1, 2, 3, 4, 9, 17) if step < 40 else (1, 2, 3))
    span = AxisSpan(
        count, -step if source.chance(25) else step, source.integer(0, 1), source.integer(0, 1)
    )
    rows = _sometimes(source, 60, _few(source))
    columns = _sometimes(source, 30, AxisSpan(3))
    return (*rows, span, *columns), len(rows)


def _even_pieces(source: Source, step: int) -> Spans:
    """Give a split equal pieces, and a slice steps that fill its axis."""
    span = AxisSpan(source.choice((2, 3, 4, 8, 16)), step, 0, abs(step) - 1)
    rows = _sometimes(source, 70, AxisSpan(source.integer(2, 5)))
    return (*rows, span), -1


def lanes(rows: int, number: int) -> Spans:
    """Take one of a few interleaved columns. A split takes each of them."""
    return (AxisSpan(rows), AxisSpan(1, number, 0, number - 1)), 1


def _lanes(source: Source, number: int, rows: int) -> Spans:
    return lanes(rows + source.choice((0, 3, 5)), number)


def _pixel_rows(source: Source, count: int, channels: AxisSpan) -> Spans:
    """Take rows of a few pixels, so that a kernel moves whole pixels down the columns."""
    return (_edged(source, count, source.choice((1, -1))), AxisSpan(2, 1, 0, 1), channels), -1


def _margin(source: Source, most: int) -> int:
    margin = source.integer(0, most)
    return margin if source.chance(40) else 0


def _anything(source: Source, rank: int) -> Spans:
    """Take random spans, for the paths that no other family aims at."""
    room, spans = 2 ** source.integer(7, 14), list[AxisSpan]()
    for left in range(rank, 0, -1):
        step = source.choice((1, 1, 1, 1, *SMALL_STEPS))
        most = max(round(room ** min(1.5 / left, 1)) // abs(step), 2)
        lead, trail = _margin(source, most // 4 + 1), _margin(source, most // 4 + 1)
        span = AxisSpan(source.integer(1, most), step, lead, trail)
        spans.insert(source.integer(0, len(spans)), span)
        room = max(room // span.length, 1)
    return tuple(spans), source.integer(0, rank - 1)


class Family(NamedTuple):
    """A builder of patterns, and the combinations of factors that it is called with.

    `sizes` says whether a combination is tried at each item size, at any one, or at the least. With
    "first" it is tried in the first dtype of each size, and with "packed" of the least three.
    """

    build: Callable[..., Spans]
    factors: Sequence[tuple[object, ...]]
    sizes: Literal["each", "first", "packed", "any", "least"] = "each"

    def pattern(self, source: Source, factors: tuple[object, ...]) -> Pattern:
        return Pattern(*self.build(source, *factors), source.integer(0, STYLES - 1))


def _crossed(*values: Sequence[object]) -> list[tuple[object, ...]]:
    return list(itertools.product(*values))


_CHANNELS = [span for number in (3, 4, 2) for span in _channels(number)]
_WHOLE_PIXELS = [span for span in _CHANNELS if span.is_whole]
_BYTE_PIXELS = [
    (AxisSpan(3), -1),
    (AxisSpan(3, -1), 1),
    (AxisSpan(3, trail=1), 1),
    (AxisSpan(1, 3, 0, 2), 1),
]
_SHORT_ROWS = [AxisSpan(3, 2), AxisSpan(2, 1, 1, 2), AxisSpan(5, -1)]
_CORNERS = [(1, 1), (0, 0), (3, 2), (-1, 1), (1, 0), (0, 1), (-1, -1)]
_JOINT_PAIRS = [range(len(_JOINTS))] * 2
_PACKS = (4, 8, 16)
_PIECE_PACKS = [(0, 1, *_PACKS), (1, *_PACKS), (0, 1, *_PACKS)]
_AXIS_SETS = [
    are_cut for rank in range(1, 7) for are_cut in itertools.product((False, True), repeat=rank)
]
_ONE_AXIS = [are_cut for are_cut in _AXIS_SETS if sum(are_cut) == 1]
_SEVERAL_AXES = [are_cut for are_cut in _AXIS_SETS if sum(are_cut) > 1]
_ALL_AXES = [(True,) * rank for rank in range(3, 7)]
_ANYTHING = Family(_anything, _crossed((1, 2, 3, 4, 5, 2, 3, 4) * 8), "any")
FAMILIES = [
    Family(_run, _crossed(_COUNTS, SMALL_STEPS) + _crossed(_SHORT_COUNTS, [1])),
    Family(_pixels, _crossed(_CHANNELS, (1, -1, 2)) + _crossed(_WHOLE_PIXELS, (-2, 3, 4))),
    Family(_tiles, _crossed((8, 16, 4, 32, 64), _CORNERS)),
    Family(_packs, _crossed(_PACKS, range(5), range(1, 6)) * 2, "any"),
    Family(
        _merges, _crossed((2, 3, 4), *_JOINT_PAIRS) + _crossed((5, 6), range(5), range(5)), "any"
    ),
    Family(_outer_run, _crossed(_COUNTS[:-1], (1, -1, 2)), "any"),
    Family(_short_rows, _crossed([*_COUNTS[:-3], *_around(512, 1024)], _SHORT_ROWS), "any"),
    Family(_byte_pixels, _crossed(_BYTE_PIXELS, range(16, 32)), "least"),
    Family(_wide_step, _crossed([*_around(256, 32, 8, 16, 64, 128), 5, 6] * 2), "any"),
    Family(
        _even_pieces, _crossed([2, 3, 4, 5, 8, 9, 16, 33, *[-3, -4, -5, -8, -9, -33] * 3]), "any"
    ),
    _ANYTHING,
    Family(_lanes, _crossed((5, 6, 7, 8, 16, 2, 3, 4), (32, 256))),
    Family(_pixel_rows, _crossed((17, 64, 257), (AxisSpan(3), AxisSpan(3, trail=1))), "least"),
    Family(idiom, _crossed([*IDIOMS], (0, 1), (0, 1)), "first"),
    Family(_mixed_packs, _crossed(["NCHW"], *_PIECE_PACKS), "packed"),
    Family(_mixed_packs, _crossed(("CHW", "CW"), *[(1, *_PACKS)] * 2, (0, 1, 16)), "packed"),
    Family(
        _whole_packs, _crossed(("NCHW", "CHW", "CW", "C", "CDHW"), _PACKS, (False, True)), "packed"
    ),
    Family(_stepped_packs, _crossed(_PACKS, (2, -1, 3, -2, 4), range(3)), "packed"),
    Family(_wide_items, _crossed((4, 2, 8, 16), ("none", "start", "count", "length"))),
    Family(_cut_axes, _crossed(_ONE_AXIS, [[cut] for cut in range(len(_CUTS))]) * 2, "any"),
    Family(_cut_axes, _crossed(_SEVERAL_AXES, (range(4), range(len(_CUTS)))), "any"),
    Family(_cut_axes, _crossed(_ALL_AXES, (range(3), (0, 1, 2, 4), (1, 4, 5)))),
    Family(_long_rows, _crossed((512, 1024, 2048, 4096), (1, -1, 2, 3))),
    Family(_aligned_tiles, _crossed((32, 16, 8, 4), _crossed(*[(True, False)] * 2))),
    Family(near_idiom, _crossed([*IDIOMS], ("start", "start", "count", "length")), "any"),
]
_LEAST_SIZES = 4  # With one or two item sizes, each is repeated to make this many.


def by_item_size(dtypes: Sequence[DType]) -> list[list[DType]]:
    sizes = dict.fromkeys(dtype.itemsize for dtype in dtypes)
    return [[dtype for dtype in dtypes if dtype.itemsize == size] for size in sizes]


def members(
    family: Family, dtypes: Sequence[DType], source: Source
) -> Iterator[tuple[Pattern, DType]]:
    """Yield every pattern of a family, each with its dtype."""
    groups = by_item_size(dtypes)
    if len(groups) < 3:
        groups *= _LEAST_SIZES // len(groups)
    ascending = sorted(groups, key=lambda group: group[0].itemsize)
    chosen = {
        "each": groups,
        "first": [group[:1] for group in groups],
        "packed": [group[:1] for group in ascending[:3]],
        "any": [list(dtypes)],
        "least": ascending[:1],
    }[family.sizes]
    for factors in family.factors:
        for group in chosen:
            yield family.pattern(source, factors), source.choice(group)


def random_pattern(source: Source) -> Pattern:
    family = source.choice(FAMILIES + [_ANYTHING] * 3)
    return family.pattern(source, source.choice(family.factors))
