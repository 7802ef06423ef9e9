"""Reading what a user passes: a model in any of its forms, and the ranges of a model's dims."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol, TypeAlias

from pyslice._errors import SliceError
from pyslice._graphs.onnx.interpret.lengths import dim_spellings
from pyslice._graphs.onnx.protos import import_onnx
from pyslice._graphs.onnx.resolver import Model
from pyslice._graphs.onnx.widths import MAX_LENGTH
from pyslice._notation import words
from pyslice._notation.reading import parse_range
from pyslice._shapes.dims import Dim, as_integer
from pyslice._symbols import symbol_of
from pyslice._terms.algebra import Span

if TYPE_CHECKING:
    from onnx import ModelProto

_MAX_FILE_SIZE = 2**31  # protobuf's own limit
# After any comments, a text in ONNX's syntax opens with "<", JSON with "{", and protobuf's text
# format with the name of a field. No binary model opens in one of these ways.
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|#.*+)*+(<|\{|[a-z_]{4,}\s*[:{])")


class _Exported(Protocol):
    """This is what `torch.onnx.export` returns, a `torch.onnx.ONNXProgram`."""

    @property
    def model_proto(self) -> ModelProto: ...


ModelLike: TypeAlias = "ModelProto | _Exported | str | os.PathLike[str]"


def _parse(content: bytes) -> ModelProto:
    """Read a binary model, or one in ONNX's own syntax, in JSON or in protobuf's text format."""
    onnx = import_onnx()
    from google.protobuf import json_format, text_format

    opening = _OPENING.match(content)
    if opening is None:
        return onnx.ModelProto.FromString(content)
    text = content.decode("utf-8-sig")
    if opening[1] == b"<":
        return onnx.parser.parse_model(text)
    return (json_format if opening[1] == b"{" else text_format).Parse(text, onnx.ModelProto())


def load_model(path: str | os.PathLike[str]) -> ModelProto:
    """Read this one file. The external weights that it refers to are never opened."""
    import_onnx()
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size >= _MAX_FILE_SIZE:
            raise ValueError(f"{path} is not an ONNX model: those are under 2 GiB")
        content = file.read(size or _MAX_FILE_SIZE)
    try:
        model = _parse(content)
    except MemoryError:
        raise
    except Exception as error:  # each of the four parsers has errors of its own
        reason = words.shorten(words.printable(" ".join(str(error).split())), 300)
        raise ValueError(f"{path} is not an ONNX model, or is cut short: {reason}") from None
    if model.ir_version < 1 or not model.HasField("graph"):
        raise ValueError(f"{path} is not an ONNX model, or is cut short: it has no graph")
    if model.ir_version >= 3 and not model.opset_import:
        raise ValueError(f"{path} is not an ONNX model, or is cut short: it names no opset")
    return model


def _load_weights(model: ModelProto, path: str | os.PathLike[str]) -> None:
    onnx = import_onnx()
    try:  # The onnx package refuses a file outside the model's folder.
        onnx.load_external_data_for_model(model, os.path.dirname(os.path.abspath(path)))
    except onnx.checker.ValidationError as error:
        raise ValueError(f"the external weights of {path} cannot be read: {error}") from None


def read_model(model: ModelLike, label: str = "model", *, with_weights: bool = False) -> Model:
    """Read the argument `label`, which is a model, its path, or what `torch.onnx.export` returns.

    The external weights of a file are read only `with_weights`.
    """
    if isinstance(model, str | os.PathLike):
        proto = load_model(model)
        if with_weights:
            _load_weights(proto, model)
    else:
        proto = getattr(model, "model_proto", model)
    if not isinstance(proto, import_onnx().ModelProto):
        hint = "; with dynamo=False that returns None, so pass its file" if model is None else ""
        raise TypeError(
            f"{label} must be an onnx.ModelProto, a path or what torch.onnx.export returns, "
            f"not {type(model).__name__}{hint}"
        )
    resolved = Model(proto)
    resolved.check_expansion()
    return resolved


def _span(value: object, label: str) -> Span:
    """Return the least and the most length that one entry of `dims` allows."""
    first: object
    last: object
    if isinstance(value, str):
        first, last = parse_range(value, label)
    elif isinstance(value, Dim):
        first, last = value.min, value.max
    elif (symbol := symbol_of(value)) and symbol.bounds:  # a torch.export.Dim
        first, last = symbol.bounds
    elif isinstance(value, range):
        if value.step != 1:
            raise SliceError(f"{label} = {value} has a step; give its least and its most")
        first, last = value.start, value.stop - 1
    elif isinstance(value, tuple | list) and len(value) == 2:
        first, last = value
    else:
        first = last = as_integer(value, label, "an integer, a ps.Dim, a pair or a range")
    low, high = as_integer(first, label), MAX_LENGTH if last is None else as_integer(last, label)
    if not 0 <= low <= min(high, MAX_LENGTH):
        shown = " to ".join(
            words.shorten(hex(n) if abs(n) > 2**128 else str(n), 40)
            for n in dict.fromkeys((low, high))
        )
        raise SliceError(f"{label} = {shown} holds no length from 0 to 2**31 - 2", "invalid_shape")
    return low, min(high, MAX_LENGTH)


def read_dim_ranges(model: Model, dims: Mapping[str, object] | None) -> dict[str, Span]:
    """Check the argument `dims` against the model's inputs, and return the range of each name."""
    if dims is not None and not isinstance(dims, Mapping):
        raise TypeError(f"dims must map names to lengths or ranges, not be a {type(dims).__name__}")
    names = dim_spellings(model.proto.graph)
    for name in dims or ():
        if name not in names:
            known = (
                words.shorten(", ".join(map(ascii, dict.fromkeys(names.values()))), 400) or "none"
            )
            raise SliceError(
                f"dims has {words.shorten(ascii(name), 80)}, which names no dim of the model's "
                f"inputs; they have {known}"
            )
    return {names[name]: _span(value, f"dims[{name!a}]") for name, value in (dims or {}).items()}
