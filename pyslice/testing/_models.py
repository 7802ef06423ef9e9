"""A case as an ONNX model in a given form, and a back end's outputs as the case's result.

An op of ONNX is its own node, exactly as drawn, whatever a runtime makes of it. `to_model` cannot
write that, since it avoids what runtimes get wrong. It writes the ops of all other dialects.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyslice._answers import NoAnswer, ask
from pyslice._arrays.kinds import Array, DType
from pyslice._chains import plans_of
from pyslice._dialects.common import Args
from pyslice._dialects.common.sketch import INT32_MAX, INT32_MIN
from pyslice._graphs.onnx.protos import import_onnx
from pyslice._graphs.onnx.schemas import Schema, schema_of
from pyslice._notation.words import count, shorten
from pyslice._shapes.dims import as_integer
from pyslice.testing._forms import CHOICES, USUAL_OPSET, Form, form_with
from pyslice.testing._resolved import Constructor, ResolvedCase
from pyslice.testing._values import dtype_name

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto, ValueInfoProto

NEGATIVE_AXES = 11  # This is the first opset in which an axis may count from the end.
_WIDTH = 84  # A report indents a model's text.
_LONGEST_LINE = 300
_MOST_LINES = 24
_MOST_OUTPUTS = 2**16


class NoModelError(ValueError):
    """A model cannot hold the case. The message says why, and is the same for all such cases."""


class _Graph(NamedTuple):
    """What does not depend on a form's bounds and dims. The nodes read "x" and the tensors."""

    nodes: Sequence[NodeProto]
    tensors: dict[str, Array]
    outputs: Sequence[str]
    is_sequence: bool


def form_of(case: ResolvedCase) -> Form:
    """Return the form of a case that is known to have one."""
    assert case.form is not None
    return case.form


def is_own(constructor: Constructor) -> bool:
    """Return whether the op is one of ONNX's nodes, and so needs no translation."""
    return constructor.dialect in ("onnx", "onnxruntime")


def as_onnx_has_it(dtype: DType) -> DType:
    return np.dtype(object) if dtype.kind in "UST" else dtype.newbyteorder("=")


def newest_opset() -> int:
    return int(import_onnx().defs.onnx_opset_version())


def read_part(field: str, value: object) -> str | int:
    """Check what a user gave for one field of a form."""
    if field == "opset":
        if not 1 <= (opset := as_integer(value, field)) <= newest_opset():
            raise ValueError(f"opset is {opset}, but it must be from 1 to {newest_opset()}")
        return opset
    if field == "index_type" and (isinstance(value, np.dtype) or value in (np.int32, np.int64)):
        value = np.dtype(value).name
    if not isinstance(value, str) or value not in CHOICES[field]:
        *others, last = map(repr, CHOICES[field])
        raise ValueError(f"{field} is {value!r}, but it must be {', '.join(others)} or {last}")
    return value


def read_form(
    case: ResolvedCase, bounds: object, dims: object, index_type: object, opset: object
) -> Form:
    """Return the form that a user asks for, or raise if it cannot hold the case."""
    usual = Form(opset=case.args.get("opset", USUAL_OPSET))
    given = dict(zip(Form._fields, (bounds, dims, index_type, opset), strict=True))
    asked = {field: read_part(field, value) for field, value in given.items() if value is not None}
    form = form_with(usual.parts | (case.form or usual).parts | asked)
    try:
        held = settled(case, form)
        if has_attribute_lists(case.constructor, form.opset):
            if asked.get("bounds") == "input" or asked.get("index_type") == "int32":
                raise NoModelError(f"its lists are attributes in opset {form.opset}")
        elif held.index_type not in ("", asked.get("index_type", held.index_type)):
            raise NoModelError("its node takes only int64 indices")
    except NoModelError as reason:
        call = shorten(case.call_text, _LONGEST_LINE)
        raise ValueError(f"a model with {form} cannot hold {call}: {reason}") from None
    return held


