"""A chain of constants in which each op keeps its own form, if the target has an exact one."""

import contextlib
from collections.abc import Callable

from pyslice._pyslice import Chain, Op, SliceError
from pyslice._shapes.by_core import covering_result
from pyslice._translation.faults import Place
from pyslice._translation.routes import Dims, is_exact
from pyslice._translation.targets import Target


def op_by_op(
    op: Op, dims: Dims, target: Target, shortest: Callable[[Op, Dims, Target, Place], list[Op]]
) -> list[Op]:
    """The runs between those ops go to `shortest`.

    Each part is proved on every shape that can reach it, which proves the whole.
    """
    covering_result(op, dims)  # this refuses a chain that is valid on no shape
    written: list[Op] = []
    run: list[Op] = []
    run_dims = dims

    def translated_run() -> list[Op]:
        source = run[0] if len(run) == 1 else Chain(run)
        return shortest(source, run_dims, target, Place.at_input(run_dims)) if run else []

    for part in op.ops:
        own, dims = _exact_own_form(part, dims, target), covering_result(part, dims)
        if own is None:
            run.append(part)
        else:
            written += [*translated_run(), own]
            run, run_dims = [], dims
    return written + translated_run()


def _exact_own_form(op: Op, dims: Dims, target: Target) -> Op | None:
    with contextlib.suppress(SliceError):
        own = target.own_form(op, None if dims is None else len(dims))
        if own is not None and target.is_within_limits(own) and is_exact(op, [own], dims, target):
            return None if any(Place.at_input(dims).faults_of(own)) else own
    return None
