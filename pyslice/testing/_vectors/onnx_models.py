"""A case as an ONNX model."""

from typing import Any, NamedTuple

import numpy as np

from pyslice._graphs.onnx.protos import import_onnx
from pyslice._graphs.onnx.write import to_model
from pyslice._pyslice import SliceError
from pyslice.testing._case import Case
from pyslice.testing._values import Array, DType, dtype_name

_OWN_DIALECTS = ("onnx", "onnxruntime")
_USUAL_OPSET = 18


class NoModelError(Exception):
    """Its text says why ONNX cannot hold the case, and is the same for all such cases."""


class Model(NamedTuple):
    proto: Any
    operands: list[Array]  # the inputs after x


def as_onnx_has_it(dtype: DType) -> DType:
    return np.dtype(object) if dtype.kind in "UST" else dtype.newbyteorder("=")


def model_of(case: Case) -> Model:
    """In the case's own opset, or else the first from the usual one on that takes the dtype."""
    onnx = import_onnx()
    build = _own_node if case._constructor.dialect in _OWN_DIALECTS else _translation
    try:
        element = onnx.helper.np_dtype_to_tensor_dtype(as_onnx_has_it(case.dtype))
    except (KeyError, ValueError):
        raise NoModelError(f"ONNX has no {dtype_name(case.dtype)}") from None
    for opset in _opsets(case):
        if (model := build(case, element, opset)) is not None:
            return model
    raise NoModelError(f"ONNX's op does not take {dtype_name(case.dtype)}")


def _opsets(case: Case) -> range:
    if "opset" in case.args:
        return range(case.args["opset"], case.args["opset"] + 1)
    return range(_USUAL_OPSET, import_onnx().defs.onnx_opset_version() + 1)


def _translation(case: Case, element: int, opset: int) -> Model | None:
    assert case.op is not None
    try:
        return Model(to_model(case.op, case.shape, element, opset), [])
    except TypeError:  # a node does not take the dtype
        return None
    except SliceError as error:
        raise NoModelError(f"the op has no translation to ONNX ({error.code})") from None


def _own_node(case: Case, element: int, opset: int) -> Model | None:
    """The very node, with its lists as inputs, as in ONNX's own tests."""
    onnx = import_onnx()
    helper, declare = onnx.helper, onnx.helper.make_tensor_value_info
    kind = case._constructor.name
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
    return Model(proto, list(operands.values()))


def _outputs(case: Case, element: int) -> list[Any]:
    helper, kind = import_onnx().helper, case._constructor.name
    if kind == "SplitToSequence":
        if any(plan.shape == () for plan in case._plans):
            raise NoModelError("ONNX's runner cannot compare a sequence of scalars")
        return [helper.make_tensor_sequence_value_info("y", element, None)]
    if not case._plans:
        raise NoModelError("a Split node needs an output")
    return [
        helper.make_tensor_value_info(f"y_{i}" if kind == "Split" else "y", element, plan.shape)
        for i, plan in enumerate(case._plans)
    ]
