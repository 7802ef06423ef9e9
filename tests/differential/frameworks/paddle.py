"""Paddle's view kernels and its copying ones, and the shape inference of its static graphs."""

import contextlib

import paddle
from paddle import _C_ops, _legacy_C_ops

from tests.differential.frameworks import (
    as_source,
    assigned_value,
    declared_lengths,
    describe,
    eagerly,
    narrowed,
    one_by_one,
    output_gradient,
    through,
)
from tests.support.arrays import as_list, numbered

VERSION = paddle.__version__
paddle.disable_signal_handler()


def strided_slice(x, axes, starts, ends, strides, infer_flags=None, decrease_axis=()):
    if not decrease_axis:
        return paddle.strided_slice(x, axes, starts, ends, strides)
    # Only the legacy operator still has the last two arguments.
    attributes = ["axes", axes, "starts", starts, "ends", ends, "strides", strides]
    attributes += ["infer_flags", infer_flags, "decrease_axis", decrease_axis]
    return _legacy_C_ops.strided_slice(x, *[None] * 6, *attributes)


def plain_slice(x, axes, starts, ends, infer_flags=None, decrease_axis=()):
    if not (decrease_axis and axes):
        return paddle.slice(x, axes, starts, ends)
    return _C_ops.slice(x, axes, starts, ends, infer_flags, decrease_axis)


FUNCTIONS = {
    "StridedSlice": strided_slice,
    "Slice": plain_slice,
    "Split": paddle.split,
    "Squeeze": paddle.squeeze,
    "Unsqueeze": paddle.unsqueeze,
    "Flip": paddle.flip,
}


def run(case, x, views=False):
    paddle.set_flags({"FLAGS_use_stride_kernel": views})
    args = {k: list(v) if isinstance(v, list) else v for k, v in case["args"].items()}
    return as_list(FUNCTIONS[case["op"]](x, **args))


def tensor(case):
    return paddle.to_tensor(numbered(case["shape"]), stop_gradient=False)


def value(case, views=False):
    return describe([piece.numpy() for piece in run(case, tensor(case), views)])


def is_legacy(case):
    """Return whether the case needs the legacy operator, which only has a forward copy."""
    return case["op"] == "StridedSlice" and bool(case["args"].get("decrease_axis"))


def gradient(case):
    if is_legacy(case):
        return None
    x = tensor(case)
    pieces = run(case, x)
    dys = [paddle.to_tensor(output_gradient(y.shape, piece)) for piece, y in enumerate(pieces)]
    return describe(paddle.grad(pieces, x, dys)[0].numpy())


def assignment(case):
    args = case["args"]
    if "starts" not in args or args.get("decrease_axis"):
        return None
    x = tensor(case).detach()
    update = paddle.to_tensor(assigned_value(run(case, x)[0].shape))
    axes = [axis % x.ndim for axis in args["axes"]]
    strides = args.get("strides", [1] * len(axes))
    result = paddle.slice_scatter(x, update, axes, args["starts"], args["ends"], strides)
    return describe(result.numpy())


def set_value(case):
    """Run the op behind `x[...] = value`, which broadcasts."""
    args = case["args"]
    if not args.get("starts") or args.get("decrease_axis"):
        return None
    x = tensor(case).detach()
    value = paddle.to_tensor(assigned_value(narrowed(run(case, x)[0].shape)))
    axes = [axis % x.ndim for axis in args["axes"]]
    strides = args.get("strides", [1] * len(axes))
    bounds = (args["starts"], args["ends"], strides, axes)
    return describe(_C_ops.set_value_with_tensor(x, value, *bounds, [], []).numpy())


@contextlib.contextmanager
def static_graph(shape):
    paddle.enable_static()
    try:
        with paddle.static.program_guard(paddle.static.Program()):
            yield paddle.static.data("x", shape)
    finally:
        paddle.disable_static()


def static(case):
    if is_legacy(case):
        return None
    with static_graph(case["blur"]["shape"]) as x:
        return [[None if dim == -1 else dim for dim in y.shape] for y in run(case, x)]


def chain_as_graph(job):
    if job["declared"] is None:  # A static graph must have a known rank.
        return None
    with static_graph(declared_lengths(job)) as x:
        pieces, executor = through(job["steps"], x, run), paddle.static.Executor()
        feeds = ({"x": numbered(shape)} for shape in job["shapes"])
        return [describe(executor.run(feed=feed, fetch_list=pieces)) for feed in feeds]


source = as_source(paddle.to_tensor, paddle.Tensor.numpy, paddle=paddle)
answers = one_by_one(
    value=value,
    view=lambda case: None if is_legacy(case) else value(case, views=True),
    gradient=gradient,
    assignment=assignment,
    broadcast=set_value,
    source=source,
    static=static,
)
chain_answers = one_by_one(
    value=eagerly(run, paddle.to_tensor, paddle.Tensor.numpy),
    view=eagerly(lambda step, x: run(step, x, views=True), paddle.to_tensor, paddle.Tensor.numpy),
    graph=chain_as_graph,
    source=source,
)
