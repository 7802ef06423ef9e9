"""This module finds the calls that a library must make to do an op on a shape.

The calls come from a proved translation or straight from the op's plan, so they give the op's
result on every valid shape. If some lengths are not known yet, the recipe also says which shapes
are valid, so that the library can refuse the others when it runs.
"""

import dataclasses
from itertools import pairwise

from pyslice._answers import NoAnswer, Refusal, answer_of, ask
from pyslice._chains import Shape, around_split, has_split, plans_of, require_known
from pyslice._dialects import program_of
from pyslice._dialects.common import Limits
from pyslice._dialects.common.calls import Program
from pyslice._dialects.common.native import (
    MOST_CHECKED_RANK,
    RANK,
    Library,
    Recipe,
    StaticShape,
    ValidShapes,
    indexing_op,
)
from pyslice._enums import SplitKind
from pyslice._index import basic_index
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
from pyslice._shapes.questions import equivalent
from pyslice._translation import translate_to
from pyslice._translation.targets import Target, target_of


def find_recipe(op: Op, library: Library, shape: StaticShape) -> Recipe:
    """Return the recipe for an op on a shape, or raise SliceError if the library has none."""
    require_known(op)
    if shape is not None and None not in shape:
        return _recipe_for_known_shape(op, library, tuple(length or 0 for length in shape))
    translated = _translate(op, library, shape)
    program = _program(translated)
    if not isinstance(program, NoAnswer):
        recipe, whole = Recipe((program,)), answer_of(translated)
    elif program.code == "untranslatable" and (pieces := _pieces_as_slices(op, shape)):
        programs = [answer_of(_program(_translate(piece, library, shape))) for piece in pieces]
        recipe, whole = Recipe(tuple(programs), by_piece=True), None
    else:
        raise program.error
    if shape is None:
        return _with_check_of_any_rank(recipe, op, whole)
    required = op.requires(shape)
    if not required or (not library.can_check and _refuses_alike(op, whole, shape)):
        return recipe
    needs = " and ".join(f"({each})" for each in required)
    return _with_check(recipe, _valid_shapes(op, shape), needs)


def index_by_plan(plan: Plan) -> Op:
    """Return NumPy indexing that does the plan, with every bound inside its axis."""
    return indexing_op(plan, basic_index(plan))


def _recipe_for_known_shape(op: Op, library: Library, shape: Shape) -> Recipe:
    plans = plans_of(op, shape)
    if has_split(op) and library.can_split:
        simple = ask(op.simplify, shape)
        if not isinstance(simple, NoAnswer):
            program = _program(_translate(simple, library, shape))
            if not isinstance(program, NoAnswer):
                return Recipe((program,))
    # If no split of the library does the op, each piece is sliced out by itself.
    programs = tuple(program_of(_op_of_plan(plan, library)) for plan in plans)
    return Recipe(programs, by_piece=has_split(op))


def _op_of_plan(plan: Plan, library: Library) -> Op:
    if library.op_of_plan is None:
        return answer_of(_translate(index_by_plan(plan), library, plan.input_shape))
    op = library.op_of_plan(plan)
    assert op.plan(plan.input_shape) == plan
    return op


def _translate(op: Op, library: Library, shape: StaticShape) -> Op | NoAnswer:
    """Translate the op to the library's dialect, or else to NumPy's indexing if it has that."""
    if library.dialect is not None:
        translated = ask(op.to, library.dialect, shape)
        if not isinstance(translated, NoAnswer) or not library.can_index:
            return translated
    if has_split(op) and not library.can_split:
        return _untranslatable(
            "x has an unknown length on the axis that is split, so the pieces cannot be placed"
        )
    ops = ask(translate_to, op, shape, Limits(), _indexing_target, "indices")
    if isinstance(ops, NoAnswer):
        return ops
    if any(each.name not in ("Index", "Split") for each in ops):
        return _untranslatable("which axes go depends on lengths that x does not know")
    return Chain(ops)


