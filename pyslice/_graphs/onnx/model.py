"""`ps.onnx.from_model` and `ps.onnx.shapes`, which read a whole model."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from pyslice._graphs.onnx.interpret.sites import Site
from pyslice._graphs.onnx.interpret.walk import Walk, walk_model
from pyslice._graphs.onnx.loading import ModelLike, read_dim_ranges, read_model
from pyslice._graphs.onnx.sources import Finder, ShapeInModel
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import ranges_of, rewritten, terms_of
from pyslice._shapes.dims import Dim, as_dim
from pyslice._stored import Reduced, reduce_record
from pyslice._terms.algebra import Ranges, Term

if TYPE_CHECKING:
    from onnx import NodeProto

_Length: TypeAlias = int | str | Dim


@dataclass(frozen=True)
class SlicingNode:
    """A node of a model, with its op and the shape of its input, which is None for an unknown rank.

    A length is an integer, a name, or a `ps.Dim` if it is computed from names.
    """

    node: NodeProto
    op: Op
    input_shape: tuple[_Length, ...] | None

    def __reduce__(self) -> Reduced:
        shape = None if self.input_shape is None else tuple(self.input_shape)
        return reduce_record("SlicingNode", self.node, self.op, shape)


def from_model(model: ModelLike, *, dims: Mapping[str, object] | None = None) -> list[SlicingNode]:
    """Return a record for every Slice, Split and SplitToSequence of a model.

    Each record has the `node`, its `op` and its `input_shape`. Computed bounds are expressions. A
    node in a function is listed for each call, with that call's attributes. The arguments are as
    for `audit`.
    """
    resolved = read_model(model)
    walk = walk_model(resolved, read_dim_ranges(resolved, dims), every_result=False)
    ranges, finder = _ranges(walk), Finder(resolved, walk.facts, walk.lengths.origins)
    length_of = functools.cache(functools.partial(as_dim, ranges=ranges))
    return [_record(site, ranges, length_of, finder) for site in walk.sites]


from_model.__module__ = "pyslice.onnx"


def shapes(
    model: ModelLike, *, dims: Mapping[str, object] | None = None
) -> dict[str, tuple[_Length, ...] | None]:
    """Return the shape of every tensor of a model and of its subgraphs, by name.

    A length is an integer, a name, or a `ps.Dim` if it is computed from names. One that cannot be
    known has a name that no input has, such as "n1". A shape is None if its rank cannot be known.
    The arguments are as for `audit`.
    """
    resolved = read_model(model)
    walk = walk_model(resolved, read_dim_ranges(resolved, dims), every_result=True)
    length_of = functools.cache(functools.partial(as_dim, ranges=_ranges(walk)))
    found: dict[str, tuple[_Length, ...] | None] = {}
    graphs = [resolved.graph]
    for graph in graphs:
        graphs += [inner for node in graph.nodes for _, inner in node.subgraphs]
        for name, value in graph.values.items():
            fact = walk.facts[value]
            if name and not fact.is_sequence:
                shape = None if fact.shape is None else tuple(map(length_of, fact.shape))
                # Two subgraphs may use one name. The main graph's own tensor comes first.
                if found.setdefault(name, shape) != shape and name not in resolved.graph.values:
                    found[name] = None
    return found


shapes.__module__ = "pyslice.onnx"


def _ranges(walk: Walk) -> Ranges:
    """Return the names' ranges, without the lengths on which the arithmetic would round or wrap."""
    exact = {name: (0, most) for name, most in walk.known.exact_up_to.items()}
    return {**walk.known.limits, **exact}


def _record(
    site: Site, ranges: Ranges, length_of: Callable[[Term], _Length], finder: Finder
) -> SlicingNode:
    if (op := site.op) is None:
        assert site.unreadable is not None
        raise SliceError(f"node {site.label!r}: {site.unreadable}", site.unreadable.code)
    if any(ranges.get(name, span) != span for name, span in ranges_of(op).items()):
        op = rewritten(op, lambda term: term, ranges)
    if site.shape is None:
        return SlicingNode(site.node.proto, op, None)
    shape = ShapeInModel(map(length_of, site.shape))
    shape.surroundings = finder.around(site.node, [*site.shape, *terms_of(op)])
    return SlicingNode(site.node.proto, op, shape)
