from typing import TypeAlias

from pyslice._pyslice import Op

# kind, number, index, and then the fields of a rule
_Stages: TypeAlias = tuple[tuple[int, ...], ...]

# min, max, unbounded, origins, from_nowhere, source, the variable's min and max, and the stages,
# which are None if the length is the source's own
_InferredDim: TypeAlias = tuple[int, int, bool, int, bool, int, int, int, _Stages | None]

# first, last, period, phase, width
_Cell: TypeAlias = tuple[int, int, int, int, int]

def encode_dims(dims: tuple[tuple[int, int, int, _Stages], ...] | None, /) -> object: ...

# Each shape comes with the number of results in a row that have it.
def infer_shapes(
    dims: object, op: Op, /
) -> list[tuple[tuple[int | _InferredDim, ...] | None, int]]: ...
def find_counterexample(
    dims: object, a: Op, b: Op, refusals: bool, /
) -> tuple[int, ...] | None: ...

# The box of the shapes that fit, then those of the valid ones: the cells of each variable.
def find_valid_boxes(dims: object, op: Op, /) -> tuple[tuple[tuple[_Cell, ...], ...], ...]: ...

# The entries for each input axis, None where NumPy has none; the source of each result axis, and
# whether it is a new one that is emptied.
def find_normal_form(
    dims: object, op: Op, /
) -> tuple[tuple[tuple[int | slice | None, ...], ...], tuple[tuple[int, bool], ...]]: ...

# first, last, and a stair: value, jump, period, sign
def graph_dim(dim: object, /) -> tuple[tuple[int, int, int, int, int, int], ...]: ...
def dims_equal(pair: object, /) -> bool: ...
