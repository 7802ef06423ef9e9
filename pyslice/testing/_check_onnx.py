"""`check_onnx`, which is `check` for a back end that runs ONNX models."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import DTypeLike

from pyslice.testing._check import check
from pyslice.testing._generating.forms import BackEnd, Forms
from pyslice.testing._models import is_own
from pyslice.testing._objects import Report
from pyslice.testing._resolved import Constructor, name_of, read_constructor
from pyslice.testing._running.options import Function

# These options of `check` are about functions other than the kernel.
_OTHER_FUNCTIONS = ("grad", "shape", "update", "update_grad", "missing_grads", "unknown_dims")


def check_onnx(
    run: Function,
    constructor: Constructor,
    *,
    bounds: str | Iterable[str] | None = None,
    dims: str | Iterable[str] | None = None,
    index_type: DTypeLike | Iterable[DTypeLike] | None = None,
    opset: int | Iterable[int] | None = None,
    **options: Any,
) -> Report:
    """Compare `run(model, feed)`, a list of the model's outputs, with the oracle.

    Each model has one node of an ONNX op, exactly as it was drawn, or the translation of another
    dialect's op. The feed maps the graph's inputs to arrays, in order, and the data comes first.
    The run crosses the forms of `Case.to_onnx`. Each keyword narrows them to one value or several.

    bounds: "initializer", "constant" for Constant nodes, and "input" for bounds known at run time.
    dims: "static", "named" and "unknown", for how the data's shape is declared.
    index_type: "int64" and "int32". A node that takes only int64 gets that.
    opset: by default 18, and each opset from 9 on in which the node changed.

    The other options, the report and the error are those of `check`.
    """
    __tracebackhide__ = True
    if not callable(run):
        raise TypeError(f"run must be a function of a model and a feed, not {type(run).__name__}")
    read_constructor(constructor)
    for name in _OTHER_FUNCTIONS:
        if name in options:
            hint = '; for inputs of unknown shape, give dims="unknown"' if "dims" in name else ""
            raise TypeError(f"{name} is an option of check, but check_onnx only runs models{hint}")
    if options.get("refusals") and not is_own(constructor):
        raise ValueError(
            f"refusals is given, but {name_of(constructor)} is translated to ONNX, and an invalid "
            "case has no translation"
        )
    given = {"bounds": bounds, "dims": dims, "index_type": index_type, "opset": opset}
    return check(BackEnd(run, Forms(constructor, given)), constructor, **options)


check_onnx.__module__ = "pyslice.testing"
