"""From a whole ONNX model to its slices and splits."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pyslice._graphs import onnx_protos as protos
from pyslice._graphs.onnx_interpreter.sites import Site
from pyslice._graphs.onnx_interpreter.walk import Walk
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.several_names import plain_shape

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto


@dataclass(frozen=True)
class SlicingNode:
    node: NodeProto
    op: Op
    input_shape: tuple[int | str, ...] | None


def _record(site: Site) -> SlicingNode:
    if site.op is None:
        code = getattr(site.unreadable, "code", "invalid_argument")
        raise SliceError(f"node {site.label!r}: {site.unreadable}", code)
    return SlicingNode(site.node, site.op, plain_shape(site.shape))


def from_model(model: ModelProto) -> list[SlicingNode]:
    """Every Slice, Split and SplitToSequence of a model, in one pass.

    Each record has the `node`, its `op` and its `input_shape`. A node in a function is listed for
    each call, with that call's attributes.
    """
    if not isinstance(model, protos.import_onnx().ModelProto):
        raise TypeError(f"model must be an onnx.ModelProto, not {type(model).__name__}")
    return [_record(site) for site in Walk(model).sites]
