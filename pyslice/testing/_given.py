"""A case from the user's own op."""

import math
from collections.abc import Iterable
from typing import Any, SupportsIndex

from numpy.typing import DTypeLike

from pyslice._chains import unknown_args
from pyslice._dialects import spelling_of
from pyslice._pyslice import Op
from pyslice.testing._case import GIVEN, Case, Constructor
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._limits import (
    DEFAULT_DTYPES,
    HIGHEST_RANK,
    HIGHEST_SIZE,
    listed,
    read_integer,
    read_layouts,
)
from pyslice.testing._sparse import DENSE_SIZE
from pyslice.testing._values import as_dtype


def case(
    op: Op,
    shape: Iterable[SupportsIndex],
    dtype: DTypeLike = "float32",
    *,
    layout: str = CONTIGUOUS,
) -> Case:
    """A case of your own, for `check(..., extra=[...])` or its `check` method.

    If the op refuses the shape, so must the kernel. An input of over 2**25 elements is sparse.

    >>> import pyslice as ps
    >>> case(ps.tf.Slice([0], [-1]), (5,)).id
    'tf.Slice-7e2521413832'
    """
    if not isinstance(op, Op) or op.dialect is None:
        raise TypeError(f"op must be one op, such as ps.tf.Slice([0], [1]), not {op!r}")
    if unknown := unknown_args(op):
        raise ValueError(f"op has an unknown value in {unknown[0]}, so it cannot be run")
    if isinstance(shape, str) or not isinstance(shape, Iterable):
        raise TypeError(f"shape must be a sequence of integers, not {shape!r}")
    lengths = tuple(read_integer(f"shape[{axis}]", each, 0) for axis, each in enumerate(shape))
    size, item = math.prod(length or 1 for length in lengths), as_dtype(dtype, "dtype is")
    if len(lengths) > HIGHEST_RANK:
        raise ValueError(f"shape has {len(lengths)} axes, but it may have at most {HIGHEST_RANK}")
    if size > HIGHEST_SIZE:
        raise ValueError(f"shape is {lengths}, but a case has at most 2**33 elements")
    layouts = read_layouts([layout], [item], "layout is")
    if size > DENSE_SIZE and (layout != CONTIGUOUS or item.kind not in "biufcV"):
        raise ValueError(
            f"shape is {lengths}, but past 2**25 elements an input must be contiguous numbers, "
            f"not {layout} {item}"
        )
    sketch = spelling_of(op).sketch_of(op, lengths)
    made = Case(type(op), sketch, (item, DEFAULT_DTYPES[0]), item, layouts, (GIVEN,), dict(op.args))
    if made.error is not None and made.error.code == "limit_exceeded":
        raise made.error
    return made


case.__module__ = "pyslice.testing"


def read_extra(given: Any, constructor: Constructor) -> list[Case]:
    extra = listed(given)
    for each in extra:
        if not isinstance(each, Case):
            raise TypeError(f"extra holds {each!r}; make a case with ps.testing.case(op, shape)")
        if each._constructor is not constructor:
            raise ValueError(
                f"extra holds a case of {each._name}, but the op is "
                f"{constructor.dialect}.{constructor.name}"
            )
    return list(dict.fromkeys(extra))


def with_extra(drawn: Iterable[Case], extra: list[Case]) -> list[Case]:
    """The user's own come first, while a kernel that caches is still fresh."""
    own = set(extra)
    return [*extra, *(each for each in drawn if each not in own)]
