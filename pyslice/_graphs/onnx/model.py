"""`ps.onnx.from_model`, which lists the slices and splits of a whole model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pyslice._graphs.onnx.interpret.sites import Site
from pyslice._graphs.onnx.interpret.walk import walk_model
from pyslice._graphs.onnx.loading import ModelLike, read_dim_ranges, read_model
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import ranges_of, rewritten
from pyslice._shapes.dims import Dim, as_dim
from pyslice._stored import Reduced, reduce_record
from pyslice._terms.algebra import Ranges

if TYPE_CHECKING:
    from onnx import NodeProto


@dataclass(frozen=True)
class SlicingNode:
    """A node of a model, with its op and the shape of its input, which is None for an unknown rank.

    A length is an integer, a name, or a `ps.Dim` if it is computed from names.
    """

    node: NodeProto
    op: Op
    input_shape: tuple[int | str | Dim, ...] | None

    def __reduce__(self) -> Reduced:
        return reduce_record("SlicingNode", self.node, self.op, self.input_shape)


def from_model(model: ModelLike, *, dims: Mapping[str, object] | None = None) -> list[SlicingNode]:
    """Return a record for every Slice, Split and SplitToSequence of a model.

    Each record has the `node`, its `op` and its `input_shape`. Computed bounds are expressions. A
    node in a function is listed for each call, with that call's attributes. `dims` is as for
    `audit`.
    """
    resolved = read_model(model)
    limits = read_dim_ranges(resolved, dims)
    walk = walk_model(resolved, limits, every_result=False)
    # An op must not be bound to a length on which the model's arithmetic would round or wrap.
    ranges = limits | {name: (0, most) for name, most in walk.known.exact_up_to.items()}
    return [_record(site, ranges) for site in walk.sites]


from_model.__module__ = "pyslice.onnx"


def _record(site: Site, ranges: Ranges) -> SlicingNode:
    if (op := site.op) is None:
        assert site.unreadable is not None
        raise SliceError(f"node {site.label!r}: {site.unreadable}", site.unreadable.code)
    if any(ranges.get(name, span) != span for name, span in ranges_of(op).items()):
        op = rewritten(op, lambda term: term, ranges)
    shape = None if site.shape is None else tuple([as_dim(n, ranges) for n in site.shape])
    return SlicingNode(site.node.proto, op, shape)
