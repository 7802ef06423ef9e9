"""The few patterns that are large enough to start threads, stream, or overflow a narrow integer."""

import itertools
import math
from bisect import bisect_right
from collections.abc import Callable, Iterator

from pyslice._arrays.kinds import DType
from pyslice._dialects.common import Spelling
from pyslice._dialects.common.sketch import spliced
from pyslice.testing._generating.admission import is_drawable
from pyslice.testing._generating.drawing import Source
from pyslice.testing._generating.spans import STYLES, AxisSpan, Pattern, Spans, sketches_of
from pyslice.testing._generating.tuned import by_item_size, lanes
from pyslice.testing._limits import USUAL_SIZE, CaseLimits
from pyslice.testing._values import DENSE_SIZE, has_gradient

# A form makes spans from a number `n`, which is raised to reach a size, and from a step.
Form = Callable[[int, int], Spans]
Drawn = tuple[Pattern, DType]

_PAST_16_BITS = 2**17 + 2**14
_PAST_18_BITS = 2**18 + 2**16
_ROUND = 48 * 64  # The usual numbers of threads divide this into whole vectors.
_PAST_FLOAT32 = 2**24 + 2**20  # A float32 cannot hold every index of this size.


def _long(n: int, step: int) -> Spans:
    return (AxisSpan(n, step, 3, 2),), 0


def _few_rows(n: int, step: int) -> Spans:
    return (AxisSpan(3), AxisSpan(n, step, 1, 2)), 1


def _many_rows(n: int, step: int) -> Spans:
    return (AxisSpan(n, step, 1), AxisSpan(3, 1, 1)), 1


def _whole_rows(n: int, step: int) -> Spans:
    return (AxisSpan(n, step, 1, 1), AxisSpan(3)), 0


def _square(n: int, step: int) -> Spans:
    return (AxisSpan(n, 1, 2, 1), AxisSpan(n + 6, step, 5, 2)), 1


def _blocks(n: int, step: int) -> Spans:
    return (AxisSpan(2), AxisSpan(n, step, 1), AxisSpan(7), AxisSpan(64)), 1


def _planes(n: int, step: int) -> Spans:
    return (AxisSpan(3), AxisSpan(21, 1, 1), AxisSpan(n, 1, 1, 1), AxisSpan(n + 2, step, 1, 1)), 2


def _image(n: int, step: int) -> Spans:
    channels = AxisSpan(3, -1 if step < 0 else 1)
    return (AxisSpan(n, 1, 1), AxisSpan(n + 4, abs(step), 2, 1), channels), 1


def _few_blocks(n: int, step: int) -> Spans:
    """Take fewer rows than there are threads."""
    return (AxisSpan(2, step, 1), AxisSpan(n), AxisSpan(5)), 0


def _deep(n: int, step: int) -> Spans:
    """Take five axes of which no two merge, so that a kernel divides an index several times."""
    return (
        AxisSpan(3, -1),
        AxisSpan(n, 1, 1),
        AxisSpan(n + 2, -1, 1),
        AxisSpan(3, step, 1),
        AxisSpan(2, -1),
    ), 2


def _one_long_axis(rank: int, axis: int) -> Form:
    """Make one axis long, since each axis may have its own counter or dimension of a grid."""
    short = (*[AxisSpan(2)] * (rank - 1), AxisSpan(2, 1, 1))
    return lambda n, step: (spliced(short, axis, AxisSpan(n, step, 1)), axis)


def _far_lanes(n: int, step: int) -> Spans:
    """Take elements so far apart that the offsets within one gathering vector are large."""
    return (AxisSpan(17), AxisSpan(step, 1, n, 1)), 1


def _many_pieces(number: int) -> Form:
    """Give a split this many pieces, which it may share among threads, or launch in batches."""
    return lambda n, step: ((AxisSpan(5), AxisSpan(n, number * step, 0, number - 1)), 1)


def _channel_range(n: int, step: int) -> Spans:
    """Take whole planes of whole packs, where every size is a multiple of a vector."""
    return (AxisSpan(2), AxisSpan(32, step, 16, 16), AxisSpan(n), AxisSpan(16)), 1


