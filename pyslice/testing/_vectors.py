"""Cases as test vectors: JSON lines, or a C header. Both are stored formats."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pyslice._dialects.common.sketch import INT64_MIN
from pyslice.testing._case import Case
from pyslice.testing._values import dtype_name

VERSION = 1
_PER_LINE = 16


def record(case: Case) -> dict[str, Any]:
    positions = np.arange(math.prod(case.shape)).reshape(case.shape)
    outputs = [
        {"shape": list(plan.shape), "flat": plan(positions).ravel().tolist()}
        for plan in case._plans
    ]
    return {
        "version": VERSION,
        "id": case.id,
        "dialect": case._constructor.dialect,
        "op": case._constructor.name,
        "args": {name: list(v) if isinstance(v, tuple) else v for name, v in case.args.items()},
        "shape": list(case.shape),
        "dtype": dtype_name(case.dtype),
        "edges": sorted(case.edges),
        "error": None if case.error is None else case.error.code,
        "outputs": outputs if case.error is None else None,
    }


def json_lines(cases: Iterable[Case]) -> Iterator[str]:
    return (json.dumps(record(case), separators=(",", ":")) + "\n" for case in cases)


# Headers for several ops go into one file, so the shared types have a guard of their own.
_TYPES = f"""\
#include <stddef.h>
#include <stdint.h>

#ifndef PYSLICE_VECTORS_VERSION
#define PYSLICE_VECTORS_VERSION {VERSION}

typedef enum pyslice_vector_form {{
    PYSLICE_VECTOR_NONE,
    PYSLICE_VECTOR_SCALAR, /* values[0] */
    PYSLICE_VECTOR_LIST,
    PYSLICE_VECTOR_TEXT
}} pyslice_vector_form;

/* Here and below, a pointer to no values is NULL. */
typedef struct pyslice_vector_arg {{
    pyslice_vector_form form;
    size_t count;
    const int64_t *values;
    const char *text;
}} pyslice_vector_arg;

typedef struct pyslice_vector_output {{
    size_t rank;
    const int64_t *shape;
    size_t size;
    const int64_t *flat; /* the input position of each element; both are in C order */
}} pyslice_vector_output;

#elif PYSLICE_VECTORS_VERSION != {VERSION}
#error "this header and an earlier one hold different versions of pyslice's vectors"
#endif
"""


def c_header(cases: Iterable[Case], prefix: str, title: str) -> Iterator[str]:
    """C99 and C++11. `prefix` starts every name that is the op's own."""
    rows: list[str] = []
    for number, case in enumerate(cases):
        if number == 0:
            yield _preamble(prefix, title, list(case.args))
        definitions: list[str] = []
        rows.append(_row(record(case), f"{prefix}_{number}", definitions))
        yield "".join(definitions)
    yield f"\n#define {prefix.upper()}_COUNT {len(rows)}\n\n"
    yield f"static const {prefix}_vector {prefix}_vectors[{prefix.upper()}_COUNT] = {{\n"
    yield from rows
    yield "};\n\n#endif\n"


def _preamble(prefix: str, title: str, parameters: Sequence[str]) -> str:
    guard = f"{prefix.upper()}_VECTORS_H"
    members = "".join(f"        pyslice_vector_arg {name};\n" for name in parameters)
    return f"""\
/* {title} */
#ifndef {guard}
#define {guard}

{_TYPES}
typedef struct {prefix}_vector {{
    const char *id;
    const char *dtype;
    size_t item_size;
    size_t rank;
    const int64_t *shape;
    struct {{
{members}    }} args;
    const char *error; /* why the op must be refused; NULL if it is valid */
    size_t output_count;
    const pyslice_vector_output *outputs;
}} {prefix}_vector;

"""


def _row(vector: dict[str, Any], name: str, definitions: list[str]) -> str:
    """The vector's initializer. The arrays that it points to are added to `definitions`."""

    def counted(values: Sequence[int], suffix: str) -> str:
        if not values:
            return "0, NULL"
        numbers = ["INT64_MIN" if value == INT64_MIN else str(int(value)) for value in values]
        lines = (",".join(numbers[at : at + _PER_LINE]) for at in range(0, len(values), _PER_LINE))
        body = ",\n    ".join(lines)
        definitions.append(f"static const int64_t {name}_{suffix}[] = {{{body}}};\n")
        return f"{len(values)}, {name}_{suffix}"

    def argument(parameter: str, value: Any) -> str:
        if value is None or isinstance(value, str):
            form = "NONE" if value is None else "TEXT"
            return f"{{PYSLICE_VECTOR_{form}, 0, NULL, {_string(value)}}}"
        form, values = ("LIST", value) if isinstance(value, list) else ("SCALAR", [value])
        return f"{{PYSLICE_VECTOR_{form}, {counted(values, f'arg_{parameter}')}, NULL}}"

    shape = counted(vector["shape"], "shape")
    args = ", ".join(argument(*pair) for pair in vector["args"].items())
    outputs = [
        f"{{{counted(output['shape'], f'shape{i}')}, {counted(output['flat'], f'flat{i}')}}}"
        for i, output in enumerate(vector["outputs"] or ())
    ]
    if outputs:
        body = ",\n    ".join(outputs)
        definitions.append(f"static const pyslice_vector_output {name}_outputs[] = {{{body}}};\n")
    item_size = np.dtype(vector["dtype"]).itemsize
    lines = (
        f"{_string(vector['id'])}, {_string(vector['dtype'])}, {item_size}, {shape}",
        f"{{{args}}}",
        f"{_string(vector['error'])}, {len(outputs)}, {f'{name}_outputs' if outputs else 'NULL'}",
    )
    return "    {" + ",\n     ".join(lines) + "},\n"


def _string(text: str | None) -> str:
    return "NULL" if text is None else json.dumps(text)
