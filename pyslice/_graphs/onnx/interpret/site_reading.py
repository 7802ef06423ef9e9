"""From a slicing node and what is known of its inputs to a site: its op, or why it is invalid."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from pyslice._graphs.onnx import read, schemas
from pyslice._graphs.onnx.interpret.facts import Fact, as_length
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.precision import Inexact
from pyslice._graphs.onnx.interpret.sites import OPEN_QUESTIONS, Site
from pyslice._pyslice import UNKNOWN, Op, SliceError, constructors
from pyslice._shapes.reading import make_op
from pyslice._terms.algebra import (
    Polynomial,
    Ranges,
    TooComplexError,
)


def _operand(fact: Fact | None) -> Any:
    values = None if fact is None else fact.elements()
    if values is None:
        return UNKNOWN

    def convert(item: Any) -> Any:
        if isinstance(item, list):
            return [convert(inner) for inner in item]
        length = as_length(item)
        return (
            length
            if length is not None
            else float(item)
            if isinstance(item, np.floating)
            else UNKNOWN
        )

    return convert(values.tolist())


@lru_cache(maxsize=1024, typed=True)
def _with_terms(constructor: Any, arguments: tuple[Any, ...], limits: tuple[Any, ...]) -> Op:
    return make_op(constructor, dict(arguments), dict(limits))


def _make_op(site: Site, limits: Ranges) -> Op:
    """An expression that is too long for an op is unknown."""

    def numbers(value: Any) -> Any:
        if isinstance(value, list):
            return [numbers(item) for item in value]
        return UNKNOWN if isinstance(value, Polynomial) else value

    constructor: Any = constructors["onnx"][site.node.op_type]
    plain = {name: numbers(value) for name, value in site.arguments.items()}
    if plain != site.arguments:
        site.arguments |= {name: plain[name] for name in ("axes", "steps") if name in plain}
        with suppress(SliceError, TypeError, TooComplexError):
            listed = (
                (k, tuple(v) if isinstance(v, list) else v) for k, v in site.arguments.items()
            )
            return _with_terms(constructor, tuple(listed), tuple(limits.items()))
        site.arguments = plain
    op: Op = constructor(**plain)
    return op


def _flaws(node: Any, opset: int, facts: Mapping[str, Fact]) -> Iterator[str]:
    """Yield how the node breaks its schema, whatever the values of its inputs."""
    schema = schemas.schema_of(node.op_type, opset)
    if schema is None:
        yield "there is no such op"
        return
    yield from schemas.departures(node, schema)
    yield from (f"nothing produces its input {n!r}" for n in node.input if n and n not in facts)
    types: dict[str, tuple[str, int]] = {}
    for place, (name, tensor) in enumerate(read.operands_of(node), 1):
        fact = facts[tensor] if tensor else Fact()
        variable = schemas.variable_at(schema.inputs, place)
        if fact.element_type:
            shown = f"{name} has the type {schemas.type_name(fact.element_type)}"
            if fact.element_type not in schema.types[variable]:
                allowed = " or ".join(map(schemas.type_name, sorted(schema.types[variable])))
                yield f"{shown}, but it must be {allowed}"
            first, kind = types.setdefault(variable, (name, fact.element_type))
            if kind != fact.element_type:
                yield f"{shown}, but it must have that of {first}, {schemas.type_name(kind)}"
        ranks = (1,) if node.op_type in ("Slice", "Split") else (0, 1)
        if fact.shape is not None and len(fact.shape) not in ranks:
            yield f"{name} has rank {len(fact.shape)}, but it must be a list, of rank 1"


def _unknown_operands(site: Site, facts: Mapping[str, Fact]) -> Iterator[tuple[str, list[Inexact]]]:
    for name, tensor in read.operands_of(site.node):
        value = site.arguments.get(name)
        if value is UNKNOWN or (isinstance(value, list) and UNKNOWN in value):
            values = facts.get(tensor, Fact()).values
            items: list[Any] = [] if values is None else list(values.flat)
            yield name, [item for item in items if isinstance(item, Inexact)]


def open_site(
    node: Any, path: tuple[str, ...], opset: int, facts: Mapping[str, Fact], known: Known
) -> Site:
    has_ends = bool(node.input and node.input[0] and node.output)
    data = facts.get(node.input[0], Fact()) if has_ends else Fact()
    site = Site(node, path, data.shape, known, dispute=data.dispute, lost_at=data.lost_at)
    try:
        if not has_ends:
            raise ValueError(f"onnx.{node.op_type}: the node lacks its input or its output")
        site.arguments = read.node_arguments(node, opset, lambda n: _operand(facts.get(n)))
        site.op = _make_op(site, known.limits)
    except (TypeError, ValueError) as error:
        site.unreadable = error
        if getattr(error, "code", None) in OPEN_QUESTIONS:
            site.doubt = str(error)
            return site
        site.refusal = str(error)
    if flaw := next(_flaws(node, opset, facts), None):
        site.refusal = f"onnx.{node.op_type} at opset {opset}: {flaw}"
    site.unknown = dict(_unknown_operands(site, facts))
    return site