def _far(n: int, step: int) -> Spans:
    return (AxisSpan(37, step, n, 1),), 0


def _far_rows(n: int, step: int) -> Spans:
    return (AxisSpan(3, step, n), AxisSpan(33, 1, 2, 220)), 0


def _far_corner(n: int, step: int) -> Spans:
    """Take a far corner of short axes, so that only a product of lengths overflows."""
    return (AxisSpan(2, 1, n), AxisSpan(3, 1, n), AxisSpan(19, step, n)), 0


def _wide_rows(n: int, step: int) -> Spans:
    return (AxisSpan(2, 1, 1), AxisSpan(17, step, 5, n)), 1


def _long_step(n: int, step: int) -> Spans:
    return (AxisSpan(2, n * step, 1, 1),), 0


def _long_row_step(n: int, step: int) -> Spans:
    return (AxisSpan(3, n * step, 1), AxisSpan(33, 1, 2, 220)), 0


def _columns(n: int, step: int) -> Spans:
    return (AxisSpan(4099), AxisSpan(3, step, n)), 1


_FILLED: list[Form] = [
    _many_rows,
    _few_rows,
    _square,
    _whole_rows,
    _blocks,
    _planes,
    _image,
    _few_blocks,
]
_FAR: list[Form] = [_far, _far_rows, _far_corner, _wide_rows, _long_step, _long_row_step]


class Stretcher:
    """A maker of patterns that are as large as a size and the limits allow."""

    def __init__(self, spelling: Spelling, limits: CaseLimits, source: Source) -> None:
        self._spelling, self._limits, self._source = spelling, limits, source

    def pattern(self, form: Form, step: int, size: int, past_round: int | None = None) -> Pattern:
        """Return the form's largest pattern of at most `size` elements.

        Its `n` has no small factor, so that no number of threads divides it. With `past_round`, `n`
        is instead that much more than a number that they all divide.
        """
        style = self._source.integer(0, STYLES - 1)

        def is_too_large(n: int) -> bool:
            sketch = next(sketches_of(self._spelling, self._limits, Pattern(*form(n, step), style)))
            return math.prod(sketch.shape) > size or not is_drawable(sketch, self._limits)

        most = bisect_right(range(1, size + 1), False, key=is_too_large)
        if past_round is not None and most > 2048:
            unit = _ROUND if most > 8 * _ROUND else 64
            return Pattern(*form(most - (most - past_round) % unit, step), style)
        odd = next((n for n in range(most, 0, -1) if math.gcd(n, 2 * 3 * 5 * 7) == 1), 1)
        return Pattern(*form(odd, step), style)