def settled(case: ResolvedCase, form: Form) -> Form:
    """Return the form without what the case's nodes have no use for, or raise `NoModelError`.

    A node that takes only int64 indices, as Split does, gets those.
    """
    element = _element_type(case.dtype)
    if not is_own(case.constructor):
        tensors = _translation(case, form.opset, form.index_type).tensors.values()
        has_tensors, is_narrow = bool(tensors), any(each.dtype == np.int32 for each in tensors)
    else:
        schema = _schema(case, form.opset)
        if element not in schema.types[schema.inputs[0]]:
            raise NoModelError(f"ONNX's op does not take {dtype_name(case.dtype)} in that opset")
        _, lists = _arguments(case, form.opset)
        has_tensors = bool(lists)
        is_narrow = has_tensors and form.index_type == "int32" and takes_int32(schema)
        if is_narrow and not all(INT32_MIN <= each <= INT32_MAX for each in _numbers(lists)):
            raise NoModelError("int32 cannot hold one of its numbers")
    if not has_tensors:
        return form._replace(bounds="", index_type="")
    return form._replace(index_type="int32" if is_narrow else "int64")


def takes_int32(schema: Schema) -> bool:
    return import_onnx().TensorProto.INT32 in schema.types[schema.inputs[-1]]


def _numbers(lists: Args) -> Iterator[int]:
    for values in lists.values():
        yield from (values,) if isinstance(values, int) else values


@functools.cache
def _element_type(dtype: DType) -> int:
    try:
        return int(import_onnx().helper.np_dtype_to_tensor_dtype(as_onnx_has_it(dtype)))
    except (KeyError, ValueError):
        raise NoModelError(f"ONNX has no {dtype_name(dtype)}") from None


def _schema(case: ResolvedCase, opset: int) -> Schema:
    if (schema := schema_of(case.constructor.name, opset)) is None:
        raise NoModelError(f"opset {opset} has no {case.constructor.name} that pyslice knows")
    return schema


def has_attribute_lists(constructor: Constructor, opset: int) -> bool:
    """Return whether the op is a node whose lists are attributes in this opset, and not inputs."""
    schema = schema_of(constructor.name, opset) if is_own(constructor) else None
    return schema is not None and not schema.attributes.keys().isdisjoint(("axes", "split"))


def _arguments(case: ResolvedCase, opset: int) -> tuple[Args, Args]:
    """Return the attributes of an ONNX op's node, and the values of its inputs after the data."""
    schema = _schema(case, opset)
    args = _split_arguments(case, opset) if "opset" in case.args else case.args
    given = {name: value for name, value in args.items() if value is not None}
    if "steps" in given and "starts" in schema.attributes:
        steps = given.pop("steps")
        if case.error is not None or any(step != 1 for step in steps):
            raise NoModelError("Slice has no steps before opset 10")
    if opset < NEGATIVE_AXES and min((*given.get("axes", ()), given.get("axis", 0))) < 0:
        raise NoModelError(f"no axis counts from the end before opset {NEGATIVE_AXES}")
    attributes = {name: value for name, value in given.items() if name in schema.attributes}
    if () in attributes.values():
        raise NoModelError(
            "an empty list cannot be an attribute, since it is taken for a missing one"
        )
    return attributes, {name: value for name, value in given.items() if name not in attributes}


def _split_arguments(case: ResolvedCase, opset: int) -> Args:
    """Return what a Split node says in this opset. Only since opset 18 does it count its pieces."""
    args, is_new = dict(case.args), opset >= USUAL_OPSET
    if not 0 < _output_count(case) <= _MOST_OUTPUTS:
        raise NoModelError(f"a Split node is written with 1 to {_MOST_OUTPUTS:,} outputs")
    if (args.pop("opset") >= USUAL_OPSET) != is_new:
        if args["split"] is not None:
            args["num_outputs"] = None
        op = ask(case.constructor, **args, opset=opset)
        if case.error or isinstance(op, NoAnswer) or ask(plans_of, op, case.shape) != case.plans:
            raise NoModelError("Split changed its meaning in opset 18")
    return args if is_new else args | {"num_outputs": None}


