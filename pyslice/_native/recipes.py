"""What a library has to call, to do an op on a shape. Every recipe is proved equal to the op."""

import contextlib
import dataclasses
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from pyslice._chains import around_split, plans_of, require_known
from pyslice._dialects.code import Program, program_of
from pyslice._dialects.common import Limits
from pyslice._enums import SplitKind
from pyslice._index import WHOLE, basic_index, emptied_axes, index, slice_of, with_one_ellipsis
from pyslice._pyslice import (
    ANY_RANK,
    Chain,
    Op,
    Plan,
    SliceError,
    constructors,
    find_validity,
    trace_split,
)
from pyslice._shapes.dims import read_shape
from pyslice._shapes.reasoning import equivalent
from pyslice._translation import translate_to
from pyslice._translation.targets import target_of

Lengths = tuple[int | None, ...] | None  # None for what is only known at run time
# Valid lengths: for one of the options, each axis that it lists has a length in one of its ranges.
# Where the rank is not known, axis -1 stands for it.
Conditions = tuple[tuple[tuple[int, tuple[tuple[int, ...], ...]], ...], ...]
MOST_CHECKED_RANK = 8  # only TensorFlow has unknown ranks, and its slices take no higher one


class Target(NamedTuple):
    dialect: str | None  # whose ops the library has
    of_plan: Callable[[Plan], Op] | None = None  # a quicker way than a search
    splits: bool = True
    indexes: bool = False  # it can also be indexed as NumPy is
    checks: bool = True  # it can check conditions when it runs


class Recipe(NamedTuple):
    programs: tuple[Program, ...]  # one, or one for each piece
    by_piece: bool = False
    conditions: Conditions = ()
    requirement: str = ""  # the conditions, in words


def recipe_for(op: Op, target: Target, shape: Lengths) -> Recipe:
    require_known(op)
    if shape is not None and None not in shape:
        return _for_known(op, target, tuple(length or 0 for length in shape))
    whole = None
    try:
        whole = _translated(op, target, shape)
        recipe = Recipe((program_of(whole),))
    except SliceError as error:
        pieces = _pieces(op, shape) if error.code == "untranslatable" and op._is_split else None
        if pieces is None:
            raise
        recipe = Recipe(tuple(program_of(_translated(p, target, shape)) for p in pieces), True)
    if shape is None:
        conditions = _conditions_by_rank(op)
        # A graph's optimizer may drop a call that only checks a length, such as a split in one.
        if all(len(option) == 1 for option in conditions) and _refuses_alike(op, whole, shape):
            return recipe
        needs = f"a shape that op.shape accepts, of rank {MOST_CHECKED_RANK} at most"
        if not conditions:
            raise SliceError(f"x has an unknown rank, so the op needs {needs}", "untranslatable")
    else:
        required = op.requires(shape)
        if not required or (not target.checks and _refuses_alike(op, whole, shape)):
            return recipe
        conditions, needs = _conditions(op, shape), " and ".join(f"({each})" for each in required)
    return recipe._replace(conditions=conditions, requirement=f"pyslice: the op needs {needs}")


def _refuses_alike(op: Op, translated: Op | None, shape: Lengths) -> bool:
    """Whether the library's own calls fail wherever the op does."""
    with contextlib.suppress(SliceError):
        return translated is not None and bool(equivalent(op, translated, shape))
    return False


def _for_known(op: Op, target: Target, shape: tuple[int, ...]) -> Recipe:
    plans = plans_of(op, shape)
    if op._is_split and target.splits:
        with contextlib.suppress(SliceError):
            return Recipe((program_of(_translated(op.simplify(shape), target, shape)),))
    return Recipe(tuple(program_of(_of_plan(plan, target)) for plan in plans), op._is_split)


def _of_plan(plan: Plan, target: Target) -> Op:
    if target.of_plan is None:
        return _translated(by_index(plan), target, plan.input_shape)
    op = target.of_plan(plan)
    assert op.plan(plan.input_shape) == plan
    return op


