"""Cases in the directory layout of ONNX's backend tests."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pyslice._graphs.onnx.protos import import_onnx
from pyslice.testing._case import Case
from pyslice.testing._values import Array
from pyslice.testing._vectors import common
from pyslice.testing._vectors.onnx_models import Model, NoModelError, as_onnx_has_it, model_of
from pyslice.testing._vectors.version_2 import VERSION

DEFAULT_MAX_SIZE = 2**16
_LARGEST_TENSOR = 2**31 - 2**20  # bytes; a protocol buffer holds under 2 GiB


def files(
    cases: Iterable[Case], prefix: str, left_out: Counter[str]
) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content. `left_out` counts the cases that have none, by reason."""
    is_empty = True
    for case in cases:
        try:
            _check_size(case)
            model = model_of(case)
        except NoModelError as reason:
            left_out[str(reason)] += 1
            continue
        is_empty = False
        name = f"test_{prefix}_{case.id.rpartition('-')[2]}"
        model.proto.graph.name = name
        yield from ((f"{name}/{path}", content) for path, content in _files_of(case, model))
    if is_empty:
        raise ValueError(f"no case can be written as an ONNX test: {'; '.join(left_out)}")


def _check_size(case: Case) -> None:
    if case._is_sparse or math.prod(case.shape) * case.dtype.itemsize > _LARGEST_TENSOR:
        raise NoModelError("the input is too large to write out")


def _files_of(case: Case, model: Model) -> Iterator[tuple[str, bytes]]:
    helper, graph = import_onnx().numpy_helper, model.proto.graph
    yield "model.onnx", model.proto.SerializeToString()
    # The runner's usual tolerance would take element 1001 for element 1000.
    settings = {"rtol": 0, "atol": 0, "pyslice": common.description(case, VERSION, case.edges)}
    yield "data.json", (json.dumps(settings) + "\n").encode()
    is_sequence = graph.output[0].type.HasField("sequence_type")

    def stored(value: Array | list[Array], declared: Any) -> Any:
        convert = helper.from_list if isinstance(value, list) else helper.from_array
        return convert(value, declared.name).SerializeToString()

    for number, given in enumerate(case.inputs):
        folder = f"test_data_set_{number}"
        x = given.astype(as_onnx_has_it(case.dtype), copy=False)
        for i, pair in enumerate(zip([x, *model.operands], graph.input, strict=True)):
            yield f"{folder}/input_{i}.pb", stored(*pair)
        pieces = [plan(x) for plan in case._plans]
        results: Sequence[Array | list[Array]] = [pieces] if is_sequence else pieces
        for i, result in enumerate(results):
            yield f"{folder}/output_{i}.pb", stored(result, graph.output[i])
