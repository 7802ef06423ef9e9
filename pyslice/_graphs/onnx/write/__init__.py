"""From an op to ONNX nodes that mean the same under the specification and in onnxruntime."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyslice._graphs.onnx.protos import import_onnx, subgraphs_of
from pyslice._graphs.onnx.write.splits import SplitWriter
from pyslice._graphs.onnx.write.terms import input_names
from pyslice._graphs.onnx.write.update import UpdateWriter
from pyslice._graphs.onnx.write.writer import DYNAMIC_SLICE
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.dims import ranges_of_names, read_shape
from pyslice._translation import read_limits


def _piece_count(op: Op, shape: Any) -> int | None:
    try:
        return len(op.shape(shape) or ())
    except SliceError as error:
        if error.code != "unknown_value":
            raise
    return None


def _check_op(op: object) -> None:
    if not isinstance(op, Op):
        raise TypeError(f"op must be a pyslice op or chain, not {type(op).__name__}")


def _check_value(value: object, output: str) -> None:
    if not isinstance(value, str):
        raise TypeError(f"value must be the name of a tensor, not {type(value).__name__}")
    if value in ("", output):
        raise SliceError(f"value is {value!r}, but it needs a name that is not the output's")


def to_nodes(
    op: Op,
    shape: Any,
    input: str = "x",
    output: str | Sequence[str] = "y",
    *,
    opset: int = 18,
    value: str | None = None,
    **options: Any,
) -> list[Any]:
    """NodeProtos that read the tensor `input` and write `output`, as `op` does on `shape`.

    The list holds its own Constant nodes, and its other names start with the first output's.
    A split has an output for each piece: `output` lists their names, or else they are `y_0`, `y_1`
    and so on. If it makes no fixed number of pieces, or none, `output` is one ONNX sequence.
    With `value`, the name of a tensor of the slice's shape, `output` is `op.update(input, value)`.
    A name in a bound is read from the input's shape, or else from an int64 scalar of that name.
    An op of ONNX is written as its own node, if the specification and onnxruntime agree on it.
    The options are those of `op.to`.
    """
    return _nodes(op, shape, input, output, opset, value, options)


def _nodes(
    op: Op,
    shape: Any,
    input: str,
    output: str | Sequence[str],
    opset: int,
    value: str | None,
    options: dict[str, Any],
    element: str = "",
) -> list[Any]:
    _check_op(op)
    if value is not None and op._is_split:
        raise TypeError("a split cannot be updated; write the update of each piece's slice")
    count = _piece_count(op, shape) if op._is_split else None
    if isinstance(output, str):
        outputs = [f"{output}_{index}" for index in range(count)] if count else [output]
    else:
        outputs = list(output)
    if not all(isinstance(name, str) for name in (input, *outputs)):
        raise TypeError("input and output must be names of tensors, as strings")
    if len({input, *outputs} - {""}) != len(outputs) + 1 or len(outputs) != (count or 1):
        raise SliceError(
            f"input is {input!r} and output is {output!r}, but the op needs one name for its input "
            f"and {count or 1} for its output, all different and none empty",
            "invalid_argument",
        )
    if value is not None:
        _check_value(value, outputs[0])
    names = input_names(op, read_shape(shape).dims)
    if taken := sorted({input, value, *outputs}.intersection(names), key=str):
        raise SliceError(f"{taken[0]!r} is the name of a tensor, and also a name in a bound")
    if value is not None:
        updater = UpdateWriter(opset, read_limits(options), [*outputs, input, value, *names])
        updater.read_names_from(op, shape, input)
        updater.update(op, shape, input, value, outputs[0])
        return updater.nodes
    writer = SplitWriter(opset, read_limits(options), [*outputs, input, *names], element)
    writer.read_names_from(op, shape, input)
    if not op._is_split:
        writer.slices(writer.translate(op, shape), input, outputs[0])
    elif count:
        writer.pieces(op, shape, input, outputs)
    else:
        writer.sequence(op, shape, input, outputs[0])
    return writer.nodes


def _declared(shape: Any, tensor: str) -> list[int | str | None]:
    if shape is None:
        raise SliceError(
            f"the rank of the {tensor} is not known, but an ONNX model must declare it; "
            "to_nodes needs no rank",
            "untranslatable",
        )
    return [
        dim if isinstance(dim, int) else str(dim) if ranges_of_names(dim) else None for dim in shape
    ]


def _element_type(onnx: Any, dtype: Any) -> int:
    if isinstance(dtype, int) and dtype in onnx.TensorProto.DataType.values():
        return dtype
    dtype = np.dtype(dtype)
    try:
        return int(onnx.helper.np_dtype_to_tensor_dtype(dtype.newbyteorder("=")))
    except (KeyError, TypeError, ValueError):
        raise TypeError(f"dtype is {dtype}, which ONNX does not have") from None


def _check_element_type(onnx: Any, name: str, nodes: list[Any], opset: int) -> None:
    moves = {"Identity", "Slice", "Split", "SplitToSequence", "Squeeze", "Unsqueeze", "ScatterND"}
    moves |= {"SequenceAt", "SequenceErase", "SequenceInsert", "SequenceLength"}
    inner = (each for node in nodes for _, body in subgraphs_of(node) for each in body.node)
    for kind in sorted(moves & {node.op_type for node in (*nodes, *inner)}):
        wanted = f"seq(tensor({name}))" if kind.startswith("Sequence") else f"tensor({name})"
        if wanted not in onnx.defs.get_schema(kind, opset).inputs[0].types:
            raise TypeError(f"dtype is {name}, which {kind} does not take in opset {opset}")


def to_model(
    op: Op,
    shape: Any,
    dtype: Any = "float32",
    opset: int = 18,
    *,
    update: bool = False,
    **options: Any,
) -> Any:
    """A ModelProto with the input "x" of this shape and dtype, and the outputs of `to_nodes`.

    `dtype` is NumPy's, or an element type of `onnx.TensorProto`. The options are those of `op.to`.
    With `update`, the model is `op.update`, and has a second input "value" of the slice's shape.
    After those comes an int64 scalar for each name in a bound that is no axis of `shape`.
    """
    if not isinstance(update, bool | np.bool_):
        raise TypeError(f"update must be a bool, not {type(update).__name__}")
    onnx = import_onnx()
    helper = onnx.helper
    element = _element_type(onnx, dtype)
    type_name = onnx.TensorProto.DataType.Name(element).lower()
    nodes = _nodes(op, shape, "x", "y", opset, "value" if update else None, options, type_name)
    _check_element_type(onnx, type_name, nodes, opset)

    def tensor(name: str, dims: Any) -> Any:
        role = "input" if name == "x" else "result"
        return helper.make_tensor_value_info(name, element, _declared(dims, role))

    dims = read_shape(shape).dims
    int64 = onnx.TensorProto.INT64
    scalars = [helper.make_tensor_value_info(name, int64, []) for name in input_names(op, dims)]
    if opset == DYNAMIC_SLICE and dims and sum(node.op_type == "Slice" for node in nodes) > 1:
        # ONNX infers that this version of Slice keeps a named length, and onnxruntime then reuses
        # a buffer of the wrong size.
        dims = tuple(dim if isinstance(dim, int) else None for dim in dims)
    inputs = [tensor("x", dims)]
    if update:
        inputs.append(tensor("value", op.shape(shape)))
        results = [tensor("y", dims)]
    elif not op._is_split:
        results = [tensor("y", op.shape(shape))]
    elif _piece_count(op, shape):
        results = [tensor(f"y_{i}", dims) for i, dims in enumerate(op.shape(shape) or ())]
    else:
        results = [helper.make_tensor_sequence_value_info("y", element, None)]
    imports = [helper.make_opsetid("", opset)]
    # The oldest IR version that will do, since a runtime refuses any newer than itself.
    ir_version = helper.find_min_ir_version_for(imports) if opset >= 9 else 3
    graph = helper.make_graph(nodes, "pyslice", inputs + scalars, results)
    return helper.make_model(
        graph, opset_imports=imports, ir_version=ir_version, producer_name="pyslice"
    )
