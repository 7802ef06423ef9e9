"""The reprs of ops and plans."""

import functools
import inspect
from typing import Any

from pyslice._pyslice import Op, Plan


def op_repr(op: Op) -> str:
    """The call that makes the op, without the arguments that are at their defaults."""
    if op.dialect is None:
        return f"ps.Chain({list(op.ops)!r})"
    defaults = _defaults(type(op))
    given = (
        f"{name}={list(value) if isinstance(value, tuple) else value!r}"
        for name, value in op.args.items()
        if value != defaults[name]
    )
    return f"ps.{op.dialect}.{op.name}({', '.join(given)})"


def plan_repr(plan: Plan) -> str:
    fields = ("input_shape", "shape", "starts", "counts", "steps")
    return f"Plan({', '.join(f'{name}={getattr(plan, name)}' for name in fields)})"


@functools.cache
def _defaults(constructor: Any) -> dict[str, object]:
    return {name: each.default for name, each in inspect.signature(constructor).parameters.items()}