def _translated(op: Op, target: Target, shape: Lengths) -> Op:
    if target.dialect is not None:
        try:
            return op.to(target.dialect, shape)
        except SliceError:
            if not target.indexes:
                raise
    if op._is_split and not target.splits:
        raise SliceError(
            "x has an unknown length on the axis that is split, so the pieces cannot be placed",
            "untranslatable",
        )
    ops = translate_to(op, shape, Limits(), _indexing, "indices")
    if any(each.name not in ("Index", "Split") for each in ops):
        raise SliceError("which axes go depends on lengths that x does not know", "untranslatable")
    return Chain(ops)


def _indexing(limits: Limits) -> Any:
    """The part of NumPy on which the libraries that follow it agree."""
    numpy = target_of("numpy", limits)
    indices = tuple(each for each in numpy.ops if each.name == "Index")
    equal = tuple(each for each in numpy.splits if each.kind == SplitKind.EQUAL)
    return dataclasses.replace(numpy, ops=indices, splits=equal, takes_own_ops=False)


def _pieces(op: Op, shape: Lengths) -> list[Op] | None:
    """A slice for each piece, if they meet at fixed distances from the ends of their axis."""
    with contextlib.suppress(SliceError):
        before, split, after = around_split(op.to("numpy", shape))
        spec, where = trace_split(split, ANY_RANK), split.args["indices_or_sections"]
        if spec.kind != SplitKind.INDICES:
            whole: Any = before.shape(shape)
            if whole is None or not isinstance(length := whole[spec.axis], int):
                return None
            where = [plan.starts[0] if plan.counts[0] else length for plan in _on(split, length)][
                1:
            ]
        edges = [None, *where, None]
        cuts = (constructors["torch"]["Slice"](spec.axis, *pair) for pair in pairwise(edges))
        return [Chain([before, cut, after]) for cut in cuts]
    return None


def _on(split: Op, length: int) -> list[Plan]:
    return plans_of(constructors["numpy"][split.name](split.args["indices_or_sections"]), (length,))


def _conditions(op: Op, shape: tuple[int | None, ...]) -> Conditions:
    validity = find_validity(read_shape(shape).encoded, op)
    return tuple(
        tuple(
            (axis, tuple(map(tuple, valid)))
            for axis, (valid, fitting) in enumerate(zip(box, validity.fitting, strict=True))
            if valid != fitting
        )
        for box in validity.boxes
    )


def _conditions_by_rank(op: Op) -> Conditions:
    options: Conditions = ()
    for rank in range(MOST_CHECKED_RANK + 1):
        has_rank = (-1, ((rank, rank, 1, 0, 1),))
        with contextlib.suppress(SliceError):  # the op is valid on no shape of this rank
            options += tuple((has_rank, *option) for option in _conditions(op, (None,) * rank))
    return options


def by_index(plan: Plan) -> Op:
    """With every bound inside its axis and an ellipsis, as the Array API standard asks."""
    return _indexed(plan, basic_index(plan))


def by_index_and_flip(plan: Plan) -> Op:
    """For PyTorch, which has no negative steps. Its flip copies, so that comes last."""
    entries = [_ascending(entry) for entry in basic_index(plan)]
    flipped = [axis for axis, of in enumerate(plan._sources) if of >= 0 and plan.steps[of] < 0]
    return Chain(
        [_indexed(plan, entries), *[constructors["torch"]["Flip"](flipped)] * bool(flipped)]
    )


def _ascending(entry: Any) -> Any:
    if not isinstance(entry, slice) or entry.step > 0:
        return entry
    positions = range(entry.start, -1 if entry.stop is None else entry.stop, entry.step)
    return slice_of(positions[-1], len(positions), -entry.step)


def _indexed(plan: Plan, entries: Any) -> Op:
    lengths = iter(plan.input_shape)
    first = [_opened(entry, 0 if entry is None else next(lengths)) for entry in entries]
    ops = [index[with_one_ellipsis(first)]]
    if emptied := emptied_axes(plan):
        second = [slice(0) if axis in emptied else WHOLE for axis in range(len(plan.shape))]
        ops.append(index[with_one_ellipsis(second)])
    return Chain(ops)


def _opened(entry: Any, length: int) -> Any:
    return WHOLE if entry == slice(0, length, 1) else entry