def _output_count(case: ResolvedCase) -> int:
    stated: int | None = case.args["num_outputs"]
    return len(case.args["split"] or ()) if stated is None else stated


def _own_node(case: ResolvedCase, form: Form) -> _Graph:
    kind = case.constructor.name
    attributes, lists = _arguments(case, form.opset)
    # The op's parameters are in the order of the node's inputs.
    names = [name if name in lists else "" for name in case.args]
    while names and not names[-1]:
        names.pop()
    outputs = [f"y_{i}" for i in range(_output_count(case))] if kind == "Split" else ["y"]
    node = import_onnx().helper.make_node(kind, ["x", *names], outputs, **attributes)
    tensors = {name: np.array(values, form.index_type) for name, values in lists.items()}
    return _Graph([node], tensors, outputs, kind == "SplitToSequence")


@functools.lru_cache(maxsize=16)
def _translation(case: ResolvedCase, opset: int, index_type: str) -> _Graph:
    from pyslice._graphs.onnx.write import to_model  # Only another dialect needs the translator.

    if case.op is None or case.error is not None:
        raise NoModelError("an invalid case of another dialect has no translation to ONNX")
    bits = 32 if index_type == "int32" else 64
    try:
        model = ask(
            to_model, case.op, case.shape, _element_type(case.dtype), opset, index_bits=bits
        )
    except TypeError:
        raise NoModelError(
            f"ONNX's op does not take {dtype_name(case.dtype)} in that opset"
        ) from None
    if isinstance(model, NoAnswer):
        raise NoModelError(f"the op has no translation to ONNX ({model.code})")
    read, graph = import_onnx().numpy_helper.to_array, model.graph
    nodes = [node for node in graph.node if node.op_type != "Constant"]
    tensors = {n.output[0]: read(n.attribute[0].t) for n in graph.node if n.op_type == "Constant"}
    for node in nodes:
        if node.op_type == "Slice" and tensors.keys() >= (names := {*node.input[1:]} - {""}):
            tensors |= {name: tensors[name].astype(f"int{bits}") for name in names}
    outputs = [each.name for each in graph.output]
    return _Graph(nodes, tensors, outputs, graph.output[0].type.HasField("sequence_type"))


def _graph(case: ResolvedCase, form: Form) -> _Graph:
    if is_own(case.constructor):
        return _own_node(case, form)
    return _translation(case, form.opset, form.index_type)


def model_of(case: ResolvedCase, form: Form) -> tuple[ModelProto, dict[str, Array]]:
    """Return the case's model in a settled form, and the values of its inputs after "x"."""
    onnx, graph = import_onnx(), _graph(case, form)
    helper, stored = onnx.helper, onnx.numpy_helper.from_array
    dims = {
        "static": case.shape,
        "named": [f"d{axis}" for axis in range(len(case.shape))],
        "unknown": [None] * len(case.shape),
    }
    inputs = [helper.make_tensor_value_info("x", _element_type(case.dtype), dims[form.dims])]
    constants, initializers, feed = [], [], {}
    for name, values in graph.tensors.items():
        if form.bounds == "constant":
            constants.append(helper.make_node("Constant", [], [name], value=stored(values)))
        elif form.bounds == "initializer":
            initializers.append(stored(values, name))
        else:
            feed[name] = values.copy()
            element = _element_type(values.dtype)
            inputs.append(helper.make_tensor_value_info(name, element, values.shape))
    nodes, outputs = [*constants, *graph.nodes], _outputs(case, form, graph)
    imports = [helper.make_opsetid("", form.opset)]
    # A runtime refuses an IR version that is newer than itself, so this is the oldest that will do.
    # Before version 4, an initializer had to be an input too.
    version = helper.find_min_ir_version_for(imports) if form.opset >= 9 else 3
    model = helper.make_model(
        helper.make_graph(nodes, "pyslice", inputs, outputs, initializers),
        opset_imports=imports,
        ir_version=max(version, 4) if initializers else version,
    )
    return model, feed


