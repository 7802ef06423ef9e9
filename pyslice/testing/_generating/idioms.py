"""The slices and splits that real models make, for which kernels tend to have a path apiece.

Each idiom gives a shape and an index for two sizes, of which `m` is the shorter. A split reads a
range as one piece, with what lies in front of it and behind it as two more.
"""

from collections.abc import Callable
from types import EllipsisType

from numpy import index_exp as at

from pyslice._chains import Shape
from pyslice._dialects.common.sketch import spliced
from pyslice.testing._generating.drawing import Source
from pyslice.testing._generating.spans import AxisSpan, Spans, span_of

Idiom = Callable[[int, int], tuple[Shape, tuple[int | slice | EllipsisType, ...]]]

IDIOMS: dict[str, Idiom] = {
    # These work on images and sound.
    "BGR to RGB": lambda m, n: ((m, n, 3), at[..., ::-1]),
    "BGR to RGB in planes": lambda m, n: ((1, 3, m, n), at[:, ::-1]),
    "drop alpha": lambda m, n: ((m, n, 4), at[..., :3]),
    "one channel": lambda m, n: ((m, n, 3), at[..., 1]),
    "mirror": lambda m, n: ((m, n, 3), at[:, ::-1]),
    "upside down": lambda m, n: ((m, n, 3), at[::-1]),
    "halve": lambda m, n: ((m, n, 3), at[::2, ::2]),
    "halve a grey image": lambda m, n: ((m, n), at[::2, ::2]),
    "crop a batch of images": lambda m, n: ((2, m, n, 3), at[:, 1:-2, 3:-3]),
    "left channel": lambda m, n: ((m * n, 2), at[:, 0]),
    "right channel": lambda m, n: ((m * n, 2), at[:, 1]),
    "reverse": lambda m, n: ((m * n,), at[::-1]),
    # These are from convolutional networks.
    "focus, even rows and columns": lambda m, n: ((2, 3, m, n), at[..., ::2, ::2]),
    "focus, odd rows": lambda m, n: ((1, 3, m, n), at[..., 1::2, ::2]),
    "focus, odd columns": lambda m, n: ((2, 3, m, n), at[..., ::2, 1::2]),
    "focus, odd rows and columns": lambda m, n: ((1, 3, m, n), at[..., 1::2, 1::2]),
    "merge patches": lambda m, n: ((2, m, n, 8), at[:, 1::2, ::2]),
    "remove a border": lambda m, n: ((2, 3, m, n), at[..., 1:-1, 1:-1]),
    "remove padding": lambda m, n: ((1, 4, m, n), at[..., :-1, :-1]),
    "centre crop": lambda m, n: ((2, 3, n, n), at[..., m // 2 : -(m // 2), m // 2 : -(m // 2)]),
    "rotate a filter": lambda m, n: ((m, n, 3, 3), at[..., ::-1, ::-1]),
    "half of the channels": lambda m, n: ((2, n, m, 3), at[:, n // 2 :]),
    "boxes": lambda m, n: ((2, m, 85), at[..., :4]),
    "confidence": lambda m, n: ((1, n, 85), at[..., 4:5]),
    "scores": lambda m, n: ((2, 84, m), at[:, 4:]),
    # These are from models of sequences.
    "even rotary pairs": lambda m, n: ((1, 2, m, n), at[..., ::2]),
    "odd rotary pairs": lambda m, n: ((2, 2, m, n), at[..., 1::2]),
    "first rotary half": lambda m, n: ((1, 2, m, n), at[..., : n // 2]),
    "second rotary half": lambda m, n: ((2, 2, m, n), at[..., n // 2 :]),
    "slide a cache": lambda m, n: ((2, 2, m, n), at[:, :, 1:]),
    "window of a cache": lambda m, n: ((1, 3, m, n), at[:, :, -4:]),
    "step of a cache": lambda m, n: ((2, 3, m, n), at[:, :, 3:4]),
    "last step of a cache": lambda m, n: ((1, 2, m, n), at[:, :, -1:]),
    "first token": lambda m, n: ((3, m, n), at[:, 0]),
    "last token": lambda m, n: ((3, m, n), at[:, -1]),
    "shift labels": lambda m, n: ((m, n), at[:, 1:]),
    "shift logits": lambda m, n: ((2, m, n), at[:, :-1]),
    "reverse time": lambda m, n: ((2, m, n), at[:, ::-1]),
    "causal mask": lambda m, n: ((1, 1, n, n), at[..., :m, :m]),
    "keys of three projections": lambda m, n: ((2, m, 3 * n), at[..., n : 2 * n]),
    "keys of grouped heads": lambda m, n: ((1, m, 6 * n), at[..., 4 * n : 5 * n]),
    "keys of a stack": lambda m, n: ((3, 1, 2, m, n), at[1]),
    "one of four gates": lambda m, n: ((m, 4 * n), at[:, 2 * n : 3 * n]),
}


def idiom(source: Source, name: str, odd_m: int, odd_n: int) -> Spans:
    """Return an idiom's spans. Each of its two sizes is even, or is 1 more than that."""
    m, n = source.choice((6, 8, 10, 16)), source.choice((18, 32, 34, 46, 64, 64, 128))
    shape, index = IDIOMS[name](m + odd_m, n + odd_n)
    entries = [entry for entry in index if entry is not ...]
    first = len(shape) - len(entries) if index[0] is ... else 0
    spans = [AxisSpan(length) for length in shape]
    for axis, entry in enumerate(entries, first):
        taken = range(shape[axis])[entry]
        taken = range(taken, taken + 1) if isinstance(taken, int) else taken
        spans[axis] = span_of(taken, shape[axis])
    return tuple(spans), first + len(entries) - 1


def near_idiom(source: Source, name: str, change: str) -> Spans:
    """Return an idiom with one number changed, which a path may then mistake for the idiom."""
    spans, axis = idiom(source, name, 0, 0)
    count, step, lead, trail = spans[axis]
    by = source.choice((1, max((lead + trail) // 2, 1)))
    if change == "start" and lead + trail:
        by = min(by, trail) or -min(by, lead)
        span = AxisSpan(count, step, lead + by, trail - by)
    elif change == "count" and count > 1:
        span = AxisSpan(count - 1, step, lead, trail + abs(step))
    else:
        span = AxisSpan(count, step, lead, trail + by)
    return spliced(spans, axis, span), axis