def _program(translated: Op | NoAnswer) -> Program | NoAnswer:
    """Return a translation's calls. Even an op of the library's own dialect may have none."""
    return translated if isinstance(translated, NoAnswer) else ask(program_of, translated)


def _untranslatable(reason: str) -> Refusal:
    return Refusal(SliceError(reason, "untranslatable"))


def _indexing_target(limits: Limits) -> Target:
    """Return the part of NumPy on which its imitators agree: indexing and equal splits."""
    numpy = target_of("numpy", limits)
    indices = tuple(each for each in numpy.ops if each.name == "Index")
    equal = tuple(each for each in numpy.splits if each.kind == SplitKind.EQUAL)
    return dataclasses.replace(numpy, ops=indices, splits=equal, takes_own_ops=False)


def _pieces_as_slices(op: Op, shape: StaticShape) -> list[Op] | None:
    """Return a slice for each piece, or None if the op is no split or has no such slices.

    It has them if every cut lies at a fixed distance from one end of the axis.
    """
    if not has_split(op) or isinstance(in_numpy := ask(op.to, "numpy", shape), NoAnswer):
        return None
    before, split, after = around_split(in_numpy)
    spec = trace_split(split, ANY_RANK)
    cuts = split.args["indices_or_sections"]
    if spec.kind != SplitKind.INDICES:
        dims = ask(before.shape, shape)
        if not isinstance(dims, tuple) or not isinstance(length := dims[spec.axis], int):
            return None
        plans = plans_of(constructors["numpy"][split.name](cuts), (length,))
        cuts = [plan.starts[0] if plan.counts[0] else length for plan in plans[1:]]
    slice_on_axis = constructors["torch"]["Slice"]  # It takes any axis, at any rank.
    return [
        Chain([before, slice_on_axis(spec.axis, start, stop), after])
        for start, stop in pairwise([None, *cuts, None])
    ]


def _with_check(recipe: Recipe, valid_shapes: ValidShapes, needs: str) -> Recipe:
    return recipe._replace(valid_shapes=valid_shapes, requirement=f"pyslice: the op needs {needs}")


def _with_check_of_any_rank(recipe: Recipe, op: Op, translated: Op | None) -> Recipe:
    """Add the check that a tensor of unknown rank needs, if it needs one."""
    valid_shapes: ValidShapes = ()
    for rank in range(MOST_CHECKED_RANK + 1):
        has_rank = (RANK, ((rank, rank, 1, 0, 1),))
        of_rank = ask(_valid_shapes, op, (None,) * rank)
        if not isinstance(of_rank, NoAnswer):  # Otherwise the check refuses this rank.
            valid_shapes += tuple((has_rank, *tests) for tests in of_rank)
    # The library's own calls are trusted to refuse a wrong rank, but not a wrong length. A graph's
    # optimizer may drop a call that only checks a length, such as a split into one piece.
    only_rank_matters = all(len(tests) == 1 for tests in valid_shapes)
    if only_rank_matters and _refuses_alike(op, translated, None):
        return recipe
    needs = f"a shape that op.shape accepts, of rank {MOST_CHECKED_RANK} at most"
    if not valid_shapes:
        raise SliceError(f"x has an unknown rank, so the op needs {needs}", "untranslatable")
    return _with_check(recipe, valid_shapes, needs)


def _refuses_alike(op: Op, translated: Op | None, shape: StaticShape) -> bool:
    """Return whether the library's own calls are proved to fail wherever the op does."""
    return translated is not None and bool(ask(equivalent, op, translated, shape))


def _valid_shapes(op: Op, shape: tuple[int | None, ...]) -> ValidShapes:
    """Return the shapes that the op accepts. An axis on which any length will do gets no test."""
    validity = find_validity(read_shape(shape).encoded, op)
    return tuple(
        tuple(
            (axis, tuple(map(tuple, valid)))
            for axis, (valid, fitting) in enumerate(zip(box, validity.fitting, strict=True))
            if valid != fitting
        )
        for box in validity.boxes
    )
