"""From a whole ONNX model to its slices and splits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pyslice._graphs.onnx_interpreter.sites import Site, as_texts
from pyslice._graphs.onnx_interpreter.walk import walk_model
from pyslice._graphs.onnx_loading import read_limits
from pyslice._pyslice import Op, SliceError
from pyslice._terms.algebra import Ranges

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto


@dataclass(frozen=True)
class SlicingNode:
    node: NodeProto
    op: Op
    input_shape: tuple[int | str, ...] | None


def _record(site: Site, limits: Ranges) -> SlicingNode:
    if site.op is None:
        code = getattr(site.unreadable, "code", "invalid_argument")
        raise SliceError(f"node {site.label!r}: {site.unreadable}", code)
    return SlicingNode(site.node, site.op, as_texts(site.shape, limits))


def from_model(model: ModelProto, *, dims: Mapping[str, Any] | None = None) -> list[SlicingNode]:
    """Every Slice, Split and SplitToSequence of a model. Computed bounds are expressions.

    Each record has the `node`, its `op` and its `input_shape`. A node in a function is listed for
    each call, with that call's attributes. `dims` is as for `audit`.
    """
    limits = read_limits(model, dims)
    return [_record(site, limits) for site in walk_model(model, limits, every_result=False).sites]
