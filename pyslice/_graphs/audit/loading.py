"""A model from a file that may hold anything."""

import os
from typing import Any

from pyslice._graphs.onnx_protos import import_onnx

_MAX_FILE_SIZE = 2**31  # protobuf's own limit


def load_model(path: str | os.PathLike[str]) -> Any:
    """Reads this one file, and never the weights that it refers to."""
    onnx = import_onnx()
    from google.protobuf.message import DecodeError

    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size >= _MAX_FILE_SIZE:
            raise ValueError(f"{path} is not an ONNX model: those are under 2 GiB")
        try:
            model = onnx.ModelProto.FromString(file.read(size or _MAX_FILE_SIZE))
        except DecodeError:
            raise ValueError(f"{path} is not an ONNX model, or is cut short") from None
    if model.ir_version < 1 or not model.HasField("graph"):
        raise ValueError(f"{path} is not an ONNX model, or is cut short: it has no graph")
    if model.ir_version >= 3 and not model.opset_import:
        raise ValueError(f"{path} is not an ONNX model, or is cut short: it names no opset")
    return model
