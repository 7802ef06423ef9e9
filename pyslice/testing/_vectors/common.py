"""What the versions write alike. Users keep these files, so none of this text may change."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pyslice._dialects.common.sketch import INT64_MIN
from pyslice.testing._case import Case
from pyslice.testing._values import dtype_name

_PER_LINE = 16

_ARGUMENT_TYPES = """\
typedef enum pyslice_vector_form {
    PYSLICE_VECTOR_NONE,
    PYSLICE_VECTOR_SCALAR, /* values[0] */
    PYSLICE_VECTOR_LIST,
    PYSLICE_VECTOR_TEXT
} pyslice_vector_form;

/* Here and below, a pointer to no values is NULL. */
typedef struct pyslice_vector_arg {
    pyslice_vector_form form;
    size_t count;
    const int64_t *values;
    const char *text;
} pyslice_vector_arg;
"""


def description(case: Case, version: int, edges: Iterable[str]) -> dict[str, Any]:
    return {
        "version": version,
        "id": case.id,
        "dialect": case._constructor.dialect,
        "op": case._constructor.name,
        "args": {name: list(v) if isinstance(v, tuple) else v for name, v in case.args.items()},
        "shape": list(case.shape),
        "dtype": dtype_name(case.dtype),
        "edges": sorted(edges),
        "error": None if case.error is None else case.error.code,
    }


def json_line(record: Mapping[str, Any]) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"


def c_preamble(
    prefix: str, title: str, guard: str, shared_types: str, parameters: Iterable[str], rest: str
) -> str:
    """The start of a header. `rest` is the members of a vector that are the version's own."""
    arguments = "".join(f"        pyslice_vector_arg {name};\n" for name in parameters)
    return f"""\
/* {title} */
#ifndef {guard}
#define {guard}

{shared_types}
typedef struct {prefix}_vector {{
    const char *id;
    const char *dtype;
    size_t item_size;
    size_t rank;
    const int64_t *shape;
    struct {{
{arguments}    }} args;
    const char *error; /* why the op must be refused; NULL if it is valid */
{rest}}} {prefix}_vector;

"""


def c_shared_types(version: int, types: str) -> str:
    """Headers for several ops go into one file, so these have a guard of their own."""
    return f"""\
#include <stddef.h>
#include <stdint.h>

#ifndef PYSLICE_VECTORS_VERSION
#define PYSLICE_VECTORS_VERSION {version}

{_ARGUMENT_TYPES}
{types}
#elif PYSLICE_VECTORS_VERSION != {version}
#error "this header and an earlier one hold different versions of pyslice's vectors"
#endif
"""


def c_table(prefix: str, rows: Sequence[Sequence[str]]) -> Iterable[str]:
    """The end of a header. Each row is the lines of one vector's initializer."""
    yield f"\n#define {prefix.upper()}_COUNT {len(rows)}\n\n"
    yield f"static const {prefix}_vector {prefix}_vectors[{prefix.upper()}_COUNT] = {{\n"
    for lines in rows:
        yield "    {" + ",\n     ".join(lines) + "},\n"
    yield "};\n\n#endif\n"


def c_array(name: str, values: Sequence[int]) -> str:
    numbers = ["INT64_MIN" if value == INT64_MIN else str(int(value)) for value in values]
    lines = (",".join(numbers[at : at + _PER_LINE]) for at in range(0, len(values), _PER_LINE))
    body = ",\n    ".join(lines)
    return f"static const int64_t {name}[] = {{{body}}};\n"


def c_outputs(name: str, outputs: Sequence[str]) -> str:
    body = ",\n    ".join(outputs)
    return f"static const pyslice_vector_output {name}[] = {{{body}}};\n"


def c_argument(value: Any, counted: Callable[[Sequence[int]], str]) -> str:
    """`counted` defines an array, and gives its length and its name."""
    if value is None or isinstance(value, str):
        form = "NONE" if value is None else "TEXT"
        return f"{{PYSLICE_VECTOR_{form}, 0, NULL, {c_string(value)}}}"
    form, values = ("LIST", value) if isinstance(value, list) else ("SCALAR", [value])
    return f"{{PYSLICE_VECTOR_{form}, {counted(values)}, NULL}}"


def c_string(text: str | None) -> str:
    return "NULL" if text is None else json.dumps(text)
