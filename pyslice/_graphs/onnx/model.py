"""From a whole ONNX model to its slices and splits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pyslice._graphs.onnx.interpret.sites import Site, as_dims
from pyslice._graphs.onnx.interpret.walk import walk_model
from pyslice._graphs.onnx.loading import read_limits
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import ranges_of, rewritten
from pyslice._shapes.dims import Dim
from pyslice._terms.algebra import Ranges

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto


@dataclass(frozen=True)
class SlicingNode:
    node: NodeProto
    op: Op
    input_shape: tuple[int | str | Dim, ...] | None


def _record(site: Site, ranges: Ranges) -> SlicingNode:
    if site.op is None:
        code = getattr(site.unreadable, "code", "invalid_argument")
        raise SliceError(f"node {site.label!r}: {site.unreadable}", code)
    op = site.op
    if any(ranges.get(name, span) != span for name, span in ranges_of(op).items()):
        op = rewritten(op, lambda term: term, ranges)
    return SlicingNode(site.node, op, as_dims(site.shape, ranges))


def from_model(model: ModelProto, *, dims: Mapping[str, Any] | None = None) -> list[SlicingNode]:
    """Every Slice, Split and SplitToSequence of a model. Computed bounds are expressions.

    Each record has the `node`, its `op` and its `input_shape`. A node in a function is listed for
    each call, with that call's attributes. `dims` is as for `audit`.
    """
    limits = read_limits(model, dims)
    walk = walk_model(model, limits, every_result=False)
    # An op must not be bound to a length on which the model's arithmetic would round or wrap.
    ranges = limits | {name: (0, most) for name, most in walk.known.exact_up_to.items()}
    return [_record(site, ranges) for site in walk.sites]
