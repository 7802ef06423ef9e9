"""`op.native` on TensorFlow's tensors: eager, in a graph, and under XLA."""

from collections.abc import Sequence

import tensorflow as tf

from pyslice._dialects.common.calls import SUBSCRIPT
from pyslice._dialects.common.native import (
    MOST_CHECKED_RANK,
    FindRecipe,
    Library,
    Recipe,
    Runner,
    Tensor,
    cached_functions,
    has_valid_shape,
)
from pyslice._dialects.common.sketch import BasicEntry
from pyslice._index import WHOLE
from pyslice._pyslice import Op

_MOST_SLICED_RANK = 8  # The kernels of Slice and StridedSlice take no higher rank.
_INVALID_AXIS = 999


def make_runner(find_recipe: FindRecipe) -> Runner:
    namespace = {"tf": tf, "tf.slice": _slice, SUBSCRIPT: _subscript}
    function_for = cached_functions(find_recipe, Library("tf"), namespace, _add_check)

    def run(op: Op, x: Tensor) -> Tensor:
        try:
            shape = tuple(x.shape.as_list())
        except ValueError:  # The rank is unknown.
            shape = None
        return function_for(op, shape)(x)

    return run


def _add_check(x: Tensor, recipe: Recipe) -> Tensor:
    lengths = shape = tf.shape(x, tf.int64)
    if x.shape.rank is None:
        # The zeros let a test read any axis, and the last element is the one that RANK selects.
        lengths = tf.concat([shape, [0] * MOST_CHECKED_RANK, [tf.size(shape, tf.int64)]], 0)
    is_valid = has_valid_shape(recipe, lengths)
    checked = tf.debugging.Assert(is_valid, [recipe.requirement, shape])
    # XLA drops assertions, so the data also passes through an op that fails by itself.
    with tf.control_dependencies([checked]):
        axis = tf.where(is_valid, 0, _INVALID_AXIS)
        expanded = tf.expand_dims(x, axis, name="pyslice_op_refuses_this_shape")
    return tf.ensure_shape(tf.squeeze(expanded, 0), x.shape)


def _has_kernel(x: Tensor) -> bool:
    return (x.shape.rank or 0) <= _MOST_SLICED_RANK


def _subscript(x: Tensor, *entries: BasicEntry) -> Tensor:
    return x[entries] if _has_kernel(x) else _gather(x, entries)


def _slice(x: Tensor, begin: list[int], size: list[int]) -> Tensor:
    if _has_kernel(x):
        return tf.slice(x, begin, size)
    pairs = zip(begin, size, strict=True)
    return _gather(x, [slice(first, None if n < 0 else first + n) for first, n in pairs])


def _gather(x: Tensor, entries: Sequence[BasicEntry]) -> Tensor:
    """Return `x[entries]` for a tensor of any rank, by gathering one axis at a time."""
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
