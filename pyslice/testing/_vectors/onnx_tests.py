"""Cases as ONNX models, in the directory layout of ONNX's backend tests."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pyslice._answers import NoAnswer, ask
from pyslice._arrays.kinds import Array, DType
from pyslice._graphs.onnx.protos import import_onnx
from pyslice._graphs.onnx.write import to_model
from pyslice.testing._resolved import ResolvedCase
from pyslice.testing._values import dtype_name
from pyslice.testing._vectors.records import description

_Proto: TypeAlias = Any  # one of ONNX's protocol buffers

DEFAULT_MAX_SIZE = 2**16
_LARGEST_TENSOR = 2**31 - 2**20  # A protocol buffer holds under 2 GiB.
_OWN_DIALECTS = ("onnx", "onnxruntime")
_USUAL_OPSET = 18


class NoModelError(Exception):
    """ONNX cannot hold the case. The message says why, and is the same for all such cases."""


class CaseModel(NamedTuple):
    proto: _Proto
    operands: list[Array]  # These are the graph's inputs after x.


def files(
    cases: Iterable[ResolvedCase], prefix: str, left_out: Counter[str]
) -> Iterator[tuple[str, bytes]]:
    """Yield each file's path and content. Count the cases that are left out, by their reason."""
    is_empty = True
    for case in cases:
        try:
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


def _files_of(case: ResolvedCase, model: CaseModel) -> Iterator[tuple[str, bytes]]:
    helper, graph = import_onnx().numpy_helper, model.proto.graph
    yield "model.onnx", model.proto.SerializeToString()
    # The runner's usual tolerance would take element 1001 for element 1000.
    settings = {"rtol": 0, "atol": 0, "pyslice": description(case)}
    yield "data.json", (json.dumps(settings) + "\n").encode()
    is_sequence = graph.output[0].type.HasField("sequence_type")

    def stored(value: Array | list[Array], declared: _Proto) -> bytes:
        convert = helper.from_list if isinstance(value, list) else helper.from_array
        return bytes(convert(value, declared.name).SerializeToString())

    for number in range(case.digits):
        folder = f"test_data_set_{number}"
        x = case.make_input(number).astype(as_onnx_has_it(case.dtype), copy=False)
        for i, pair in enumerate(zip([x, *model.operands], graph.input, strict=True)):
            yield f"{folder}/input_{i}.pb", stored(*pair)
        pieces = [plan(x) for plan in case.plans]
        results: Sequence[Array | list[Array]] = [pieces] if is_sequence else pieces
        for i, result in enumerate(results):
            yield f"{folder}/output_{i}.pb", stored(result, graph.output[i])


def as_onnx_has_it(dtype: DType) -> DType:
    return np.dtype(object) if dtype.kind in "UST" else dtype.newbyteorder("=")


def model_of(case: ResolvedCase) -> CaseModel:
    """Return a model of the case, in its own opset or the first usual one that takes its dtype."""
    if case.is_sparse or case.size * case.dtype.itemsize > _LARGEST_TENSOR:
        raise NoModelError("the input is too large to write out")
    onnx = import_onnx()
    build = _own_node if case.constructor.dialect in _OWN_DIALECTS else _translation
    try:
        element = onnx.helper.np_dtype_to_tensor_dtype(as_onnx_has_it(case.dtype))
    except (KeyError, ValueError):
        raise NoModelError(f"ONNX has no {dtype_name(case.dtype)}") from None
    for opset in _opsets(case):
        if (model := build(case, element, opset)) is not None:
            return model
    raise NoModelError(f"ONNX's op does not take {dtype_name(case.dtype)}")


def _opsets(case: ResolvedCase) -> range:
    if "opset" in case.args:
        return range(case.args["opset"], case.args["opset"] + 1)
    return range(_USUAL_OPSET, import_onnx().defs.onnx_opset_version() + 1)


def _translation(case: ResolvedCase, element: int, opset: int) -> CaseModel | None:
    assert case.op is not None
    try:
        proto = ask(to_model, case.op, case.shape, element, opset)
    except TypeError:  # One of the nodes does not take the dtype.
        return None
    if isinstance(proto, NoAnswer):
        raise NoModelError(f"the op has no translation to ONNX ({proto.code})")
    return CaseModel(proto, [])


def _own_node(case: ResolvedCase, element: int, opset: int) -> CaseModel | None:
    """Return an ONNX op's own node, with its lists as inputs, or None if it lacks the dtype."""
    onnx = import_onnx()
    helper, declare = onnx.helper, onnx.helper.make_tensor_value_info
    kind = case.constructor.name
    schema = onnx.defs.get_schema(kind, opset)
    if f"tensor({onnx.TensorProto.DataType.Name(element).lower()})" not in schema.inputs[0].types:
        return None
    given = {name: value for name, value in case.args.items() if value is not None}
    attributes = {name: value for name, value in given.items() if name in schema.attributes}
    names = [each.name if each.name in given else "" for each in schema.inputs[1:]]
    while names and not names[-1]:
        names.pop()
    operands = {name: np.array(given[name], np.int64) for name in names if name}
    inputs = [declare("x", element, case.shape)]
    inputs += [declare(name, onnx.TensorProto.INT64, each.shape) for name, each in operands.items()]
    outputs = _outputs(case, element)
    node = helper.make_node(kind, ["x", *names], [each.name for each in outputs], **attributes)
    imports = [helper.make_opsetid("", opset)]
    proto = helper.make_model(
        helper.make_graph([node], "pyslice", inputs, outputs),
        opset_imports=imports,
        ir_version=helper.find_min_ir_version_for(imports),
        producer_name="pyslice",
    )
    return CaseModel(proto, list(operands.values()))


def _outputs(case: ResolvedCase, element: int) -> list[_Proto]:
    helper, kind = import_onnx().helper, case.constructor.name
    if kind == "SplitToSequence":
        if any(plan.shape == () for plan in case.plans):
            raise NoModelError("ONNX's runner cannot compare a sequence of scalars")
        return [helper.make_tensor_sequence_value_info("y", element, None)]
    if not case.plans:
        raise NoModelError("a Split node needs an output")
    return [
        helper.make_tensor_value_info(f"y_{i}" if kind == "Split" else "y", element, plan.shape)
        for i, plan in enumerate(case.plans)
    ]
