"""`op.native`. The extension imports this as it loads, so nothing else is imported up front."""

import sys
from collections.abc import Callable
from typing import Any

# By the type of the tensor.
RUNNERS: dict[type, Callable[[Any, Any], Any]] = {}


def native(self: Any, /, x: Any) -> Any:
    """The op, done by the library of `x` on `x` itself: a tensor, or a list of them for a split.

    The result keeps the type, device, autograd, tracing and labels of `x`.
    """
    torch = sys.modules.get("torch")
    if torch is not None and torch.compiler.is_dynamo_compiling() and isinstance(x, torch.Tensor):
        from pyslice._native.torch import run_traced

        return run_traced(self, x)
    run = RUNNERS.get(type(x))
    if run is None:
        from pyslice._native.libraries import runner_for

        run = RUNNERS[type(x)] = runner_for(x)
    return run(self, x)


native.__module__, native.__qualname__ = "pyslice", "Op.native"
# The mark of `tf.autograph.experimental.do_not_convert`, which cannot be imported here.
native.__dict__["autograph_info__"] = None
