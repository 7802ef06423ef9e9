"""What libnd4j's ops really give, faults included. A crash counts as a refusal.

This restates how its source arrives at a result, so that translations and the list of faults can be
checked against something other than pyslice. The external tests hold it against answers that were
recorded from the real library.
"""

import numpy as np

from tests.support.reference import REFERENCE, need


def narrowed(value):
    return (value + 2**31) % 2**32 - 2**31


def bit(mask, place):
    return mask >> place & 1


def wrapped_ends(ends, shape):
    """By the length of the axis with the entry's number, whichever axis the entry meets.

    Past the rank the shape function reads whatever follows the lengths, and the kernel throws.
    """
    lengths = [*shape, *[1] * len(ends)]
    return [
        end if end >= 0 else length if end == -1 else end + length
        for end, length in zip(ends, lengths, strict=False)
    ]


def by_axis(rank, rows, masks):
    """The (begin, end, stride, entry) of each axis, and the axis behind each of the result's.

    Axes and entries share one list, so an axis may overwrite an entry that is still to be read.
    """
    ellipses, added, shrunk = masks["ellipsis"], masks["new_axis"], masks["shrink"]
    count, sources, axis = len(rows), [], 0
    rows = [*rows, *[None] * rank]
    is_implied = not any(bit(ellipses, place) for place in range(count))
    for place in range(count + is_implied):
        if place == count or bit(ellipses, place):
            later = sum(not bit(added, each) for each in range(place + 1, count))
            while axis < rank - later:
                rows[axis], axis = (0, 0, 1, None), axis + 1
                sources.append(axis - 1)
        elif bit(added, place):
            sources.append(None)
        else:
            rows[axis], axis = (*rows[place][:3], place), axis + 1
            sources += [] if bit(shrunk, place) else [axis - 1]
    return rows[:rank], sources


def positions(length, row, masks):
    begin, end, stride, place = row
    stride = narrowed(stride)
    opens = [place is None or bit(masks[name], place) for name in ("begin", "end")]
    shrinks = place is not None and bit(masks["shrink"], place)
    if shrinks:
        begin, end = begin % length, begin % length + 1

    def clamped(bound, which):
        if stride > 0:
            wrapped = bound + length * (bound < 0)
            return (0, length)[which] if opens[which] else min(max(wrapped, 0), length)
        return (length - 1, -1)[which] if opens[which] else length - 1  # the inverted clamp

    need(stride != 0)
    taken = range(clamped(begin, 0), clamped(end, 1), stride)
    overflows = abs(taken.stop - taken.start) + abs(stride) > 2**31  # as the count is rounded up
    return taken[:0] if overflows and not shrinks else taken


def check_bounds(shape, rows, masks):
    for place, (length, (begin, end, stride)) in enumerate(zip(shape, rows, strict=False)):
        for name, bound in (("begin", begin), ("end", end)):
            if not bit(masks[name] | masks["new_axis"], place):
                need(narrowed(bound if stride > 0 else abs(bound) - 1) <= length)


def strided_slice(x, iargs, begin=None, end=None, strides=None):
    masks = dict(zip(("begin", "ellipsis", "end", "new_axis", "shrink"), iargs, strict=False))
    if len(iargs) > 5:
        begin, end, strides = np.array(iargs[5:], object).reshape(3, -1).tolist()
        lacks_axis = False
    else:
        need(strides is not None)
        lacks_axis = any(narrowed(each) < 0 for each in end[x.ndim :])
        end = wrapped_ends(end, x.shape)
    given = rows = list(zip(begin, end, strides, strict=True))
    need(0 not in strides and (len(rows) > 1 or rows[0][:2] != (0, 0)))
    read = masks
    if x.ndim == 2 and len(rows) == 1:
        rows = [*rows, (0, x.shape[1], 1)]
        read = masks | {name: masks[name] | 2 for name in ("begin", "end")}
    axes, sources = by_axis(x.ndim, rows, read)
    taken = [positions(length, row, read) for length, row in zip(x.shape, axes, strict=True)]
    if not any(taken):
        return np.empty(0, x.dtype)
    y = np.zeros([1 if axis is None else len(taken[axis]) for axis in sources], x.dtype)
    if y.size:
        need(not lacks_axis)
        if not masks["shrink"]:
            check_bounds(x.shape, given, masks)
        copied = x[np.ix_(*(each if each.step > 0 else each[:1] for each in taken))]
        y.flat[: copied.size] = copied.ravel()
    return y


def split_v(x, sizes, axis=0):
    """Each piece is assigned a view, for which an empty range means the whole axis."""
    pieces = REFERENCE["nd4j"]["SplitV"](x, sizes=sizes, axis=axis)
    need(x.size)
    return [piece if piece.size else x for piece in pieces]


def squeeze(x, axis=()):
    if axis:
        return REFERENCE["nd4j"]["Squeeze"](x, axis=axis)
    shape = [length for length in x.shape if length > 1]
    return x.reshape(shape) if x.size else np.zeros(shape, x.dtype)


def expand_dims(x, axis):
    return x if x.shape == (1, 1) else REFERENCE["nd4j"]["ExpandDims"](x, axis=axis)


AS_WRITTEN = REFERENCE["nd4j"] | {
    "StridedSlice": strided_slice,
    "SplitV": split_v,
    "Squeeze": squeeze,
    "ExpandDims": expand_dims,
}
