"""Version 2: each output is an offset and strides, so a large case is as short as a small one."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pyslice._pyslice import Plan
from pyslice.testing._case import Case
from pyslice.testing._layouts import strides_of
from pyslice.testing._values import dtype_name
from pyslice.testing._vectors import common
from pyslice.testing._vectors.common import c_string

VERSION = 2

_TYPES = """\
/* Offsets, strides and sizes count elements. The one at index i is at
 * offset + i[0] * strides[0] + i[1] * strides[1] + ... */
typedef struct pyslice_vector_input {
    const char *layout;
    int is_sparse;       /* too large to fill */
    size_t misalignment; /* bytes from an aligned address to the start of the storage */
    int64_t storage_size;
    int64_t storage_offset;
    const int64_t *storage_strides;
} pyslice_vector_input;

typedef struct pyslice_vector_output {
    size_t rank;
    const int64_t *shape;
    int64_t logical_offset; /* into the input as if it were in C order, and into dx */
    const int64_t *logical_strides;
    int64_t storage_offset; /* into the input's storage */
    const int64_t *storage_strides;
} pyslice_vector_output;

/* dx starts as zeros, and each output's dy is added at its logical positions. */
typedef struct pyslice_vector_grad {
    const char *dtype; /* of dy and dx; NULL if the vector has no gradient */
    size_t item_size;
    size_t most_terms; /* the most elements of dy that add up in one of dx */
} pyslice_vector_grad;
"""
_MEMBERS = """\
    pyslice_vector_input input;
    size_t output_count;
    const pyslice_vector_output *outputs;
    pyslice_vector_grad grad;
"""


def record(case: Case, *, grad: bool) -> dict[str, Any]:
    size, offset, strides = strides_of(case.shape, case.layout)
    outputs = [_output(plan, offset, strides) for plan in case._plans]
    return {
        **common.description(case, VERSION, case.edges),
        "input": {
            "layout": case.layout,
            "is_sparse": case._is_sparse,
            "misalignment": int(case.layout == "unaligned"),
            "storage_size": size,
            "storage_offset": offset,
            "storage_strides": list(strides),
        },
        "outputs": outputs if case.error is None else None,
        "grad": _gradient(case) if grad else None,
    }


def _output(plan: Plan, offset: int, strides: Sequence[int]) -> dict[str, Any]:
    logical_offset, shape, logical_strides = plan.layout()
    storage_offset, _, storage_strides = plan.layout(strides, offset)
    return {
        "shape": list(shape),
        "logical_offset": logical_offset,
        "logical_strides": list(logical_strides),
        "storage_offset": storage_offset,
        "storage_strides": list(storage_strides),
    }


def _gradient(case: Case) -> dict[str, Any] | None:
    if not case._plans or case._gradient_dtype is None:
        return None
    return {"dtype": dtype_name(case._gradient_dtype), "most_terms": _most_terms(case._plans)}


def _most_terms(plans: Sequence[Plan]) -> int:
    """Pieces are runs along one axis and whole along the others, where they all overlap."""
    filled = [plan for plan in plans if 0 not in plan.shape]
    axes = zip(*(zip(plan.starts, plan.counts, strict=True) for plan in filled), strict=True)
    return min(map(_most_overlapping, axes), default=len(filled))


def _most_overlapping(runs: Iterable[tuple[int, int]]) -> int:
    changes = sorted(each for start, count in runs for each in ((start, 1), (start + count, -1)))
    return max(itertools.accumulate(change for _, change in changes))


def c_header(records: Iterable[dict[str, Any]], prefix: str, title: str) -> Iterator[str]:
    """C99 and C++11. `prefix` starts every name that is the op's own."""
    rows = []
    arrays = _Arrays(prefix)
    for number, vector in enumerate(records):
        if number == 0:
            yield _preamble(prefix, title, vector["args"])
        rows.append(_row(vector, f"{prefix}_outputs_{number}", arrays))
        yield from arrays.definitions
        arrays.definitions.clear()
    yield from common.c_table(prefix, rows)


def _preamble(prefix: str, title: str, parameters: Iterable[str]) -> str:
    # Not version 1's guard, or the same op in both versions would be skipped instead of refused.
    guard = f"{prefix.upper()}_VECTORS_{VERSION}_H"
    shared_types = common.c_shared_types(VERSION, _TYPES)
    return common.c_preamble(prefix, title, guard, shared_types, parameters, _MEMBERS)


class _Arrays:
    """A header's arrays. Shapes and strides recur, so each is defined once."""

    def __init__(self, prefix: str) -> None:
        self.definitions: list[str] = []  # those that are not written yet
        self._prefix = prefix
        self._names: dict[tuple[int, ...], str] = {(): "NULL"}

    def name(self, values: Sequence[int]) -> str:
        key = tuple(values)
        if key not in self._names:
            self._names[key] = f"{self._prefix}_{len(self._names)}"
            self.definitions.append(common.c_array(self._names[key], values))
        return self._names[key]

    def counted(self, values: Sequence[int]) -> str:
        return f"{len(values)}, {self.name(values)}"


def _row(vector: dict[str, Any], outputs_name: str, arrays: _Arrays) -> Sequence[str]:
    def typed(dtype: str | None) -> str:
        return f"{c_string(dtype)}, {0 if dtype is None else np.dtype(dtype).itemsize}"

    def placed(tensor: dict[str, Any], where: str) -> str:
        return f"{tensor[f'{where}_offset']}, {arrays.name(tensor[f'{where}_strides'])}"

    outputs = [
        f"{{{arrays.counted(each['shape'])}, {placed(each, 'logical')}, {placed(each, 'storage')}}}"
        for each in vector["outputs"] or ()
    ]
    if outputs:
        arrays.definitions.append(common.c_outputs(outputs_name, outputs))
    args = ", ".join(common.c_argument(value, arrays.counted) for value in vector["args"].values())
    x, grad = vector["input"], vector["grad"] or {"dtype": None, "most_terms": 0}
    return (
        f"{c_string(vector['id'])}, {typed(vector['dtype'])}, {arrays.counted(vector['shape'])}",
        f"{{{args}}}",
        f"{c_string(vector['error'])}, {{{c_string(x['layout'])}, {int(x['is_sparse'])}, "
        f"{x['misalignment']}, {x['storage_size']}, {placed(x, 'storage')}}}",
        f"{len(outputs)}, {outputs_name if outputs else 'NULL'}, "
        f"{{{typed(grad['dtype'])}, {grad['most_terms']}}}",
    )
