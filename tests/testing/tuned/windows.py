"""Reads an op's arguments. A slice becomes a range on each axis, and a split a list of sizes."""

import math


def tidy(span):
    """Gives a range of one element or none a start and a step that are safe to multiply."""
    return span if len(span) > 1 else range(span[0], span[0] + 1) if span else range(0)


def counts(spans):
    return tuple(len(span) for span in spans)


def view(x, spans):
    index = [slice(span.start, None if span.stop < 0 else span.stop, span.step) for span in spans]
    return x[(*index, ...)]


def pitches(shape):
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def around(shape, axis):
    """Return the shape as (outer, length, inner)."""
    axis %= len(shape)
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


def resized(shape, axis, length):
    shape = list(shape)
    shape[axis] = length
    return tuple(shape)


def onnx_slice(shape, starts, ends, axes, steps):
    spans = [range(length) for length in shape]
    for at, (start, end) in enumerate(zip(starts, ends, strict=True)):
        axis = at if axes is None else axes[at]
        step = 1 if steps is None else steps[at]
        if step < 0:
            start = max(start, -shape[axis])
        spans[axis] = tidy(spans[axis][start:end:step])
    return spans


def torch_slice(shape, dim, start, end, step):
    spans = [range(length) for length in shape]
    spans[dim] = tidy(spans[dim][start:end:step])
    return spans


def flip(shape, axis):
    spans = [range(length) for length in shape]
    for at in range(len(shape)) if axis is None else [axis] if isinstance(axis, int) else axis:
        spans[at] = tidy(spans[at][::-1])
    return spans


def tf_strided_slice(shape, begin, end, strides, **masks):
    """Also returns the result's shape, which has the new axes and lacks the shrunk ones."""

    def is_set(name, at):
        return masks[f"{name}_mask"] >> at & 1

    spans, result = [], []

    def keep(count):
        for length in shape[len(spans) : len(spans) + count]:
            spans.append(range(length))
            result.append(length)

    for at, start in enumerate(begin):
        if is_set("ellipsis", at):
            later = sum(not is_set("new_axis", other) for other in range(at + 1, len(begin)))
            keep(len(shape) - len(spans) - later)
        elif is_set("new_axis", at):
            result.append(1)
        elif is_set("shrink_axis", at):
            start %= shape[len(spans)]
            spans.append(range(start, start + 1))
        else:
            start = None if is_set("begin", at) else start
            stop = None if is_set("end", at) else end[at]
            step = 1 if strides is None else strides[at]
            spans.append(tidy(range(shape[len(spans)])[start:stop:step]))
            result.append(len(spans[-1]))
    keep(len(shape) - len(spans))
    return spans, tuple(result)


def split_v_sizes(length, size_splits):
    return [length - sum(size_splits) - 1 if size == -1 else size for size in size_splits]


def onnx_split_sizes(length, split, num_outputs):
    if split is not None:
        return list(split)
    size = -(-length // num_outputs)
    return [size] * (num_outputs - 1) + [length - size * (num_outputs - 1)]


def chunk_sizes(length, chunks):
    size = -(-length // chunks)
    return [min(size, length - at) for at in range(0, length, size)] if length else [0] * chunks
