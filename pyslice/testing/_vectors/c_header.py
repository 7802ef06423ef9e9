"""Records as a header that is both C99 and C++11."""

import json
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pyslice._dialects.common.sketch import INT64_MIN
from pyslice.testing._vectors.records import VERSION, ArgumentValue, Input, Output, VectorRecord

_PER_LINE = 16

# The headers of several ops may be included in one file, so these types have a guard of their own.
_SHARED_TYPES = """\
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


def header(records: Iterable[VectorRecord], prefix: str, title: str) -> Iterator[str]:
    """Yield the header's text in parts. `prefix` starts every name that is the op's own."""
    rows = []
    arrays = _Arrays(prefix)
    for number, vector in enumerate(records):
        if number == 0:
            yield _preamble(prefix, title, vector["args"])
        rows.append(_row(vector, f"{prefix}_outputs_{number}", arrays))
        yield from arrays.definitions
        arrays.definitions.clear()
    yield f"\n#define {prefix.upper()}_COUNT {len(rows)}\n\n"
    yield f"static const {prefix}_vector {prefix}_vectors[{prefix.upper()}_COUNT] = {{\n"
    for lines in rows:
        yield "    {" + ",\n     ".join(lines) + "},\n"
    yield "};\n\n#endif\n"


def _preamble(prefix: str, title: str, parameters: Iterable[str]) -> str:
    # The guard holds the version, so that the same op in another version is refused, not skipped.
    guard = f"{prefix.upper()}_VECTORS_{VERSION}_H"
    arguments = "".join(f"        pyslice_vector_arg {name};\n" for name in parameters)
    return f"""\
/* {title} */
#ifndef {guard}
#define {guard}

#include <stddef.h>
#include <stdint.h>

#ifndef PYSLICE_VECTORS_VERSION
#define PYSLICE_VECTORS_VERSION {VERSION}

{_SHARED_TYPES}
#elif PYSLICE_VECTORS_VERSION != {VERSION}
#error "this header and an earlier one hold different versions of pyslice's vectors"
#endif

typedef struct {prefix}_vector {{
    const char *id;
    const char *dtype;
    size_t item_size;
    size_t rank;
    const int64_t *shape;
    struct {{
{arguments}    }} args;
    const char *error; /* why the op must be refused; NULL if it is valid */
    pyslice_vector_input input;
    size_t output_count;
    const pyslice_vector_output *outputs;
    pyslice_vector_grad grad;
    const char *parameters; /* the names in args, with "; " between them */
    const char *edges;      /* the edge classes, likewise */
}} {prefix}_vector;

"""


class _Arrays:
    """A header's arrays of integers. Shapes and strides recur, so each array is defined once."""

    def __init__(self, prefix: str) -> None:
        self.definitions: list[str] = []  # These have not been written out yet.
        self._prefix = prefix
        self._names: dict[tuple[int, ...], str] = {(): "NULL"}

    def name(self, values: Sequence[int]) -> str:
        """Return the name of an array of these values, and define it if it is new."""
        key = tuple(values)
        if key not in self._names:
            self._names[key] = f"{self._prefix}_{len(self._names)}"
            self.definitions.append(_array(self._names[key], values))
        return self._names[key]

    def counted(self, values: Sequence[int]) -> str:
        return f"{len(values)}, {self.name(values)}"


def _row(vector: VectorRecord, outputs_name: str, arrays: _Arrays) -> Sequence[str]:
    """Return the lines of one vector's initializer, and add what they point to to `arrays`."""
    outputs = [_output(each, arrays) for each in vector["outputs"] or ()]
    if outputs:
        body = ",\n    ".join(outputs)
        arrays.definitions.append(
            f"static const pyslice_vector_output {outputs_name}[] = {{{body}}};\n"
        )
    args = ", ".join(_argument(value, arrays) for value in vector["args"].values())
    grad = vector["grad"]
    gradient = "NULL, 0, 0" if grad is None else f"{_typed(grad['dtype'])}, {grad['most_terms']}"
    return (
        f"{_string(vector['id'])}, {_typed(vector['dtype'])}, {arrays.counted(vector['shape'])}",
        f"{{{args}}}",
        f"{_string(vector['error'])}, {_input(vector['input'], arrays)}",
        f"{len(outputs)}, {outputs_name if outputs else 'NULL'}, {{{gradient}}}",
        f"{_string('; '.join(vector['args']))}, {_string('; '.join(vector['edges']))}",
    )


def _input(x: Input, arrays: _Arrays) -> str:
    storage = f"{x['storage_size']}, {x['storage_offset']}, {arrays.name(x['storage_strides'])}"
    return f"{{{_string(x['layout'])}, {int(x['is_sparse'])}, {x['misalignment']}, {storage}}}"


def _output(y: Output, arrays: _Arrays) -> str:
    shape = arrays.counted(y["shape"])
    logical = f"{y['logical_offset']}, {arrays.name(y['logical_strides'])}"
    storage = f"{y['storage_offset']}, {arrays.name(y['storage_strides'])}"
    return f"{{{shape}, {logical}, {storage}}}"


def _argument(value: ArgumentValue, arrays: _Arrays) -> str:
    if value is None or isinstance(value, str):
        form = "NONE" if value is None else "TEXT"
        return f"{{PYSLICE_VECTOR_{form}, 0, NULL, {_string(value)}}}"
    form, values = ("LIST", value) if isinstance(value, list) else ("SCALAR", [value])
    return f"{{PYSLICE_VECTOR_{form}, {arrays.counted(values)}, NULL}}"


def _typed(dtype: str) -> str:
    return f"{_string(dtype)}, {np.dtype(dtype).itemsize}"


def _array(name: str, values: Sequence[int]) -> str:
    numbers = ["INT64_MIN" if value == INT64_MIN else str(int(value)) for value in values]
    lines = (",".join(numbers[at : at + _PER_LINE]) for at in range(0, len(values), _PER_LINE))
    body = ",\n    ".join(lines)
    return f"static const int64_t {name}[] = {{{body}}};\n"


def _string(text: str | None) -> str:
    return "NULL" if text is None else json.dumps(text)