def _outputs(case: ResolvedCase, form: Form, graph: _Graph) -> list[ValueInfoProto]:
    """Declare each output's rank, and in the plainest form its lengths too.

    A back end may take declared lengths on trust. So beside Constant nodes they are left out,
    although the model settles them, and it has to work them out.
    """
    helper, element = import_onnx().helper, _element_type(case.dtype)
    if graph.is_sequence:
        return [helper.make_tensor_sequence_value_info("y", element, None)]
    shapes: list[Sequence[int | None]] = [plan.shape for plan in case.plans]
    if case.error is not None:
        # The rank is the likeliest one, so that it alone gives no reason to refuse the model.
        added = {"Squeeze": -1, "Unsqueeze": 1}.get(case.constructor.name, 0)
        rank = len(case.shape) + added * len(case.args.get("axes") or ())
        shapes = [[None] * rank] * len(graph.outputs)
    elif form.dims != "static" or form.bounds in ("constant", "input"):
        shapes = [[None] * len(shape) for shape in shapes]
    pairs = zip(graph.outputs, shapes, strict=True)
    return [helper.make_tensor_value_info(name, element, shape) for name, shape in pairs]


def model_and_feed(case: ResolvedCase, form: Form, x: Array) -> tuple[ModelProto, dict[str, Array]]:
    """Return the two arguments of a back end. The feed is in the order of the graph's inputs."""
    model, others = model_of(case, form)
    return model, {"x": x.astype(as_onnx_has_it(x.dtype), copy=False), **others}


def gives_sequence(case: ResolvedCase) -> bool:
    """Return whether the model of a case that has a form gives its pieces as one sequence."""
    if is_own(case.constructor):
        return bool(case.constructor.name == "SplitToSequence")
    return _graph(case, form_of(case)).is_sequence


def result_among(outputs: object, case: ResolvedCase) -> object:
    """Return what a kernel would have returned, given the list that a back end did."""
    if not isinstance(outputs, list | tuple):
        raise TypeError(f"a list of the model's outputs is needed, not {type(outputs).__name__}")
    if case.is_split and not gives_sequence(case):
        return _restored(outputs, case.dtype)
    if len(outputs) != 1:
        raise TypeError(f"the model has one output, but the list has {count(len(outputs), 'item')}")
    return _restored(outputs[0], case.dtype)


def _restored(value: object, dtype: DType) -> object:
    """Undo `as_onnx_has_it` on an output, or on each of a list of them."""
    if isinstance(value, list | tuple):
        return [_restored(each, dtype) for each in value]
    if isinstance(value, np.ndarray | np.generic) and value.dtype == as_onnx_has_it(dtype) != dtype:
        return np.asarray(value).astype(dtype)
    return value


def model_text(model: ModelProto) -> str:
    """Return what ONNX's printer writes, with the header on one line and no line too long."""
    header, _, rest = str(import_onnx().printer.to_text(model)).partition("\n>\n")
    lines = ["<" + " ".join(header[1:].split()) + ">"]
    for line in rest.splitlines():
        line = line.rstrip().replace(" =  {", " = {")
        while len(line) > _WIDTH and (place := _break_in(line)):
            lines.append(line[:place])
            line = "   " + line[place:]
        lines.append(line)
    return "\n".join(filter(None, lines))


def _break_in(line: str) -> int:
    """Return the place after the last comma that fits in a line, or 0 if there is none."""
    return line.rfind(", ", 0, _WIDTH) + 1


def model_rows(case: ResolvedCase) -> Iterator[tuple[str, str]]:
    """Yield the rows of a report that show the model of a case that has a form."""
    model, feed = model_of(case, form_of(case))
    lines = model_text(model).splitlines()
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 2 : -1] = ["   ..."]
    yield "form", str(form_of(case))
    yield "model", "\n".join(lines)
    if feed:
        values = ", ".join(f"{name} = {each.tolist()}" for name, each in feed.items())
        yield "feed", shorten(values, _LONGEST_LINE)
