"""`op.to`: the core proposes ops of the target, and the decision of equivalence proves them."""

import contextlib
import dataclasses
from collections.abc import Callable
from typing import Any

from pyslice._chains import has_expressions
from pyslice._dialects.common import Limits
from pyslice._pyslice import Chain, Op, SliceError, constructors
from pyslice._shapes.by_core import with_one_name_each
from pyslice._shapes.dims import Dim, read_shape
from pyslice._translation.computed import translate_computed
from pyslice._translation.faults import Place, mended, proposed_and_mended
from pyslice._translation.own import op_by_op
from pyslice._translation.refusals import Faulty, Untranslatable
from pyslice._translation.routes import Dims
from pyslice._translation.targets import Target, target_of


def translate(op: Op, /, dialect: str, shape: Any, **options: Any) -> Chain:
    if not isinstance(dialect, str):
        raise TypeError(f"dialect must be a name such as 'onnx', not {type(dialect).__name__}")
    if dialect not in constructors:
        raise SliceError(
            f"dialect is {dialect!r}, but it must be one of {', '.join(sorted(constructors))}",
            "invalid_argument",
        )
    limits = read_limits(options)
    return Chain(translate_to(op, shape, limits, lambda each: target_of(dialect, each), dialect))


def read_limits(options: dict[str, Any]) -> Limits:
    defaults = dataclasses.asdict(Limits())
    for name, value in options.items():
        if name not in defaults:
            raise TypeError(f"there is no option {name!r}; the options are {', '.join(defaults)}")
        if type(value) is not type(defaults[name]):
            wanted = type(defaults[name]).__name__
            raise TypeError(f"{name} must be of type {wanted}, not {type(value).__name__}")
    limits = Limits(**options)
    if limits.index_bits not in (32, 64):
        raise SliceError(
            f"index_bits is {limits.index_bits}, but it must be 32 or 64", "invalid_argument"
        )
    return limits


def translate_to(
    op: Op, shape: Any, limits: Limits, make_target: Callable[[Limits], Target], label: str
) -> list[Op]:
    """Proved ops of a target, or a refusal that also says which limit is in the way."""
    dims = read_shape(shape).dims
    if dims is not None and not has_expressions(op):  # the core takes `m + n` for one name
        dims = with_one_name_each(dims)
    if dims is not None:  # unlike None, a range remembers what an op has done to it
        dims = tuple(Dim(0, None) if dim is None else dim for dim in dims)
    try:
        return _translated(op, dims, make_target(limits))
    except SliceError as error:
        if error.code != "untranslatable":
            raise
        need = error if isinstance(error, Untranslatable) else Untranslatable(str(error))
    if limits.masks:
        with contextlib.suppress(SliceError):  # at a high rank, masks run out of bits
            return _translated(op, dims, make_target(dataclasses.replace(limits, masks=False)))
    obstacle = _obstacle(op, dims, limits, make_target, need)
    reason = f"{str(need).removesuffix('.') if obstacle else need}{obstacle}"
    name = f"{op.dialect}.{op.name}" if op.dialect else "the chain"
    raise SliceError(f"{name} has no exact form in {label}: {reason}", "untranslatable")


def _translated(op: Op, dims: Dims, target: Target) -> list[Op]:
    if any(target.own_form(part, None) for part in op.ops):
        try:
            by_parts = translate_computed if has_expressions(op) else op_by_op
            return by_parts(op, dims, target, _shortest)
        except SliceError as error:  # the ops between them may have an exact form only as a whole
            if error.code not in ("untranslatable", "undecidable"):
                raise
        target = dataclasses.replace(target, own_form=lambda op, rank: None)
    if has_expressions(op):
        return translate_computed(op, dims, target, _shortest)
    return _shortest(op, dims, target, Place.at_input(dims))


def _shortest(op: Op, dims: Dims, target: Target, place: Place) -> list[Op]:
    is_native = target.may_keep(op)
    kept = None
    try:
        if is_native:
            kept = mended(op, list(op.ops), dims, target, place)
    except Faulty as error:
        problem = error
    try:
        ops = proposed_and_mended(op, dims, target, place)
    except SliceError as error:
        if not is_native or error.code not in ("untranslatable", "undecidable"):
            raise
        if kept is None:
            raise problem from None
        return kept
    return kept if kept is not None and len(kept) <= len(ops) else ops


def _obstacle(
    op: Op,
    dims: Dims,
    limits: Limits,
    make_target: Callable[[Limits], Target],
    need: Untranslatable,
) -> str:
    lifted = {
        name: value
        for name, value in dataclasses.asdict(Limits()).items()
        if getattr(limits, name) != value
    }
    trials = [{name: value} for name, value in lifted.items()] + [lifted] * (len(lifted) > 1)
    for trial in trials:
        with contextlib.suppress(SliceError):
            _translated(op, dims, make_target(dataclasses.replace(limits, **trial)))
            options = " and ".join(f"{name}={getattr(limits, name)}" for name in trial)
            hint = "; if the axis is shorter than 2**31, say so: ps.Dim(0, 2**31 - 1)"
            return f"; that cannot be done with {options}" + hint * (
                "index_bits" in trial and need.is_unbounded
            )
    return f"; {make_target(limits).weakness}" if need.lacks_bounds else ""
