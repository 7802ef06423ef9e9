"""The reprs of ops and plans."""

import inspect

from pyslice._pyslice import Op, Plan


def op_repr(op: Op) -> str:
    """The call that makes the op, without the arguments that are at their defaults."""
    if op.dialect is None:
        return f"ps.Chain({list(op.ops)!r})"
    parameters = inspect.signature(type(op)).parameters
    given = (
        f"{name}={list(value) if isinstance(value, tuple) else value!r}"
        for name, value in op.args.items()
        if value != parameters[name].default
    )
    return f"ps.{op.dialect}.{op.name}({', '.join(given)})"


def plan_repr(plan: Plan) -> str:
    fields = ("input_shape", "shape", "starts", "counts", "steps")
    return f"Plan({', '.join(f'{name}={getattr(plan, name)}' for name in fields)})"
