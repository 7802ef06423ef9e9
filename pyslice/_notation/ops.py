"""Ops and plans as the Python that makes them."""

import functools
import inspect
from collections.abc import Mapping
from typing import Any

from pyslice._notation.words import LONGEST_LIST, brackets, printable, shorten
from pyslice._pyslice import Chain, Op, Plan

_LONGEST_CALL = 600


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


def brief_call(op: Op) -> str:
    """The op's repr, with the middle of each long list left out."""
    if isinstance(op, Chain):
        return shorten(f"ps.Chain([{', '.join(map(brief_call, op.ops[:40]))}])", _LONGEST_CALL)
    if not any(isinstance(each, tuple) and len(each) > LONGEST_LIST for each in op.args.values()):
        return shorten(repr(op), _LONGEST_CALL)
    args = (f"{k}={brackets(v) if isinstance(v, tuple) else v}" for k, v in op.args.items())
    return shorten(printable(f"ps.{op.dialect}.{op.name}({', '.join(args)})"), _LONGEST_CALL)


def plan_repr(plan: Plan) -> str:
    fields = ("input_shape", "shape", "starts", "counts", "steps")
    return f"Plan({', '.join(f'{name}={getattr(plan, name)}' for name in fields)})"
