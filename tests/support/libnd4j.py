"""What libnd4j's `strided_slice` and `squeeze` really give, faults included.

libnd4j is not run here. This restates how its source arrives at a result, so that translations and
the list of faults can be checked against something other than pyslice.
"""

import numpy as np

from tests.support.reference import REFERENCE, need


def narrowed(value):
    return (value + 2**31) % 2**32 - 2**31


def bit(mask, place):
    return mask >> place & 1


def wrapped_ends(ends, shape):
    """By the length of the axis with the entry's number, whichever axis the entry meets."""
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

    need(stride != 0 and (shrinks or abs(stride) + length <= 2**31))
    return range(clamped(begin, 0), clamped(end, 1), stride)


def check_bounds(shape, rows, masks):
    for place, (length, (begin, end, stride)) in enumerate(zip(shape, rows, strict=False)):
        for name, bound in (("begin", begin), ("end", end)):
            if not bit(masks[name] | masks["new_axis"], place):
                need(narrowed(bound if stride > 0 else abs(bound) - 1) <= length)


def strided_slice(x, iargs, begin=None, end=None, strides=None):
    masks = dict(zip(("begin", "ellipsis", "end", "new_axis", "shrink"), iargs, strict=False))
    if len(iargs) > 5:
        begin, end, strides = np.array(iargs[5:], object).reshape(3, -1).tolist()
    else:
        end, strides = wrapped_ends(end, x.shape), strides or [1] * len(begin)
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
    y = x[np.ix_(*taken)].reshape([1 if axis is None else len(taken[axis]) for axis in sources])
    if y.size and not masks["shrink"]:
        check_bounds(x.shape, given, masks)
    return y


def squeeze(x, axis=()):
    if axis:
        return REFERENCE["nd4j"]["Squeeze"](x, axis=axis)
    return x.reshape([length for length in x.shape if length > 1])


AS_WRITTEN = REFERENCE["nd4j"] | {"StridedSlice": strided_slice, "Squeeze": squeeze}
