"""Ops and plans in a notebook: HTML with an SVG picture, and no script."""

import contextlib
from typing import Any

from pyslice._chains import plans_of
from pyslice._explain.model import expression, lengths
from pyslice._explain.model.analysis import step_of
from pyslice._explain.model.computed import example_of
from pyslice._explain.model.outcome import Shape, outcome_of
from pyslice._explain.model.slices import SliceStep
from pyslice._explain.model.splits import SplitStep
from pyslice._explain.render import pieces, selection
from pyslice._notation import markup, words
from pyslice._notation.markup import Html
from pyslice._notation.ops import brief_call
from pyslice._notation.shapes import shape_text
from pyslice._pyslice import ANY_RANK, MAX_RANK, Chain, Op, Plan, SliceError, trace_split
from pyslice._shapes.dims import read_shape

_MOST_OPS = 6


def picture_of_step(step: SliceStep | SplitStep, *, with_grid: bool = True) -> Html:
    if step.op._bounds is not None and (example := example_of(step.op, step.shape)):
        values, op, shape = example
        drawn = picture_of_step(step_of(op, shape, outcome_of(op, shape)), with_grid=with_grid)
        return markup.join([markup.paragraph(f"At {values}:", faint=True), drawn])
    if isinstance(step, SplitStep):
        return pieces.of_step(step)
    return selection.of_step(step, with_grid=with_grid)


def picture(op: Op, shape: Any) -> Html:
    """What an op takes from a shape. A chain has a picture only if it makes one plan."""
    dims: Shape = read_shape(shape).dims
    if not isinstance(op, Chain):
        return picture_of_step(step_of(op, dims, outcome_of(op, dims)))
    if dims is not None and lengths.is_concrete(dims) and not op._is_split:
        with contextlib.suppress(SliceError):
            return selection.of_plan(*plans_of(op, dims))
    return Html()


def op_html(op: Op) -> str:
    if not isinstance(op, Chain):
        return markup.card(*_op_parts(op))
    shown = [markup.element("div", *_op_parts(each), class_="step") for each in op.ops[:_MOST_OPS]]
    if hidden := len(op.ops) - len(shown):
        shown.append(markup.element("div", f"and {hidden:,} more", class_="step dim"))
    return markup.card(markup.headline(f"A chain of {words.count(len(op.ops), 'op')}"), *shown)


def _op_parts(op: Op) -> list[Html]:
    shape = _shape_to_split(op) if op._is_split else None
    step = step_of(op, shape, outcome_of(op, shape))
    text = expression.of_step(step) if step.outcome.refusal is None else None
    call = brief_call(op)
    parts = [markup.headline(text, call) if text else markup.headline(call)]
    if isinstance(step, SplitStep):
        parts.append(markup.paragraph(step.rule()))
    return [*parts, picture_of_step(step)]


def _shape_to_split(op: Op) -> Shape:
    """An op has no shape, but its pieces have sizes on the least rank that has its axis."""
    axis = trace_split(op, ANY_RANK).axis
    if not isinstance(axis, int) or not -MAX_RANK <= axis < MAX_RANK:
        return None
    return (None,) * axis + (lengths.ANONYMOUS,) + (None,) * (-axis - 1)


def plan_html(plan: Plan) -> str:
    summary = f"{shape_text(plan.input_shape)} \u2192 {shape_text(plan.shape)}"
    flags = ("is_identity", "is_reshape", "is_simple_slice", "slice_dim0")
    held = ", ".join(flag for flag in flags if getattr(plan, flag))
    return markup.card(
        markup.headline(expression.of_plan(plan) or "An empty result", summary),
        selection.of_plan(plan),
        markup.paragraph(markup.code(held), faint=True) if held else "",
    )
