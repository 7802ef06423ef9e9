"""Slices and splits as NumPy means them."""

from collections.abc import Iterator

from pyslice._dialects.common import Dialect, Limits, TargetOp, TargetSplit
from pyslice._dialects.common.calls import Call, call, subscript_call
from pyslice._dialects.common.target import ANY_STEP, OPEN_BOUNDS
from pyslice._enums import Ability, Removal, SplitKind
from pyslice._pyslice import Op
from pyslice._shapes.binding import term_args


def slicers(limits: Limits) -> Iterator[TargetOp]:
    abilities = ANY_STEP | OPEN_BOUNDS | Ability.ADDS_AXES
    yield TargetOp("Index", abilities, removal=Removal.REMOVE_BY_INDEX)


_SPLITS = (
    TargetSplit("Split", SplitKind.EQUAL),
    TargetSplit("Split", SplitKind.INDICES),
    TargetSplit("ArraySplit", SplitKind.BALANCED),
)


_SPLIT_FUNCTIONS = {"Split": "np.split", "ArraySplit": "np.array_split"}
_AXIS_FUNCTIONS = {"Squeeze": "np.squeeze", "ExpandDims": "np.expand_dims", "Flip": "np.flip"}


def _calls(op: Op) -> list[Call]:
    args = term_args(op)
    if op.name == "Index":
        return [subscript_call(args["index"])]
    if op.name in _SPLIT_FUNCTIONS:
        return [
            call(_SPLIT_FUNCTIONS[op.name], args["indices_or_sections"], axis=args["axis"] or None)
        ]
    # `call` would write the axes as a list, which not all of these functions take.
    keywords = () if args["axis"] is None else (("axis", args["axis"]),)
    return [Call(_AXIS_FUNCTIONS[op.name], (), keywords)]


DIALECT = Dialect("numpy", slicers, _SPLITS, full_name="NumPy", tested_on="2.4.6", calls=_calls)