def large(spelling: Spelling, limits: CaseLimits, source: Source) -> Iterator[Drawn]:
    """Yield the large patterns of a default run.

    A size that passes one threshold passes all the lower ones, so most patterns are of a few sizes.
    """
    stretch = Stretcher(spelling, limits, source).pattern
    groups = by_item_size(limits.dtypes)
    if len(groups) < 4:  # The item sizes are repeated, to make four rounds.
        groups = (groups * 4)[:4]
    forms, far_forms = itertools.cycle(_FILLED), itertools.cycle(_FAR)
    for number, group in enumerate(groups):
        top: list[tuple[Form, int]] = [(_long, 1), (next(forms), 1), (_long, -1), (next(forms), 2)]
        top += [(next(forms), 1)]
        for place, (form, step) in enumerate(top):
            past_round = (None, None, 1, 0)[(number + place) % 4]
            yield stretch(form, step, USUAL_SIZE, past_round), source.choice(group)
        if number == 0:
            yield stretch(_far, 1, USUAL_SIZE), group[0]
        for step in (-1, 3):
            yield stretch(next(forms), step, _PAST_18_BITS), source.choice(group)
        medium: list[tuple[Form, int]] = [(_deep, 1), (_far_lanes, 1), (_long, (2, -1)[number % 2])]
        for form, step in medium:
            yield stretch(form, step, _PAST_18_BITS, 1), source.choice(group)
        for step in (2, 3, 4):
            yield stretch(lanes, step, _PAST_16_BITS), source.choice(group)
        yield stretch(_far_lanes, 3, _PAST_16_BITS), source.choice(group)
        for step in (2, -2):
            yield stretch(_long, step, _PAST_16_BITS), source.choice(group)
        for _ in range(3):
            step = source.choice((1, 1, -1))
            yield stretch(next(far_forms), step, _PAST_16_BITS), source.choice(group)
        for step in (1, 1, -1, 2):
            yield stretch(next(forms), step, _PAST_16_BITS // 2 * abs(step)), source.choice(group)
    # Four bytes are the fewest with which a single input can number all its elements.
    quickest = max(limits.dtypes, key=lambda dtype: dtype.itemsize == 4)
    for rank, size in ((3, USUAL_SIZE // 2), (4, USUAL_SIZE)):
        yield from ((stretch(_one_long_axis(rank, a), 1, size), quickest) for a in range(rank))
    others = (*map(_many_pieces, (4, 6, 17, 40)), _channel_range, _deep)
    for form, size in itertools.product(others, (2**15 + 2**13, _PAST_16_BITS, _PAST_18_BITS)):
        yield stretch(form, 1, size), source.choice(limits.dtypes)
    for power, by in itertools.product((16, 15, 9, 10, 11, 12, 13, 14), (0, 1, -1)):
        form = source.choice((_long, _few_rows, _many_rows) if power < 15 else (_long,))
        yield Pattern(*form(2**power + by, 1)), source.choice(limits.dtypes)
    for form, step, size in itertools.product(_FILLED, (1, -1, 2), (2**13, 2**15 + 2**13)):
        yield (
            stretch(form, step, size, source.choice((None, None, 0, 1))),
            source.choice(limits.dtypes),
        )


def random_large(spelling: Spelling, limits: CaseLimits, source: Source) -> Pattern:
    size = limits.max_size >> source.integer(0, limits.max_size.bit_length() - 12)
    form = source.choice(_FAR if size > DENSE_SIZE else [_long, *_FILLED, *_FAR])
    return Stretcher(spelling, limits, source).pattern(form, source.choice((1, -1, 2)), size)


def huge(spelling: Spelling, limits: CaseLimits, source: Source) -> Iterator[Drawn]:
    """Yield the patterns past the usual size: first filled ones, then sparse ones."""
    stretch = Stretcher(spelling, limits, source).pattern
    numeric = [dtype for dtype in limits.dtypes if dtype.kind in "biufcV"]
    narrow = sorted(numeric, key=lambda dtype: (dtype.itemsize, dtype.kind == "b"))
    if not narrow or limits.max_size <= USUAL_SIZE:
        return
    four_bytes = [dtype for dtype in numeric if dtype.itemsize == 4][:1]
    for dtype in dict.fromkeys(narrow[:1] + four_bytes):
        filled: list[tuple[Form, int]] = [(_long, 1), (_long, -1), (_square, 1), (_many_rows, 1)]
        for form, step in filled:
            yield stretch(form, step, min(_PAST_FLOAT32, 2**27 // dtype.itemsize * 17 // 16)), dtype
    if limits.max_size <= DENSE_SIZE:
        return
    # At these sizes an offset passes 31 and 32 bits: first in elements, and then in bytes.
    sizes = [(narrow[0], 2**31), *((dtype, 2**32) for dtype in narrow[:1] if dtype.itemsize == 1)]
    sizes += [(dtype, size) for dtype in four_bytes for size in (2**29, 2**30)]
    if limits.is_size_given:
        sizes += [(dtype, 2**31) for dtype in filter(has_gradient, narrow)][:1]
        sizes += [(narrow[0], limits.max_size)]
    forms = [_far, _far_rows, _far_corner, _long_step, _long_row_step]
    if spelling.names_axes:
        forms.append(_columns)
    for dtype, size in dict.fromkeys(sizes):
        yield Pattern((AxisSpan(4, 2, size, 1),)), dtype
        yield Pattern((AxisSpan(67, 1, size - 33),)), dtype
        for form in forms:
            yield stretch(form, source.choice((1, 1, -1)), size + size // 32), dtype
