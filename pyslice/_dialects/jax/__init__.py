"""Slices and splits as JAX means them."""

from collections.abc import Iterator

from pyslice._dialects.common import Dialect, Limits, TargetOp, TargetSplit
from pyslice._dialects.common.calls import Call, call
from pyslice._dialects.jax.faults import FAULTS
from pyslice._enums import Ability, BoundsMode, BoundsSupport, SplitKind
from pyslice._pyslice import Op
from pyslice._shapes.binding import term_args


def slicers(limits: Limits) -> Iterator[TargetOp]:
    yield TargetOp("Slice", Ability.EVERY_AXIS | Ability.STRIDES, BoundsSupport.INSIDE_BOUNDS)
    yield TargetOp("DynamicSlice", Ability.EVERY_AXIS, bounds_mode=BoundsMode.SLIDING)


_LAX_FUNCTIONS = {
    "Slice": "slice",
    "DynamicSlice": "dynamic_slice",
    "Rev": "rev",
    "Squeeze": "squeeze",
    "ExpandDims": "expand_dims",
}


def _calls(op: Op) -> list[Call]:
    args = term_args(op)
    if op.name == "Split":
        return [call("jax.lax.split", args["sizes"], axis=args["axis"] or None)]
    given = (value for value in args.values() if value is not None)
    return [Call(f"jax.lax.{_LAX_FUNCTIONS[op.name]}", tuple(given))]


DIALECT = Dialect(
    "jax",
    slicers,
    (TargetSplit("Split", SplitKind.SIZES),),
    full_name="JAX",
    weakness="jax's slices take a fixed number of elements from every axis",
    tested_on="0.10.2",
    faults=FAULTS,
    calls=_calls,
    tensor_classes=[("jax", "Array"), ("jax.core", "Tracer")],
)
