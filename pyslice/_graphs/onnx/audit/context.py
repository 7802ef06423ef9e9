"""All that the checks on sizes know of a model besides the node that they judge."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from pyslice._graphs.onnx.audit.flow import Flow
from pyslice._graphs.onnx.audit.requires import Requirement, Requirements
from pyslice._graphs.onnx.audit.sizes import (
    LARGE,
    Sizes,
    Values,
    all_at_least,
    bearing_on,
    example_of,
    inside,
    shortened,
)
from pyslice._graphs.onnx.interpret.sites import Site, open_index
from pyslice._graphs.onnx.interpret.walk import Walk
from pyslice._graphs.onnx.resolver import Model, Node, Value
from pyslice._terms.algebra import Condition, Ranges, Term, all_of, names_in, negate
from pyslice._unknown import Unknown


class Context:
    """A walk in which no dim is one number, with the model's requirements and the user's sizes."""

    def __init__(self, model: Model, walk: Walk, needs: Requirements, stated: Ranges) -> None:
        self.model, self.walk, self.needs = model, walk, needs
        self.flow = Flow(walk)
        self.sizes = Sizes(model.graph, walk.lengths, stated)
        self.output_lengths = {n for fact in walk.outputs for n in fact.shape or ()}
        self.sites = sites_of(walk, self.flow)
        self._slices: defaultdict[Value | None, list[Site]] = defaultdict(list)
        for site in self.sites.values():
            if site.is_slice and site.node.inputs:
                self._slices[site.node.inputs[0]].append(site)
        # No input is meant to be too short for a window, or to disagree with another input.
        self._granted = [
            self.is_relation(need) or (is_floor(need) and not self.is_on_a_cache(need))
            for need in needs.conditions
        ]

    def slices_of(self, value: Value | None) -> list[Site]:
        return self._slices.get(value, [])

    @cached_property
    def crops(self) -> set[tuple[Term, Term | Unknown]]:
        """These are the length and the end of each axis that a Slice takes from."""
        return {
            (site.shape[taken.axis], taken.stop)
            for site in self.sites.values()
            if site.is_slice and site.shape is not None and site.op and not site.refusal
            for taken in site.axis_slices() or ()
        }

    def is_relation(self, need: Requirement) -> bool:
        """Return whether it only ties two inputs together, as `total == past + seq` does."""
        names, sizes = names_in(need.condition), self.sizes
        if names & sizes.caches and names & sizes.first and names <= sizes.caches | sizes.first:
            return False  # a cache must be free to grow, whatever the new input is
        at_large = all_of(need.condition, all_at_least(LARGE, names))
        return sizes.spans_inputs(names) and example_of(at_large) is not None

    def is_on_a_cache(self, need: Requirement) -> bool:
        """Return whether a short cache breaks the requirement, however long the other dims are."""
        names, caches = names_in(need.condition), self.sizes.caches
        broken = all_of(negate(need.condition), all_at_least(LARGE, names - caches))
        return bool(names & caches) and example_of(broken) is not None

    def reaching(self, node: Node | None) -> Condition:
        """Return what holds of sensible inputs that get as far as the node, or to the end."""
        flow = self.flow
        place = len(flow.visits) + 1 if node is None else flow.place_of(node)
        return all_of(
            *[
                need.condition
                for need, is_granted in zip(self.needs.conditions, self._granted, strict=True)
                if need.condition is not False
                if flow.place_of(need.node) < place or (is_granted and need.node is not node)
            ]
        )

    def given(
        self, condition: Condition, facts: Condition, ranges: Ranges | None = None
    ) -> Condition:
        """Return the facts and the ranges that bear on a condition. The default is `ordinary`."""
        facts = bearing_on(condition, facts)
        ranges = self.sizes.ordinary if ranges is None else ranges
        return all_of(inside(ranges, condition, facts), facts)

    def where(self, condition: Condition, facts: Condition) -> Condition:
        """Return the condition in short. It is True only if it also holds outside `dims`."""
        short = shortened(condition, self.given(condition, facts))
        if short is True:
            ranges = {k: v for k, v in self.sizes.ordinary.items() if k not in self.sizes.stated}
            return shortened(condition, self.given(condition, facts, ranges))
        return short

    def example(
        self, condition: Condition, facts: Condition, ranges: Ranges | None = None
    ) -> Values | None:
        """Return sizes at which the condition and the facts hold, if some are found."""
        return example_of(all_of(condition, self.given(condition, facts, ranges)))

    def plain_example(self, condition: Condition, facts: Condition, least: int) -> Values | None:
        """Return an example in which every dim but a cache's is at least `least`, or else any."""
        if (smallest := self.example(condition, facts)) is None:
            return None
        longer = all_at_least(least, names_in(condition) - self.sizes.caches)
        return self.example(all_of(condition, longer), facts) or smallest


def sites_of(walk: Walk, flow: Flow) -> dict[int, Site]:
    """Return the slices, the splits and the indices into data, by their places among the visits."""
    slicing, sites = {site.node: site for site in walk.sites}, {}
    for place, visit in enumerate(walk.visits):
        node, path, inputs, outputs = visit
        site = slicing.get(node) or open_index(node, path, [*inputs, *outputs], walk.known)
        if site is not None and (
            not site.is_index or site.refusal or not flow.reads_a_shape(visit)
        ):
            sites[place] = site
    return sites


def is_floor(need: Requirement) -> bool:
    """Return whether only short inputs break the requirement."""
    at_large = all_at_least(LARGE, names_in(need.condition))
    return example_of(all_of(negate(need.condition), at_large)) is None
