"""Cases as ONNX models, in the directory layout of ONNX's backend tests."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from pyslice._arrays.kinds import Array
from pyslice._graphs.onnx.protos import import_onnx
from pyslice.testing._models import form_of, gives_sequence, model_and_feed
from pyslice.testing._resolved import ResolvedCase
from pyslice.testing._vectors.records import description

if TYPE_CHECKING:
    from onnx import ValueInfoProto

DEFAULT_MAX_SIZE = 2**16
_LARGEST_TENSOR = 2**31 - 2**20  # A protocol buffer holds under 2 GiB.


def files(
    cases: Iterable[ResolvedCase], prefix: str, left_out: Counter[str]
) -> Iterator[tuple[str, bytes]]:
    """Yield each file's path and content, for cases that have a form. Count those left out."""
    names = set[str]()
    for case in cases:
        if reason := _obstacle(case):
            left_out[reason] += 1
            continue
        name = f"test_{prefix}_{case.id.rpartition('-')[2]}"
        if name in names:  # The case has come before, in another form.
            name = "_".join([name, *map(str, form_of(case).parts.values())])
        names.add(name)
        yield from ((f"{name}/{path}", content) for path, content in _files_of(case, name))
    if not names:
        raise ValueError(f"no case can be written as an ONNX test: {'; '.join(left_out)}")


def _obstacle(case: ResolvedCase) -> str:
    """Say why a case that has a model cannot be a test, or return "" if it can."""
    if case.is_sparse or case.size * case.dtype.itemsize > _LARGEST_TENSOR:
        return "the input is too large to write out"
    if gives_sequence(case) and any(plan.shape == () for plan in case.plans):
        return "ONNX's runner cannot compare a sequence of scalars"
    return ""


def _files_of(case: ResolvedCase, name: str) -> Iterator[tuple[str, bytes]]:
    # The runner's usual tolerance would take element 1001 for element 1000.
    about = {**description(case), "form": form_of(case).parts}
    yield "data.json", (json.dumps({"rtol": 0, "atol": 0, "pyslice": about}) + "\n").encode()
    for number in range(case.digits):
        model, feed = model_and_feed(case, form_of(case), case.make_input(number))
        if number == 0:
            model.graph.name = name
            yield "model.onnx", model.SerializeToString()
        pieces = [plan(feed["x"]) for plan in case.plans]
        results = [pieces] if gives_sequence(case) else pieces
        folder = f"test_data_set_{number}"
        yield from _tensors(f"{folder}/input", list(feed.values()), model.graph.input)
        yield from _tensors(f"{folder}/output", results, model.graph.output)


def _tensors(
    stem: str, values: Sequence[Array | list[Array]], declared: Sequence[ValueInfoProto]
) -> Iterator[tuple[str, bytes]]:
    helper = import_onnx().numpy_helper
    for number, (value, its) in enumerate(zip(values, declared, strict=True)):
        convert = helper.from_list if isinstance(value, list) else helper.from_array
        yield f"{stem}_{number}.pb", convert(value, its.name).SerializeToString()
