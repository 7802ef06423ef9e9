"""NumPy's ops as code."""

from pyslice._dialects.code.calls import Call, call, subscript
from pyslice._pyslice import Op
from pyslice._shapes.binding import term_args

_SPLITS = {"Split": "np.split", "ArraySplit": "np.array_split"}
_ON_AXES = {"Squeeze": "np.squeeze", "ExpandDims": "np.expand_dims", "Flip": "np.flip"}


def calls(op: Op) -> list[Call]:
    args = term_args(op)
    if op.name == "Index":
        return [subscript(args["index"])]
    if op.name in _SPLITS:
        return [call(_SPLITS[op.name], args["indices_or_sections"], axis=args["axis"] or None)]
    # These take a tuple of axes, and not every one takes a list.
    keywords = () if args["axis"] is None else (("axis", args["axis"]),)
    return [Call(_ON_AXES[op.name], (), keywords)]
