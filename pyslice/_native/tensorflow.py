"""TensorFlow's tensors: eager, in a graph, and under XLA."""

from typing import Any

import tensorflow as tf

from pyslice._dialects.code.calls import SUBSCRIPT
from pyslice._index import WHOLE
from pyslice._native.recipes import MOST_CHECKED_RANK, Recipe, Target
from pyslice._native.running import cached, holds
from pyslice._pyslice import Op

_MOST_SLICED_RANK = 8  # that the kernels of Slice and StridedSlice take
_NO_AXIS = 999


def run(op: Op, x: Any) -> Any:
    try:
        shape = tuple(x.shape.as_list())
    except ValueError:  # the rank is unknown
        shape = None
    return _function_for(op, shape)(x)


def _check(x: Any, recipe: Recipe) -> Any:
    lengths = shape = tf.shape(x, tf.int64)
    if x.shape.rank is None:
        lengths = tf.concat([shape, [0] * MOST_CHECKED_RANK, [tf.size(shape, tf.int64)]], 0)
    is_valid = holds(recipe.conditions, lengths)
    checked = tf.debugging.Assert(is_valid, [recipe.requirement, shape])
    # XLA drops assertions, so the data also passes through an op that fails by itself.
    with tf.control_dependencies([checked]):
        axis = tf.where(is_valid, 0, _NO_AXIS)
        expanded = tf.expand_dims(x, axis, name="pyslice_op_refuses_this_shape")
    return tf.ensure_shape(tf.squeeze(expanded, 0), x.shape)


def _has_kernel(x: Any) -> bool:
    return (x.shape.rank or 0) <= _MOST_SLICED_RANK


def _subscript(x: Any, *entries: Any) -> Any:
    return x[entries] if _has_kernel(x) else _gather(x, entries)


def _slice(x: Any, begin: list[int], size: list[int]) -> Any:
    if _has_kernel(x):
        return tf.slice(x, begin, size)
    pairs = zip(begin, size, strict=True)
    return _gather(x, tuple(slice(first, None if n < 0 else first + n) for first, n in pairs))


def _gather(x: Any, entries: tuple[Any, ...]) -> Any:
    """`x[entries]` on any rank, an axis at a time."""
    axis = 0
    for place, entry in enumerate(entries):
        if entry is ...:
            axis = x.shape.rank - sum(later is not None for later in entries[place + 1 :])
            continue
        if entry is None:
            x = tf.expand_dims(x, axis)
        elif entry != WHOLE:
            length = tf.shape(x, tf.int64)[axis] if x.shape[axis] is None else x.shape[axis]
            x = tf.gather(x, tf.range(length, dtype=tf.int64)[entry], axis=axis)
        if not isinstance(entry, int):
            axis += 1
    return x


_function_for = cached(Target("tf"), {"tf": tf, "tf.slice": _slice, SUBSCRIPT: _subscript}, _check)
