"""JAX's ops as code."""

from pyslice._dialects.code.calls import Call, call
from pyslice._pyslice import Op
from pyslice._shapes.binding import term_args

_FUNCTIONS = {
    "Slice": "slice",
    "DynamicSlice": "dynamic_slice",
    "Rev": "rev",
    "Squeeze": "squeeze",
    "ExpandDims": "expand_dims",
}


def calls(op: Op) -> list[Call]:
    args = term_args(op)
    if op.name == "Split":
        return [call("jax.lax.split", args["sizes"], axis=args["axis"] or None)]
    given = (value for value in args.values() if value is not None)
    return [Call(f"jax.lax.{_FUNCTIONS[op.name]}", tuple(given))]
