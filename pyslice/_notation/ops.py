"""Ops and plans as the Python that makes them."""

import functools
import inspect
from collections.abc import Mapping
from typing import Any

from pyslice._pyslice import Op, Plan


@functools.cache
def defaults_of(constructor: Any) -> dict[str, Any]:
    return {name: each.default for name, each in inspect.signature(constructor).parameters.items()}


def given_args(constructor: Any, args: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not at their defaults."""
    defaults = defaults_of(constructor)
    return {name: value for name, value in args.items() if value != defaults[name]}


def call_text(constructor: Any, args: Mapping[str, Any]) -> str:
    given = (
        f"{name}={list(value) if isinstance(value, tuple) else value!r}"
        for name, value in given_args(constructor, args).items()
    )
    return f"ps.{constructor.dialect}.{constructor.name}({', '.join(given)})"


def op_repr(op: Op) -> str:
    return f"ps.Chain({list(op.ops)!r})" if op.dialect is None else call_text(type(op), op.args)


def plan_repr(plan: Plan) -> str:
    fields = ("input_shape", "shape", "starts", "counts", "steps")
    return f"Plan({', '.join(f'{name}={getattr(plan, name)}' for name in fields)})"
