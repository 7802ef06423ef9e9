"""Version 1: each output lists the position of every element."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pyslice.testing._case import Case
from pyslice.testing._vectors import common
from pyslice.testing._vectors.common import c_string

VERSION = 1

_TYPES = """\
typedef struct pyslice_vector_output {
    size_t rank;
    const int64_t *shape;
    size_t size;
    const int64_t *flat; /* the input position of each element; both are in C order */
} pyslice_vector_output;
"""
_MEMBERS = """\
    size_t output_count;
    const pyslice_vector_output *outputs;
"""


def record(case: Case) -> dict[str, Any]:
    positions = np.arange(math.prod(case.shape)).reshape(case.shape)
    outputs = [
        {"shape": list(plan.shape), "flat": plan(positions).ravel().tolist()}
        for plan in case._plans
    ]
    return {
        **common.description(case, VERSION, case._argument_edges),
        "outputs": outputs if case.error is None else None,
    }


def c_header(records: Iterable[dict[str, Any]], prefix: str, title: str) -> Iterator[str]:
    """C99 and C++11. `prefix` starts every name that is the op's own."""
    rows = []
    for number, vector in enumerate(records):
        if number == 0:
            yield _preamble(prefix, title, vector["args"])
        definitions: list[str] = []
        rows.append(_row(vector, f"{prefix}_{number}", definitions))
        yield "".join(definitions)
    yield from common.c_table(prefix, rows)


def _preamble(prefix: str, title: str, parameters: Iterable[str]) -> str:
    guard = f"{prefix.upper()}_VECTORS_H"
    shared_types = common.c_shared_types(VERSION, _TYPES)
    return common.c_preamble(prefix, title, guard, shared_types, parameters, _MEMBERS)


def _row(vector: dict[str, Any], name: str, definitions: list[str]) -> Sequence[str]:
    """The vector's initializer. The arrays that it points to are added to `definitions`."""

    def counted(values: Sequence[int], suffix: str) -> str:
        if not values:
            return "0, NULL"
        definitions.append(common.c_array(f"{name}_{suffix}", values))
        return f"{len(values)}, {name}_{suffix}"

    shape = counted(vector["shape"], "shape")
    args = ", ".join(
        common.c_argument(value, functools.partial(counted, suffix=f"arg_{parameter}"))
        for parameter, value in vector["args"].items()
    )
    outputs = [
        f"{{{counted(output['shape'], f'shape{i}')}, {counted(output['flat'], f'flat{i}')}}}"
        for i, output in enumerate(vector["outputs"] or ())
    ]
    if outputs:
        definitions.append(common.c_outputs(f"{name}_outputs", outputs))
    item_size = np.dtype(vector["dtype"]).itemsize
    return (
        f"{c_string(vector['id'])}, {c_string(vector['dtype'])}, {item_size}, {shape}",
        f"{{{args}}}",
        f"{c_string(vector['error'])}, {len(outputs)}, {f'{name}_outputs' if outputs else 'NULL'}",
    )
